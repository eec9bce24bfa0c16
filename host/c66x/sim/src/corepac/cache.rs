//! A set-associative cache that holds data and replaces the least recently used line.

use std::ops::Range;

/// No line starts at an odd address.
pub(super) const NO_LINE: u32 = 1;

#[derive(Clone, Copy)]
struct Tag {
    address: u32,
    dirty: bool,
    used_at: u64,
}

const EMPTY: Tag = Tag {
    address: NO_LINE,
    dirty: false,
    used_at: 0,
};

/// Where in a cache a line is.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    set: usize,
    way: usize,
}

/// A dirty line that has left a cache.
pub(super) struct Line<const BYTES: usize> {
    pub address: u32,
    pub data: [u8; BYTES],
}

pub(super) struct Cache<const BYTES: usize, const WAYS: usize, const MAX_SETS: usize> {
    /// A power of two, or zero.
    sets: usize,
    set_mask: u32,
    /// Apart from the data, so that they stay in the host's own cache.
    tags: Box<[[Tag; WAYS]; MAX_SETS]>,
    data: Box<[[[u8; BYTES]; WAYS]; MAX_SETS]>,
    clock: u64,
}

fn boxed<T: Clone, const N: usize>(value: T) -> Box<[T; N]> {
    let array = vec![value; N].try_into();
    array.unwrap_or_else(|_| unreachable!("the lengths are the same"))
}

impl<const BYTES: usize, const WAYS: usize, const MAX_SETS: usize> Cache<BYTES, WAYS, MAX_SETS> {
    pub const MAX_BYTES: u32 = (BYTES * WAYS * MAX_SETS) as u32;

    pub fn new(bytes: u32) -> Self {
        let sets = bytes as usize / BYTES / WAYS;
        Self {
            sets,
            set_mask: sets.saturating_sub(1) as u32,
            tags: boxed([EMPTY; WAYS]),
            data: boxed([[0; BYTES]; WAYS]),
            clock: 0,
        }
    }

    pub fn bytes(&self) -> u32 {
        (self.sets * BYTES * WAYS) as u32
    }

    pub const fn line_of(address: u32) -> u32 {
        address & !(BYTES as u32 - 1)
    }

    #[inline(always)]
    fn set_of(&self, address: u32) -> usize {
        ((address / BYTES as u32) & self.set_mask) as usize % MAX_SETS
    }

    /// The line that holds `address`, which counts as a use of it.
    #[inline(always)]
    pub fn find(&mut self, address: u32) -> Option<Slot> {
        let set = self.set_of(address);
        let tags = &mut self.tags[set];
        let way = (0..WAYS).find(|&way| tags[way].address == Self::line_of(address))?;
        self.clock += 1;
        tags[way].used_at = self.clock;
        Some(Slot { set, way })
    }

    /// `bytes` bytes from `address` on, which must all be in the line at `slot`.
    #[inline(always)]
    pub fn data(&mut self, slot: Slot, address: u32, bytes: usize) -> &mut [u8] {
        &mut self.data[slot.set][slot.way][address as usize % BYTES..][..bytes]
    }

    #[inline(always)]
    pub fn dirty(&mut self, slot: Slot) -> &mut bool {
        &mut self.tags[slot.set][slot.way].dirty
    }

    /// Cleans a line, and returns what it held if it was dirty.
    #[inline(always)]
    fn clean(&mut self, slot: Slot) -> Option<Line<BYTES>> {
        std::mem::take(self.dirty(slot)).then(|| Line {
            address: self.tags[slot.set][slot.way].address,
            data: self.data[slot.set][slot.way],
        })
    }

    /// Makes room for the line of `address`, whose data the caller fills in.
    #[inline]
    pub fn allocate(&mut self, address: u32) -> (Slot, Option<Line<BYTES>>) {
        let set = self.set_of(address);
        let way = (0..WAYS).min_by_key(|&way| self.tags[set][way].used_at);
        let slot = Slot {
            set,
            way: way.unwrap_or(0),
        };
        let evicted = self.clean(slot);
        self.clock += 1;
        let tag = &mut self.tags[set][slot.way];
        (tag.address, tag.used_at) = (Self::line_of(address), self.clock);
        (slot, evicted)
    }

    /// Cleans, and perhaps drops, the lines that hold any of `range`. Returns the dirty ones.
    pub fn flush(&mut self, range: Range<u64>, invalidates: bool) -> Vec<Line<BYTES>> {
        let range = range.start & !(BYTES as u64 - 1)..range.end;
        let mut dirty = Vec::new();
        for start in range.clone().step_by(BYTES).take(self.sets) {
            let set = self.set_of(start as u32);
            for way in 0..WAYS {
                let address = self.tags[set][way].address;
                if address != NO_LINE && range.contains(&address.into()) {
                    dirty.extend(self.clean(Slot { set, way }));
                    if invalidates {
                        self.tags[set][way] = EMPTY;
                    }
                }
            }
        }
        dirty
    }
}
