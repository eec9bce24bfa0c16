//! Keeps the program's own names apart from everyone else's.

use sidecore_llvm::{Linkage, Module, Value};

use crate::native;
use crate::signature::Subject;

const PREFIX: &str = "cl.";

/// A program may call a function of its own `memcpy` or `fmaf`. Neither the built-ins nor the code
/// generator may then find it. Only kernels stay visible, so whatever they do not use can go.
pub fn hide_definitions(module: &Module, kernels: &[Subject]) {
    let is_own = |it: &Value| !it.is_declaration() && !it.name().starts_with(native::PREFIX);
    for symbol in module.symbols().filter(is_own) {
        symbol.set_name(&format!("{PREFIX}{}", symbol.name()));
        symbol.set_linkage(Linkage::LLVMInternalLinkage);
    }
    for kernel in kernels {
        kernel.function.set_linkage(Linkage::LLVMExternalLinkage);
    }
}

pub fn is_programs_own(symbol: Value) -> bool {
    symbol.name().starts_with(PREFIX)
}

/// What the source calls a symbol.
pub fn source_name(symbol: &str) -> &str {
    let mut prefixes = [PREFIX, native::PREFIX].into_iter();
    crate::primitives::unmangled(
        prefixes
            .find_map(|it| symbol.strip_prefix(it))
            .unwrap_or(symbol),
    )
}
