//! Gets a thread that has been woken onto a CPU sooner, when all of them are busy.

mod bond;
mod huddle;

pub use bond::unbind;
pub use huddle::{Huddle, is_apart, note_waker};
use nix::libc::{SCHED_OTHER, SYS_sched_getattr, SYS_sched_setattr, sched_attr, syscall};

/// The shortest that Linux grants, in nanoseconds.
const SLICE: u64 = 100_000;

/// The calling thread's settings, if it is scheduled in the ordinary way.
fn ordinary_settings() -> Option<sched_attr> {
    // SAFETY: the record is plain data, and the call stays within it.
    unsafe {
        let mut settings: sched_attr = std::mem::zeroed();
        let is_known = syscall(
            SYS_sched_getattr,
            0,
            &raw mut settings,
            size_of::<sched_attr>(),
            0,
        ) == 0;
        (is_known && settings.sched_policy == SCHED_OTHER as u32).then_some(settings)
    }
}

/// Asks for short time slices for the calling thread and whatever it starts. That gives it no more
/// time, but lets it go ahead of threads with longer ones. Linux heeds this from 6.12 on.
pub fn ask_to_run_promptly() {
    if let Some(mut settings) = ordinary_settings() {
        settings.sched_runtime = SLICE;
        // SAFETY: the call only reads the record, which says its own size.
        unsafe { syscall(SYS_sched_setattr, 0, &raw const settings, 0) };
    }
}
