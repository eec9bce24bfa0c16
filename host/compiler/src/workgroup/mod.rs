//! Turns the code of one work-item into an entry point that runs whole work-groups.
//!
//! The start of the kernel and each barrier begin a region: all that can be reached from there
//! without passing a barrier. Regions may share code, and each gets its own copy, which the
//! vectoriser puts in loops over the work-items. When the loops end, the group goes on with the region of the barrier that its
//! items reached. That is right for control flow of any shape.

mod carried;
mod entry;
mod flow;
mod item;
mod launch;
mod locals;
mod uniformity;

use sidecore_llvm::{Linkage, Module};

use crate::error::{Error, Result};
use crate::signature::Subject;
use crate::vectorise::Region;

const ARGUMENTS_PARAMETER: u32 = 0;
pub const GROUPS_PARAMETER: u32 = 1;

/// Replaces each kernel's function with its entry point, and records the memory that it needs.
/// Gives the regions, whose loops the entry points call.
pub fn form(module: &Module, kernels: &mut [Subject]) -> Result<Vec<Region>> {
    let mut regions = Vec::new();
    for kernel in kernels {
        let entry = entry::build(
            module,
            kernel.function,
            &mut kernel.descriptor,
            &mut regions,
        );
        let name = &kernel.descriptor.name;
        let entry = entry.map_err(|cause| Error::program(format!("kernel `{name}` {cause}")))?;
        kernel.function.set_linkage(Linkage::LLVMInternalLinkage);
        kernel.function = entry;
    }
    Ok(regions)
}

/// The offset of an object that is aligned within memory that starts on a cache line.
fn place_after(end: &mut u32, size: u64, alignment: u32, what: &str) -> Result<u32, String> {
    let line = sidecore_abi::LINE.0;
    if alignment > line {
        return Err(format!("aligns {what} to more than {line} bytes"));
    }
    let offset = u64::from(*end).next_multiple_of(alignment.into());
    let too_much = |_| format!("has more {what} than a device can address");
    *end = i32::try_from(offset + size).map_err(too_much)? as u32;
    Ok(offset as u32)
}
