//! Which copies of a buffer's bytes are up to date. Bytes move only to where they are needed.

use std::ops::Range;

use parking_lot::Mutex;
use rangemap::RangeMap;
use smallvec::SmallVec;

use crate::context::Site;

/// Where a copy is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Site(Site),
    /// The application's own memory.
    Mirror,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Places(u128);

/// The places that are current, for each range that has been written.
#[derive(Default)]
pub struct Currency(Mutex<RangeMap<usize, Places>>);

impl Places {
    /// Above the bit of any site.
    const MIRROR: u32 = u128::BITS - 1;

    fn only(place: Place) -> Self {
        Self(match place {
            Place::Site(site) => 1 << site.0,
            Place::Mirror => 1 << Self::MIRROR,
        })
    }

    fn and(self, place: Place) -> Self {
        Self(self.0 | Self::only(place).0)
    }

    fn has(self, place: Place) -> bool {
        self.and(place) == self
    }

    fn first(self) -> Place {
        match self.0.trailing_zeros() {
            Self::MIRROR => Place::Mirror,
            site => Place::Site(Site(site as usize)),
        }
    }
}

impl Currency {
    /// How much of `range` must move for `place` to have it. Unknown while some of the buffer is
    /// moving, which this does not wait for.
    pub fn lacking(&self, place: Place, range: &Range<usize>) -> Option<usize> {
        let lacked = parts(&*self.0.try_lock()?, range, |it| !it.has(place));
        Some(lacked.iter().map(|(part, _)| part.len()).sum())
    }

    /// Makes `range` current at `to`. `copy` is told each part that it lacks, and who has it.
    pub fn bring(&self, to: Place, range: &Range<usize>, copy: impl Fn(Range<usize>, Place)) {
        let mut current = self.0.lock();
        for (part, places) in parts(&current, range, |it| !it.has(to)) {
            copy(part.clone(), places.first());
            current.insert(part, places.and(to));
        }
    }

    /// Notes that `range`, which is not empty, is written at `place`.
    pub fn claim(&self, place: Place, range: Range<usize>) {
        let (mut current, only) = (self.0.lock(), Places::only(place));
        let known = current.get_key_value(&range.start);
        if !known.is_some_and(|(part, &places)| part.end >= range.end && places == only) {
            current.insert(range, only);
        }
    }

    /// Outdates the copies that were taken of a claimed `range` before its writing ended.
    pub fn confirm(&self, place: Place, range: &Range<usize>) {
        let (mut current, only) = (self.0.lock(), Places::only(place));
        for (part, _) in parts(&current, range, |it| it.has(place) && it != only) {
            current.insert(part, only);
        }
    }
}

fn parts(
    current: &RangeMap<usize, Places>,
    range: &Range<usize>,
    wanted: impl Fn(Places) -> bool,
) -> SmallVec<[(Range<usize>, Places); 2]> {
    let clip = |part: &Range<usize>| part.start.max(range.start)..part.end.min(range.end);
    let found = current.overlapping(range).filter(|it| wanted(*it.1));
    found.map(|(part, &places)| (clip(part), places)).collect()
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    const DEVICE: Place = Place::Site(Site(63));

    fn moved(currency: &Currency, to: Place, range: Range<usize>) -> Vec<(Range<usize>, Place)> {
        let moves = RefCell::new(Vec::new());
        currency.bring(to, &range, |part, from| {
            moves.borrow_mut().push((part, from))
        });
        moves.take()
    }

    #[test]
    fn only_what_is_stale_moves_and_only_once() {
        let currency = Currency::default();
        currency.claim(DEVICE, 0..100);
        currency.claim(Place::Mirror, 20..40);
        assert_eq!(currency.lacking(Place::Mirror, &(10..50)), Some(20));
        let both_ends = [(10..20, DEVICE), (40..50, DEVICE)];
        assert_eq!(moved(&currency, Place::Mirror, 10..50), both_ends);
        assert_eq!(moved(&currency, Place::Mirror, 10..50), []);
        assert_eq!(moved(&currency, DEVICE, 0..100), [(20..40, Place::Mirror)]);
    }

    #[test]
    fn a_copy_taken_during_a_write_is_stale_after_it() {
        let currency = Currency::default();
        currency.claim(DEVICE, 0..100);
        moved(&currency, Place::Mirror, 0..100);
        currency.claim(Place::Mirror, 50..100);
        currency.confirm(DEVICE, &(0..100));
        assert_eq!(moved(&currency, Place::Mirror, 0..100), [(0..50, DEVICE)]);
    }
}
