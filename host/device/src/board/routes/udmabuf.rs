//! The u-dma-buf module, with a buffer called `sidecore`.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use sidecore_abi::{Address, Span};

use super::{Cached, Driver, Root, check_place, open, pages};
use crate::board::{attribute, control};
use crate::caches::HostCaches;
use crate::mapping::Mapping;
use crate::{Description, Error};

pub const FOLDER: &str = "sys/class/u-dma-buf/sidecore";
const NODE: &str = "dev/sidecore";

const TO_DEVICE: u64 = 1;
const FROM_DEVICE: u64 = 2;

struct UDmaBuf {
    start: Address,
    for_device: File,
    for_cpu: File,
}

pub fn map(root: &Root, device: &Description) -> Result<Mapping, Error> {
    let (folder, path) = (root.join(FOLDER), root.join(NODE));
    let start = u64::from_str_radix(attribute(&folder, "phys_addr").trim_start_matches("0x"), 16);
    let place = [start, attribute(&folder, "size").parse()].map(Result::unwrap_or_default);
    check_place("u-dma-buf", place, device.linux())?;
    let driver = UDmaBuf {
        start: device.shared.start,
        for_device: control(&folder, "sync_for_device")?,
        for_cpu: control(&folder, "sync_for_cpu")?,
    };
    let (file, mailbox) = (open(&path, 0)?, device.mailbox().span());
    let pages = pages(&path, &file, 0, device.shared)?;
    Ok(Mapping::of(
        pages,
        file,
        device.shared,
        HostCaches::maintained_by(Cached { driver, mailbox }),
    ))
}

impl UDmaBuf {
    /// The range goes with the request, as its other files are shared by all processes.
    fn request(&self, file: &File, span: Span, direction: u64) -> io::Result<()> {
        let offset = u64::from((span.start - self.start).0);
        let command = offset << 32 | u64::from(span.size.0) | direction << 2 | 1;
        file.write_all_at(format!("{command:#018x}").as_bytes(), 0)
    }
}

impl Driver for UDmaBuf {
    fn clean(&self, span: Span) -> io::Result<()> {
        self.request(&self.for_device, span, TO_DEVICE)
    }

    fn discard(&self, span: Span) -> io::Result<()> {
        self.request(&self.for_cpu, span, FROM_DEVICE)
    }
}
