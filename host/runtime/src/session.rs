use std::sync::Arc;

use parking_lot::Mutex;
use sidecore_device::{Block, Description, Firmware, KernelHeaps, Loaded, Memory};
use sidecore_image::Image;

use crate::scheduler::{self, DriverId};
use crate::{Location, Result};

/// A running device, shared by all the contexts that use it.
pub struct Session {
    pub driver: DriverId,
    pub firmware: Firmware,
    description: Description,
    memory: Arc<Memory>,
    /// Opened when it is first needed.
    on_chip: Mutex<Option<Arc<Memory>>>,
    heaps: KernelHeaps,
}

impl Session {
    pub fn start(description: &Description) -> Result<Self> {
        let (memory, client) = sidecore_device::open(description)?;
        Ok(Self {
            firmware: client.firmware().clone(),
            driver: scheduler::attach(client, description.cores)?,
            description: description.clone(),
            memory,
            on_chip: Mutex::default(),
            heaps: KernelHeaps::default(),
        })
    }

    pub fn allocate(&self, size: usize, location: Location) -> Result<Block> {
        self.with_room(|| match location {
            Location::Global => self.memory.allocate(size),
            Location::OnChip => self.on_chip()?.allocate(size),
        })
    }

    fn on_chip(&self) -> Result<Arc<Memory>, sidecore_device::Error> {
        let mut opened = self.on_chip.lock();
        let memory = match opened.take() {
            Some(memory) => memory,
            None => self.memory.on_chip(&self.description)?.into(),
        };
        Ok(opened.insert(memory).clone())
    }

    /// Whether the firmware can copy and fill `block`.
    pub fn reaches(&self, block: &Block) -> bool {
        self.memory.window().span().contains(block.span())
    }

    pub fn load(&self, image: &Image) -> Result<Loaded> {
        self.with_room(|| Loaded::new(image, &self.memory, &self.firmware, &self.heaps))
    }

    /// Commands in flight may be all that keeps released buffers alive, so memory is only out once
    /// they are done.
    fn with_room<T>(&self, allocate: impl Fn() -> Result<T, sidecore_device::Error>) -> Result<T> {
        match allocate() {
            Err(sidecore_device::Error::OutOfMemory { .. }) => {
                scheduler::settle(self.driver);
                Ok(allocate()?)
            }
            other => Ok(other?),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        scheduler::detach(self.driver);
    }
}
