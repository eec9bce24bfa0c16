//! What the C66x firmware knows of its SoC. The host writes it into the image from a board file.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Address, CoreId, Size, Span};

/// The section of the image that holds a [`Platform`].
pub const SECTION: &str = ".platform";
/// The empty section at which the firmware's own part of L2 ends.
pub const FREE_SRAM_SECTION: &str = ".free_sram";
/// The part of L2 that is cache.
pub const L2_CACHE: Size = Size(128 << 10);
/// All of L1D, which is cache unless a kernel asks for less.
pub const L1D: Size = Size(32 << 10);
/// The memory that has one set of cache attributes.
pub const CACHE_REGION: Size = Size(16 << 20);
/// The fraction bits of [`Platform::nanos_per_cycle`].
pub const CLOCK_SHIFT: u32 = 22;

#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Platform {
    /// The firmware's own [mailbox version](crate::mailbox::VERSION).
    pub version: u32,
    pub cores: u32,
    pub nanos_per_cycle: u32,
    pub shared: Span,
    /// The RAM for on-chip buffers, which may be empty.
    pub on_chip: Span,
    /// The part of L2 that is left for kernels.
    pub sram: Span,
    pub local_memory: Size,
    /// Where L1D is when it is not cache, or 0 if the board does not say.
    pub l1d: Address,
    /// The firmware's code, if that is not in L2.
    pub code: Span,
    pub interrupts: Address,
    pub caches: Address,
    pub xmc: Address,
    /// The hardware lock, which a read of `unlocked` takes and a write of it releases.
    pub lock: Address,
    pub unlocked: u32,
    /// The event that a doorbell raises.
    pub event: u32,
    /// IPCGR0 and KICK0, or 0 where the cores have mailboxes.
    pub ipc: Address,
    pub kick: Address,
    pub mailboxes: [OmapMailbox; 2],
    /// The low and high words of MPAX segments from the third on. Unused ones are 0.
    pub segments: [[u32; 2]; 13],
    /// The last segment, as core 0 has it: it closes that core's [stack guard](Division::STACK_GUARD).
    pub stack_guard: [u32; 2],
    pub edma: [Edma; 8],
}

/// A core's share of a controller. One that has none has no channels.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Edma {
    pub base: Address,
    /// What the controller's address for a byte of L1D or L2 has more than the core's.
    pub to_global: u32,
    pub first_channel: u16,
    pub channels: u16,
    pub first_set: u16,
    pub sets: u16,
}

/// As a board file's `[[mailbox]]` has it.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct OmapMailbox {
    pub base: Address,
    pub inbox: u32,
    pub outbox: u32,
    pub peer: u32,
    pub user: u32,
    pub crossbar: Address,
    pub crossbar_lock: Address,
    pub crossbar_source: u32,
}

/// How C66x cores divide shared memory: first the mailbox, in a region that they never cache; then
/// room for what does not fit each core's L2; then buffers and programs.
#[derive(Clone, Copy, Debug)]
pub struct Division {
    pub shared: Span,
    pub cores: u32,
}

impl Division {
    pub const STACK: Size = Size(2 << 20);
    /// The bottom of each stack, which its core may not touch.
    pub const STACK_GUARD: Size = Size(64 << 10);
    pub const CONTEXT: Size = Size(2 << 20);
    /// A core prefetches past the last buffer, and an IOMMU would stop it for that.
    const GUARD: Size = Size(1 << 20);

    #[inline]
    pub fn cached(self) -> Span {
        Span::new(
            self.shared.start + CACHE_REGION,
            self.shared.size - CACHE_REGION,
        )
    }

    #[inline]
    pub fn stack(self, core: CoreId) -> Span {
        let start = self.cached().start + (Self::STACK + Self::CONTEXT) * core.0;
        Span::new(start, Self::STACK)
    }

    pub fn stack_guard(self, core: CoreId) -> Span {
        Span::new(self.stack(core).start, Self::STACK_GUARD)
    }

    pub fn context(self, core: CoreId) -> Span {
        Span::new(self.stack(core).end(), Self::CONTEXT)
    }

    /// All that is not [heap](Self::heap).
    pub fn overhead(cores: u32) -> Size {
        CACHE_REGION + (Self::STACK + Self::CONTEXT) * cores + Self::GUARD
    }

    pub fn heap(self) -> Span {
        let size = self.shared.size - Self::overhead(self.cores);
        Span::new(self.stack(CoreId(self.cores)).start, size)
    }
}
