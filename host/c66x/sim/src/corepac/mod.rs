//! A core's own memory system: L1D, L2 as SRAM and as cache, and the registers that control them.
//!
//! The caches hold data, and nothing keeps them coherent with other cores or the host. The
//! exception is the core's own L2 SRAM, which silicon snoops: its data stays in the SRAM, and L1D
//! only tracks which of its lines would be present and dirty.

mod cache;
mod edma;
mod interrupts;
mod mpax;
mod prefetch;
mod registers;

use std::ops::Range;
use std::sync::Arc;

use sidecore_board::Region;
use sidecore_c66x_isa::{Address, FetchPacket};

use self::cache::{Cache, Line, Slot};
use self::edma::Edma;
use self::interrupts::InterruptController;
use self::mpax::Mpax;
use self::prefetch::PrefetchBuffer;
use self::registers::Registers;
use crate::soc::Access;
use crate::{BusError, CoreId, Error, Ram, Soc};

pub(crate) const L1D_LINE: usize = 64;
pub(crate) const L1D_BYTES: u32 = L1d::MAX_BYTES;
const L2_LINE: usize = 128;

type L1d = Cache<L1D_LINE, 2, 256>;
type L2 = Cache<L2_LINE, 4, 2048>;

/// What the cycle count leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryCounters {
    pub l1p_misses: u64,
    /// Of loads. A store that misses passes L1D by.
    pub l1d_misses: u64,
    pub l2_misses: u64,
    /// Loads and stores that no cache may hold, those of hardware registers included.
    pub uncached_accesses: u64,
}

/// A MAR, which governs 16 MiB.
#[derive(Clone, Copy, Default)]
struct Attributes(u32);

impl Attributes {
    const CACHEABLE: u32 = 1;
    const WRITE_THROUGH: u32 = 2;
    const PREFETCHABLE: u32 = 8;
    /// Not a bit of the register: the board file sets it.
    const L1_ONLY: u32 = 1 << 8;

    fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }
}

pub(crate) struct CorePac {
    pub soc: Arc<Soc>,
    pub id: CoreId,
    pub counters: MemoryCounters,
    pub interrupts: InterruptController,
    /// What the program has told L1P to invalidate.
    pub stale_code: Vec<Range<u64>>,
    /// Whether a hardware register has been written since this was last cleared.
    pub register_written: bool,
    sram: Ram,
    /// The part of L2 that is not cache.
    sram_region: Region,
    l1d_sram: Ram,
    /// The part of L1D that is not cache.
    l1d_sram_region: Region,
    edma: Option<Edma>,
    l1d: L1d,
    l2: L2,
    prefetched: PrefetchBuffer,
    attributes: [Attributes; 256],
    mpax: Mpax,
    registers: Registers,
}

impl CorePac {
    /// As after a reset: L1D is all cache, L2 all SRAM, and every MAR says uncached.
    pub fn new(soc: Arc<Soc>, id: CoreId) -> Self {
        let mut attributes = [Attributes::default(); 256];
        for memory in soc.map.shared.iter().filter(|memory| memory.l1_only) {
            let last = memory.base + (memory.size - 1);
            attributes[memory.base as usize >> 24..=last as usize >> 24]
                .fill(Attributes(Attributes::CACHEABLE | Attributes::L1_ONLY));
        }
        Self {
            sram: soc.l2[usize::from(id.0)].clone(),
            sram_region: soc.map.l2,
            l1d_sram: soc.l1d[usize::from(id.0)].clone(),
            l1d_sram_region: Region { base: 0, size: 0 },
            edma: soc.edma.get(usize::from(id.0)).copied().map(Edma::new),
            soc,
            id,
            counters: MemoryCounters::default(),
            interrupts: InterruptController::new(),
            stale_code: Vec::new(),
            register_written: false,
            l1d: L1d::new(L1d::MAX_BYTES),
            l2: L2::new(0),
            prefetched: PrefetchBuffer::new(),
            attributes,
            mpax: Mpax::default(),
            registers: Registers::default(),
        }
    }

    /// What takes its place when the core is reset.
    pub fn after_reset(&mut self) -> Self {
        Self {
            edma: self.edma.take().map(Edma::outlive_core),
            ..Self::new(self.soc.clone(), self.id)
        }
    }

    /// The memory that holds a range, past every cache.
    pub fn locate(&self, address: Address, bytes: usize) -> Result<(&Ram, usize), Error> {
        match self.sram_region.offset_of(address.0) {
            Some(offset) if bytes <= (self.sram_region.size - offset) as usize => {
                Ok((&self.sram, offset as usize))
            }
            _ => self.soc.locate(address, bytes),
        }
    }

    #[inline(always)]
    fn attributes(&self, address: u32) -> Attributes {
        self.attributes[address as usize >> 24]
    }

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

    /// The line of the L2 cache for `address`, filled if need be. `None` if L2 does not cache it.
    #[inline(always)]
    fn l2_line(&mut self, address: u32) -> Result<Option<Slot>, BusError> {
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
    fn read_through_l2(&mut self, address: u32, into: &mut [u8]) -> Result<(), BusError> {
        match self.l2_line(address)? {
            Some(slot) => into.copy_from_slice(self.l2.data(slot, address, into.len())),
            None => self.read_memory(address, into)?,
        }
        Ok(())
    }

    /// A dirty line of L1D updates L2 if that has it, and otherwise goes to memory.
    fn write_back_from_l1d(&mut self, Line { address, data }: &Line<L1D_LINE>) {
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
    fn write_memory(&mut self, address: u32, from: &[u8]) -> bool {
        self.prefetched.discard(address);
        let memory = self.soc.memory_at(address);
        memory
            .map(|(ram, offset)| ram.write(offset, from))
            .is_some()
    }
}
