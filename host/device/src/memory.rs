use std::fs::File;
use std::sync::Arc;

use nix::fcntl::{FallocateFlags, fallocate};
use parking_lot::Mutex;
use sidecore_abi::{LINE, Size, Span, Window};

use crate::heap::Heap;
use crate::mapping::Mapping;
use crate::{Description, Error, system};

/// The contiguous memory that the host shares with one device. It outlives a restart of the cores.
pub struct Memory {
    mapping: Mapping,
    heap: Mutex<Heap>,
}

/// Part of a [`Memory`], freed on drop. It shares no cache line with another.
pub struct Block {
    memory: Arc<Memory>,
    span: Span,
}

impl Memory {
    pub(crate) fn new(device: &Description) -> Result<Self, Error> {
        let mapping = Mapping::new(c"sidecore-memory", device.backed.size, device.shared);
        Ok(Self {
            mapping: mapping.map_err(system("map device memory"))?,
            heap: Mutex::new(Heap::new(device.heap())),
        })
    }

    #[inline]
    pub fn window(&self) -> &Window {
        self.mapping.window()
    }

    pub(crate) fn file(&self) -> &File {
        self.mapping.file()
    }

    /// Zeroes `span`, and gives its pages back to the system.
    pub(crate) fn clear(&self, span: Span) -> Result<(), Error> {
        let offset = span.start - self.window().span().start;
        let punch = FallocateFlags::FALLOC_FL_PUNCH_HOLE | FallocateFlags::FALLOC_FL_KEEP_SIZE;
        fallocate(self.file(), punch, offset.0 as _, span.size.0 as _)
            .map_err(system("clear device memory"))
    }

    pub fn allocate(self: &Arc<Self>, size: usize) -> Result<Block, Error> {
        self.allocate_aligned(size, LINE)
    }

    /// The block starts and ends on a multiple of `alignment`.
    pub(crate) fn allocate_aligned(
        self: &Arc<Self>,
        wanted: usize,
        alignment: Size,
    ) -> Result<Block, Error> {
        let rounded = wanted.max(1).checked_next_multiple_of(alignment.bytes());
        let mut heap = self.heap.lock();
        match rounded.and_then(|size| heap.allocate(Size::new(size)?, alignment)) {
            Some(span) => Ok(Block {
                memory: self.clone(),
                span,
            }),
            None => Err(Error::OutOfMemory {
                wanted,
                largest: heap.largest_free(),
            }),
        }
    }
}

impl Block {
    #[inline]
    pub fn span(&self) -> Span {
        self.span
    }

    #[inline]
    pub fn window(&self) -> &Window {
        self.memory.window()
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.memory.heap.lock().free(self.span);
    }
}
