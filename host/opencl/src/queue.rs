use opencl_sys::*;
use sidecore_runtime::{self as runtime, QueueOptions};

use crate::context::Context;
use crate::device::Device;
use crate::device_info::QUEUE_PROPERTIES;
use crate::error::{Error, Recode, Result, require};
use crate::ffi::shim::Created;
use crate::ffi::{Answer, Class, Handle, In, Raw, Reply, unknown_query};
use crate::time_limit::CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI;

const ON_DEVICE: cl_command_queue_properties = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;

pub struct Queue {
    pub inner: runtime::Queue,
    pub context: Handle<Context>,
    pub device: Handle<Device>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
}

impl Class for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

pub fn create(
    context: Raw<Context>,
    device: Raw<Device>,
    flags: cl_command_queue_properties,
) -> Result<Created> {
    new(context.share()?, device.share()?, flags, Vec::new())
}

pub fn create_with_properties(
    context: Raw<Context>,
    device: Raw<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Created> {
    let (context, device, properties) =
        (context.share()?, device.share()?, properties.properties());
    let (mut flags, mut size) = (None, None);
    for &[name, value] in properties.as_chunks().0 {
        let earlier = match cl_uint::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => flags.replace(value),
            Ok(CL_QUEUE_SIZE) => size.replace(value),
            _ => return Err(Error::new(CL_INVALID_VALUE, "an unknown property")),
        };
        require(earlier.is_none(), CL_INVALID_VALUE, "a repeated property")?;
    }
    let flags = flags.unwrap_or_default();
    let sized_rightly = size.is_none() || flags & CL_QUEUE_ON_DEVICE != 0;
    require(
        sized_rightly,
        CL_INVALID_VALUE,
        "only a queue on the device has a size",
    )?;
    new(context, device, flags, properties)
}

fn new(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
) -> Result<Created> {
    let options = QueueOptions {
        out_of_order: flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        profiling: flags & CL_QUEUE_PROFILING_ENABLE != 0,
    };
    let mut inner = runtime::Queue::new(&context.inner, &device.inner, options)?;
    inner.heed_time_limits(flags & CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI != 0);
    require(
        flags & !(QUEUE_PROPERTIES | ON_DEVICE) == 0,
        CL_INVALID_VALUE,
        "an unknown flag",
    )?;
    require(
        flags & ON_DEVICE == 0,
        CL_INVALID_QUEUE_PROPERTIES,
        "there are no queues on the device",
    )?;
    let queue = Queue {
        inner,
        context,
        device,
        flags,
        properties,
    };
    Created::object(queue)
}

pub fn info(queue: Raw<Queue>, name: cl_command_queue_info, reply: &Reply) -> Answer {
    let queue = queue.get()?;
    match name {
        CL_QUEUE_CONTEXT => reply.handle(queue.context.raw()),
        CL_QUEUE_DEVICE => reply.handle(queue.device.raw()),
        CL_QUEUE_REFERENCE_COUNT => reply.put::<cl_uint>(queue.references()),
        CL_QUEUE_PROPERTIES => reply.put::<cl_command_queue_properties>(queue.flags),
        CL_QUEUE_PROPERTIES_ARRAY => reply.list(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => reply.handle(None),
        CL_QUEUE_SIZE => Err(Error::new(Queue::INVALID, "not a queue on the device")),
        _ => unknown_query(name),
    }
}

pub fn flush(queue: Raw<Queue>) -> Result<()> {
    queue.get()?.inner.flush();
    Ok(())
}

pub fn finish(queue: Raw<Queue>) -> Result<()> {
    let only_code = (
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        CL_OUT_OF_RESOURCES,
    );
    queue.get()?.inner.finish().recode(&[only_code])
}
