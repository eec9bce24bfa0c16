//! Turns the operations that the C66x lacks into calls of the C functions in `helpers/`, and links
//! those that are used.

use std::collections::HashSet;

use sidecore_llvm::{Builder, Linkage, Module, Opcode, Type, TypeKind, Value, fast_math};

use crate::code::intrinsic_name;
use crate::error::{Error, Result};
use crate::library::Library;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/helpers.bc"));
/// Keeps the helpers apart from a program's own functions of the same names.
const PREFIX: &str = "helper.";
/// The code generator spells out copies and fills of a constant size up to this.
const MOST_BYTES_IN_LINE: i64 = 64;

/// Intrinsics for which only a C library has functions, of the same names.
const LEFT_TO_LIBM: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "llrint",
    "llround", "log", "log10", "log2", "lrint", "lround", "pow", "sin", "sinh", "tan", "tanh",
];

pub fn link(module: &Module) -> Result<()> {
    let library = Library::open(LIBRARY, module)?;
    let helpers = library.exports.iter().map(|it| it.name()).collect();
    for function in &library.exports {
        function.set_name(&format!("{PREFIX}{}", function.name()));
    }

    let lowering = Lowering { module, helpers };
    module.instructions().for_each(|it| lowering.lower(it));
    lowering.adopt_references();
    library.link()?;

    for function in module.functions() {
        if let Some(name) = function.name().strip_prefix(PREFIX) {
            function.set_linkage(Linkage::LLVMInternalLinkage);
            function.set_name(name);
        }
    }
    Ok(())
}

/// Whether this is the name of one of the EABI's helpers that [`link`] defines.
pub fn is_one(name: &str) -> bool {
    let is_defined = || Module::parse_lazily(LIBRARY).is_ok_and(|it| it.function(name).is_some());
    name.starts_with("__c6xabi_") && is_defined()
}

/// All the helpers as global functions, for other compilers' code.
pub fn library() -> Result<Module> {
    Module::parse(LIBRARY).map_err(Error::compiler)
}

/// What takes the place of an operation on one lane.
enum Replacement {
    /// A function of the operation's own type.
    Call(String),
    /// A function that has integers of this many bits where the operation has narrower ones.
    Widened {
        name: String,
        bits: u32,
        signed: bool,
    },
    /// A float's quotient by a constant, as a product of doubles. That rounds correctly.
    Reciprocal,
}

struct Lowering<'a> {
    module: &'a Module,
    helpers: HashSet<String>,
}

impl Lowering<'_> {
    fn lower(&self, operation: Value) {
        if let Some(name) = memory_function(operation) {
            return self.lower_memory(operation, name);
        }
        let Some(replacement) = replacement(operation) else {
            return;
        };
        let builder = Builder::before(operation);
        let operands: Vec<_> = match operation.callee() {
            Some(_) => operation.arguments().collect(),
            None => operation.operands().collect(),
        };
        let ty = operation.ty();
        let apply = |operands: &[Value]| self.apply(&builder, &replacement, operands, ty.scalar());
        let by_lanes = |lanes| {
            (0..lanes).map(Value::word).fold(ty.poison(), |all, index| {
                let lane = |it: &Value| match it.ty().lanes() {
                    Some(_) => builder.extract_lane(*it, index),
                    None => *it,
                };
                let result = apply(&Vec::from_iter(operands.iter().map(lane)));
                builder.insert_lane(all, result, index)
            })
        };
        operation.replace_and_erase(ty.lanes().map_or_else(|| apply(&operands), by_lanes));
    }

    fn apply(&self, builder: &Builder, how: &Replacement, operands: &[Value], ty: Type) -> Value {
        match how {
            Replacement::Call(name) => self.call(builder, name, operands, ty),
            Replacement::Widened { name, bits, signed } => {
                let wide = |ty: Type| {
                    if ty.is_integer() {
                        Type::int(*bits)
                    } else {
                        ty
                    }
                };
                let extend = if *signed {
                    Opcode::LLVMSExt
                } else {
                    Opcode::LLVMZExt
                };
                let widen = |it: &Value| builder.cast(extend, *it, wide(it.ty()));
                let operands = Vec::from_iter(operands.iter().map(widen));
                let result = self.call(builder, name, &operands, wide(ty));
                builder.cast(Opcode::LLVMTrunc, result, ty)
            }
            Replacement::Reciprocal => {
                let double = Type::double();
                let [a, b] = [0, 1].map(|it| builder.cast(Opcode::LLVMFPExt, operands[it], double));
                let one = builder.cast(Opcode::LLVMSIToFP, Value::word(1), double);
                let scale = builder.binary(Opcode::LLVMFDiv, one, b);
                let quotient = builder.binary(Opcode::LLVMFMul, a, scale);
                builder.cast(Opcode::LLVMFPTrunc, quotient, ty)
            }
        }
    }

    fn lower_memory(&self, operation: Value, name: &str) {
        let builder = Builder::before(operation);
        let plain = |it: Value| match it.ty() {
            ty if ty.is_pointer() => builder.cast(Opcode::LLVMAddrSpaceCast, it, Type::pointer(0)),
            ty if ty.bits() > 32 => builder.cast(Opcode::LLVMTrunc, it, Type::word()),
            _ => builder.cast(Opcode::LLVMZExt, it, Type::word()),
        };
        let arguments = Vec::from_iter(operation.arguments().take(3).map(plain));
        self.call(&builder, name, &arguments, Type::pointer(0));
        operation.erase();
    }

    fn call(&self, builder: &Builder, name: &str, arguments: &[Value], result: Type) -> Value {
        let ty = Type::function(result, &Vec::from_iter(arguments.iter().map(|it| it.ty())));
        builder.call_as(ty, self.declare(name, ty), arguments)
    }

    fn declare(&self, name: &str, ty: Type) -> Value {
        let prefix = if self.helpers.contains(name) {
            PREFIX
        } else {
            ""
        };
        self.module.declare(&format!("{prefix}{name}"), ty)
    }

    /// Points the module's undefined references at the helpers of those names.
    fn adopt_references(&self) {
        for function in self.module.declarations() {
            if self.helpers.contains(&function.name()) {
                if function.is_used() {
                    function.replace_with(self.declare(&function.name(), function.value_type()));
                }
                function.delete_function();
            }
        }
    }
}

fn memory_function(instruction: Value) -> Option<&'static str> {
    let name = intrinsic_name(instruction)?;
    let function = ["memcpy", "memmove", "memset"]
        .into_iter()
        .find(|it| name.starts_with(it))?;
    let size = instruction.operand(2).integer();
    let in_line = size.is_some_and(|it| (0..=MOST_BYTES_IN_LINE).contains(&it));
    (function == "memmove" || !in_line).then_some(function)
}

fn replacement(operation: Value) -> Option<Replacement> {
    match operation.opcode() {
        Opcode::LLVMSDiv => division(operation, ["divi", "divlli"], true),
        Opcode::LLVMUDiv => division(operation, ["divu", "divull"], false),
        Opcode::LLVMSRem => division(operation, ["remi", "remlli"], true),
        Opcode::LLVMURem => division(operation, ["remu", "remull"], false),
        Opcode::LLVMFPToSI | Opcode::LLVMSIToFP => conversion(operation, true),
        Opcode::LLVMFPToUI | Opcode::LLVMUIToFP => conversion(operation, false),
        Opcode::LLVMFDiv => Some(match letter(operation.ty())? {
            'f' if is_plain_constant(operation.operand(1)) => Replacement::Reciprocal,
            letter => Replacement::Call(format!("__c6xabi_div{letter}")),
        }),
        Opcode::LLVMFRem => math(operation, "fmod"),
        Opcode::LLVMCall => match &*intrinsic_name(operation)? {
            name @ ("fptosi.sat" | "fptoui.sat") if operation.ty().scalar().bits() == 64 => {
                conversion(operation, name == "fptosi.sat")
            }
            "fma" if is_approximate(operation) && letter(operation.ty())? == 'd' => {
                Some(Replacement::Call("__sidecore_nearly_fma".into()))
            }
            "nearbyint" | "roundeven" => math(operation, "rint"),
            "powi" => Some(Replacement::Call(match letter(operation.ty())? {
                'f' => "__powisf2".into(),
                _ => "__powidf2".into(),
            })),
            name @ ("ceil" | "floor" | "fma" | "rint" | "round" | "sqrt" | "trunc") => {
                math(operation, name)
            }
            name if LEFT_TO_LIBM.contains(&name) => math(operation, name),
            _ => None,
        },
        _ => None,
    }
}

fn division(operation: Value, [short, long]: [&str; 2], signed: bool) -> Option<Replacement> {
    let (name, bits) = match operation.ty().scalar().bits() {
        ..=32 if is_plain_constant(operation.operand(1)) => return None,
        ..=32 => (short, 32),
        33..=64 => (long, 64),
        _ => return None,
    };
    let name = format!("__c6xabi_{name}");
    Some(Replacement::Widened { name, bits, signed })
}

fn conversion(operation: Value, signed: bool) -> Option<Replacement> {
    let [from, to] = [operation.operand(0), operation].map(|it| it.ty().scalar());
    let long = if signed { "lli" } else { "ull" };
    let (name, integer) = match from.is_integer() {
        true => (format!("__c6xabi_flt{long}{}", letter(to)?), from),
        false => (format!("__c6xabi_fix{}{long}", letter(from)?), to),
    };
    let bits = 64;
    let is_long = (33..=bits).contains(&integer.bits());
    is_long.then_some(Replacement::Widened { name, bits, signed })
}

/// The C library's function for the type of the first operand.
fn math(operation: Value, name: &str) -> Option<Replacement> {
    Some(Replacement::Call(
        match letter(operation.operand(0).ty())? {
            'f' => format!("{name}f"),
            _ => name.into(),
        },
    ))
}

/// How the EABI's names spell a floating-point type.
fn letter(ty: Type) -> Option<char> {
    match ty.scalar().kind() {
        TypeKind::LLVMFloatTypeKind => Some('f'),
        TypeKind::LLVMDoubleTypeKind => Some('d'),
        _ => None,
    }
}

fn is_approximate(operation: Value) -> bool {
    operation.fast_math() & fast_math::APPROXIMATE != 0
}

/// Whether every lane is a number that is known now, and not zero.
fn is_plain_constant(value: Value) -> bool {
    let is_plain = |it: Value| it.is_constant() && !it.is_expression() && !it.is_zero();
    is_plain(value) && value.members().all(is_plain)
}
