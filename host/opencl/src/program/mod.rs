//! Programs, and the ways to make one from what the application has.

pub mod build;
pub mod query;

use opencl_sys::*;
use sidecore_runtime as runtime;

use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Error, Result, require};
use crate::ffi::shim::Created;
use crate::ffi::{Binary, Class, Handle, In, Out, Raw, Strings, Text};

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
    Created::object(Program {
        inner: runtime::Program::from_source(&context.inner, source),
        devices: context.devices.clone(),
        context,
    })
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
    Created::object(Program {
        inner,
        context,
        devices,
    })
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
    Created::object(Program {
        inner,
        context,
        devices,
    })
}
