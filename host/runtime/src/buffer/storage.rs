//! A buffer's bytes: a copy in each of its context's memories, kept up to date on demand.

use std::ops::Range;

use sidecore_abi::{Size, Span};
use sidecore_device::Block;
use sidecore_device::trace::{Category, Slice};
use smallvec::SmallVec;

use super::currency::{Currency, Place};
use super::tether::{Stretch, Tether};
use super::{Direction, Rect};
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
    copies: SmallVec<[Block; 1]>,
    /// Bytes that have only one place have no need of it, nor do tethered ones.
    currency: Option<Box<Currency>>,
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
        let (mut copies, mut home) = (SmallVec::new(), None);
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
        let moves = tether.is_none() && (sessions.len() > 1 || mirror.is_some());
        Ok(Self {
            copies,
            currency: moves.then(Box::default),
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

    /// Whether its bytes have several places, between which they move on demand.
    pub fn migrates(&self) -> bool {
        self.currency.is_some()
    }

    #[inline]
    fn currency(&self, range: &Range<usize>) -> Option<&Currency> {
        self.currency.as_deref().filter(|_| !range.is_empty())
    }

    /// How much of `range` may have to migrate for `site` to have it.
    #[inline]
    pub fn lacking(&self, site: Site, range: Range<usize>) -> usize {
        let lacking = |it: &Currency| it.lacking(Place::Site(site), &range);
        (self.currency(&range)).map_or(0, |it| lacking(it).unwrap_or(range.len()))
    }

    /// Makes `range` current at `to`, unless it is tethered.
    #[inline]
    pub fn migrate(&self, to: Place, range: &Range<usize>) {
        if let Some(currency) = self.currency(range) {
            currency.bring(to, range, |part, from| self.copy(part, from, to));
        }
    }

    /// Notes that `range` is written at `place`, and so is stale everywhere else.
    #[inline]
    pub fn claim(&self, place: Place, range: Range<usize>) {
        if let Some(currency) = self.currency(&range) {
            currency.claim(place, range);
        }
    }

    /// Readies `range` for a command at `site`.
    #[inline]
    pub fn bring_to(&self, site: Site, range: Range<usize>, writes: bool) {
        if let Some(tether) = self.tether.as_ref().filter(|_| !range.is_empty()) {
            return tether.fetch(&self.stretch(site, range), writes);
        }
        self.migrate(Place::Site(site), &range);
        if writes {
            self.claim(Place::Site(site), range);
        }
    }

    /// Ends the writing of a `range` that was brought to `site` for it.
    #[inline]
    pub fn hand_back(&self, site: Site, range: Range<usize>) {
        if let Some(tether) = &self.tether {
            tether.hand_back(&self.stretch(site, range));
        } else if let Some(currency) = self.currency(&range) {
            currency.confirm(Place::Site(site), &range);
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

    fn copy(&self, part: Range<usize>, from: Place, to: Place) {
        let (site, direction) = match (from, to) {
            (Place::Site(from), Place::Site(to)) => {
                let _slice = Slice::begin(Category::Transfer, "migrate").with("bytes", part.len());
                let (from, to) = (self.stretch(from, part.clone()), self.stretch(to, part));
                return from.window.copy_to(from.span, to.window, to.span.start);
            }
            (Place::Site(site), Place::Mirror) => (site, Direction::ToHost),
            (Place::Mirror, Place::Site(site)) => (site, Direction::ToDevice),
            (Place::Mirror, Place::Mirror) => return,
        };
        let (block, rect) = (self.block(site), Rect::of(part));
        let mirror = self.mirror.expect("it is one of the places");
        mirror.exchange(direction, rect, (block.window(), block.span().start, rect));
    }
}
