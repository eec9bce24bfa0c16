//! The prefetch buffer, which can serve stale data after the caches have been invalidated.

use super::cache::NO_LINE;
use super::{L2, L2_LINE};

const STREAMS: usize = 8;

/// Holds the line after each of the latest misses. Silicon waits until it sees a stream, so it
/// prefetches less than this.
pub(super) struct PrefetchBuffer {
    lines: [u32; STREAMS],
    data: [[u8; L2_LINE]; STREAMS],
    oldest: usize,
}

impl PrefetchBuffer {
    pub fn new() -> Self {
        Self {
            lines: [NO_LINE; STREAMS],
            data: [[0; L2_LINE]; STREAMS],
            oldest: 0,
        }
    }

    /// What it has from `address` to the end of that line.
    #[inline]
    pub fn find(&self, address: u32) -> Option<&[u8]> {
        let slot = self
            .lines
            .iter()
            .position(|&line| line == L2::line_of(address))?;
        Some(&self.data[slot][address as usize % L2_LINE..])
    }

    /// The place for a new line's data.
    pub fn insert(&mut self, line: u32) -> &mut [u8; L2_LINE] {
        let slot = self.oldest;
        self.oldest = (slot + 1) % STREAMS;
        self.lines[slot] = line;
        &mut self.data[slot]
    }

    #[inline]
    pub fn discard(&mut self, address: u32) {
        let unless_there = |line| {
            if line == L2::line_of(address) {
                NO_LINE
            } else {
                line
            }
        };
        self.lines = self.lines.map(unless_there);
    }

    pub fn clear(&mut self) {
        self.lines = [NO_LINE; STREAMS];
    }
}
