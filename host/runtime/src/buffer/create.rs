//! The ways to make a buffer.

use std::ptr::NonNull;
use std::sync::Arc;

use zerocopy::{Immutable, IntoBytes};

use super::currency::Place;
use super::storage::{Origin, Storage};
use super::{Access, Buffer, Direction, HostMemory, Rect, SharedMemory};
use crate::context::Site;
use crate::{Context, Device, Error, Result, ti};

/// Which of a device's memories holds something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Location {
    /// DDR.
    #[default]
    Global,
    /// The SoC's own RAM, which is small and fast.
    OnChip,
}

impl Location {
    /// Whether one of `devices` allows an allocation of `size` here.
    pub(super) fn check(self, size: usize, devices: &[Device]) -> Result<()> {
        let limit_of = |device: &Device| match self {
            Self::Global => device.max_buffer_size().bytes(),
            Self::OnChip => device.description().on_chip().size.bytes(),
        };
        let limit = devices.iter().map(limit_of).max().unwrap_or_default();
        match (1..=limit).contains(&size) {
            true => Ok(()),
            false => Err(Error::BufferSize { size, limit }),
        }
    }
}

impl Buffer {
    /// A buffer whose contents are not yet defined.
    pub fn new(context: &Context, size: usize, access: Access) -> Result<Self> {
        Self::located(context, size, access, Location::Global)
    }

    /// The same, in a memory of the caller's choice.
    pub fn located(
        context: &Context,
        size: usize,
        access: Access,
        location: Location,
    ) -> Result<Self> {
        Self::allocate(context, size, access, location, Origin::Nothing)
    }

    /// A buffer that starts as a copy of `contents`.
    pub fn from_slice<T: IntoBytes + Immutable>(context: &Context, contents: &[T]) -> Result<Self> {
        // SAFETY: it is only read, and only during the call.
        let host = unsafe { HostMemory::new(NonNull::from(contents).cast()) };
        Self::copying(context, host, size_of_val(contents), Access::ReadWrite)
    }

    /// A buffer that starts as a copy of `host`, which is not used after the call.
    pub fn copying(
        context: &Context,
        host: HostMemory,
        size: usize,
        access: Access,
    ) -> Result<Self> {
        Ok(Self::new(context, size, access)?.filled_from(host))
    }

    /// A buffer that starts as a copy of `host`, and is mapped there. Devices cannot reach the
    /// application's memory, so it holds their results only once mapped; but as
    /// [a drop-in](ti::is_drop_in), it is copied in and out around every command.
    pub fn mirroring(
        context: &Context,
        host: HostMemory,
        size: usize,
        access: Access,
    ) -> Result<Self> {
        let allocate = |origin| Self::allocate(context, size, access, Location::Global, origin);
        if ti::is_drop_in() {
            return allocate(Origin::Tether(host));
        }
        let buffer = allocate(Origin::Mirror(host))?;
        buffer.0.storage.claim(Place::Mirror, 0..size);
        buffer.0.storage.migrate(Place::Site(Site(0)), &(0..size));
        Ok(buffer)
    }

    /// A buffer over `size` bytes of `memory`, from `offset` on. Each command sees what the host
    /// wrote there before it could start, and the host sees its results once it is over. Only
    /// devices other than the memory's own work on a copy.
    pub fn sharing(
        context: &Context,
        (memory, offset): (&SharedMemory, usize),
        size: usize,
        access: Access,
    ) -> Result<Self> {
        let part = memory.part(offset, size)?;
        // SAFETY: the destructor below keeps the bytes for as long as the buffer lasts.
        let host = unsafe { HostMemory::new(part.window().pointer(part.span())) };
        let origin = Origin::Shared(host, memory, offset);
        let buffer = Self::allocate(context, size, access, Location::Global, origin)?;
        let memory = memory.clone();
        buffer.on_drop(|| drop(memory));
        Ok(buffer)
    }

    fn allocate(
        context: &Context,
        size: usize,
        access: Access,
        location: Location,
        origin: Origin<'_>,
    ) -> Result<Self> {
        location.check(size, context.devices())?;
        let storage = Arc::new(Storage::new(context, size, location, origin)?);
        Ok(Self::view(storage, None, 0..size, access))
    }

    /// Copies `host` into a buffer that no command has used yet.
    pub fn filled_from(self, host: HostMemory) -> Self {
        let (site, all) = (Site(0), self.0.range.clone());
        self.0.storage.bring_to(site, all.clone(), true);
        let rect = Rect::of(0..self.size());
        host.exchange(Direction::ToDevice, rect, self.side(site, rect));
        self.0.storage.hand_back(site, all);
        self
    }
}
