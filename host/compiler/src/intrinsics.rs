//! Binds calls of TI's intrinsics to their portable definitions, or on the C66x to their
//! instructions.

use sidecore_c66x_codegen::{INSTRUCTION_PREFIX, has_instruction};
use sidecore_image::Target;
use sidecore_llvm::{
    Attribute, Builder, Layout, Linkage, Module, Opcode, Place, Type, TypeKind, Value,
};

use crate::passes::inlining;

/// The built-ins must have been linked.
pub fn bind(module: &Module, target: Target) {
    for intrinsic in module.functions().into_iter().filter(is_intrinsic) {
        let instruction = (target == Target::C66x).then(|| instruction(module, intrinsic));
        let callee = instruction.flatten().unwrap_or(intrinsic);
        let calls = intrinsic.users().into_iter();
        for call in calls.filter(|it| it.is_instruction() && it.callee() == Some(intrinsic)) {
            redirect(call, callee, module.layout());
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
    function.add_attribute(Place::Function, Attribute::number("memory", 0));
    for flag in ["nounwind", "speculatable", "willreturn"] {
        function.add_attribute(Place::Function, Attribute::flag(flag));
    }
    Some(function)
}

/// C, OpenCL C and TI's bitcode each have their own types for the same registers. A call whose
/// operands have other sizes is left for the checks to refuse.
fn redirect(call: Value, callee: Value, layout: Layout) {
    use TypeKind::*;
    let is_integer = |ty: Type| ty.kind() == LLVMIntegerTypeKind;
    let is_float = |ty: Type| matches!(ty.kind(), LLVMFloatTypeKind | LLVMDoubleTypeKind);
    let is_plain = |ty: Type| is_integer(ty.scalar()) || is_float(ty.scalar());
    let cast = |from: Type, to: Type| match is_plain(from) && is_plain(to) {
        true if layout.size(from) == layout.size(to) => Some(Opcode::LLVMBitCast),
        true if is_integer(from) && to == Type::int(64) => Some(Opcode::LLVMSExt),
        _ => None,
    };
    let wanted = Vec::from_iter(callee.parameters().iter().map(|it| it.ty()));
    let casts = call
        .arguments()
        .zip(&wanted)
        .map(|(it, to)| cast(it.ty(), *to));
    let casts: Option<Vec<_>> = casts.collect();
    let back = cast(callee.value_type().result(), call.ty());
    let (Some(casts), Some(back)) = (casts, back) else {
        return;
    };
    if call.argument_count() as usize == wanted.len() {
        let builder = Builder::before(call);
        let arguments = call.arguments().zip(casts).zip(wanted);
        let arguments = Vec::from_iter(arguments.map(|((it, how), to)| builder.cast(how, it, to)));
        let result = builder.call(callee, &arguments);
        call.replace_and_erase(builder.cast(back, result, call.ty()));
    }
}
