//! TI's extension `cl_ti_kernel_timeout_compute_unit`.

use std::time::Duration;

use opencl_sys::{cl_command_queue_properties, cl_int, cl_kernel, cl_uint};

use crate::error::Result;
use crate::ffi::Raw;
use crate::ffi::shim::entry;
use crate::kernel::Kernel;

/// Only on a queue with this property does a kernel's limit apply.
pub const CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI: cl_command_queue_properties = 1 << 20;

fn set(kernel: Raw<Kernel>, milliseconds: cl_uint) -> Result<()> {
    let limit = (milliseconds != 0).then(|| Duration::from_millis(milliseconds.into()));
    kernel.get()?.inner.write().set_time_limit(limit);
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ti_set_kernel_timeout_ms(kernel: cl_kernel, limit: cl_uint) -> cl_int {
    let shim = entry(set).expect("every function has one");
    // SAFETY: the application answers for its handle.
    unsafe { shim(kernel, limit) }
}
