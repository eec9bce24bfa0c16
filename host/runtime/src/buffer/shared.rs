use std::ptr::NonNull;
use std::sync::Arc;

use sidecore_abi::{Caches, Size};
use sidecore_device::Block;

use super::Location;
use super::tether::Loans;
use crate::session::Session;
use crate::{Device, Error, Result};

/// Memory of a device that the host uses in place, with no context and no mapping. It lasts while
/// a clone or [a buffer over it](super::Buffer::sharing) does, and keeps the device running.
#[derive(Clone)]
pub struct SharedMemory(Arc<Inner>);

struct Inner {
    block: Arc<Block>,
    size: usize,
    loans: Arc<Loans>,
    /// Last, so that the device outlives the block.
    session: Arc<Session>,
}

impl SharedMemory {
    /// Memory that starts on a multiple of [`LINE`](crate::LINE), with undefined contents.
    pub fn new(device: &Device, size: usize, location: Location) -> Result<Self> {
        location.check(size, std::slice::from_ref(device))?;
        let session = device.session()?;
        Ok(Self(Arc::new(Inner {
            block: session.allocate(size, location)?.into(),
            size,
            loans: Arc::default(),
            session,
        })))
    }

    /// The host may use the bytes whenever no command that writes them is under way.
    pub fn bytes(&self) -> NonNull<[u8]> {
        let Inner { block, size, .. } = &*self.0;
        NonNull::slice_from_raw_parts(block.window().pointer(block.span()), *size)
    }

    pub(super) fn is_of(&self, session: &Arc<Session>) -> bool {
        Arc::ptr_eq(&self.0.session, session)
    }

    pub(super) fn loans(&self) -> Arc<Loans> {
        self.0.loans.clone()
    }

    pub(super) fn part(&self, start: usize, size: usize) -> Result<Block> {
        let end = start.saturating_add(size);
        if end > self.0.size {
            let size = self.0.size;
            return Err(Error::OutOfBounds { start, end, size });
        }
        Ok(self.0.block.part(Size(start as u32), Size(size as u32)))
    }
}

impl Drop for Inner {
    /// A line that is still dirty could be evicted over whatever has the memory next.
    fn drop(&mut self) {
        self.block.window().caches().invalidate(self.block.span());
    }
}
