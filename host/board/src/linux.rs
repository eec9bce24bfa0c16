//! How Linux presents a SoC's DSPs, and the memory that it sets aside for them.

use serde::{Deserialize, Serialize};

use crate::{Board, Region};

/// The memory that has one set of cache attributes on a C66x.
const CACHE_REGION: u32 = 16 << 20;
/// The mailbox's region, eight cores' private memory, and some left for buffers.
const LEAST_CMEM: u32 = 5 * CACHE_REGION;
const PAGE: u32 = 4096;

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Linux {
    /// The image's file, in Linux's firmware folder.
    pub firmware: String,
    /// Each core as `/sys/class/remoteproc/*/name` has it.
    pub remoteprocs: Vec<String>,
    /// Where Linux puts rpmsg's rings and buffers: one for each core, or one for all.
    pub pools: Vec<Region>,
    /// The contiguous memory that hosts and cores share.
    pub cmem: Region,
    /// The part of OCMC or MSMC RAM that is for on-chip buffers.
    pub on_chip: Option<Region>,
    /// Where the IOMMU shows a core its firmware's code. Without an IOMMU the code is in L2.
    pub code: Option<Region>,
    /// What must be added to a DSP's address in DDR to give Linux's.
    #[serde(default)]
    pub physical_offset: u64,
}

impl Linux {
    /// Linux's address for the start of [`Self::cmem`].
    pub fn physical_cmem(&self) -> u64 {
        u64::from(self.cmem.base) + self.physical_offset
    }

    /// All the DDR that the firmware uses.
    pub fn regions(&self) -> impl Iterator<Item = Region> {
        (self.pools.iter().copied())
            .chain([self.cmem])
            .chain(self.code)
    }

    pub(crate) fn check(&self, cores: u32) -> Result<(), &'static str> {
        let cache_regions =
            |it: Region| it.base / CACHE_REGION..it.end().div_ceil(CACHE_REGION.into()) as u32;
        let share_attributes = |a: Region, b: Region| {
            let (a, b) = (cache_regions(a), cache_regions(b));
            a.start < b.end && b.start < a.end
        };
        let is_apart = |cached: Region| {
            let neighbours = self.regions().filter(|&it| share_attributes(it, cached));
            neighbours.count() == 1
        };
        if self.remoteprocs.len() < cores as usize || self.pools.is_empty() {
            Err("`linux` needs an entry of `remoteprocs` for each core, and a pool")
        } else if self
            .regions()
            .any(|it| it.base < 1 << 31 || it.size == 0 || it.end() >= 1 << 32)
        {
            Err("the memories of `linux` must lie in DDR, from 0x8000_0000 on")
        } else if !(self.cmem.base | self.cmem.size).is_multiple_of(CACHE_REGION)
            || self.cmem.size < LEAST_CMEM
        {
            Err("`linux.cmem` must consist of at least five aligned units of 16 MiB")
        } else if !self.code.into_iter().chain([self.cmem]).all(is_apart) {
            Err("`linux.cmem` and `linux.code` must share no aligned 16 MiB with another memory")
        } else if self.on_chip.is_some_and(|it| {
            it.size == 0 || it.end() > 1 << 31 || !(it.base | it.size).is_multiple_of(PAGE)
        }) {
            Err("`linux.on_chip` must consist of aligned units of 4 KiB, below DDR")
        } else {
            Ok(())
        }
    }
}

impl Board {
    /// The memories that a linker script may name.
    pub fn link_regions(&self) -> Vec<(&str, Region)> {
        let mut regions = self.memories();
        regions.extend(self.linux.iter().filter_map(|it| Some(("code", it.code?))));
        regions
    }
}
