//! What the C66x firmware asks of Linux's remoteproc, and what hosts tell it through rpmsg.
//!
//! rpmsg is only the doorbell: commands stay in the [mailbox](crate::mailbox).

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Address, Size};

pub const TABLE_SECTION: &str = ".resource_table";
pub const TRACE_SECTION: &str = ".trace";
/// The name and address that the firmware announces.
pub const SERVICE: &str = "sidecore";
pub const SERVICE_ADDRESS: u32 = 0x66;
/// Leaves it to Linux to choose.
pub const ANY_ADDRESS: Address = Address(u32::MAX);
pub const RING_ENTRIES: u32 = 64;
pub const RING_ALIGNMENT: Size = Size(4096);
pub const MAX_MEMORIES: usize = 12;

/// The one message to a core. It answers, at the sender's address, whenever it rings that client.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Call {
    pub client: u32,
    /// Not 0 from the host that has set up the mailbox. Until then a core runs nothing, so one that
    /// Linux has restarted repeats no command.
    pub start: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct ResourceTable {
    pub version: u32,
    pub count: u32,
    pub reserved: [u32; 2],
    pub offsets: [u32; 2 + MAX_MEMORIES],
    pub rpmsg: VirtioDevice,
    pub trace: Trace,
    pub memories: [MemoryEntry; MAX_MEMORIES],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct VirtioDevice {
    pub kind: u32,
    pub id: u32,
    pub notify_id: u32,
    pub device_features: u32,
    pub driver_features: u32,
    pub config_size: u32,
    pub status: u8,
    pub ring_count: u8,
    pub reserved: [u8; 2],
    /// To Linux, then from it.
    pub rings: [VirtioRing; 2],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct VirtioRing {
    pub address: Address,
    pub alignment: Size,
    pub entries: u32,
    pub notify_id: u32,
    pub reserved: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Trace {
    pub kind: u32,
    pub address: Address,
    pub size: Size,
    pub reserved: u32,
    pub name: Name,
}

/// A carveout, which Linux allocates, or a range that it only maps in the IOMMU.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct MemoryEntry {
    pub kind: u32,
    pub address: Address,
    pub physical: u32,
    pub size: Size,
    pub flags: u32,
    pub reserved: u32,
    pub name: Name,
}

pub type Name = [u8; 32];

pub const fn name(text: &str) -> Name {
    let mut padded = [0; _];
    padded
        .split_at_mut(text.len())
        .0
        .copy_from_slice(text.as_bytes());
    padded
}
