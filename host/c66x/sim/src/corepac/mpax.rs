//! MPAX segments, as far as they open or close memory.

use std::ops::Range;

use crate::soc::{Access, Reply};

pub(super) const REGISTERS: Range<u32> = 0..0x80;
const PERMISSIONS: u32 = 0x3f;
const SIZE_CODE: u32 = 0x1f;
/// Smaller codes turn a segment off.
const LEAST_SIZE_CODE: u32 = 11;
/// Everything below is inside the core, or reached by another bus.
const FIRST_GOVERNED: u64 = 0x0c00_0000;
const DDR: u64 = 1 << 31;

#[derive(Default)]
pub(super) struct Mpax {
    /// The low word, then the high one. The first two open everything, as after a reset.
    segments: [[u32; 2]; 16],
    closed: Vec<Range<u64>>,
}

fn extent(high: u32) -> Range<u64> {
    let (code, base) = (high & SIZE_CODE, u64::from(high & !0xfff));
    match code {
        LEAST_SIZE_CODE.. => base & !((2 << code) - 1)..(base | ((2 << code) - 1)) + 1,
        _ => 0..0,
    }
}

impl Mpax {
    #[inline(always)]
    pub fn is_closed(&self, address: u32) -> bool {
        self.closed.iter().any(|it| it.contains(&address.into()))
    }

    /// `ddr_offset` is how far above a core's address for DDR the physical one is.
    pub fn access(&mut self, offset: u32, access: Access, ddr_offset: u64) -> Reply {
        let (index, word) = (offset as usize / 8, offset as usize / 4 % 2);
        if index < 2 {
            return Err(
                "the simulator keeps the first two MPAX segments as they are after a reset",
            );
        }
        let value = access.apply(&mut self.segments[index][word]);
        let [low, high] = self.segments[index];
        let (extent, physical) = (extent(high), u64::from(low >> 8) << 12);
        let is_in_place =
            physical == extent.start + if extent.start >= DDR { ddr_offset } else { 0 };
        if !extent.is_empty() && (!is_in_place || !matches!(low & PERMISSIONS, 0 | PERMISSIONS)) {
            return Err("the simulator's MPAX segments only open or close memory where it is");
        }
        self.update();
        Ok(value)
    }

    /// Where segments overlap, the last counts.
    fn update(&mut self) {
        let extents = self.segments.map(|[_, high]| extent(high));
        let edges = extents.iter().flat_map(|it| [it.start, it.end]);
        let mut edges: Vec<_> = edges.map(|it| it.max(FIRST_GOVERNED)).collect();
        edges.sort();
        edges.dedup();
        let is_closed = |piece: &Range<u64>| {
            let last = extents.iter().rposition(|it| it.contains(&piece.start));
            last.is_some_and(|index| self.segments[index][0] & PERMISSIONS == 0)
        };
        let pieces = edges.array_windows().map(|&[start, end]| start..end);
        self.closed = pieces.filter(is_closed).collect();
    }
}
