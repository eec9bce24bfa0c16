//! Links what a program uses of the C library in `libc/`.

use sidecore_llvm::{Linkage, Module, Value};

use crate::error::{Error, Result};
use crate::primitives::Primitive;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libc.bc"));

/// OpenCL C's `printf` has other formats, and works only within a kernel's own code.
pub fn name_for_c(name: &str) -> &str {
    if name == "printf" { "__c_printf" } else { name }
}

pub fn link(module: &Module) -> Result<()> {
    let is_candidate = |it: Value| {
        let is_built_in = it.name().starts_with("_Z") || Primitive::of(it).is_some();
        it.is_declaration() && !it.is_intrinsic() && !is_built_in
    };
    if !module.functions().into_iter().any(is_candidate) && module.symbol("errno").is_none() {
        return Ok(());
    }
    let library = Module::parse_lazily(LIBRARY).map_err(Error::compiler)?;
    library.set_triple(&module.triple());
    library.set_layout(&module.layout_text());
    for symbol in library.symbols() {
        if !symbol.is_declaration() && symbol.linkage() == Linkage::LLVMExternalLinkage {
            // The linker takes these only if something refers to them.
            symbol.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
        }
    }
    module.link(library).map_err(Error::compiler)
}
