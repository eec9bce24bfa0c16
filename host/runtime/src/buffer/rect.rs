//! Rows of bytes at regular steps, as OpenCL's rectangular commands describe them.

use std::ops::Range;

use super::spread::spread;
use crate::{Error, Result};

/// Where a block of up to three dimensions lies in linear memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    start: usize,
    end: usize,
    /// Bytes in a row, rows in a slice, and slices.
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

const TOO_LARGE: Error = Error::Value("the range lies beyond the end of the address space");

impl Rect {
    /// A pitch of 0 means that rows, or slices, follow each other with no gap.
    pub fn new(
        origin: [usize; 3],
        region: [usize; 3],
        row_pitch: usize,
        slice_pitch: usize,
    ) -> Result<Self> {
        if region.contains(&0) {
            return Err(Error::Value("a region cannot be empty"));
        }
        let row_pitch = if row_pitch == 0 { region[0] } else { row_pitch };
        let slice_size = row_pitch.checked_mul(region[1]).ok_or(TOO_LARGE)?;
        let slice_pitch = if slice_pitch == 0 {
            slice_size
        } else {
            slice_pitch
        };
        if row_pitch < region[0] || slice_pitch < slice_size || slice_pitch % row_pitch != 0 {
            return Err(Error::Value(
                "a row pitch must hold a row, and a slice pitch a whole number of rows that hold a slice",
            ));
        }
        let offset = |[x, y, z]: [usize; 3]| {
            let (row, slice) = (y.checked_mul(row_pitch)?, z.checked_mul(slice_pitch)?);
            x.checked_add(row)?.checked_add(slice)
        };
        let start = offset(origin).ok_or(TOO_LARGE)?;
        let length = offset([region[0], region[1] - 1, region[2] - 1]);
        let end = length
            .and_then(|it| it.checked_add(start))
            .ok_or(TOO_LARGE)?;
        Ok(Self {
            start,
            end,
            region,
            row_pitch,
            slice_pitch,
        })
    }

    /// One row, which may be empty.
    #[inline]
    pub fn linear(offset: usize, size: usize) -> Result<Self> {
        Ok(Self::of(offset..offset.checked_add(size).ok_or(TOO_LARGE)?))
    }

    #[inline]
    pub(crate) fn of(bytes: Range<usize>) -> Self {
        Self {
            start: bytes.start,
            end: bytes.end,
            region: [bytes.len(), 1, 1],
            row_pitch: bytes.len(),
            slice_pitch: bytes.len(),
        }
    }

    /// From the first byte to the last, gaps included.
    #[inline]
    pub fn bounds(&self) -> Range<usize> {
        self.start..self.end
    }

    #[inline]
    pub(crate) fn bytes(&self) -> usize {
        self.region.iter().product()
    }

    #[inline]
    pub(crate) fn has_gaps(&self) -> bool {
        self.bytes() != self.bounds().len()
    }

    pub(crate) fn has_pitches_of(&self, other: &Self) -> [bool; 2] {
        [
            self.row_pitch == other.row_pitch,
            self.slice_pitch == other.slice_pitch,
        ]
    }

    pub(crate) fn shifted(self, by: usize) -> Self {
        Self {
            start: self.start + by,
            end: self.end + by,
            ..self
        }
    }

    /// The rows are numbered in rising order of address.
    #[inline]
    fn row(&self, number: usize) -> Range<usize> {
        let [width, height, _] = self.region;
        let (slice, row) = (number / height, number % height);
        let start = self.start + slice * self.slice_pitch + row * self.row_pitch;
        start..start + width
    }

    fn row_count(&self) -> usize {
        self.region[1] * self.region[2]
    }

    fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.row_count()).map(|number| self.row(number))
    }

    /// Matches each run of bytes with its place in `other`, which has the same region. A large
    /// copy is spread over several threads.
    #[inline]
    pub(crate) fn for_each_run(
        self,
        other: Self,
        copy: impl Fn(Range<usize>, Range<usize>) + Sync,
    ) {
        if self.has_gaps() || other.has_gaps() {
            spread(self.row_count(), self.region[0], |rows| {
                rows.for_each(|number| copy(self.row(number), other.row(number)));
            });
        } else {
            let of =
                |rect: &Self, part: &Range<usize>| rect.start + part.start..rect.start + part.end;
            spread(self.bytes(), 1, |part| {
                copy(of(&self, &part), of(&other, &part))
            });
        }
    }

    #[inline]
    pub(crate) fn check_matches(&self, other: &Self) -> Result<()> {
        match self.region == other.region {
            true => Ok(()),
            false => Err(Error::Value("the two sides of a copy differ in shape")),
        }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        if self.end <= other.start || other.end <= self.start {
            return false;
        }
        let mut theirs = other.rows().peekable();
        self.rows().any(|row| {
            while theirs.next_if(|it| it.end <= row.start).is_some() {}
            theirs.peek().is_some_and(|it| it.start < row.end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_rectangles_overlap_only_where_they_share_a_byte() {
        let at = |x, y| Rect::new([x, y, 0], [4, 3, 2], 10, 50).unwrap();
        assert!(!at(0, 0).overlaps(at(4, 0)));
        assert!(at(0, 0).overlaps(at(3, 2)));
        assert!(at(0, 0).overlaps(at(7, 0)), "its rows run on into the next");
        assert!(
            at(0, 3).overlaps(at(0, 0)),
            "its slice runs on into the next"
        );
    }

    #[test]
    fn sizes_never_wrap() {
        assert!(Rect::new([0, usize::MAX, 0], [2, 1, 1], 0, 0).is_err());
        assert!(Rect::new([0; 3], [usize::MAX, 2, 1], 0, 0).is_err());
        assert!(Rect::linear(usize::MAX, 1).is_err());
    }
}
