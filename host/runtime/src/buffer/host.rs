use std::ptr::NonNull;
use std::slice;

use sidecore_abi::{Address, Size};
use sidecore_device::Window;
use sidecore_device::trace::{Category, Slice};

use super::Rect;

/// The application's memory, lent to the runtime beyond the end of a call.
#[derive(Clone, Copy, Debug)]
pub struct HostMemory(NonNull<u8>);

// SAFETY: whoever makes one lets any thread use the memory.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// # Safety
    /// The bytes that it is given to a command or a buffer for must stay valid until that command
    /// is over or that buffer is gone. They must be writable if the runtime is to write them, and
    /// nothing else may use them at the same moment as the runtime, unless both only read.
    pub unsafe fn new(start: NonNull<u8>) -> Self {
        Self(start)
    }

    pub(crate) fn at(self, offset: usize) -> NonNull<u8> {
        // SAFETY: callers stay within the bytes that were lent.
        unsafe { self.0.add(offset) }
    }

    /// Copies between these bytes and the device's, whose rectangle is measured from `origin`.
    #[inline]
    pub(crate) fn exchange(
        self,
        direction: Direction,
        ours: Rect,
        (window, origin, theirs): (&Window, Address, Rect),
    ) {
        let name = match direction {
            Direction::ToDevice => "write",
            Direction::ToHost => "read",
        };
        let _slice = Slice::begin(Category::Transfer, name).with("bytes", ours.bytes());
        ours.for_each_run(theirs, |ours, theirs| {
            let (start, size) = (self.at(ours.start).as_ptr(), ours.len());
            let address = origin + Size(theirs.start as u32);
            // SAFETY: these bytes were lent for this, and no two runs share any.
            unsafe {
                match direction {
                    Direction::ToDevice => {
                        window.write(address, slice::from_raw_parts(start, size))
                    }
                    Direction::ToHost => {
                        window.read(address, slice::from_raw_parts_mut(start, size))
                    }
                }
            }
        });
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
}
