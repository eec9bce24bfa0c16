//! What a program and its builds say of themselves.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use opencl_sys::*;
use sidecore_runtime::BuildStatus;
use sidecore_runtime::image::{Image, Kind};

use super::Program;
use crate::device::Device;
use crate::ffi::{Answer, Raw, Reply, unknown_query};

pub fn info(program: Raw<Program>, name: cl_program_info, reply: &Reply) -> Answer {
    let program = program.get()?;
    let inner = &program.inner;
    let binaries = || {
        let binary = |device| inner.with_build(device, |it| it.binary.clone()).ok()?;
        inner.devices().iter().map(binary)
    };
    match name {
        CL_PROGRAM_REFERENCE_COUNT => reply.put::<cl_uint>(program.references()),
        CL_PROGRAM_CONTEXT => reply.handle(program.context.raw()),
        CL_PROGRAM_NUM_DEVICES => reply.put::<cl_uint>(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => reply.handles(program.devices.iter().map(|it| it.raw())),
        CL_PROGRAM_SOURCE => reply.text(inner.source().unwrap_or_default()),
        CL_PROGRAM_IL => reply.list::<u8>(&[]),
        CL_PROGRAM_BINARY_SIZES => reply.each::<usize>(binaries().map(|it| bytes_of(&it).len())),
        CL_PROGRAM_BINARIES => {
            let binaries = Vec::from_iter(binaries());
            reply.binaries(&Vec::from_iter(binaries.iter().map(bytes_of)))
        }
        CL_PROGRAM_NUM_KERNELS => reply.put::<usize>(inner.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => reply.text(inner.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            reply.flag(false)
        }
        _ => unknown_query(name),
    }
}

pub fn build_info(
    program: Raw<Program>,
    device: Raw<Device>,
    name: cl_program_build_info,
    reply: &Reply,
) -> Answer {
    let (program, device) = (program.get()?, device.get()?);
    program
        .inner
        .with_build(&device.inner, |build| match name {
            CL_PROGRAM_BUILD_STATUS => reply.put::<cl_build_status>(match build.status {
                BuildStatus::None => CL_BUILD_NONE,
                BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
                BuildStatus::Built => CL_BUILD_SUCCESS,
                BuildStatus::Failed => CL_BUILD_ERROR,
            }),
            CL_PROGRAM_BUILD_OPTIONS => reply.text(build.options.as_bytes()),
            CL_PROGRAM_BUILD_LOG => reply.text(&build.log),
            CL_PROGRAM_BINARY_TYPE => reply.put::<cl_program_binary_type>(
                match build.binary.as_ref().map(|it| it.manifest().kind) {
                    None => CL_PROGRAM_BINARY_TYPE_NONE,
                    Some(Kind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                    Some(Kind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                    Some(Kind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                },
            ),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => reply.put::<usize>(0),
            _ => unknown_query(name),
        })?
}

fn bytes_of(binary: &Option<Arc<Image>>) -> &[u8] {
    binary.as_ref().map_or(&[], |it| it.bytes())
}
