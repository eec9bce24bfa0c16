//! TI's dma-heap carveout. It can maintain the caches only over a whole buffer, so it must be
//! uncached; and only a server could pass a buffer on, so one process has it at a time.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use nix::libc;
use parking_lot::Mutex;
use zerocopy::{FromBytes, IntoBytes};

use super::devmem::{RESERVATIONS, Uncached, reservation};
use super::{Root, cannot_use, check_place, open, pages, setup};
use crate::caches::HostCaches;
use crate::mapping::Mapping;
use crate::{Description, Error};

const HEAPS: &str = "dev/dma_heap";
const ALLOCATE: libc::Ioctl = nix::request_code_readwrite!(b'H', 0, size_of::<Allocation>());

/// Linux's `dma_heap_allocation_data`.
#[repr(C)]
#[derive(Default, FromBytes, IntoBytes)]
struct Allocation {
    size: u64,
    file: i32,
    file_flags: i32,
    heap_flags: u64,
}

/// # Safety
/// A request that succeeds leaves a new file in the argument, which is the caller's to close.
unsafe trait Heap {
    fn request(&self, number: libc::Ioctl, argument: &mut Allocation) -> io::Result<()>;
}

// SAFETY: that is what the one request of a heap does.
unsafe impl Heap for File {
    fn request(&self, number: libc::Ioctl, argument: &mut Allocation) -> io::Result<()> {
        // SAFETY: the driver keeps within the structure.
        let result = unsafe { libc::ioctl(self.as_raw_fd(), number, &raw mut *argument) };
        nix::errno::Errno::result(result)?;
        Ok(())
    }
}

/// The heap's device, and the node of the device tree after which it is named.
pub fn find(root: &Root) -> Option<(PathBuf, PathBuf)> {
    root.list(HEAPS).find_map(|heap| {
        let name = heap.file_name()?.to_str()?.strip_prefix("carveout_")?;
        let node = root.join(RESERVATIONS).join(name);
        name.starts_with("sidecore").then_some((heap, node))
    })
}

pub fn map(root: &Root, device: &Description) -> Result<Mapping, Error> {
    static TAKEN: Mutex<Weak<File>> = Mutex::new(Weak::new());
    let (path, size) = locate(root, device)?;
    let mut taken = TAKEN.lock();
    let buffer = match taken.upgrade() {
        Some(buffer) => buffer,
        None => take(&*open(&path, 0)?, size, cannot_use(&path))?.into(),
    };
    *taken = Arc::downgrade(&buffer);
    let pages = pages(&path, &buffer, 0, device.shared)?;
    let caches = HostCaches::maintained_by(Uncached);
    Ok(Mapping::of(pages, buffer, device.shared, caches))
}

/// The heap's device and size, if its memory is fit for use.
fn locate(root: &Root, device: &Description) -> Result<(PathBuf, u64), Error> {
    let found = find(root).and_then(|(path, node)| Some((path, reservation(&node)?)));
    let (path, place) = found.ok_or_else(|| {
        setup(
            "the carveout heap is not a `no-map` reservation at a fixed address",
            "apply the overlay that `sidecore board overlay carveout` prints, and reboot",
        )
    })?;
    check_place("the carveout heap", place, device.linux())?;
    Ok((path, place[1]))
}

/// A buffer as large as the heap can only be at its start, so no driver need tell its address.
fn take(heap: &impl Heap, size: u64, other: impl Fn(io::Error) -> Error) -> Result<File, Error> {
    let mut allocation = Allocation {
        size,
        file_flags: libc::O_RDWR | libc::O_CLOEXEC,
        ..Allocation::default()
    };
    match heap.request(ALLOCATE, &mut allocation) {
        // SAFETY: the heap has just opened it for us.
        Ok(()) => Ok(unsafe { File::from_raw_fd(allocation.file) }),
        Err(cause) if cause.kind() == io::ErrorKind::OutOfMemory => Err(setup(
            "another process has the carveout heap, which serves one at a time",
            "wait for it to end, or use u-dma-buf, which processes can share",
        )),
        Err(cause) => Err(other(cause)),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fs;
    use std::os::fd::IntoRawFd;

    use sidecore_board::Board;

    use super::*;
    use crate::Kind;
    use crate::board::Route;

    const SIZE: u32 = 0xc00_0000;

    /// Takes requests apart as `dma-heap.c` does, and hands out memory as `carveout-heap.c` does.
    struct StandIn {
        free: Cell<u32>,
    }

    // SAFETY: it gives away a file that it has just opened.
    unsafe impl Heap for StandIn {
        fn request(&self, number: libc::Ioctl, argument: &mut Allocation) -> io::Result<()> {
            assert_eq!(number, 0xc018_4800);
            let words = <[u32; 6]>::mut_from_bytes(argument.as_mut_bytes()).unwrap();
            // Read and write, and close on exec.
            let [size @ (1..), 0, 0, 0o2_000_002, 0, 0] = *words else {
                return Err(io::Error::from_raw_os_error(libc::EINVAL));
            };
            let left = self.free.get().checked_sub(size);
            (self.free).set(left.ok_or(io::Error::from_raw_os_error(libc::ENOMEM))?);
            let buffer = tempfile::tempfile()?;
            buffer.set_len(size.into())?;
            words[2] = buffer.into_raw_fd().cast_unsigned();
            Ok(())
        }
    }

    #[test]
    fn the_first_process_takes_all_and_the_next_is_told_so() {
        let heap = StandIn { free: SIZE.into() };
        let take = || take(&heap, SIZE.into(), |cause| panic!("{cause}"));
        assert_eq!(take().unwrap().metadata().unwrap().len(), u64::from(SIZE));
        assert!(take().unwrap_err().to_string().contains("another process"));
    }

    #[test]
    fn only_an_uncached_heap_in_the_right_place_is_used() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root(folder.path().into());
        let device = Description::new(Kind::Board, Board::open("am571x").unwrap(), 1).unwrap();
        let write = |path: PathBuf, cells: &[u32]| {
            let bytes = Vec::from_iter(cells.iter().flat_map(|it| it.to_be_bytes()));
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        };
        let complaint = || map(&root, &device).err().unwrap().to_string();

        write(root.join(HEAPS).join("carveout_video@b0000000"), &[]);
        assert_eq!(Route::present(&root), Route::DevMem);
        let heap = root.join(HEAPS).join("carveout_sidecore@a0000000");
        write(heap.clone(), &[]);
        assert_eq!(Route::present(&root), Route::Carveout);

        let node = root.join(RESERVATIONS).join("sidecore@a0000000");
        write(node.with_file_name("#address-cells"), &[2]);
        write(node.join("reg"), &[0, 0xa100_0000, 0, SIZE]);
        assert!(complaint().contains("not a `no-map` reservation"));
        write(node.join("no-map"), &[]);
        assert!(complaint().contains("at 0xa1000000, but the board file says"));
        write(node.join("reg"), &[0, 0xa000_0000, 0, 2 * SIZE]);
        assert_eq!(locate(&root, &device).unwrap(), (heap, 2 * u64::from(SIZE)));
    }
}
