//! Closures as OpenCL callbacks.
//!
//! A closure is never freed, so a faulty implementation that calls twice is seen and does no harm.

use std::ffi::c_void;

type Closure = Box<dyn Fn(i32) + Send + Sync>;

/// The `user_data` to pass beside one of the functions below.
pub(crate) fn user_data(closure: impl Fn(i32) + Send + Sync + 'static) -> *mut c_void {
    Box::into_raw(Box::<Closure>::new(Box::new(closure))).cast()
}

/// # Safety
/// `data` must come from [`user_data`].
pub(crate) unsafe extern "C" fn with_status(_object: *mut c_void, status: i32, data: *mut c_void) {
    // SAFETY: `user_data` made this pointer, and nothing frees it.
    let closure = unsafe { &*data.cast::<Closure>() };
    closure(status);
}

/// # Safety
/// `data` must come from [`user_data`].
pub(crate) unsafe extern "C" fn without_status(object: *mut c_void, data: *mut c_void) {
    // SAFETY: the caller's promise is the same.
    unsafe { with_status(object, 0, data) }
}
