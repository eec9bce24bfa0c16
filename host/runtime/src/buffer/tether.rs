//! Buffers whose true contents are the host's memory whenever no command is using them. A command
//! fetches those before it starts, and returns what it wrote before it is over.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use sidecore_abi::{Caches, Size, Span};
use sidecore_device::Window;

use super::{Direction, HostMemory, Rect, SharedMemory};
use crate::context::Site;

/// What commands are writing, by the addresses of a device. The host's bytes for it are stale.
pub type Loans = Mutex<Vec<Loan>>;

pub struct Loan {
    addresses: Range<u32>,
    commands: usize,
}

pub struct Tether {
    host: HostMemory,
    /// Where the device has the host's own bytes, so that only caches stand between the two.
    home: Option<Site>,
    /// For each site. All buffers over one shared memory have the same at its home.
    loans: Vec<Arc<Loans>>,
}

/// A range of the buffer, and where one site has it.
pub struct Stretch<'a> {
    pub site: Site,
    pub offset: usize,
    pub window: &'a Window,
    pub span: Span,
}

impl Tether {
    pub fn new(host: HostMemory, sites: usize, home: Option<(Site, &SharedMemory)>) -> Self {
        let loans_at = |site| match home {
            Some((home, memory)) if home == Site(site) => memory.loans(),
            _ => Arc::default(),
        };
        Self {
            host,
            home: home.map(|(site, _)| site),
            loans: (0..sites).map(loans_at).collect(),
        }
    }

    pub fn copies_at(&self, site: Site) -> bool {
        self.home != Some(site)
    }

    /// If it `writes`, the command must later [hand the stretch back](Self::hand_back).
    pub fn fetch(&self, stretch: &Stretch<'_>, writes: bool) {
        let (mut loans, wanted) = (self.loans[stretch.site.0].lock(), stretch.addresses());
        let mut start = wanted.start;
        while start < wanted.end {
            let lent = loans.iter().map(|it| &it.addresses);
            if let Some(covering) = lent.clone().find(|it| it.contains(&start)) {
                start = covering.end;
                continue;
            }
            let later = lent.map(|it| it.start).filter(|&it| it > start);
            let end = later.fold(wanted.end, u32::min);
            self.carry(stretch, start..end, Direction::ToDevice);
            start = end;
        }
        match loans.iter_mut().find(|it| it.addresses == wanted) {
            _ if !writes => {}
            Some(loan) => loan.commands += 1,
            None => loans.push(Loan {
                addresses: wanted,
                commands: 1,
            }),
        }
    }

    pub fn hand_back(&self, stretch: &Stretch<'_>) {
        let (mut loans, written) = (self.loans[stretch.site.0].lock(), stretch.addresses());
        if let Some(loan) = loans.iter_mut().find(|it| it.addresses == written) {
            loan.commands -= 1;
            loans.retain(|it| it.commands > 0);
            self.carry(stretch, written, Direction::ToHost);
        }
    }

    fn carry(&self, stretch: &Stretch<'_>, addresses: Range<u32>, direction: Direction) {
        let Stretch { window, span, .. } = *stretch;
        let skipped = addresses.start - span.start.0;
        let part = span.split(Size(skipped)).1;
        let part = part.split(Size(addresses.len() as u32)).0;
        match direction {
            _ if self.copies_at(stretch.site) => {
                let theirs = Rect::of(0..part.size.bytes());
                let ours = theirs.shifted(stretch.offset + skipped as usize);
                (self.host).exchange(direction, ours, (window, part.start, theirs));
            }
            Direction::ToDevice => window.caches().write_back(part),
            Direction::ToHost => window.caches().invalidate(part),
        }
    }
}

impl Stretch<'_> {
    fn addresses(&self) -> Range<u32> {
        self.span.start.0..self.span.end().0
    }
}
