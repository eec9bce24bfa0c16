//! What the library has for programs that were written for TI OpenCL.

pub mod allocation;
pub mod direct;
pub mod identity;

use opencl_sys::*;

use crate::device::Device;
use crate::ffi::{Answer, Reply};

pub const CL_MEM_USE_MSMC_TI: cl_mem_flags = 1 << 20;

const CL_DEVICE_MSMC_MEM_SIZE_TI: cl_device_info = 0x4060;
const CL_DEVICE_GLOBAL_EXT1_MEM_SIZE_TI: cl_device_info = 0x4061;
const CL_DEVICE_GLOBAL_EXT2_MEM_SIZE_TI: cl_device_info = 0x4062;
const CL_DEVICE_GLOBAL_MEM_MAX_ALLOC_TI: cl_device_info = 0x4063;
const CL_DEVICE_GLOBAL_EXT1_MEM_MAX_ALLOC_TI: cl_device_info = 0x4064;
const CL_DEVICE_GLOBAL_EXT2_MEM_MAX_ALLOC_TI: cl_device_info = 0x4065;
const CL_DEVICE_MSMC_MEM_MAX_ALLOC_TI: cl_device_info = 0x4066;
const CL_DEVICE_LOCAL_MEM_MAX_ALLOC_TI: cl_device_info = 0x4067;

/// TI's queries about a device's memories.
pub fn memory_info(device: &Device, name: cl_device_info, reply: &Reply) -> Option<Answer> {
    let description = device.inner.description();
    let bytes = match name {
        CL_DEVICE_MSMC_MEM_SIZE_TI | CL_DEVICE_MSMC_MEM_MAX_ALLOC_TI => {
            description.on_chip().size.0
        }
        CL_DEVICE_GLOBAL_MEM_MAX_ALLOC_TI => device.inner.max_buffer_size().0,
        CL_DEVICE_LOCAL_MEM_MAX_ALLOC_TI => description.local_memory().0,
        // No memory lies beyond the cores' 32-bit addresses.
        CL_DEVICE_GLOBAL_EXT1_MEM_SIZE_TI
        | CL_DEVICE_GLOBAL_EXT2_MEM_SIZE_TI
        | CL_DEVICE_GLOBAL_EXT1_MEM_MAX_ALLOC_TI
        | CL_DEVICE_GLOBAL_EXT2_MEM_MAX_ALLOC_TI => 0,
        _ => return None,
    };
    Some(reply.put::<cl_ulong>(bytes.into()))
}
