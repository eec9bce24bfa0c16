//! Building, compiling and linking.

#![expect(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

use std::ffi::{OsStr, OsString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::thread;

use opencl_sys::*;
use sidecore_runtime::{self as runtime, Header, Job};

use super::Program;
use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Error, Recode, Result};
use crate::ffi::shim::Created;
use crate::ffi::{Handle, In, Notify, Object, Raw, Strings, Text, UserData};

/// The runtime reports in the terms of `clBuildProgram`; the other two steps have their own codes.
type Codes = &'static [(cl_int, cl_int)];
const BUILD_CODES: Codes = &[(CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES)];
const COMPILE_CODES: Codes = &[
    (CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS),
    (CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE),
];
const LINK_CODES: Codes = &[
    (CL_INVALID_BUILD_OPTIONS, CL_INVALID_LINKER_OPTIONS),
    (CL_BUILD_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE),
    (CL_INVALID_BINARY, CL_LINK_PROGRAM_FAILURE),
    (CL_COMPILER_NOT_AVAILABLE, CL_LINKER_NOT_AVAILABLE),
    (CL_INVALID_CONTEXT, CL_INVALID_PROGRAM),
    (CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES),
];

fn options_of(options: &Text) -> OsString {
    OsStr::from_bytes(options.get().unwrap_or_default()).into()
}

/// Runs `job` now, or with a callback on another thread.
fn run(
    program: Handle<Program>,
    job: Job,
    notify: Option<impl FnOnce(*mut c_void) + Send + 'static>,
    codes: Codes,
) -> Result<()> {
    let Some(notify) = notify else {
        return job.run().recode(codes);
    };
    let build = move || {
        // The application learns the outcome from the build status.
        let _ = job.run();
        notify(program.raw());
    };
    let spawned = thread::Builder::new()
        .name("sidecore-build".into())
        .spawn(build);
    spawned
        .map(drop)
        .map_err(|error| Error::new(CL_OUT_OF_HOST_MEMORY, error))
}

pub fn build(
    program: Raw<Program>,
    count: cl_uint,
    devices: In<Raw<Device>>,
    options: Text,
    notify: Notify,
    data: UserData,
) -> Result<()> {
    let (program, notify) = (program.share()?, notify.bind_optional(data)?);
    let devices = device::select(&program.devices, count, devices)?;
    let job = program
        .inner
        .begin_build(&device::inner(&devices), options_of(&options))?;
    run(program, job, notify, BUILD_CODES)
}

pub fn compile(
    program: Raw<Program>,
    count: cl_uint,
    devices: In<Raw<Device>>,
    options: Text,
    header_count: cl_uint,
    headers: In<Raw<Program>>,
    Strings(header_names): Strings<Text>,
    notify: Notify,
    data: UserData,
) -> Result<()> {
    let (program, notify) = (program.share()?, notify.bind_optional(data)?);
    let devices = device::select(&program.devices, count, devices)?;
    let header = |(header, name): (Raw<Program>, Text)| {
        let header = header.get()?;
        let text = header.inner.source();
        let text =
            text.ok_or_else(|| Error::new(CL_INVALID_OPERATION, "a header has no source"))?;
        Ok(Header {
            name: OsStr::from_bytes(name.get()?).into(),
            text: text.to_vec().into(),
        })
    };
    let headers = headers
        .list(header_count)?
        .zip(header_names.list(header_count)?);
    let headers = headers.map(header).collect::<Result<_>>()?;
    let job = program
        .inner
        .begin_compile(&device::inner(&devices), options_of(&options), headers)
        .recode(COMPILE_CODES)?;
    run(program, job, notify, COMPILE_CODES)
}

pub fn link(
    context: Raw<Context>,
    count: cl_uint,
    devices: In<Raw<Device>>,
    options: Text,
    input_count: cl_uint,
    inputs: In<Raw<Program>>,
    notify: Notify,
    data: UserData,
) -> Result<Created> {
    let (context, notify) = (context.share()?, notify.bind_optional(data)?);
    let devices = device::select(&context.devices, count, devices)?;
    let inputs = inputs
        .filled(input_count)?
        .map(|it| Ok(it.get()?.inner.clone()));
    let inputs: Vec<_> = inputs.collect::<Result<_>>()?;
    let begun = runtime::Program::begin_link(
        &context.inner,
        &device::inner(&devices),
        options_of(&options),
        &inputs,
    );
    let (inner, job) = begun.recode(LINK_CODES)?;
    let program = Object::new(Program {
        inner,
        context,
        devices,
    });
    // Given first, as the callback may already release it.
    let pointer = program.give();
    let outcome = run(program.clone(), job, notify, LINK_CODES);
    match outcome {
        // A failed link still gives its program, which holds the log.
        Ok(())
        | Err(Error {
            code: CL_LINK_PROGRAM_FAILURE,
            ..
        }) => Ok(Created { pointer, outcome }),
        Err(error) => program.take_back().and(Err(error)),
    }
}
