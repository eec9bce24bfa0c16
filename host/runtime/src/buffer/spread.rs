//! Shares a large copy among the host's cores, as one alone cannot keep memory busy.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use sidecore_device::host;

/// The least that repays starting a thread.
const BYTES_PER_THREAD: usize = 2 << 20;
/// Small enough to keep the threads level, and for glibc to use its fastest way.
const BYTES_PER_STEP: usize = 256 << 10;
/// More than these only queue for the memory bus.
const MOST_THREADS: usize = 4;

/// Calls `copy` on ranges that together cover `count` items of `size` bytes.
#[inline]
pub fn spread(count: usize, size: usize, copy: impl Fn(Range<usize>) + Sync) {
    match count * size / BYTES_PER_THREAD {
        0 | 1 => copy(0..count),
        worthwhile => {
            let threads = worthwhile.min(MOST_THREADS).min(host::cores() as usize);
            in_steps(
                count,
                BYTES_PER_STEP.div_ceil(size),
                threads.min(count),
                &copy,
            );
        }
    }
}

fn in_steps(count: usize, step: usize, threads: usize, copy: &(dyn Fn(Range<usize>) + Sync)) {
    let next = AtomicUsize::new(0);
    let work = || {
        while let start = next.fetch_add(step, Ordering::Relaxed)
            && start < count
        {
            copy(start..count.min(start + step));
        }
    };
    thread::scope(|scope| {
        // The share of a thread that starts late, or not at all, is done by another.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
}
