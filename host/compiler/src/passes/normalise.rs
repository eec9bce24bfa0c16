//! Removes what SPIR and libclc say about machines that the code will not run on.

use sidecore_llvm::{Linkage, Module, Opcode, Place};

use crate::primitives::Primitive;

const C_CONVENTION: u32 = sidecore_llvm::Convention::LLVMCCallConv as u32;
const FOREIGN_ATTRIBUTES: &[&str] = &[
    "frame-pointer",
    "min-legal-vector-width",
    "optnone",
    "target-cpu",
    "target-features",
];

pub fn run(module: &Module) {
    for symbol in module.symbols() {
        symbol.reset_visibility();
        if symbol.linkage() == Linkage::LLVMLinkOnceODRLinkage {
            symbol.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
    for function in module.functions() {
        function.set_convention(C_CONVENTION);
        // Clang's -O0 asks for both, while the source can ask only for the second.
        if function.attribute(Place::Function, "optnone").is_some() {
            function.remove_attribute(Place::Function, "noinline");
        }
        for name in FOREIGN_ATTRIBUTES {
            function.remove_attribute(Place::Function, name);
        }
        function.remove_attribute(Place::Function, "convergent");
        match Primitive::of(function) {
            Some(Primitive::Barrier) => function.flag("convergent"),
            Some(Primitive::Printf) => function.flag("nobuiltin"),
            _ => {}
        }
    }
    for call in module.instructions().filter(|it| it.is(Opcode::LLVMCall)) {
        call.set_call_convention(C_CONVENTION);
        call.remove_attribute(Place::Function, "convergent");
    }
}
