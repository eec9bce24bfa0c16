//! The ways to map the memory that is set aside for the DSPs, and to maintain the caches over it.

mod carveout;
mod cmem;
mod devmem;
mod udmabuf;

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

pub use cmem::map_on_chip;
use memmap2::{MmapOptions, MmapRaw};
use sidecore_abi::{Address, Caches, Size, Span};
use sidecore_board::Linux;

use super::{Root, cannot_use, setup};
use crate::mapping::Mapping;
use crate::{Description, Error};

/// Of the Cortex-A15's caches.
const HOST_LINE: u32 = 64;
/// The least that u-dma-buf takes.
const PART_OF_A_LINE: Size = Size(16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// TI's module, on its old kernels.
    Cmem,
    UDmaBuf,
    /// TI's dma-heap. Uncached, and for one process at a time.
    Carveout,
    /// Uncached, and only for root.
    DevMem,
}

impl Route {
    pub const ALL: [Self; 4] = [Self::Cmem, Self::UDmaBuf, Self::Carveout, Self::DevMem];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cmem => "cmem",
            Self::UDmaBuf => "u-dma-buf",
            Self::Carveout => "carveout",
            Self::DevMem => "devmem",
        }
    }

    /// The first that is there. All processes must take the same, so none falls back to another.
    pub(super) fn present(root: &Root) -> Self {
        let signs = [(Self::Cmem, cmem::NODE), (Self::UDmaBuf, udmabuf::FOLDER)];
        let found = signs.into_iter().find(|(_, sign)| root.join(sign).exists());
        match found {
            Some((route, _)) => route,
            None if carveout::find(root).is_some() => Self::Carveout,
            None => Self::DevMem,
        }
    }
}

pub fn map(root: &Root, device: &Description) -> Result<Mapping, Error> {
    match Route::present(root) {
        Route::Cmem => cmem::map(root, device),
        Route::UDmaBuf => udmabuf::map(root, device),
        Route::Carveout => carveout::map(root, device),
        Route::DevMem => devmem::map(root, device),
    }
}

fn open(path: &Path, flags: i32) -> Result<Arc<File>, Error> {
    let file = OpenOptions::new()
        .read(true)
        .write(true)
        .custom_flags(flags)
        .open(path);
    file.map(Arc::new).map_err(cannot_use(path))
}

fn pages(path: &Path, file: &File, offset: u64, span: Span) -> Result<Arc<MmapRaw>, Error> {
    let pages = MmapOptions::new()
        .offset(offset)
        .len(span.size.bytes())
        .map_raw(file);
    pages.map(Arc::new).map_err(cannot_use(path))
}

/// The firmware is told the address from the board file, so the driver's memory must be just there.
fn check_place(driver: &str, [start, size]: [u64; 2], linux: &Linux) -> Result<(), Error> {
    let (wanted, needed) = (linux.physical_cmem(), linux.cmem.size);
    if start == wanted && size >= needed.into() {
        return Ok(());
    }
    Err(setup(
        format!(
            "{driver} has {size:#x} bytes at {start:#x}, but the board file says {needed:#x} at {wanted:#x}"
        ),
        "apply the overlay that `sidecore board overlay` prints, or correct `linux.cmem` in a copy of the board file",
    ))
}

/// A driver's two operations. Linux writes back a line that is only partly to be invalidated.
trait Driver {
    fn clean(&self, span: Span) -> io::Result<()>;
    fn discard(&self, span: Span) -> io::Result<()>;
}

/// Cached memory, which a driver maintains on request.
struct Cached<D> {
    driver: D,
    /// Each line of the mailbox has one writer, so none is ever stale for that one.
    mailbox: Span,
}

/// The start of each line that `span` only partly covers, and then the lines that it fills.
fn split(span: Span) -> (Vec<Address>, Span) {
    let (start, end) = (span.start.0, span.end().0);
    let line = |address: u32| address - address % HOST_LINE;
    let mut edges: Vec<_> = [start, end]
        .into_iter()
        .filter(|&it| it != line(it))
        .map(|it| Address(line(it)))
        .collect();
    edges.dedup();
    let first = start.next_multiple_of(HOST_LINE);
    (
        edges,
        Span::new(Address(first), Size(line(end).saturating_sub(first))),
    )
}

fn report(outcome: io::Result<()>) {
    if let Err(cause) = outcome {
        log::error!("cannot maintain the host's caches, so data may be stale: {cause}");
    }
}

impl<D: Driver> Cached<D> {
    /// Another thread may be writing the rest of these lines, so each is left to Linux, which
    /// writes it back and invalidates it in one instruction.
    fn refresh(&self, lines: Vec<Address>) {
        for line in lines {
            report(self.driver.discard(Span::new(line, PART_OF_A_LINE)));
        }
    }
}

impl<D: Driver> Caches for Cached<D> {
    fn write_back(&self, span: Span) {
        let start = Address(span.start.0 - span.start.0 % HOST_LINE);
        report(self.driver.clean(Span::new(
            start,
            (span.end() - start).round_up(Size(HOST_LINE)),
        )));
    }

    fn invalidate(&self, span: Span) {
        let (edges, whole) = split(span);
        self.refresh(edges);
        if whole.size != Size(0) {
            report(self.driver.discard(whole));
        }
    }

    fn prepare_write(&self, span: Span) {
        if !self.mailbox.contains(span) {
            self.refresh(split(span).0);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::ptr::NonNull;

    use sidecore_abi::Window;

    use super::*;

    impl Driver for &RefCell<Vec<(&'static str, u32, u32)>> {
        fn clean(&self, span: Span) -> io::Result<()> {
            self.borrow_mut().push(("clean", span.start.0, span.size.0));
            Ok(())
        }

        fn discard(&self, span: Span) -> io::Result<()> {
            self.borrow_mut()
                .push(("discard", span.start.0, span.size.0));
            Ok(())
        }
    }

    #[test]
    fn partly_covered_lines_are_neither_stale_nor_lost() {
        let (log, mut memory) = (RefCell::new(Vec::new()), [0_u64; 128]);
        let caches = Cached {
            driver: &log,
            mailbox: Span::new(Address(0), Size(128)),
        };
        // SAFETY: the array outlives the window.
        let window = unsafe {
            Window::new(
                NonNull::from(&mut memory).cast(),
                Span::new(Address(0), Size(1024)),
                caches,
            )
        };
        window.write(Address(260), &[1; 200]);
        assert_eq!(
            log.take(),
            [
                ("discard", 256, 16),
                ("discard", 448, 16),
                ("clean", 256, 256)
            ]
        );
        window.read(Address(256), &mut [0; 124]);
        assert_eq!(log.take(), [("discard", 320, 16), ("discard", 256, 64)]);
        window.write(Address(4), &[1; 4]);
        assert_eq!(log.take(), [("clean", 0, 64)]);
    }
}
