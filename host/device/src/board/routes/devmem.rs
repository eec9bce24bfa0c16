//! `/dev/mem`, on memory that the device tree keeps from Linux. The host does not cache it.

use std::fs;
use std::path::Path;

use nix::libc;
use sidecore_abi::{Caches, Span};

use super::{Root, open, pages, setup};
use crate::caches::HostCaches;
use crate::mapping::Mapping;
use crate::{Description, Error};

pub const RESERVATIONS: &str = "proc/device-tree/reserved-memory";

pub fn map(root: &Root, device: &Description) -> Result<Mapping, Error> {
    let (start, size) = (
        device.linux().physical_cmem(),
        u64::from(device.shared.size.0),
    );
    let covers =
        |[base, length]: [u64; 2]| base <= start && start + size <= base.saturating_add(length);
    if !root
        .list(RESERVATIONS)
        .filter_map(|it| reservation(&it))
        .any(covers)
    {
        return Err(setup(
            format!("no memory is set aside for the DSPs at {start:#x}"),
            "apply the overlay that `sidecore board overlay` prints and reboot; for u-dma-buf, also load that module and boot with vmalloc=512M",
        ));
    }
    let path = root.join("dev/mem");
    let as_root = |error| match error {
        Error::Setup { problem, .. } => setup(
            problem,
            "run as root, or use u-dma-buf, which is also faster",
        ),
        other => other,
    };
    let file = open(&path, libc::O_SYNC).map_err(as_root)?;
    let pages = pages(&path, &file, start, device.shared)?;
    Ok(Mapping::of(
        pages,
        file,
        device.shared,
        HostCaches::maintained_by(Uncached),
    ))
}

/// The start and size of a node's memory, if Linux leaves that unmapped and it is meant for OpenCL.
pub fn reservation(node: &Path) -> Option<[u64; 2]> {
    let name = node.file_name()?.to_str()?;
    let is_ours = ["sidecore", "cmem"].iter().any(|it| name.starts_with(it));
    let number = |cells: &[u8]| {
        cells
            .iter()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    let address_cells = number(&fs::read(node.with_file_name("#address-cells")).ok()?);
    let cells = fs::read(node.join("reg")).ok()?;
    let (address, size) = cells.split_at_checked(4 * address_cells as usize)?;
    (is_ours && node.join("no-map").exists()).then(|| [number(address), number(size)])
}

/// Stores can still linger in a write buffer, and loads can be early.
pub struct Uncached;

impl Caches for Uncached {
    fn write_back(&self, _: Span) {
        barrier();
    }

    fn invalidate(&self, _: Span) {
        barrier();
    }
}

/// Rust's own fence orders accesses only among the Arm cores.
fn barrier() {
    #[cfg(target_arch = "arm")]
    // SAFETY: it only waits.
    unsafe {
        std::arch::asm!("dsb sy", options(nostack, preserves_flags));
    }
    #[cfg(not(target_arch = "arm"))]
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
}
