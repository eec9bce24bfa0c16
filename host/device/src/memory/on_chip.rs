//! The memory for on-chip buffers: OCMC RAM on AM57x, and MSMC on KeyStone.

use std::sync::Arc;

use super::Memory;
use crate::board::{self, Root};
use crate::mapping::Mapping;
use crate::{Description, Error, Kind, shadow, system};

impl Memory {
    /// Opens the on-chip memory of the device whose main memory this is. Where there is none to be
    /// had, as much of the main memory stands in for it, so that programs meet the same limit.
    pub fn on_chip(self: &Arc<Self>, device: &Description) -> Result<Self, Error> {
        let span = device.on_chip();
        if span.size.0 == 0 {
            return Ok(Self::private(self.mapping.clone(), span));
        }
        if let Some(mapping) = self.map_on_chip(device)? {
            return Ok(Self::private(mapping.into(), span));
        }
        let block = self.allocate(span.size.bytes())?;
        let mut memory = Self::private(self.mapping.clone(), block.span());
        memory._within = Some(block);
        Ok(memory)
    }

    fn map_on_chip(&self, device: &Description) -> Result<Option<Mapping>, Error> {
        if device.kind == Kind::C66x {
            let mapping = self.mapping.sequel(device.on_chip()).and_then(shadow::over);
            return mapping.map(Some).map_err(system("map on-chip memory"));
        }
        let Some(commons) = &self.commons else {
            return Ok(None);
        };
        match board::map_on_chip(&Root::default(), device) {
            Ok(mapping) => {
                commons.cleanse(self.window(), mapping.window(), device.on_chip())?;
                Ok(Some(mapping))
            }
            Err(why) => {
                log::warn!("on-chip buffers will be in DDR: {why}");
                Ok(None)
            }
        }
    }
}
