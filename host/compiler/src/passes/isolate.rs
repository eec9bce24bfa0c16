//! Keeps the program's own names apart from everyone else's.

use sidecore_llvm::{Linkage, Module};

use crate::signature::Subject;

const PREFIX: &str = "cl.";

/// A program may call a function of its own `memcpy` or `fmaf`. Neither the built-ins nor the code
/// generator may then find it. Only kernels stay visible, so whatever they do not use can go.
pub fn hide_definitions(module: &Module, kernels: &[Subject]) {
    for symbol in module.symbols().filter(|it| !it.is_declaration()) {
        symbol.set_name(&format!("{PREFIX}{}", symbol.name()));
        symbol.set_linkage(Linkage::LLVMInternalLinkage);
    }
    for kernel in kernels {
        kernel.function.set_linkage(Linkage::LLVMExternalLinkage);
    }
}

/// What the source calls a symbol.
pub fn source_name(symbol: &str) -> &str {
    crate::primitives::unmangled(symbol.strip_prefix(PREFIX).unwrap_or(symbol))
}
