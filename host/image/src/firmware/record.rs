//! The platform record, which tells the firmware where a board has its memories and registers.

use sidecore_abi::platform::{self, CLOCK_SHIFT, Division, L2_CACHE, OmapMailbox, Platform};
use sidecore_abi::{Address, CoreId, Size, Span, mailbox};
use sidecore_board::{Board, Linux, LockKind, Region};
use zerocopy::FromZeros;

use super::{PAGE, span};

/// The crossbar slot that TI's own firmware takes, so no driver expects it to be free.
const MAILBOX_EVENT: u32 = 57;
/// Likewise the lock of TI's OpenCL.
const LOCK: u32 = 1;
const DDR: Region = Region {
    base: 1 << 31,
    size: 1 << 31,
};

pub fn describe(board: &Board, linux: &Linux, free_sram: Address) -> Result<Platform, String> {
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
            let place = platform.mailboxes.get_mut(core);
            let place = place.ok_or("more than two cores need `[ipc]`")?;
            let mailbox = board.mailboxes.get(core);
            *place = omap_mailbox(mailbox.ok_or_else(|| missing("[[mailbox]]"))?)?;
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
