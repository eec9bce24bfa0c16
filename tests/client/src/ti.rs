//! TI's extensions. Their functions are found through the loader, at each call.

use std::ffi::{CStr, c_int, c_void};
use std::mem::transmute_copy;
use std::ptr::NonNull;
use std::slice;

use opencl_sys::{cl_command_queue_properties, cl_int, cl_kernel, cl_mem_flags};

use crate::{Error, HostMemory, Kernel, Platform, Result, api};

pub const CL_MEM_USE_MSMC_TI: cl_mem_flags = 1 << 20;
pub const CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI: cl_command_queue_properties = 1 << 20;
pub const CL_ERROR_KERNEL_ABORT_TI: cl_int = -7101;
pub const CL_ERROR_KERNEL_EXIT_TI: cl_int = -7102;
pub const CL_ERROR_KERNEL_TIMEOUT_TI: cl_int = -7103;

impl Kernel {
    /// Calls the first platform's `__ti_set_kernel_timeout_ms`.
    pub fn set_timeout_ms(&mut self, milliseconds: u32) -> Result {
        let platform = Platform::first()?;
        // SAFETY: it has this type.
        let set: extern "C" fn(cl_kernel, u32) -> cl_int =
            unsafe { platform.function(c"__ti_set_kernel_timeout_ms") };
        Error::check(set(self.0, milliseconds))
    }
}

impl Platform {
    /// # Safety
    /// `F` is the type of the function called `name`.
    unsafe fn function<F>(self, name: &CStr) -> F {
        let address = api().clGetExtensionFunctionAddressForPlatform(self.id() as _, name.as_ptr());
        let address = address.and_then(NonNull::new).unwrap_or_else(|| panic!("no {name:?}"));
        // SAFETY: the caller vouches for the type.
        unsafe { transmute_copy(&address) }
    }

    /// Calls `__malloc_ddr` or `__malloc_msmc`.
    pub fn allocate(self, function: &CStr, words: usize) -> Option<HostMemory> {
        // SAFETY: both have this type, and give that many bytes or null.
        unsafe {
            let allocate: extern "C" fn(usize) -> *mut c_void = self.function(function);
            let start = NonNull::new(allocate(4 * words))?;
            Some(HostMemory(slice::from_raw_parts(start.as_ptr().cast(), words)))
        }
    }

    /// Calls `__free_ddr` or `__free_msmc`.
    ///
    /// # Safety
    /// Nothing uses the memory once it is free.
    pub unsafe fn free(self, function: &CStr, memory: HostMemory) {
        // SAFETY: both have this type.
        unsafe { self.function::<extern "C" fn(*mut c_void)>(function)(memory.start()) }
    }

    pub fn is_allocated(self, address: usize) -> bool {
        // SAFETY: it has this type, but for a pointer that it only compares.
        let ask: extern "C" fn(usize) -> c_int =
            unsafe { self.function(c"__is_in_malloced_region") };
        ask(address) != 0
    }
}
