//! A buffer's bytes: a copy in each of its context's memories, kept up to date on demand.

use std::ops::Range;

use parking_lot::Mutex;
use rangemap::RangeMap;
use sidecore_abi::{Size, Span};
use sidecore_device::Block;
use sidecore_device::trace::{Category, Slice};

use super::tether::{Stretch, Tether};
use crate::context::Site;
use crate::{Context, HostMemory, Location, Result, SharedMemory};

/// What a buffer has to do with the application's memory.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Nothing,
    Mirror(HostMemory),
    Tether(HostMemory),
    /// A tether to the bytes of shared memory from this offset on.
    Shared(HostMemory, &'a SharedMemory, usize),
}

pub struct Storage {
    copies: Vec<Block>,
    /// For each range that has been written, a bit for each site whose copy is current. A context
    /// with one memory has no need of it.
    current: Option<Mutex<RangeMap<usize, u64>>>,
    /// The application's own memory, which mapping brings up to date.
    pub mirror: Option<HostMemory>,
    /// If there is one, the mirror is always up to date.
    pub tether: Option<Box<Tether>>,
    /// Last, so that a device outlives what is allocated on it.
    pub context: Context,
}

impl Storage {
    pub fn new(
        context: &Context,
        size: usize,
        location: Location,
        origin: Origin<'_>,
    ) -> Result<Self> {
        let sessions = context.sessions();
        let (mut copies, mut home) = (Vec::with_capacity(sessions.len()), None);
        for (site, session) in sessions.iter().enumerate() {
            copies.push(match origin {
                Origin::Shared(_, memory, offset) if memory.is_of(session) => {
                    home = Some((Site(site), memory));
                    memory.part(offset, size)?
                }
                _ => session.allocate(size, location)?,
            });
        }
        let (mirror, tether) = match origin {
            Origin::Nothing => (None, None),
            Origin::Mirror(host) => (Some(host), None),
            Origin::Tether(host) | Origin::Shared(host, ..) => {
                let tether = Tether::new(host, sessions.len(), home);
                (Some(host), Some(tether.into()))
            }
        };
        Ok(Self {
            copies,
            current: (sessions.len() > 1 && tether.is_none()).then(Mutex::default),
            mirror,
            tether,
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
        } else if let Some(tether) = self.tether.as_ref().filter(|_| !range.is_empty()) {
            tether.fetch(&self.stretch(site, range), writes);
        }
    }

    /// Ends the writing of a `range` that was brought to `site` for it.
    #[inline]
    pub fn hand_back(&self, site: Site, range: Range<usize>) {
        if let Some(tether) = &self.tether {
            tether.hand_back(&self.stretch(site, range));
        }
    }

    fn stretch(&self, site: Site, range: Range<usize>) -> Stretch<'_> {
        Stretch {
            site,
            offset: range.start,
            window: self.block(site).window(),
            span: self.span(site, range),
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
            let _slice = Slice::begin(Category::Transfer, "migrate").with("bytes", part.len());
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
