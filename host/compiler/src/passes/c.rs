//! What C can do and OpenCL C cannot.

use sidecore_image::Target;
use sidecore_llvm::{Module, Place, Value};

use super::inlining::users_of;
use crate::error::{Error, Result};
use crate::primitives::space;

/// C counts on one work-item's use of a variable ending before the next item's begins. A call is
/// never vectorised, so that holds while such code stays out of the kernel's own.
pub fn keep_variables_sequential(module: &Module) {
    let is_shared = |it: &Value| it.ty().address_space() == space::PRIVATE && !it.is_read_only();
    for function in module
        .variables()
        .into_iter()
        .filter(is_shared)
        .flat_map(users_of)
    {
        function.remove_attribute(Place::Function, "alwaysinline");
        function.flag("noinline");
    }
}

/// C was compiled for a `va_list` that points at the arguments, as the C6000's does. On other
/// targets the callers must lay them out so, which LLVM does for WebAssembly.
pub fn pack_variable_arguments(module: &Module, target: Target) -> Result<()> {
    let is_variadic = |it: &Value| !it.is_declaration() && it.value_type().is_variadic();
    if target != Target::C66x && module.functions().iter().any(is_variadic) {
        let triple = module.triple();
        module.set_triple("wasm32-unknown-unknown");
        (module.optimise("expand-variadics", None)).map_err(Error::compiler)?;
        module.set_triple(&triple);
    }
    Ok(())
}
