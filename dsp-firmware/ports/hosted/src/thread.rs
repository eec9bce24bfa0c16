//! Threads on stacks of our choosing, which the standard library does not offer.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{io, ptr};

use nix::libc;
use sidecore_abi::Span;

use crate::memory;

/// Runs `body` in a new thread. `stack` is mapped, and from now on that thread's alone. A panic
/// ends the process, which the host then reports.
pub fn spawn_on<F: FnOnce() + Send + 'static>(stack: Span, body: F) -> io::Result<()> {
    extern "C" fn start<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
        // SAFETY: this is the box that `spawn_on` gave up, and only this thread receives it.
        let body = unsafe { Box::from_raw(body.cast::<F>()) };
        body();
        ptr::null_mut()
    }
    let check = |code| match code {
        0 => Ok(()),
        _ => Err(io::Error::from_raw_os_error(code)),
    };
    let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    let (attributes, thread) = (attributes.as_mut_ptr(), thread.as_mut_ptr());
    let (base, size) = (memory::pointer(stack.start), stack.size.bytes());
    let body = Box::into_raw(Box::new(body)).cast();
    // SAFETY: the attributes are initialised before use, and the stack is never unmapped.
    unsafe {
        check(libc::pthread_attr_init(attributes))?;
        check(libc::pthread_attr_setstack(attributes, base, size))?;
        check(libc::pthread_create(thread, attributes, start::<F>, body))?;
        check(libc::pthread_attr_destroy(attributes))
    }
}
