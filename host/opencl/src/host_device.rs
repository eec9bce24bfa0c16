//! The device that TI_OCL_CPU_DEVICE_ENABLE adds: the host itself, which runs native kernels only.
//!
//! Its buffers and programs are those of the first device.

use opencl_sys::*;
use sidecore_runtime::native_threads;

use crate::command::{Call, Enqueued};
use crate::error::{Error, Result, require};
use crate::ffi::{Answer, Bytes, BytesMut, In, NativeKernel, Raw, Reply, Strings};
use crate::memory::Memory;
use crate::platform::answer_versions;

/// The answers in which it differs from the first device.
pub fn info(name: cl_device_info, reply: &Reply) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_NAME => reply.text("Sidecore host (native kernels only)"),
        CL_DEVICE_TYPE => reply.put::<cl_device_type>(CL_DEVICE_TYPE_CPU),
        CL_DEVICE_MAX_COMPUTE_UNITS => reply.put::<cl_uint>(native_threads()),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => reply.put::<cl_uint>(0),
        CL_DEVICE_BUILT_IN_KERNELS => reply.text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => answer_versions(reply, []),
        CL_DEVICE_EXECUTION_CAPABILITIES => {
            reply.put::<cl_device_exec_capabilities>(CL_EXEC_NATIVE_KERNEL)
        }
        _ => return None,
    })
}

pub fn enqueue_native(
    call: Call<'_>,
    function: NativeKernel,
    arguments: BytesMut,
    size: usize,
    count: cl_uint,
    buffers: In<Raw<Memory>>,
    Strings(places): Strings<Bytes>,
) -> Result<Enqueued> {
    let why = "only the device that TI_OCL_CPU_DEVICE_ENABLE adds runs native kernels";
    require(call.is_on_host, CL_INVALID_OPERATION, why)?;
    let why = "the arguments and their size disagree";
    require(arguments.is_null() == (size == 0), CL_INVALID_VALUE, why)?;

    let offset_of = |place: Bytes| {
        let offset = place
            .address()
            .addr()
            .checked_sub(arguments.address().addr());
        let offset = offset.filter(|it| size.saturating_sub(*it) >= size_of::<cl_mem>());
        offset
            .ok_or_else(|| Error::new(CL_INVALID_VALUE, "a buffer's place is not in the arguments"))
    };
    let offsets = places.list(count)?.map(offset_of).collect::<Result<_>>()?;
    let buffers = buffers.list(count)?.map(|it| Ok(it.get()?.inner.clone()));
    let buffers: Vec<_> = buffers.collect::<Result<_>>()?;
    let arguments = if size == 0 {
        &[]
    } else {
        arguments.take(size)?
    };
    let function = function.bind(arguments, offsets)?;
    let event = call.queue.call(function, &buffers, call.after)?;
    Ok(Enqueued(CL_COMMAND_NATIVE_KERNEL, event))
}
