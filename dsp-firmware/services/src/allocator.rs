//! A first-fit allocator that keeps its lists in the memory that it manages.
//!
//! A block starts with its size. Then comes the next free block, in the order of their addresses, or
//! in one that is in use a mark. Writes come in such an order that a core which is stopped between
//! two can only leak a block.

use sidecore_abi::{Address, Size, Span};

const HEADER: u32 = 8;
/// The offset of a header's second word.
const LINK: u32 = 4;
/// With a block's address. It is odd, which no link is.
const MARK: u32 = 0x51de_c0a1;

/// Memory that a kernel may have overwritten.
pub trait Words {
    fn get(&self, address: u32) -> u32;
    fn set(&self, address: u32, value: u32);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misuse {
    NotAllocated(Address),
    Overwritten(Address),
}

pub struct Allocator<W> {
    words: W,
    /// The word that leads to the first free block.
    head: u32,
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
struct Free {
    /// The word that leads to it.
    link: u32,
    start: u32,
    end: u32,
    next: u32,
}

impl<W: Words> Allocator<W> {
    pub fn new(words: W, head: Address, memory: Span) -> Self {
        let end = memory.start.0.saturating_add(memory.size.0) & !(HEADER - 1);
        let start = memory.start.0.checked_next_multiple_of(HEADER);
        Self {
            words,
            head: head.0,
            start: start.unwrap_or(end).min(end),
            end,
        }
    }

    /// Makes all the memory free.
    pub fn reset(&self) {
        let first = self.write_free(self.start, self.end, 0);
        self.words.set(self.head, first);
    }

    /// `alignment` is a power of two.
    pub fn allocate(&self, size: Size, alignment: Size) -> Result<Option<Address>, Misuse> {
        let slack = alignment.0.max(HEADER) - 1;
        let place = |free: Free| {
            let contents = (free.start + HEADER).checked_add(slack)? & !slack;
            let end = end_of(contents, size).filter(|&it| it <= free.end)?;
            Some((free, contents - HEADER, end))
        };
        Ok(self.find(place)?.map(|(free, start, end)| {
            self.carve(free, start, end);
            self.write_used(start, end);
            Address(start + HEADER)
        }))
    }

    /// The bytes that a block has room for.
    pub fn capacity(&self, contents: Address) -> Result<Size, Misuse> {
        let start = contents.0.wrapping_sub(HEADER);
        let is_marked = self.can_start(start) && self.words.get(start + LINK) == start ^ MARK;
        let end = is_marked.then(|| self.end_of_block(start)).flatten();
        let end = end.ok_or(Misuse::NotAllocated(contents))?;
        Ok(Size(end - contents.0))
    }

    pub fn free(&self, contents: Address) -> Result<(), Misuse> {
        let (start, end) = (contents.0 - HEADER.min(contents.0), self.end(contents)?);
        let mut before = None;
        let after = self.find(|free| {
            before = Some(free).filter(|it| it.start < start).or(before);
            Some(free).filter(|it| it.start >= start)
        })?;
        if before.is_some_and(|it| it.end > start) || after.is_some_and(|it| it.start < end) {
            return Err(Misuse::Overwritten(Address(start)));
        }
        let (end, next) = match after {
            Some(after) if after.start == end => (after.end, after.next),
            _ => (end, after.map_or(0, |it| it.start)),
        };
        self.write_free(start, end, next);
        match before {
            Some(before) if before.end == start => {
                self.words.set(before.start + LINK, next);
                self.words.set(before.start, end - before.start);
            }
            Some(before) => self.words.set(before.start + LINK, start),
            None => self.words.set(self.head, start),
        }
        Ok(())
    }

    /// Whether the block could be given this size where it is.
    pub fn resize(&self, contents: Address, size: Size) -> Result<bool, Misuse> {
        let old = self.end(contents)?;
        let (start, Some(new)) = (contents.0 - HEADER, end_of(contents.0, size)) else {
            return Ok(false);
        };
        if new > old {
            let next = self.find(|it| Some(it).filter(|it| it.start >= old))?;
            let Some(free) = next.filter(|it| it.start == old && it.end >= new) else {
                return Ok(false);
            };
            self.carve(free, old, new);
        }
        self.write_used(start, new);
        if new < old {
            self.write_used(new, old);
            self.free(Address(new + HEADER))?;
        }
        Ok(true)
    }

    fn end(&self, contents: Address) -> Result<u32, Misuse> {
        Ok((contents + self.capacity(contents)?).0)
    }

    fn can_start(&self, block: u32) -> bool {
        (self.start..self.end).contains(&block) && block.is_multiple_of(HEADER)
    }

    fn end_of_block(&self, start: u32) -> Option<u32> {
        let size = self.words.get(start);
        let is_sound = (HEADER..=self.end - start).contains(&size) && size.is_multiple_of(HEADER);
        is_sound.then(|| start + size)
    }

    /// Shows `wanted` each free block, until it gives something.
    fn find<T>(&self, mut wanted: impl FnMut(Free) -> Option<T>) -> Result<Option<T>, Misuse> {
        let (mut link, mut start, mut passed) = (self.head, self.words.get(self.head), 0);
        while start != 0 {
            let is_sound = start >= passed && self.can_start(start);
            let end = is_sound.then(|| self.end_of_block(start)).flatten();
            let end = end.ok_or(Misuse::Overwritten(Address(start)))?;
            let next = self.words.get(start + LINK);
            let free = Free {
                link,
                start,
                end,
                next,
            };
            if let Some(found) = wanted(free) {
                return Ok(Some(found));
            }
            (link, start, passed) = (start + LINK, next, end);
        }
        Ok(None)
    }

    /// Takes `start..end` out of a free block.
    fn carve(&self, free: Free, start: u32, end: u32) {
        let rest = self.write_free(end, free.end, free.next);
        if start == free.start {
            self.words.set(free.link, rest);
        } else {
            self.words.set(free.start, start - free.start);
            self.words.set(free.start + LINK, rest);
        }
    }

    /// Returns what should lead to it, which is `next` if it is empty.
    fn write_free(&self, start: u32, end: u32, next: u32) -> u32 {
        if start == end {
            return next;
        }
        self.words.set(start + LINK, next);
        self.words.set(start, end - start);
        start
    }

    fn write_used(&self, start: u32, end: u32) {
        self.words.set(start, end - start);
        self.words.set(start + LINK, start ^ MARK);
    }
}

fn end_of(contents: u32, size: Size) -> Option<u32> {
    (contents.checked_add(size.0)?).checked_next_multiple_of(HEADER)
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::cell::Cell;
    use std::vec;
    use std::vec::Vec;

    use super::*;

    const MEMORY: Span = Span::new(Address(20), Size(4000));
    /// Whole headers' worth of it, less one header.
    const LARGEST: Size = Size(3984);

    impl Words for Vec<Cell<u32>> {
        fn get(&self, address: u32) -> u32 {
            self[address as usize / 4].get()
        }

        fn set(&self, address: u32, value: u32) {
            self[address as usize / 4].set(value);
        }
    }

    fn heap() -> Allocator<Vec<Cell<u32>>> {
        let words = vec![Cell::new(0xdead); MEMORY.end().0 as usize / 4];
        let heap = Allocator::new(words, Address(4), MEMORY);
        heap.reset();
        heap
    }

    #[test]
    fn blocks_keep_their_contents_and_all_memory_comes_back() {
        let (heap, mut random) = (heap(), fastrand::Rng::with_seed(1));
        let words = |block: Span| (block.start.0..block.end().0).step_by(4);
        let (mut blocks, mut resized) = (Vec::<Span>::new(), 0);
        for _ in 0..20_000 {
            let (size, alignment) = (Size(random.u32(0..300)), Size(1 << random.u32(0..8)));
            let start = if blocks.is_empty() || random.bool() {
                let start = heap.allocate(size, alignment).unwrap();
                start.inspect(|it| assert!(it.0.is_multiple_of(alignment.0.max(8))))
            } else {
                let old = blocks.swap_remove(random.usize(..blocks.len()));
                assert!(words(old).all(|it| heap.words.get(it) == old.start.0));
                let stays = random.bool() && heap.resize(old.start, size).unwrap();
                resized += u32::from(stays);
                if !stays {
                    heap.free(old.start).unwrap();
                }
                stays.then_some(old.start)
            };
            if let Some(block) = start.map(|it| Span::new(it, size)) {
                assert!(MEMORY.contains(block));
                words(block).for_each(|it| heap.words.set(it, block.start.0));
                blocks.push(block);
            }
        }
        assert!(resized > 1000, "{resized}");
        blocks.iter().for_each(|it| heap.free(it.start).unwrap());
        assert_eq!(heap.allocate(LARGEST + Size(1), Size(1)), Ok(None));
        assert_eq!(heap.allocate(LARGEST, Size(1)), Ok(Some(Address(32))));
    }

    #[test]
    fn sizes_that_overflow_are_refused() {
        let heap = heap();
        assert_eq!(heap.allocate(Size(u32::MAX), Size(1)), Ok(None));
        assert_eq!(heap.allocate(Size(1), Size(1 << 31)), Ok(None));
        let block = heap.allocate(Size(1), Size(1)).unwrap().unwrap();
        assert_eq!(heap.resize(block, Size(u32::MAX)), Ok(false));
    }

    #[test]
    fn misuse_is_found() {
        let heap = heap();
        let [first, second] = [(); 2].map(|()| heap.allocate(Size(16), Size(1)).unwrap().unwrap());
        heap.free(first).unwrap();
        for bad in [first, second + Size(8), Address(1), Address(1 << 20)] {
            assert_eq!(heap.free(bad), Err(Misuse::NotAllocated(bad)));
        }
        let beyond = second + Size(16);
        heap.words.set(beyond.0, 0);
        let overwritten = Err(Misuse::Overwritten(beyond));
        assert_eq!(heap.allocate(Size(100), Size(1)), overwritten);
    }
}
