use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use sidecore_abi::{Address, Window};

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

    #[inline]
    pub(crate) fn copy_to(self, part: Range<usize>, window: &Window, to: Address) {
        // SAFETY: these bytes were lent for reading.
        let bytes = unsafe { slice::from_raw_parts(self.at(part.start).as_ptr(), part.len()) };
        window.write(to, bytes);
    }

    #[inline]
    pub(crate) fn copy_from(self, part: Range<usize>, window: &Window, from: Address) {
        // SAFETY: these bytes were lent for writing, which is all that `read` does with them.
        let bytes = unsafe { slice::from_raw_parts_mut(self.at(part.start).as_ptr(), part.len()) };
        window.read(from, bytes);
    }
}
