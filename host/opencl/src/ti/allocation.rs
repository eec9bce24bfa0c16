//! `cl_ti_clmalloc`: memory of the first device that the application uses as its own.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::panic::catch_unwind;
use std::ptr;

use opencl_sys::CL_DEVICE_TYPE_DEFAULT;
use parking_lot::Mutex;
use sidecore_runtime::{Location, SharedMemory};

use crate::error::Result;
use crate::platform;

/// By the address of the first byte.
static ALLOCATED: Mutex<BTreeMap<usize, SharedMemory>> = Mutex::new(BTreeMap::new());

/// The allocation that holds `pointer`, and how far into it that is.
pub fn holding<T>(pointer: *mut T) -> Option<(SharedMemory, usize)> {
    let allocated = ALLOCATED.lock();
    let (start, memory) = allocated.range(..=pointer.addr()).next_back()?;
    let offset = pointer.addr() - start;
    (offset < memory.bytes().len()).then(|| (memory.clone(), offset))
}

fn try_to_allocate(size: usize, location: Location) -> Result<*mut c_void> {
    let device = platform::devices_of_type(CL_DEVICE_TYPE_DEFAULT)?[0];
    let memory = SharedMemory::new(&device.inner, size, location)?;
    let start = memory.bytes().as_ptr().cast::<c_void>();
    ALLOCATED.lock().insert(start.addr(), memory);
    Ok(start)
}

fn allocate(size: usize, location: Location) -> *mut c_void {
    match catch_unwind(|| try_to_allocate(size, location)) {
        Ok(Ok(start)) => return start,
        // A null pointer cannot say why, and few programs look at it.
        Ok(Err(error)) if size > 0 => log::error!("cannot allocate shared memory: {}", error.why),
        _ => {}
    }
    ptr::null_mut()
}

#[unsafe(no_mangle)]
pub extern "C" fn __malloc_ddr(size: usize) -> *mut c_void {
    allocate(size, Location::Global)
}

#[unsafe(no_mangle)]
pub extern "C" fn __malloc_msmc(size: usize) -> *mut c_void {
    allocate(size, Location::OnChip)
}

/// The memory is used again only once the buffers over it are gone too.
#[unsafe(no_mangle)]
pub extern "C" fn __free_ddr(start: *mut c_void) {
    let _ = catch_unwind(|| {
        let freed = ALLOCATED.lock().remove(&start.addr());
        if freed.is_none() && !start.is_null() {
            log::error!("cannot free {start:p}: it is not from __malloc_ddr or __malloc_msmc");
        }
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn __free_msmc(start: *mut c_void) {
    __free_ddr(start);
}

#[unsafe(no_mangle)]
pub extern "C" fn __is_in_malloced_region(pointer: *mut c_void) -> c_int {
    holding(pointer).is_some().into()
}
