use std::sync::Arc;

use sidecore_device::{Block, Description, Firmware, Loaded, Memory};
use sidecore_image::Image;

use crate::Result;
use crate::scheduler::{self, DriverId};

/// A running device, shared by all the contexts that use it.
pub struct Session {
    pub driver: DriverId,
    pub firmware: Firmware,
    memory: Arc<Memory>,
}

impl Session {
    pub fn start(description: &Description) -> Result<Self> {
        let (memory, client) = sidecore_device::open(description)?;
        Ok(Self {
            firmware: client.firmware().clone(),
            driver: scheduler::attach(client, description.cores)?,
            memory,
        })
    }

    pub fn allocate(&self, size: usize) -> Result<Block> {
        self.with_room(|| self.memory.allocate(size))
    }

    pub fn load(&self, image: &Image) -> Result<Loaded> {
        self.with_room(|| Loaded::new(image, &self.memory, &self.firmware))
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
