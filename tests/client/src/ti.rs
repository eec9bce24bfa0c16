//! TI's extension functions, found through the loader.

use std::ffi::{CStr, c_int, c_void};
use std::mem::transmute_copy;
use std::ptr::NonNull;
use std::slice;

use crate::{HostMemory, Platform, api};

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
