mod create;
mod currency;
mod host;
mod mapping;
mod rect;
mod shared;
mod spread;
mod storage;
mod tether;
mod usage;

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, Weak};

pub use create::Location;
pub(crate) use host::Direction;
pub use host::HostMemory;
pub use mapping::MapMode;
pub(crate) use mapping::Mapping;
use parking_lot::Mutex;
pub use rect::Rect;
pub use shared::SharedMemory;
use sidecore_abi::{Address, LINE, Span};
use sidecore_device::Window;
use storage::Storage;
pub(crate) use usage::Use;

use crate::context::Site;
use crate::destructors::Destructors;
use crate::{Context, Error, Result};

/// What kernels may do with a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    ReadWrite,
    /// Such a buffer can stay current on several devices at once.
    ReadOnly,
}

/// Device memory, or a part of another buffer. Commands keep it alive until they are over.
#[derive(Clone)]
pub struct Buffer(Arc<View>);

struct View {
    /// First, so that these run before the parent's.
    destructors: Destructors,
    storage: Arc<Storage>,
    parent: Option<Buffer>,
    /// This buffer's bytes within the storage.
    range: Range<usize>,
    access: Access,
    mappings: Mutex<Vec<Mapping>>,
}

impl Buffer {
    fn view(
        storage: Arc<Storage>,
        parent: Option<Self>,
        range: Range<usize>,
        access: Access,
    ) -> Self {
        Self(Arc::new(View {
            destructors: Destructors::default(),
            storage,
            parent,
            range,
            access,
            mappings: Mutex::default(),
        }))
    }

    /// A buffer that shares `size` of this one's bytes.
    pub fn sub_buffer(&self, offset: usize, size: usize, access: Access) -> Result<Self> {
        let part = self.check(&Rect::linear(offset, size)?)?;
        if size == 0 {
            let limit = self.size() - offset;
            return Err(Error::BufferSize { size, limit });
        }
        if !offset.is_multiple_of(LINE.bytes()) {
            return Err(Error::Misaligned(offset));
        }
        let (storage, parent) = (self.0.storage.clone(), Some(self.clone()));
        Ok(Self::view(storage, parent, self.in_storage(part), access))
    }

    /// Its size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.range.len()
    }

    /// Where a sub-buffer starts in its parent.
    pub fn offset(&self) -> usize {
        self.0.range.start - self.0.parent.as_ref().map_or(0, |it| it.0.range.start)
    }

    /// The context whose devices can use it.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.storage.context
    }

    /// The start of the application's memory that this buffer [mirrors](Self::mirroring).
    pub fn mirror(&self) -> Option<NonNull<u8>> {
        self.0
            .storage
            .mirror
            .map(|host| host.at(self.0.range.start))
    }

    /// Has `destructor` called when nothing uses the buffer any more. The last added runs first.
    pub fn on_drop(&self, destructor: impl FnOnce() + Send + 'static) {
        self.0.destructors.add(destructor);
    }

    pub(crate) fn downgrade(&self) -> WeakBuffer {
        WeakBuffer(Arc::downgrade(&self.0))
    }

    /// The bounds of `rect`, if they lie inside.
    #[inline]
    pub(crate) fn check(&self, rect: &Rect) -> Result<Range<usize>> {
        let (Range { start, end }, size) = (rect.bounds(), self.size());
        match end <= size {
            true => Ok(start..end),
            false => Err(Error::OutOfBounds { start, end, size }),
        }
    }

    #[inline]
    fn in_storage(&self, part: Range<usize>) -> Range<usize> {
        self.0.range.start + part.start..self.0.range.start + part.end
    }

    #[inline]
    pub(crate) fn window(&self, site: Site) -> &Window {
        self.0.storage.block(site).window()
    }

    #[inline]
    pub(crate) fn span(&self, site: Site, part: Range<usize>) -> Span {
        self.0.storage.span(site, self.in_storage(part))
    }

    /// The device's side of an [exchange](HostMemory::exchange).
    #[inline]
    pub(crate) fn side(&self, site: Site, rect: Rect) -> (&Window, Address, Rect) {
        (self.window(site), self.span(site, 0..0).start, rect)
    }

    pub(crate) fn overlaps(&self, ours: Rect, other: &Self, theirs: Rect) -> bool {
        let (ours, theirs) = (
            ours.shifted(self.0.range.start),
            theirs.shifted(other.0.range.start),
        );
        Arc::ptr_eq(&self.0.storage, &other.0.storage) && ours.overlaps(theirs)
    }

    #[inline]
    pub(crate) fn is_read_only(&self) -> bool {
        self.0.access == Access::ReadOnly
    }
}

impl PartialEq for Buffer {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Being a kernel's argument does not keep a buffer alive.
#[derive(Clone)]
pub(crate) struct WeakBuffer(Weak<View>);

impl WeakBuffer {
    #[inline]
    pub fn upgrade(&self) -> Option<Buffer> {
        self.0.upgrade().map(Buffer)
    }

    #[inline]
    pub fn is(&self, buffer: &Buffer) -> bool {
        self.0.as_ptr() == Arc::as_ptr(&buffer.0)
    }
}
