use opencl_sys::*;
use sidecore_runtime as runtime;

use crate::device::{self, Device};
use crate::error::{Error, Result, require};
use crate::ffi::shim::Created;
use crate::ffi::{
    Answer, Class, ContextNotify, Handle, In, Notify, Out, Raw, Reply, UserData, unknown_query,
};
use crate::platform::{self, PLATFORM};

pub struct Context {
    pub inner: runtime::Context,
    pub devices: Vec<Handle<Device>>,
    properties: Vec<cl_context_properties>,
}

impl Class for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

pub fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Raw<Device>>,
    notify: ContextNotify,
    data: UserData,
) -> Result<Created> {
    let properties = checked(properties.properties())?;
    let mut distinct: Vec<Handle<Device>> = Vec::new();
    for device in devices.filled(count)? {
        let device = device.share()?;
        if distinct.iter().all(|it| it.inner != device.inner) {
            distinct.push(device);
        }
    }
    start(properties, distinct, notify, data)
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    wanted: cl_device_type,
    notify: ContextNotify,
    data: UserData,
) -> Result<Created> {
    let properties = checked(properties.properties())?;
    let devices = platform::devices_of_type(wanted)?.into_iter().cloned();
    start(properties, devices.collect(), notify, data)
}

fn checked(properties: Vec<cl_context_properties>) -> Result<Vec<cl_context_properties>> {
    let pairs = properties.as_chunks().0;
    for (index, &[name, value]) in pairs.iter().enumerate() {
        let sound = match name {
            CL_CONTEXT_PLATFORM => {
                let ours = value as usize == PLATFORM.raw().addr();
                require(ours, CL_INVALID_PLATFORM, "not this platform").map(|()| true)?
            }
            CL_CONTEXT_INTEROP_USER_SYNC => matches!(value, 0 | 1),
            _ => false,
        };
        let new = pairs[..index].iter().all(|earlier| earlier[0] != name);
        require(
            sound && new,
            CL_INVALID_PROPERTY,
            "an unknown or repeated property",
        )?;
    }
    Ok(properties)
}

fn start(
    properties: Vec<cl_context_properties>,
    devices: Vec<Handle<Device>>,
    notify: ContextNotify,
    data: UserData,
) -> Result<Created> {
    let notify = notify.bind_optional(data)?;
    let inner = runtime::Context::new(device::inner(&devices)).map_err(|error| {
        log::error!("{error}");
        notify.iter().for_each(|notify| notify(&error.to_string()));
        Error::new(CL_DEVICE_NOT_AVAILABLE, error)
    })?;
    if let Some(notify) = notify {
        inner.on_fault(move |error| notify(&error.to_string()));
    }
    let context = Context {
        inner,
        devices,
        properties,
    };
    Created::object(context)
}

pub fn info(context: Raw<Context>, name: cl_context_info, reply: &Reply) -> Answer {
    let context = context.get()?;
    match name {
        CL_CONTEXT_REFERENCE_COUNT => reply.put::<cl_uint>(context.references()),
        CL_CONTEXT_NUM_DEVICES => reply.put::<cl_uint>(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => reply.handles(context.devices.iter().map(|it| it.raw())),
        CL_CONTEXT_PROPERTIES => reply.list(&context.properties),
        _ => unknown_query(name),
    }
}

pub fn set_destructor(context: Raw<Context>, notify: Notify, data: UserData) -> Result<()> {
    let context = context.get()?;
    context.inner.on_drop(notify.bind(context.raw(), data)?);
    Ok(())
}

/// There are no images, so the list is empty.
pub fn image_formats(
    context: Raw<Context>,
    _: cl_mem_flags,
    _: cl_mem_object_type,
    room: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result<()> {
    context.get()?;
    require(
        room > 0 || formats.is_null(),
        CL_INVALID_VALUE,
        "a list without room",
    )?;
    count.put(0);
    Ok(())
}
