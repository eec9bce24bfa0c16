//! Gets a thread that has been woken onto a CPU sooner, when all of them are busy.

use nix::libc::{SCHED_OTHER, SYS_sched_getattr, SYS_sched_setattr, sched_attr, syscall};

/// The shortest that Linux grants, in nanoseconds.
const SLICE: u64 = 100_000;

/// Asks for short time slices for the calling thread and whatever it starts. That gives it no more
/// time, but lets it go ahead of threads with longer ones. Linux heeds this from 6.12 on.
pub fn ask_to_run_promptly() {
    let size = size_of::<sched_attr>();
    // SAFETY: the record is plain data, and both calls stay within `size` bytes of it.
    unsafe {
        let mut settings: sched_attr = std::mem::zeroed();
        let is_known = syscall(SYS_sched_getattr, 0, &raw mut settings, size, 0) == 0;
        if is_known && settings.sched_policy == SCHED_OTHER as u32 {
            settings.sched_runtime = SLICE;
            syscall(SYS_sched_setattr, 0, &raw const settings, 0);
        }
    }
}
