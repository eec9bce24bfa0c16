//! Fits the linked C66x firmware to a board, by writing its resource table and its platform record.

use std::mem::offset_of;
use std::ops::Range;

use goblin::elf::Elf;
use sidecore_abi::platform::{self, CLOCK_SHIFT, Division, L2_CACHE, OmapMailbox, Platform};
use sidecore_abi::remoteproc::{
    self, ANY_ADDRESS, MAX_MEMORIES, MemoryEntry, RING_ALIGNMENT, RING_ENTRIES, ResourceTable,
    Trace, VirtioDevice, VirtioRing,
};
use sidecore_abi::{Address, CoreId, Size, Span, mailbox};
use sidecore_board::{Board, Linux, LockKind, Region};
use zerocopy::{FromZeros, IntoBytes};

use crate::{Error, damaged};

/// The crossbar slot that TI's own firmware takes, so no driver expects it to be free.
const MAILBOX_EVENT: u32 = 57;
/// Likewise the lock of TI's OpenCL.
const LOCK: u32 = 1;
const PAGE: u32 = 4096;
const DDR: Region = Region {
    base: 1 << 31,
    size: 1 << 31,
};

// The kinds of resource.
const CARVEOUT: u32 = 0;
const MAPPING: u32 = 1;
const TRACE: u32 = 2;
const VIRTIO: u32 = 3;

/// Whatever board the image was fitted to before makes no difference.
pub fn configure(image: &mut [u8], board: &Board) -> Result<(), Error> {
    let elf = Elf::parse(image).map_err(damaged)?;
    let section = |name: &str| {
        let found = (elf.section_headers.iter())
            .find(|it| elf.shdr_strtab.get_at(it.sh_name) == Some(name));
        let found = found.ok_or_else(|| Error::Foreign(format!("it has no `{name}` section")))?;
        let span = Span::new(Address(found.sh_addr as u32), Size(found.sh_size as u32));
        Ok::<(Span, Range<usize>), Error>((span, found.file_range().unwrap_or_default()))
    };
    let (platform_bytes, table_bytes) = (
        section(platform::SECTION)?.1,
        section(remoteproc::TABLE_SECTION)?.1,
    );
    let version = image
        .get(platform_bytes.clone())
        .and_then(<[u8]>::first_chunk);
    if version != Some(&mailbox::VERSION.to_le_bytes()) {
        return Err(Error::Foreign(
            "it is the firmware of another release".into(),
        ));
    }

    let unfit = |problem: String| Error::Unfit {
        board: board.name.clone(),
        problem,
    };
    let linux = (board.linux.as_ref()).ok_or_else(|| unfit("it has no `[linux]`".into()))?;
    let free_sram = section(platform::FREE_SRAM_SECTION)?.0.start;
    let platform = describe(board, linux, free_sram).map_err(unfit)?;
    let table = resources(board, linux, section(remoteproc::TRACE_SECTION)?.0).map_err(unfit)?;
    let code = linux.code.or(board.memory.as_ref().map(|it| it.l2));
    if code.and_then(|it| it.offset_of(elf.entry as u32)).is_none() {
        return Err(unfit(format!("its code was linked for {:#x}", elf.entry)));
    }
    for (range, record) in [
        (platform_bytes, platform.as_bytes()),
        (table_bytes, table.as_bytes()),
    ] {
        let place = image
            .get_mut(range)
            .and_then(|it| it.get_mut(..record.len()));
        place
            .ok_or_else(|| damaged("a record is cut short"))?
            .copy_from_slice(record);
    }
    Ok(())
}

pub fn span(Region { base, size }: Region) -> Span {
    Span::new(Address(base), Size(size))
}

fn describe(board: &Board, linux: &Linux, free_sram: Address) -> Result<Platform, String> {
    let missing = |section| format!("it has no `{section}`");
    let memory = board.memory.as_ref().ok_or_else(|| missing("[memory]"))?;
    let corepac = board.corepac.ok_or_else(|| missing("[corepac]"))?;
    let locks = board
        .locks
        .filter(|it| u32::from(it.count) > LOCK)
        .ok_or_else(|| missing("[locks]"))?;
    let room = memory
        .l2
        .offset_of(free_sram.0)
        .map_or(0, |used| (memory.l2.size - used).saturating_sub(L2_CACHE.0));
    if room < board.dsp.local_memory {
        return Err(format!(
            "L2 has room for only {room} bytes of `dsp.local_memory`"
        ));
    }
    let mut platform = Platform {
        version: mailbox::VERSION,
        cores: board.dsp.cores,
        nanos_per_cycle: (1000 << CLOCK_SHIFT) / board.dsp.clock_mhz,
        shared: span(linux.cmem),
        on_chip: linux.on_chip.map(span).unwrap_or_default(),
        sram: Span::new(free_sram, Size(room)),
        local_memory: Size(board.dsp.local_memory),
        l1d: Address(memory.l1d.map_or(0, |it| it.base)),
        code: linux.code.map(span).unwrap_or_default(),
        interrupts: Address(corepac.interrupts),
        caches: Address(corepac.caches),
        xmc: Address(corepac.xmc),
        lock: Address(locks.base + 4 * LOCK),
        unlocked: (locks.kind == LockKind::Semaphore).into(),
        event: MAILBOX_EVENT,
        ..Platform::new_zeroed()
    };
    let (shared, cores) = (platform.shared, platform.cores);
    let guard = Division { shared, cores }.stack_guard(CoreId(0));
    let (base, size) = (guard.start.0, guard.size.0);
    platform.stack_guard = segment(linux, Region { base, size }, CLOSED);
    for (place, share) in platform.edma.iter_mut().zip(&board.edma) {
        *place = platform::Edma {
            base: Address(share.base),
            to_global: share.l2.wrapping_sub(memory.l2.base),
            first_channel: share.channels.first,
            channels: share.channels.count,
            first_set: share.sets.first,
            sets: share.sets.count,
        };
    }
    if let Some(ipc) = board.ipc {
        (platform.ipc, platform.kick, platform.event) =
            (Address(ipc.base), Address(ipc.kick), ipc.event.into());
    } else {
        for core in 0..board.dsp.cores as usize {
            let place = platform
                .mailboxes
                .get_mut(core)
                .ok_or("more than two cores need `[ipc]`")?;
            *place = omap_mailbox(
                board
                    .mailboxes
                    .get(core)
                    .ok_or_else(|| missing("[[mailbox]]"))?,
            )?;
        }
    }
    if linux.code.is_none() {
        let on_chip = memory
            .shared
            .iter()
            .map(|it| it.region())
            .filter(|it| it.base < DDR.base);
        let segments = segments(linux, on_chip);
        let place = platform.segments.get_mut(..segments.len());
        place
            .ok_or("its memories take too many MPAX segments")?
            .copy_from_slice(&segments);
    }
    Ok(platform)
}

fn omap_mailbox(mailbox: &sidecore_board::Mailbox) -> Result<OmapMailbox, String> {
    Ok(OmapMailbox {
        base: Address(mailbox.base),
        inbox: mailbox.inbox.into(),
        outbox: mailbox.outbox.into(),
        peer: mailbox.peer.ok_or("it has no `mailbox.peer`")?.into(),
        user: mailbox.user.into(),
        crossbar: Address(mailbox.crossbar),
        crossbar_lock: Address(mailbox.crossbar_lock),
        crossbar_source: mailbox.crossbar_source.into(),
    })
}

const CLOSED: u32 = 0;
const OPEN: u32 = 0x3f;

/// The words of an MPAX segment that leaves `region` where it is.
fn segment(linux: &Linux, Region { base, size }: Region, permissions: u32) -> [u32; 2] {
    let offset = if base >= DDR.base {
        linux.physical_offset
    } else {
        0
    };
    let page = (u64::from(base) + offset) / u64::from(PAGE);
    [(page as u32) << 8 | permissions, base | (size.ilog2() - 1)]
}

/// Without an IOMMU, MPAX keeps kernels out of Linux's memory: it closes DDR and the on-chip RAM,
/// and later segments, which take precedence, open what is ours.
fn segments(linux: &Linux, on_chip: impl Iterator<Item = Region>) -> Vec<[u32; 2]> {
    let segment = |base, size, permissions| segment(linux, Region { base, size }, permissions);
    let closed = on_chip
        .chain([DDR])
        .map(|it| segment(it.base, it.size.next_power_of_two(), CLOSED));
    let mut segments: Vec<_> = closed.collect();
    for Region { mut base, mut size } in linux.regions().chain(linux.on_chip) {
        // A segment's size is a power of two that divides its base.
        while size >= PAGE && base.is_multiple_of(PAGE) {
            let piece = 1 << base.trailing_zeros().min(size.ilog2());
            segments.push(segment(base, piece, OPEN));
            (base, size) = (base + piece, size - piece);
        }
    }
    segments
}

fn resources(board: &Board, linux: &Linux, trace: Span) -> Result<ResourceTable, String> {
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
