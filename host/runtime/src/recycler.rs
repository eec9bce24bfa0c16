//! An allocator with which a steady stream of commands never reaches the system's.
//!
//! A command's records are made on the thread that enqueues it, and often freed on another. So each
//! thread keeps a few free blocks of each size, and passes any more to a stack that all share. A
//! thread that runs out takes that whole stack and puts back what it does not need. Unlike a pop,
//! that needs no lock and cannot be fooled by a block that has been reused meanwhile.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// Also the alignment of every block.
const SMALLEST: usize = 16;
/// Each has blocks twice as large as the last, up to room for the largest argument block.
const CLASSES: usize = 9;
/// How many batches come from the system at a time: enough for others to keep some.
const NEW_BATCHES: usize = 3;
/// The most that the shared stack of one class holds.
const SHARED_BYTES: usize = 512 << 10;

/// Reuses small blocks without locks or system calls, so that a real-time thread may enqueue.
///
/// The OpenCL library has it built in. A Rust program chooses its own allocator:
///
/// ```
/// #[global_allocator]
/// static ALLOCATOR: sidecore_runtime::Recycler = sidecore_runtime::Recycler;
/// # assert_eq!(vec![1, 2].len(), 2);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Recycler;

/// A block that nobody uses.
struct Free {
    next: *mut Free,
}

#[derive(Clone, Copy)]
struct Class(usize);

/// The count only bounds the stack, so it need not be exact.
struct Shared {
    top: AtomicPtr<Free>,
    count: AtomicUsize,
}

struct Own {
    class: Class,
    top: Cell<*mut Free>,
    count: Cell<usize>,
}

static SHARED: [Shared; CLASSES] = [const {
    Shared {
        top: AtomicPtr::new(null_mut()),
        count: AtomicUsize::new(0),
    }
}; _];

thread_local! {
    static OWN: [Own; CLASSES] = std::array::from_fn(|class| Own {
        class: Class(class),
        top: Cell::new(null_mut()),
        count: Cell::new(0),
    });
}

impl Class {
    #[inline]
    fn of(layout: Layout) -> Option<Self> {
        let class =
            (layout.size().div_ceil(SMALLEST).next_power_of_two()).trailing_zeros() as usize;
        (class < CLASSES && layout.align() <= SMALLEST).then_some(Self(class))
    }

    fn layout(self) -> Layout {
        Layout::from_size_align(SMALLEST << self.0, SMALLEST).expect("it is small")
    }

    /// How many blocks a thread keeps, and takes from the shared stack at a time.
    #[inline]
    fn batch(self) -> usize {
        (256 >> self.0).clamp(2, 16)
    }

    fn new_block(self) -> *mut Free {
        // SAFETY: the size is not 0.
        unsafe { System.alloc(self.layout()) }.cast()
    }

    /// # Safety
    /// `block` must be of this class, and the caller's to give.
    unsafe fn share(self, block: *mut Free) {
        let Shared { top, count } = &SHARED[self.0];
        if count.load(Relaxed) >= SHARED_BYTES / self.layout().size() {
            // SAFETY: every block of a class has come from the system with its layout.
            return unsafe { System.dealloc(block.cast(), self.layout()) };
        }
        count.fetch_add(1, Relaxed);
        top.update(Release, Relaxed, |next| {
            // SAFETY: the block is ours until this update succeeds.
            unsafe { block.write(Free { next }) };
            block
        });
    }
}

impl Own {
    #[inline]
    fn pop(&self) -> Option<*mut Free> {
        let block = Some(self.top.get()).filter(|it| !it.is_null())?;
        // SAFETY: only this thread has the blocks of its stack.
        self.top.set(unsafe { (*block).next });
        self.count.set(self.count.get() - 1);
        Some(block)
    }

    /// # Safety
    /// As for [`Class::share`].
    #[inline]
    unsafe fn push(&self, block: *mut Free) {
        let next = self.top.replace(block);
        // SAFETY: as the caller promises.
        unsafe { block.write(Free { next }) };
        self.count.set(self.count.get() + 1);
    }

    #[cold]
    fn refill(&self) -> *mut Free {
        let shared = &SHARED[self.class.0];
        let (mut rest, count) = (
            shared.top.swap(null_mut(), Acquire),
            shared.count.swap(0, Relaxed),
        );
        // If blocks have been shared meanwhile the rest cannot go back, and is kept.
        while !rest.is_null() {
            // SAFETY: all that was taken is this thread's.
            unsafe {
                let next = (*rest).next;
                self.push(rest);
                rest = next;
            }
            if self.count.get().is_multiple_of(self.class.batch())
                && shared
                    .top
                    .compare_exchange(null_mut(), rest, Release, Relaxed)
                    .is_ok()
            {
                shared
                    .count
                    .fetch_add(count.saturating_sub(self.count.get()), Relaxed);
                break;
            }
        }
        if self.top.get().is_null() {
            let blocks = (0..NEW_BATCHES * self.class.batch()).map(|_| self.class.new_block());
            // SAFETY: they are new.
            (blocks.filter(|it| !it.is_null())).for_each(|it| unsafe { self.push(it) });
        }
        self.pop().unwrap_or_default()
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        while let Some(block) = self.pop() {
            // SAFETY: it was this stack's.
            unsafe { self.class.share(block) }
        }
    }
}

// SAFETY: a block is at least as large and as aligned as any layout of its class, and is on one
// stack at most. A thread that is ending has no stacks of its own, and does without.
unsafe impl GlobalAlloc for Recycler {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = Class::of(layout) else {
            // SAFETY: the caller's promises are the same, here and below.
            return unsafe { System.alloc(layout) };
        };
        let reused =
            OWN.try_with(|own| own[class.0].pop().unwrap_or_else(|| own[class.0].refill()));
        reused.unwrap_or_else(|_| class.new_block()).cast()
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block that `alloc` made for this layout.
        unsafe {
            let Some(class) = Class::of(layout) else {
                return System.dealloc(block, layout);
            };
            let keep = |own: &[Own; _]| {
                (own[class.0].count.get() < class.batch()).then(|| own[class.0].push(block.cast()))
            };
            if OWN.try_with(keep) != Ok(Some(())) {
                class.share(block.cast());
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`. A block with a class's own layout may join that class later.
        unsafe { System.alloc_zeroed(Class::of(layout).map_or(layout, Class::layout)) }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises a live block of `old`, and a size that suits its alignment.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            if Class::of(old).or(Class::of(new)).is_none() {
                return System.realloc(block, old, size);
            }
            let moved = self.alloc(new);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(old.size()));
                self.dealloc(block, old);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::{slice, thread};

    use super::*;

    /// Each thread fills blocks with a byte of their own, and the next one checks and frees them.
    #[test]
    fn no_block_is_given_out_twice() {
        let (mut senders, receivers): (Vec<_>, Vec<_>) = (0..4).map(|_| mpsc::channel()).unzip();
        senders.rotate_left(1);
        let free = |(address, layout, mark): (usize, Layout, u8)| {
            let block = std::ptr::with_exposed_provenance_mut::<u8>(address);
            // SAFETY: the block was made with this layout, filled, and sent to this thread alone.
            unsafe {
                assert!(
                    slice::from_raw_parts(block, layout.size())
                        .iter()
                        .all(|&it| it == mark)
                );
                Recycler.dealloc(block, layout);
            }
        };
        thread::scope(|scope| {
            for (seed, (next, own)) in (0..).zip(senders.into_iter().zip(receivers)) {
                scope.spawn(move || {
                    let mut random = fastrand::Rng::with_seed(seed);
                    for _ in 0..20_000 {
                        let sizes = [(); 2].map(|()| 1 + (random.usize(..6000) >> random.u32(..9)));
                        let alignment = 1 << random.u32(..7);
                        let [old, new] =
                            sizes.map(|it| Layout::from_size_align(it, alignment).unwrap());
                        let mark = random.u8(..);
                        // SAFETY: no size is 0, and each write is within its block.
                        let block = unsafe {
                            let block = Recycler.alloc(old);
                            block.write_bytes(mark, old.size());
                            let block = Recycler.realloc(block, old, new.size());
                            let kept = old.size().min(new.size());
                            block.add(kept).write_bytes(mark, new.size() - kept);
                            block
                        };
                        assert!(block.addr().is_multiple_of(alignment));
                        next.send((block.expose_provenance(), new, mark)).unwrap();
                        own.try_iter().for_each(free);
                    }
                    drop(next);
                    own.iter().for_each(free);
                });
            }
        });
    }
}
