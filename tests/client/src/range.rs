//! The shapes that commands work on.

/// The work-items of a launch. A number or an array stands for just a global size.
#[derive(Clone, Copy, Debug)]
pub struct Range<const DIMENSIONS: usize> {
    pub global: [usize; DIMENSIONS],
    pub local: Option<[usize; DIMENSIONS]>,
    pub offset: Option<[usize; DIMENSIONS]>,
}

impl<const DIMENSIONS: usize> Range<DIMENSIONS> {
    pub const fn new(global: [usize; DIMENSIONS]) -> Self {
        Self { global, local: None, offset: None }
    }

    pub const fn local(mut self, local: [usize; DIMENSIONS]) -> Self {
        self.local = Some(local);
        self
    }

    pub const fn offset(mut self, offset: [usize; DIMENSIONS]) -> Self {
        self.offset = Some(offset);
        self
    }
}

impl Range<1> {
    pub const fn in_groups(global: usize, local: usize) -> Self {
        Self::new([global]).local([local])
    }
}

impl From<usize> for Range<1> {
    fn from(global: usize) -> Self {
        Self::new([global])
    }
}

impl<const DIMENSIONS: usize> From<[usize; DIMENSIONS]> for Range<DIMENSIONS> {
    fn from(global: [usize; DIMENSIONS]) -> Self {
        Self::new(global)
    }
}

/// Where a box of bytes lies in a buffer or in host memory. A pitch of zero means no padding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Window {
    pub origin: [usize; 3],
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Window {
    /// The offset of the byte at `[x, y, z]` within a box of size `region`.
    pub fn offset(&self, region: [usize; 3], [x, y, z]: [usize; 3]) -> usize {
        let or_tight = |pitch, tight| if pitch == 0 { tight } else { pitch };
        let row = or_tight(self.row_pitch, region[0]);
        let slice = or_tight(self.slice_pitch, row * region[1]);
        self.origin[0] + x + (self.origin[1] + y) * row + (self.origin[2] + z) * slice
    }

    /// How many bytes it takes to hold the box.
    pub(crate) fn extent(&self, region: [usize; 3]) -> usize {
        self.offset(region, region.map(|size| size.saturating_sub(1))) + 1
    }
}
