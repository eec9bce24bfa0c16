//! Turns the code of one work-item into an entry point that runs whole work-groups.
//!
//! The start of the kernel and each barrier begin a region: all that can be reached from there
//! without passing a barrier. Regions may share code, and each gets its own copy, which the
//! vectoriser puts in loops over the work-items. When the loops end, the group goes on with the
//! region of the barrier that its items reached. That is right for control flow of any shape.

mod carried;
mod entry;
mod flow;
mod item;
mod launch;
mod locals;
mod uniformity;

use sidecore_llvm::{Linkage, Module, Value};

use crate::error::{Error, Result};
use crate::signature::Subject;
use crate::ti;
use crate::vectorise::Region;

pub const ARGUMENTS_PARAMETER: u32 = 0;
pub const GROUPS_PARAMETER: u32 = 1;

/// Replaces a kernel's function with its entry point, and records the memory that it needs.
/// `apart` is a version for buffers that do not overlap. Gives the regions, whose loops the entry
/// point calls.
pub fn form(module: &Module, kernel: &mut Subject, apart: Option<Value>) -> Result<Vec<Region>> {
    let (descriptor, mut regions) = (&mut kernel.descriptor, Vec::new());
    let group_context = ti::whole_group_context(kernel.function);
    let mut build = |version: Value| {
        version.set_linkage(Linkage::LLVMInternalLinkage);
        let built = entry::build(module, version, descriptor, group_context, &mut regions);
        built.map_err(|cause| Error::program(format!("kernel `{}` {cause}", descriptor.name)))
    };
    // The general version goes last, since the descriptor must cover all that it does.
    let (apart, mut entry) = (apart.map(&mut build).transpose()?, build(kernel.function)?);
    descriptor.asks_if_apart = apart.is_some();
    if let Some((apart, flag)) = apart.zip(descriptor.apart_flag()) {
        entry = entry::choose(module, flag, [apart, entry]);
    }
    entry.set_name(&descriptor.entry);
    kernel.function.move_debug_info_to(entry);
    kernel.function = entry;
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
