//! Binds calls of TI's intrinsics to their portable definitions, or on the C66x to their
//! instructions.

use sidecore_c66x_codegen::{INSTRUCTION_PREFIX, has_instruction};
use sidecore_image::Target;
use sidecore_llvm::{Layout, Linkage, Module, Opcode, Type, Value};

use crate::code::mark_pure;
use crate::passes::inlining;
use crate::passes::prototypes::{self, Sign};

/// The built-ins must have been linked.
pub fn bind(module: &Module, target: Target) {
    for intrinsic in module.functions().into_iter().filter(is_intrinsic) {
        let instruction = (target == Target::C66x).then(|| instruction(module, intrinsic));
        let callee = instruction.flatten().unwrap_or(intrinsic);
        for call in intrinsic.calls() {
            prototypes::redirect(call, callee, same_bits, module.layout());
        }
        inlining::always(intrinsic);
    }
}

fn is_intrinsic(function: &Value) -> bool {
    let is_named_so = matches!(function.name().as_bytes(), [b'_', b'a'..=b'z', ..]);
    is_named_so && function.linkage() == Linkage::LLVMLinkOnceODRLinkage
}

fn mnemonic(intrinsic: &str) -> &str {
    match &intrinsic[1..] {
        "clrr" => "clr",
        "extr" => "ext",
        "extur" => "extu",
        "fabs" => "absdp",
        "fabsf" => "abssp",
        "ldotp2" => "dotp2",
        "lnorm" => "norm",
        "setr" => "set",
        name => name.strip_suffix("ll").unwrap_or(name),
    }
}

/// A function of whole registers, so that packed operands are never taken apart.
fn instruction(module: &Module, intrinsic: Value) -> Option<Value> {
    let name = intrinsic.name();
    let words = |ty| module.layout().size(ty) as u32 / 4;
    let sources = Vec::from_iter(intrinsic.parameters().iter().map(|it| words(it.ty())));
    let result = words(intrinsic.value_type().result());
    if !has_instruction(mnemonic(&name), &sources, result) {
        return None;
    }
    let registers = |words| match words {
        4 => Type::word().times(words),
        _ => Type::int(32 * words),
    };
    let sources = Vec::from_iter(sources.into_iter().map(registers));
    let name = format!("{INSTRUCTION_PREFIX}{}.{name}", mnemonic(&name));
    let function = module.add_function(&name, Type::function(registers(result), &sources));
    mark_pure(function);
    function.flag("speculatable");
    Some(function)
}

/// C, OpenCL C and TI's bitcode each have their own types for the same registers. A call whose
/// operands have other sizes is left for the checks to refuse.
fn same_bits(from: Type, to: Type, _: Sign, layout: Layout) -> Option<Opcode> {
    match prototypes::is_number(from.scalar()) && prototypes::is_number(to.scalar()) {
        true if layout.size(from) == layout.size(to) => Some(Opcode::LLVMBitCast),
        true if from.is_integer() && to == Type::int(64) => Some(Opcode::LLVMSExt),
        _ => None,
    }
}
