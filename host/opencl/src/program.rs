#![expect(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

use std::ffi::{OsStr, OsString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::thread;

use opencl_sys::*;
use sidecore_runtime::image::Kind;
use sidecore_runtime::{self as runtime, BuildStatus, Header, Job};

use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Error, Recode, Result, require};
use crate::ffi::shim::Created;
use crate::ffi::{
    Answer, Binary, Class, Handle, In, Notify, Object, Out, Raw, Strings, Text, UserData, answer,
    answer_list, answer_text,
};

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

pub struct Program {
    pub inner: runtime::Program,
    pub context: Handle<Context>,
    pub devices: Vec<Handle<Device>>,
}

impl Class for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

pub fn create_with_source(
    context: Raw<Context>,
    count: cl_uint,
    Strings(strings): Strings<Text>,
    lengths: In<usize>,
) -> Result<Created> {
    let context = context.share()?;
    let (mut source, mut lengths) = (Vec::new(), lengths.take(count));
    for string in strings.filled(count)? {
        let mut text = match lengths.next() {
            None | Some(0) => string.get()?,
            Some(length) => string.take(length)?,
        };
        // Lengths often count the NUL by mistake.
        while let [rest @ .., 0] = text {
            text = rest;
        }
        source.extend(text);
    }
    let program = Program {
        inner: runtime::Program::from_source(&context.inner, source),
        devices: context.devices.clone(),
        context,
    };
    Ok(Object::new(program).give().into())
}

pub fn create_with_binary(
    context: Raw<Context>,
    count: cl_uint,
    devices: In<Raw<Device>>,
    lengths: In<usize>,
    Strings(binaries): Strings<Binary>,
    statuses: Out<cl_int>,
) -> Result<Created> {
    let context = context.share()?;
    let given = lengths.filled(count)?.zip(binaries.filled(count)?);
    let devices = device::select(&context.devices, count, devices)?;
    let read = |(device, (length, binary)): (&Handle<Device>, (usize, Binary))| {
        require(length > 0, CL_INVALID_VALUE, "a binary is empty")?;
        let image = runtime::Program::read_binary(&device.inner, binary.take(length)?.into());
        let image = image.map_err(|error| Error::new(CL_INVALID_BINARY, error))?;
        Ok((device.inner.clone(), image))
    };
    let images: Vec<Result<_>> = devices.iter().zip(given).map(read).collect();
    statuses.put_all(
        images
            .iter()
            .map(|it| it.as_ref().map_or_else(|it| it.code, |_| CL_SUCCESS)),
    );
    let images: Vec<_> = images.into_iter().collect::<Result<_>>()?;
    let inner = runtime::Program::from_binaries(&context.inner, &images)?;
    Ok(Object::new(Program {
        inner,
        context,
        devices,
    })
    .give()
    .into())
}

pub fn create_with_built_in_kernels(
    context: Raw<Context>,
    count: cl_uint,
    devices: In<Raw<Device>>,
    names: Text,
) -> Result<Created> {
    let context = context.share()?;
    require(count > 0, CL_INVALID_VALUE, "a list is empty")?;
    let devices = device::select(&context.devices, count, devices)?;
    let why = "the host device has no built-in kernels";
    require(!devices.iter().any(|it| it.is_host), CL_INVALID_VALUE, why)?;
    let names = String::from_utf8_lossy(names.get()?);
    let names = Vec::from_iter(names.split_terminator(';').map(str::trim));
    require(!names.is_empty(), CL_INVALID_VALUE, "no kernel is named")?;
    let inner = runtime::Program::built_in(&context.inner, &device::inner(&devices), &names);
    // There is no build log to explain these.
    let inner = inner.inspect_err(|error| match error {
        runtime::Error::NoSuchBuiltIn(_) => {}
        _ => log::error!("{error}"),
    })?;
    let program = Program {
        inner,
        context,
        devices,
    };
    Ok(Object::new(program).give().into())
}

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
    let pointer = program.clone().give();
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

pub fn info(program: Raw<Program>, name: cl_program_info) -> Result<Answer> {
    let program = program.get()?;
    let inner = &program.inner;
    let binaries = || {
        inner
            .devices()
            .iter()
            .map(|it| inner.build_for(it).ok()?.binary)
    };
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => answer::<cl_uint>(program.references()),
        CL_PROGRAM_CONTEXT => Answer::handles([program.context.raw()]),
        CL_PROGRAM_NUM_DEVICES => answer::<cl_uint>(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => Answer::handles(program.devices.iter().map(|it| it.raw())),
        CL_PROGRAM_SOURCE => answer_text(inner.source().unwrap_or_default()),
        CL_PROGRAM_IL => answer_list::<u8>(&[]),
        CL_PROGRAM_BINARY_SIZES => {
            let sizes = binaries().map(|binary| binary.map_or(0, |it| it.bytes().len()));
            answer_list::<usize>(&sizes.collect::<Vec<_>>())
        }
        CL_PROGRAM_BINARIES => Answer::Binaries(binaries().collect()),
        CL_PROGRAM_NUM_KERNELS => answer::<usize>(inner.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => answer_text(inner.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            Answer::flag(false)
        }
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn build_info(
    program: Raw<Program>,
    device: Raw<Device>,
    name: cl_program_build_info,
) -> Result<Answer> {
    let build = program.get()?.inner.build_for(&device.get()?.inner)?;
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => answer::<cl_build_status>(match build.status {
            BuildStatus::None => CL_BUILD_NONE,
            BuildStatus::InProgress => CL_BUILD_IN_PROGRESS,
            BuildStatus::Built => CL_BUILD_SUCCESS,
            BuildStatus::Failed => CL_BUILD_ERROR,
        }),
        CL_PROGRAM_BUILD_OPTIONS => answer_text(build.options.as_bytes()),
        CL_PROGRAM_BUILD_LOG => answer_text(build.log),
        CL_PROGRAM_BINARY_TYPE => {
            answer::<cl_program_binary_type>(match build.binary.map(|it| it.manifest().kind) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Kind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Kind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(Kind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            })
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => answer::<usize>(0),
        _ => return Err(Error::unknown_query(name)),
    })
}
