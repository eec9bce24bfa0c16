//! The allocator for shared contiguous memory. Its records stay on the host, out of kernels' reach.

use std::collections::{BTreeMap, BTreeSet};

use sidecore_abi::{Address, Size, Span};

/// Best fit, with free neighbours always merged.
#[derive(Default)]
pub struct Heap {
    by_address: BTreeMap<Address, Size>,
    by_size: BTreeSet<(Size, Address)>,
}

impl Heap {
    pub fn new(span: Span) -> Self {
        let mut heap = Self::default();
        heap.insert(span);
        heap
    }

    pub fn allocate(&mut self, size: Size, alignment: Size) -> Option<Span> {
        let padding = |start: Address| Size(start.0.wrapping_neg() % alignment.0);
        let fits = |&&(room, start): &&(Size, Address)| padding(start) <= room - size;
        let &(room, start) = self.by_size.range((size, Address(0))..).find(fits)?;
        let taken = Span::new(start + padding(start), size);
        self.take(Span::new(start, room), taken);
        Some(taken)
    }

    /// Returns the free span that it has become part of.
    pub fn free(&mut self, mut span: Span) -> Span {
        let as_span = |(&start, &size)| Span::new(start, size);
        let before = self.by_address.range(..span.start).next_back().map(as_span);
        let after = self.by_address.get_key_value(&span.end()).map(as_span);
        let before = before.filter(|it| it.end() == span.start);
        for neighbour in [before, after].into_iter().flatten() {
            self.remove(neighbour);
            span = Span::new(span.start.min(neighbour.start), span.size + neighbour.size);
        }
        self.insert(span);
        span
    }

    /// Takes `part` out of `hole`, which is a whole free span.
    pub fn take(&mut self, hole: Span, part: Span) {
        self.remove(hole);
        self.insert(Span::new(hole.start, part.start - hole.start));
        self.insert(Span::new(part.end(), hole.end() - part.end()));
    }

    pub fn largest_free(&self) -> Size {
        self.by_size.last().map_or(Size(0), |&(size, _)| size)
    }

    fn insert(&mut self, span: Span) {
        if span.size != Size(0) {
            self.by_address.insert(span.start, span.size);
            self.by_size.insert((span.size, span.start));
        }
    }

    fn remove(&mut self, span: Span) {
        self.by_address.remove(&span.start);
        self.by_size.remove(&(span.size, span.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: Span = Span::new(Address(0xa000_0080), Size(1 << 20));

    #[test]
    fn churn_never_overlaps_and_leaves_one_block() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut heap, mut live) = (Heap::new(WHOLE), Vec::<Span>::new());
        let mut refusals = 0;
        for _ in 0..20_000 {
            if random.u32(..5) < 2 && !live.is_empty() {
                heap.free(live.swap_remove(random.usize(..live.len())));
                continue;
            }
            let (size, alignment) = (Size(random.u32(1..200) * 128), Size(128 << random.u32(..6)));
            let Some(span) = heap.allocate(size, alignment) else {
                assert!(heap.largest_free() < size + alignment);
                refusals += 1;
                continue;
            };
            assert!(WHOLE.contains(span) && span.size == size && span.start.0 % alignment.0 == 0);
            let apart = |other: &Span| other.end() <= span.start || span.end() <= other.start;
            assert!(live.iter().all(apart));
            live.push(span);
        }
        assert!(refusals > 0, "the heap never filled up");
        for span in live {
            heap.free(span);
        }
        assert_eq!(heap.allocate(WHOLE.size, Size(128)), Some(WHOLE));
    }
}
