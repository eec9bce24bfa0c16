//! The resource table, which tells Linux's remoteproc what to set up for the firmware.

use std::mem::offset_of;

use sidecore_abi::remoteproc::{
    self, ANY_ADDRESS, MAX_MEMORIES, MemoryEntry, RING_ALIGNMENT, RING_ENTRIES, ResourceTable,
    Trace, VirtioDevice, VirtioRing,
};
use sidecore_abi::{Address, Size, Span};
use sidecore_board::{Board, Linux, Region};
use zerocopy::FromZeros;

use super::PAGE;

// The kinds of resource.
const CARVEOUT: u32 = 0;
const MAPPING: u32 = 1;
const TRACE: u32 = 2;
const VIRTIO: u32 = 3;

pub fn resources(board: &Board, linux: &Linux, trace: Span) -> Result<ResourceTable, String> {
    const RPMSG: u32 = 7;
    const NAME_SERVICE: u32 = 1;
    let ring = VirtioRing {
        address: ANY_ADDRESS,
        alignment: RING_ALIGNMENT,
        entries: RING_ENTRIES,
        ..VirtioRing::new_zeroed()
    };
    let memories = memories(board, linux);
    let mut table = ResourceTable {
        version: 1,
        count: 2 + memories.len() as u32,
        offsets: std::array::from_fn(|index| match index {
            0 => offset_of!(ResourceTable, rpmsg),
            1 => offset_of!(ResourceTable, trace),
            _ => offset_of!(ResourceTable, memories) + (index - 2) * size_of::<MemoryEntry>(),
        } as u32),
        rpmsg: VirtioDevice {
            kind: VIRTIO,
            id: RPMSG,
            device_features: NAME_SERVICE,
            ring_count: 2,
            rings: [ring; 2],
            ..VirtioDevice::new_zeroed()
        },
        trace: Trace {
            kind: TRACE,
            address: trace.start,
            size: trace.size,
            reserved: 0,
            name: remoteproc::name("trace"),
        },
        ..ResourceTable::new_zeroed()
    };
    let place = table.memories.get_mut(..memories.len());
    let too_many = || format!("it needs more than {MAX_MEMORIES} mappings in the IOMMU");
    place.ok_or_else(too_many)?.copy_from_slice(&memories);
    Ok(table)
}

/// What the IOMMU must map. Without one there is nothing, as any entry would fail the boot.
fn memories(board: &Board, linux: &Linux) -> Vec<MemoryEntry> {
    let Some(code) = linux.code else {
        return Vec::new();
    };
    let entry = |kind, name, region: Region| MemoryEntry {
        kind,
        address: Address(region.base),
        physical: if kind == MAPPING { region.base } else { 0 },
        size: Size(region.size),
        name: remoteproc::name(name),
        ..MemoryEntry::new_zeroed()
    };
    let registers = board
        .mailboxes
        .iter()
        .flat_map(|it| [it.base, it.crossbar, it.crossbar_lock]);
    let registers = registers.chain(board.locks.map(|it| it.base));
    // Linux lets entries overlap, and corrupts its page table if they do.
    let mut pages: Vec<_> = registers.map(|address| address & !(PAGE - 1)).collect();
    pages.sort();
    pages.dedup();

    let mut entries = vec![
        entry(CARVEOUT, "code", code),
        entry(MAPPING, "cmem", linux.cmem),
    ];
    entries.extend(linux.on_chip.map(|it| entry(MAPPING, "on-chip", it)));
    entries.extend(linux.pools.iter().map(|&pool| entry(MAPPING, "pool", pool)));
    entries.extend(
        pages
            .into_iter()
            .map(|base| entry(MAPPING, "registers", Region { base, size: PAGE })),
    );
    entries
}
