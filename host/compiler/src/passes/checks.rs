//! Refuses programs that could not run, with the reason.

use std::collections::BTreeSet;

use sidecore_abi::services::is_service;
use sidecore_c66x_codegen::INSTRUCTION_PREFIX;
use sidecore_image::Target;
use sidecore_llvm::{Linkage, Module, Opcode, Value};

use super::calls::CallGraph;
use super::isolate::source_name;
use crate::backend::helpers;
use crate::code::is_dynamic_allocation;
use crate::error::{Error, Result};
use crate::primitives::Primitive;
use crate::{native, portable};

pub fn everything_defined(module: &Module, target: Target) -> Result<()> {
    let is_instruction =
        |it: Value| target == Target::C66x && it.name().starts_with(INSTRUCTION_PREFIX);
    let provided = |it: Value| {
        let is_built_in = it.is_intrinsic() || Primitive::of(it).is_some() || is_instruction(it);
        it.is_function() && (is_built_in || is_service(&it.name()))
    };
    let is_linked_later = |it: Value| {
        let name = it.name();
        it.linkage() == Linkage::LLVMExternalWeakLinkage
            || name.starts_with(native::PREFIX)
            || target == Target::C66x && helpers::is_one(&name)
    };
    let missing = module
        .symbols()
        .filter(|&it| it.is_declaration() && it.is_used() && !provided(it) && !is_linked_later(it));
    let complaints: BTreeSet<_> = missing.map(complaint).collect();
    if complaints.is_empty() {
        return Ok(());
    }
    Err(Error::program(Vec::from_iter(complaints).join("\nerror: ")))
}

fn complaint(symbol: Value) -> String {
    let name = symbol.name();
    let name = source_name(&name);
    let for_images = [
        "read_image",
        "write_image",
        "get_image_",
        "__translate_sampler",
    ];
    if !symbol.is_function() {
        format!("undefined variable `{name}`")
    } else if for_images.iter().any(|it| name.starts_with(it)) {
        format!("`{name}` needs images, which the device does not support")
    } else {
        format!("undefined function `{name}`")
    }
}

/// A kernel's descriptor promises the most stack that it will use. Only C may leave that open.
pub fn bounded_stack(module: &Module) -> Result<()> {
    let refuse = |function: Value, what| {
        let name = function.name();
        let name = source_name(&name);
        Error::program(format!("`{name}` {what}, which OpenCL C does not allow"))
    };
    let has_c = portable::has_c(module);
    if let Some(function) = CallGraph::of(module).recursive().next().filter(|_| !has_c) {
        return Err(refuse(function, "is recursive"));
    }
    for function in module.functions() {
        let is_kernel = function.linkage() == Linkage::LLVMExternalLinkage;
        let suits_c = |it: Value| has_c && (!it.is_assembly() || it.assembly().trim().is_empty());
        for instruction in function.instructions() {
            let what = match (instruction.opcode(), instruction.callee()) {
                _ if is_dynamic_allocation(instruction) && (is_kernel || !has_c) => {
                    "allocates memory as it runs"
                }
                (Opcode::LLVMCall, None) if !suits_c(instruction.called()) => {
                    "has inline assembly or calls through a pointer"
                }
                (Opcode::LLVMCall, Some(callee))
                    if callee.value_type() != instruction.called_type() =>
                {
                    return Err(refuse(callee, "is declared with two different types"));
                }
                (Opcode::LLVMCall, Some(callee))
                    if !is_kernel && Primitive::of(callee).is_some() =>
                {
                    "depends on the work-item but is recursive or called through a pointer"
                }
                (Opcode::LLVMIndirectBr, _) => "jumps through a pointer",
                _ => continue,
            };
            return Err(refuse(function, what));
        }
    }
    Ok(())
}

pub fn verify(module: &Module) -> Result<()> {
    let broken = |cause| Error::compiler(format!("the compiler made unsound code: {cause}"));
    module.verify().map_err(broken)
}
