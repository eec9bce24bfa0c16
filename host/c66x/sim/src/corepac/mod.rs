//! A core's own memory system: L1D, L2 as SRAM and as cache, and the registers that control them.
//!
//! The caches hold data, and nothing keeps them coherent with other cores or the host. The
//! exception is the core's own L2 SRAM, which silicon snoops: its data stays in the SRAM, and L1D
//! only tracks which of its lines would be present and dirty.

mod access;
mod cache;
mod edma;
mod interrupts;
mod l2;
mod mpax;
mod prefetch;
mod registers;

use std::ops::Range;
use std::sync::Arc;

use sidecore_board::Region;
use sidecore_c66x_isa::Address;

use self::cache::Cache;
use self::edma::Edma;
use self::interrupts::InterruptController;
use self::mpax::Mpax;
use self::prefetch::PrefetchBuffer;
use self::registers::Registers;
use crate::{CoreId, Error, Ram, Soc};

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
}
