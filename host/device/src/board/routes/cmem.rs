//! TI's CMEM module. Its block 0 is one pool of one buffer, which all processes register for.
//! Block 1 is the same for the on-chip RAM, which one process has at a time.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::Arc;

use nix::libc;
use sidecore_abi::{Address, Span};

use super::{Cached, Driver, Root, cannot_use, check_place, open, pages};
use crate::caches::HostCaches;
use crate::mapping::Mapping;
use crate::{Description, Error};

pub const NODE: &str = "dev/cmem";

const ALLOCATE_CACHED: u32 = 0x8_fe01;
const WRITE_BACK: u32 = 0x1_fe07;
const INVALIDATE: u32 = 0x2_fe07;
const GET_BLOCK: u32 = 0xfe09;
const REGISTER_USER: u32 = 0xfe0a;

/// Every request reads and writes a union of 16 bytes.
type Argument = [u64; 2];

trait Module {
    fn request(&self, number: u32, argument: Argument) -> io::Result<Argument>;
}

impl Module for Arc<File> {
    fn request(&self, number: u32, mut argument: Argument) -> io::Result<Argument> {
        // SAFETY: the driver keeps within the union, and within the mapped range that it may name.
        let result = unsafe { libc::ioctl(self.as_raw_fd(), number as _, &raw mut argument) };
        nix::errno::Errno::result(result)?;
        Ok(argument)
    }
}

struct Cmem<M> {
    module: M,
    /// Where the cores see the buffer's start, and where this process does.
    start: Address,
    mapped_at: usize,
}

pub fn map(root: &Root, device: &Description) -> Result<Mapping, Error> {
    let (path, linux) = (root.join(NODE), device.linux());
    let file = open(&path, 0)?;
    let place = attach(&file).map_err(cannot_use(&path))?;
    check_place("CMEM's first pool", place, linux)?;
    mapping(&path, file, place[0], device.shared, device)
}

pub fn map_on_chip(root: &Root, device: &Description) -> Result<Mapping, Error> {
    let (path, span) = (root.join(NODE), device.on_chip());
    let file = open(&path, 0)?;
    let start = take_on_chip(&file, span).map_err(cannot_use(&path))?;
    mapping(&path, file, start, span, device)
}

/// Allocates the buffer of block 1, which must be at `span`, and gives its address.
fn take_on_chip(module: &impl Module, span: Span) -> io::Result<u64> {
    const POOL_0_OF_BLOCK_1: u64 = 1 << 32;
    let [start, size] = module.request(ALLOCATE_CACHED, [POOL_0_OF_BLOCK_1, 0])?;
    match start == u64::from(span.start.0) && size >= u64::from(span.size.0) {
        true => Ok(start),
        false => Err(io::Error::other("block 1 is not at `linux.on_chip`")),
    }
}

fn mapping(
    path: &Path,
    file: Arc<File>,
    physical: u64,
    span: Span,
    device: &Description,
) -> Result<Mapping, Error> {
    let pages = pages(path, &file, physical, span)?;
    let driver = Cmem {
        module: file.clone(),
        start: span.start,
        mapped_at: pages.as_ptr().expose_provenance(),
    };
    let mailbox = device.mailbox().span();
    Ok(Mapping::of(
        pages,
        file,
        span,
        HostCaches::maintained_by(Cached { driver, mailbox }),
    ))
}

/// Allocates the buffer, or joins the process that has. Gives its address and size.
fn attach(module: &impl Module) -> io::Result<[u64; 2]> {
    let [block, _] = module.request(GET_BLOCK, [0; 2])?;
    let join = || {
        Ok([
            block,
            module.request(REGISTER_USER, [block, 0])?[0] & u64::from(u32::MAX),
        ])
    };
    // The last try is for a process that allocated between the first two.
    join()
        .or_else(|_: io::Error| module.request(ALLOCATE_CACHED, [0; 2]))
        .or_else(|_| join())
}

impl<M: Module> Cmem<M> {
    /// The module exists only on 32-bit Arm, where a pointer and a size share the first word.
    fn maintain(&self, number: u32, span: Span) -> io::Result<()> {
        let pointer = (self.mapped_at + (span.start - self.start).bytes()) as u32;
        let block = u64::from(span.size.0) << 32 | u64::from(pointer);
        self.module.request(number, [block, 0]).map(drop)
    }
}

impl<M: Module> Driver for Cmem<M> {
    fn clean(&self, span: Span) -> io::Result<()> {
        self.maintain(WRITE_BACK, span)
    }

    fn discard(&self, span: Span) -> io::Result<()> {
        self.maintain(INVALIDATE, span)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use sidecore_abi::Size;
    use zerocopy::transmute;

    use super::*;

    const BLOCK: [u64; 2] = [0x8_3000_0000, 0x1800_0000];
    const ON_CHIP: [u64; 2] = [0xc10_0000, 0x48_0000];

    /// Takes requests apart as `cmemk.c` does.
    #[derive(Default)]
    struct StandIn {
        users: Cell<u32>,
        on_chip_is_taken: Cell<bool>,
        maintained: RefCell<Vec<[u32; 3]>>,
    }

    impl Module for &StandIn {
        fn request(&self, number: u32, argument: Argument) -> io::Result<Argument> {
            let words: [u32; 4] = transmute!(argument);
            assert_eq!(number & 0xff00, 0xfe00);
            let reply = match (number & 0xff, number >> 16, self.users.get()) {
                (9, 0, _) if words[0] == 0 => return Ok(BLOCK),
                (7, operation, 1..) => {
                    self.maintained
                        .borrow_mut()
                        .push([operation, words[0], words[1]]);
                    return Ok(argument);
                }
                (1, 8, _) if words[..2] == [0, 1] && !self.on_chip_is_taken.replace(true) => {
                    return Ok(ON_CHIP);
                }
                (1, 8, 0) if words[..2] == [0, 0] => BLOCK,
                // Only the low word is written.
                (10, 0, 1..) if argument[0] == BLOCK[0] => {
                    transmute!([BLOCK[1] as u32, words[1], 0, 0])
                }
                _ => return Err(io::ErrorKind::InvalidInput.into()),
            };
            self.users.set(self.users.get() + 1);
            Ok(reply)
        }
    }

    #[test]
    fn one_process_gets_the_on_chip_block_if_it_is_in_the_right_place() {
        let [right, wrong] = [0xc10_0000, 0xc08_0000].map(|it| Span::new(Address(it), Size(4096)));
        let module = &StandIn::default();
        assert_eq!(take_on_chip(&module, right).unwrap(), ON_CHIP[0]);
        assert!(take_on_chip(&module, right).is_err());
        assert!(take_on_chip(&&StandIn::default(), wrong).is_err());
    }

    #[test]
    fn the_first_process_allocates_and_the_next_joins() {
        let module = &StandIn::default();
        assert_eq!(
            [attach(&module).unwrap(), attach(&module).unwrap()],
            [BLOCK; 2]
        );
        assert_eq!(module.users.get(), 2);

        let (start, mapped_at) = (Address(0xb000_0000), 0x7000_0000);
        let (cmem, span) = (
            Cmem {
                module,
                start,
                mapped_at,
            },
            Span::new(start + Size(128), Size(64)),
        );
        cmem.clean(span).and(cmem.discard(span)).unwrap();
        assert_eq!(
            module.maintained.take(),
            [[1, 0x7000_0080, 64], [2, 0x7000_0080, 64]]
        );
    }
}
