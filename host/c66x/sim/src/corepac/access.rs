//! The core's loads, stores and fetches: what L1D and the SRAMs serve, and where the rest goes.

use sidecore_c66x_isa::{Address, FetchPacket};

use super::cache::Slot;
use super::{Attributes, CorePac, L1D_LINE, L1d};
use crate::BusError;
use crate::soc::Access;

impl CorePac {
    /// Does a load that hits L1D. Like every access here, it must lie within one L1D line.
    #[inline(always)]
    pub fn try_load(&mut self, address: u32, into: &mut [u8]) -> bool {
        let slot = self.l1d.find(address);
        slot.map(|slot| self.read_l1d(slot, address, into))
            .is_some()
    }

    #[inline(always)]
    fn read_l1d(&mut self, slot: Slot, address: u32, into: &mut [u8]) {
        match self.sram_region.offset_of(address) {
            Some(offset) => self.sram.read(offset as usize, into),
            None => into.copy_from_slice(self.l1d.data(slot, address, into.len())),
        }
    }

    #[inline(always)]
    pub fn load(&mut self, address: u32, into: &mut [u8]) -> Result<(), BusError> {
        let is_cacheable = self.sram_region.offset_of(address).is_some()
            || self.attributes(address).has(Attributes::CACHEABLE);
        let slot = match self.l1d.find(address) {
            Some(slot) => slot,
            None if is_cacheable && self.l1d.bytes() == 0 => {
                return self.load_past_l1d(address, into);
            }
            None if is_cacheable => self.fill_l1d(address)?,
            None => return self.load_uncached(address, into),
        };
        self.read_l1d(slot, address, into);
        Ok(())
    }

    #[inline(never)]
    fn fill_l1d(&mut self, address: u32) -> Result<Slot, BusError> {
        let (start, mut data) = (L1d::line_of(address), [0; L1D_LINE]);
        if self.sram_region.offset_of(address).is_none() {
            self.load_through_l2(address, start, &mut data)?;
        }
        self.counters.l1d_misses += 1;
        let (slot, evicted) = self.l1d.allocate(start);
        self.l1d.data(slot, start, L1D_LINE).copy_from_slice(&data);
        if let Some(line) = evicted {
            self.write_back_from_l1d(&line);
        }
        Ok(slot)
    }

    /// For an L1D that is all SRAM.
    #[inline(never)]
    fn load_past_l1d(&mut self, address: u32, into: &mut [u8]) -> Result<(), BusError> {
        self.counters.l1d_misses += 1;
        match self.sram_region.offset_of(address) {
            Some(offset) => self.sram.read(offset as usize, into),
            None => self.load_through_l2(address, address, into)?,
        }
        Ok(())
    }

    /// Reads from `start` on, for a load from `address`.
    #[inline(always)]
    fn load_through_l2(
        &mut self,
        address: u32,
        start: u32,
        into: &mut [u8],
    ) -> Result<(), BusError> {
        self.check_open(address)?;
        (self.read_through_l2(start, into)).map_err(|_| self.not_memory(address))
    }

    /// Does a store that goes no further than L1D or the L2 SRAM.
    #[inline(always)]
    pub fn try_store(&mut self, address: u32, from: &[u8]) -> bool {
        match (self.sram_region.offset_of(address), self.l1d.find(address)) {
            (Some(offset), slot) => {
                self.sram.write(offset as usize, from);
                if let Some(slot) = slot {
                    *self.l1d.dirty(slot) = true;
                }
                true
            }
            (None, Some(slot)) => {
                let stays = !self.attributes(address).has(Attributes::WRITE_THROUGH);
                self.l1d
                    .data(slot, address, from.len())
                    .copy_from_slice(from);
                *self.l1d.dirty(slot) |= stays;
                stays
            }
            (None, None) => false,
        }
    }

    pub fn store(&mut self, address: u32, from: &[u8]) -> Result<(), BusError> {
        match self.try_store(address, from) {
            true => Ok(()),
            false => self.store_past_l1d(address, from),
        }
    }

    /// Finishes a store for which `try_store` was not enough.
    #[inline(always)]
    pub fn store_past_l1d(&mut self, address: u32, from: &[u8]) -> Result<(), BusError> {
        self.check_open(address)?;
        let attributes = self.attributes(address);
        if !attributes.has(Attributes::CACHEABLE) {
            return self.store_uncached(address, from);
        }
        if let Some(slot) = self
            .l2_line(address)
            .map_err(|_| self.not_memory(address))?
        {
            self.l2
                .data(slot, address, from.len())
                .copy_from_slice(from);
            if !attributes.has(Attributes::WRITE_THROUGH) {
                *self.l2.dirty(slot) = true;
                return Ok(());
            }
        }
        match self.write_memory(address, from) {
            true => Ok(()),
            false => Err(self.not_memory(address)),
        }
    }

    /// Fills a line of L1P, which does not look into L1D.
    pub fn fetch(&mut self, address: Address) -> Result<FetchPacket, BusError> {
        let mut packet = FetchPacket(Default::default());
        self.counters.l1p_misses += 1;
        let Some(offset) = self.sram_region.offset_of(address.0) else {
            self.check_open(address.0)?;
            self.read_through_l2(address.0, &mut packet.0)?;
            return Ok(packet);
        };
        if (self.l1d.find(address.0)).is_some_and(|slot| *self.l1d.dirty(slot)) {
            let reason = "this code was written, and L1D has not written it back";
            return Err(BusError::Refused(address, reason));
        }
        self.sram.read(offset as usize, &mut packet.0);
        Ok(packet)
    }

    #[inline(always)]
    fn check_open(&self, address: u32) -> Result<(), BusError> {
        match self.mpax.is_closed(address) {
            true => Err(BusError::Refused(Address(address), "MPAX has closed it")),
            false => Ok(()),
        }
    }

    #[cold]
    fn not_memory(&self, address: u32) -> BusError {
        let reason = "its MAR says cacheable, but no memory is mapped there";
        BusError::Refused(Address(address), reason)
    }

    fn load_uncached(&mut self, address: u32, into: &mut [u8]) -> Result<(), BusError> {
        if let Some(offset) = self.l1d_sram_region.offset_of(address) {
            self.l1d_sram.read(offset as usize, into);
            return Ok(());
        }
        self.check_open(address)?;
        self.counters.uncached_accesses += 1;
        match self.soc.memory_at(address) {
            Some((ram, offset)) => ram.read(offset, into),
            None => {
                let value = self.access_register(address, into.len(), Access::Read)?;
                into.copy_from_slice(&value.to_le_bytes());
            }
        }
        Ok(())
    }

    fn store_uncached(&mut self, address: u32, from: &[u8]) -> Result<(), BusError> {
        if let Some(offset) = self.l1d_sram_region.offset_of(address) {
            self.l1d_sram.write(offset as usize, from);
            return Ok(());
        }
        self.counters.uncached_accesses += 1;
        if !self.write_memory(address, from) {
            let value = from.try_into().map_or(0, u32::from_le_bytes);
            self.access_register(address, from.len(), Access::Write(value))?;
            self.register_written = true;
        }
        Ok(())
    }
}
