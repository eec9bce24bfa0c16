//! Shares a large copy among the host's cores, as one alone cannot keep memory busy.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use sidecore_device::host;

/// The least that repays starting a thread.
const BYTES_PER_THREAD: usize = 2 << 20;
/// More than these only queue for the memory bus.
const MOST_THREADS: usize = 4;

/// Calls `copy` on ranges that together cover `count` items of `size` bytes.
#[inline]
pub fn spread(count: usize, size: usize, copy: impl Fn(Range<usize>) + Sync) {
    match count * size / BYTES_PER_THREAD {
        0 | 1 => copy(0..count),
        worthwhile => {
            let threads = MOST_THREADS.min(host::cores() as usize);
            in_parts(count, worthwhile.min(threads).min(count), &copy);
        }
    }
}

fn in_parts(count: usize, parts: usize, copy: &(dyn Fn(Range<usize>) + Sync)) {
    let (step, next) = (count.div_ceil(parts), AtomicUsize::new(0));
    let work = || {
        while let start = next.fetch_add(step, Ordering::Relaxed)
            && start < count
        {
            copy(start..count.min(start + step));
        }
    };
    thread::scope(|scope| {
        // The part of a thread that starts late, or not at all, is done by another.
        (1..parts).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
}
