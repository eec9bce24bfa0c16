//! The L2 cache, and the way from there to memory.

use sidecore_c66x_isa::Address;

use super::cache::{Line, Slot};
use super::{Attributes, CorePac, L1D_LINE, L2, L2_LINE};
use crate::BusError;

impl CorePac {
    /// The line of the L2 cache for `address`, filled if need be. `None` if L2 does not cache it.
    #[inline(always)]
    pub(super) fn l2_line(&mut self, address: u32) -> Result<Option<Slot>, BusError> {
        let attributes = self.attributes(address).0;
        let wanted = attributes & (Attributes::CACHEABLE | Attributes::L1_ONLY);
        if self.l2.bytes() == 0 || wanted != Attributes::CACHEABLE {
            return Ok(None);
        }
        match self.l2.find(address) {
            Some(slot) => Ok(Some(slot)),
            None => self.fill_l2(L2::line_of(address)).map(Some),
        }
    }

    #[inline(never)]
    fn fill_l2(&mut self, start: u32) -> Result<Slot, BusError> {
        let mut data = [0; L2_LINE];
        self.read_memory(start, &mut data)?;
        self.counters.l2_misses += 1;
        let (slot, evicted) = self.l2.allocate(start);
        self.l2.data(slot, start, L2_LINE).copy_from_slice(&data);
        if let Some(line) = evicted {
            self.write_memory(line.address, &line.data);
        }
        Ok(slot)
    }

    #[inline(always)]
    pub(super) fn read_through_l2(
        &mut self,
        address: u32,
        into: &mut [u8],
    ) -> Result<(), BusError> {
        match self.l2_line(address)? {
            Some(slot) => into.copy_from_slice(self.l2.data(slot, address, into.len())),
            None => self.read_memory(address, into)?,
        }
        Ok(())
    }

    /// A dirty line of L1D updates L2 if that has it, and otherwise goes to memory.
    pub(super) fn write_back_from_l1d(&mut self, Line { address, data }: &Line<L1D_LINE>) {
        if let Some(slot) = self.l2.find(*address) {
            self.l2.data(slot, *address, L1D_LINE).copy_from_slice(data);
            *self.l2.dirty(slot) = true;
        } else if self.sram_region.offset_of(*address).is_none() {
            self.write_memory(*address, data);
        }
    }

    /// Reads for a cache, by way of the prefetch buffer.
    #[inline(always)]
    fn read_memory(&mut self, address: u32, into: &mut [u8]) -> Result<(), BusError> {
        match (self.prefetched.find(address), self.soc.memory_at(address)) {
            (Some(data), _) => into.copy_from_slice(&data[..into.len()]),
            (None, Some((ram, offset))) => ram.read(offset, into),
            (None, None) => return Err(BusError::Unmapped(Address(address))),
        }
        let next = L2::line_of(address).wrapping_add(L2_LINE as u32);
        if self.attributes(next).has(Attributes::PREFETCHABLE)
            && self.prefetched.find(next).is_none()
            && let Some((ram, offset)) = self.soc.memory_at(next)
        {
            ram.read(offset, self.prefetched.insert(next));
        }
        Ok(())
    }

    /// Whether there is memory at `address`.
    #[inline(always)]
    pub(super) fn write_memory(&mut self, address: u32, from: &[u8]) -> bool {
        self.prefetched.discard(address);
        let memory = self.soc.memory_at(address);
        memory
            .map(|(ram, offset)| ram.write(offset, from))
            .is_some()
    }
}
