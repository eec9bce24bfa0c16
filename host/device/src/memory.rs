mod on_chip;

use std::fs::File;
use std::sync::Arc;

use nix::fcntl::{FallocateFlags, fallocate};
use parking_lot::{Mutex, MutexGuard};
use sidecore_abi::{Address, LINE, Size, Span};

use crate::board::{self, CHUNK, Commons, Root};
use crate::heap::Heap;
use crate::mapping::Mapping;
use crate::{Description, Error, Kind, Window, shadow, system};

/// The least free memory that a process gives back to the others.
const SURPLUS: Size = Size(4 * CHUNK.0);

/// The contiguous memory that the host shares with one device. It outlives a restart of the cores.
pub struct Memory {
    mapping: Arc<Mapping>,
    heap: Mutex<Heap>,
    /// Where other processes use the memory too, the heap has only what it has leased from this.
    commons: Option<Arc<Commons>>,
    /// The block of another memory that this one divides up.
    _within: Option<Block>,
}

/// Part of a [`Memory`], freed on drop. It shares no cache line with another.
pub struct Block {
    memory: Arc<Memory>,
    span: Span,
    /// The block that this is only a [part](Self::part) of.
    whole: Option<Arc<Block>>,
}

impl Memory {
    pub(crate) fn new(device: &Description) -> Result<Self, Error> {
        if device.kind == Kind::Board {
            return Ok(Self {
                commons: Some(Commons::open(Root::default(), device)?.into()),
                mapping: board::map(&Root::default(), device)?.into(),
                heap: Mutex::default(),
                _within: None,
            });
        }
        let on_chip = (device.kind == Kind::C66x).then(|| device.on_chip().size);
        let size = device.backed.size + on_chip.unwrap_or_default();
        let mut mapping = Mapping::new(c"sidecore-memory", size, device.shared);
        if device.kind == Kind::C66x {
            mapping = mapping.and_then(shadow::over);
        }
        let mapping = mapping.map_err(system("map device memory"))?;
        Ok(Self::private(mapping.into(), device.heap()))
    }

    /// A memory whose `heap` is this process's alone.
    fn private(mapping: Arc<Mapping>, heap: Span) -> Self {
        Self {
            mapping,
            heap: Mutex::new(Heap::new(heap)),
            commons: None,
            _within: None,
        }
    }

    pub(crate) fn commons(&self) -> Option<&Arc<Commons>> {
        self.commons.as_ref()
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
        let size = rounded
            .and_then(Size::new)
            .filter(|&it| it <= self.window().span().size);
        let mut heap = self.heap.lock();
        let mut found = size.and_then(|size| heap.allocate(size, alignment));
        if let (None, Some(size), Some(commons)) = (found, size, &self.commons)
            && let Some(more) =
                MutexGuard::unlocked(&mut heap, || commons.lease(self.window(), size))?
        {
            heap.free(more);
            found = heap.allocate(size, alignment);
        }
        match found {
            Some(span) => Ok(Block {
                memory: self.clone(),
                span,
                whole: None,
            }),
            None => Err(Error::OutOfMemory {
                wanted,
                largest: heap.largest_free(),
            }),
        }
    }

    fn free(&self, span: Span) {
        let mut heap = self.heap.lock();
        let hole = heap.free(span);
        let (start, end) = (
            hole.start.0.next_multiple_of(CHUNK.0),
            hole.end().0 / CHUNK.0 * CHUNK.0,
        );
        let chunks = Span::new(Address(start), Size(end.saturating_sub(start)));
        if let Some(commons) = self.commons.as_ref().filter(|_| chunks.size >= SURPLUS) {
            heap.take(hole, chunks);
            commons.give_back(chunks);
        }
    }
}

impl Block {
    /// Some of the bytes, which keep all of them allocated.
    pub fn part(self: &Arc<Self>, offset: Size, size: Size) -> Self {
        let span = Span::new(self.span.start + offset, size);
        assert!(self.span.contains(span), "{span:?} is outside the block");
        Self {
            memory: self.memory.clone(),
            span,
            whole: Some(self.clone()),
        }
    }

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
        if self.whole.is_none() {
            self.memory.free(self.span);
        }
    }
}
