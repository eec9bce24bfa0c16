//! A buffer's bytes: a copy in each of its context's memories, kept up to date on demand.

use std::ops::Range;

use parking_lot::Mutex;
use rangemap::RangeMap;
use sidecore_abi::{Size, Span};
use sidecore_device::Block;

use crate::context::Site;
use crate::{Context, HostMemory, Result};

pub struct Storage {
    copies: Vec<Block>,
    /// For each range that has been written, a bit for each site whose copy is current. A context
    /// with one memory has no need of it.
    current: Option<Mutex<RangeMap<usize, u64>>>,
    /// The application's own memory, which mapping brings up to date.
    pub mirror: Option<HostMemory>,
    /// Last, so that a device outlives what is allocated on it.
    pub context: Context,
}

impl Storage {
    pub fn new(context: &Context, size: usize, mirror: Option<HostMemory>) -> Result<Self> {
        let sessions = context.sessions();
        let copies = sessions.iter().map(|session| session.allocate(size));
        Ok(Self {
            copies: copies.collect::<Result<_>>()?,
            current: (sessions.len() > 1).then(Mutex::default),
            mirror,
            context: context.clone(),
        })
    }

    #[inline]
    pub fn block(&self, site: Site) -> &Block {
        &self.copies[site.0]
    }

    #[inline]
    pub fn span(&self, site: Site, range: Range<usize>) -> Span {
        let start = self.block(site).span().start + Size(range.start as u32);
        Span::new(start, Size(range.len() as u32))
    }

    /// Makes `range` current at `site`, and if it is to be written there, nowhere else.
    #[inline]
    pub fn bring_to(&self, site: Site, range: Range<usize>, writes: bool) {
        if let Some(current) = self.current.as_ref().filter(|_| !range.is_empty()) {
            self.migrate(&mut current.lock(), site, range, writes);
        }
    }

    fn migrate(
        &self,
        current: &mut RangeMap<usize, u64>,
        to: Site,
        range: Range<usize>,
        writes: bool,
    ) {
        let here = 1 << to.0;
        let stale = current
            .overlapping(&range)
            .filter(|(_, sites)| *sites & here == 0);
        let clip = |part: &Range<usize>| part.start.max(range.start)..part.end.min(range.end);
        let stale: Vec<_> = stale.map(|(part, &sites)| (clip(part), sites)).collect();
        for (part, sites) in stale {
            let from = Site(sites.trailing_zeros() as usize);
            let (source, target) = (self.span(from, part.clone()), self.span(to, part.clone()));
            let windows = (self.block(from).window(), self.block(to).window());
            windows.0.copy_to(source, windows.1, target.start);
            current.insert(part, sites | here);
        }
        if writes {
            current.insert(range, here);
        }
    }
}
