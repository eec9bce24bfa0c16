//! Links what a program uses of the C library in `libc/`.

use sidecore_llvm::{Module, Value};

use crate::error::Result;
use crate::library::Library;
use crate::primitives::Primitive;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libc.bc"));

/// OpenCL C's `printf` has other formats, and works only within a kernel's own code.
pub fn name_for_c(name: &str) -> &str {
    if name == "printf" { "__c_printf" } else { name }
}

pub fn link(module: &Module) -> Result<()> {
    let is_built_in =
        |it: Value| it.is_intrinsic() || it.name().starts_with("_Z") || Primitive::of(it).is_some();
    if module.declarations().all(is_built_in) && module.symbol("errno").is_none() {
        return Ok(());
    }
    Library::open(LIBRARY, module)?.link()
}
