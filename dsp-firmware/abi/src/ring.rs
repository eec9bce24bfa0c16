use core::ops::{Add, Sub};

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Address, Caches, Size, Span, Window};

/// How many bytes have ever passed through a ring, modulo 2^32.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(transparent)]
pub struct Position(pub u32);

impl Add<Size> for Position {
    type Output = Self;

    #[inline]
    fn add(self, size: Size) -> Self {
        Self(self.0.wrapping_add(size.0))
    }
}

impl Sub for Position {
    type Output = Size;

    /// The distance forwards from `earlier`.
    #[inline]
    fn sub(self, earlier: Self) -> Size {
        Size(self.0.wrapping_sub(earlier.0))
    }
}

/// The storage of a byte ring, whose size is a power of two. Each side publishes its own
/// [`Position`] in a line of its own.
#[derive(Clone, Copy, Debug)]
pub struct Ring(pub Span);

impl Ring {
    #[inline]
    pub fn offset(self, at: Position) -> Size {
        Size(at.0 & (self.0.size.0 - 1))
    }

    /// Where `length` bytes at `at` start, and how many of them come before the ring wraps.
    #[inline]
    fn locate(self, at: Position, length: usize) -> (Address, usize) {
        let offset = self.offset(at);
        let before_end = (self.0.size - offset).bytes();
        (self.0.start + offset, length.min(before_end))
    }

    #[inline]
    pub fn read(self, window: &Window<impl Caches>, at: Position, into: &mut [u8]) {
        let (address, unwrapped) = self.locate(at, into.len());
        let (head, tail) = into.split_at_mut(unwrapped);
        window.read(address, head);
        if !tail.is_empty() {
            window.read(self.0.start, tail);
        }
    }

    /// Writes `bytes` and returns the position after them.
    #[inline]
    pub fn write(self, window: &Window<impl Caches>, at: Position, bytes: &[u8]) -> Position {
        let (address, unwrapped) = self.locate(at, bytes.len());
        let (head, tail) = bytes.split_at(unwrapped);
        window.write(address, head);
        if !tail.is_empty() {
            window.write(self.0.start, tail);
        }
        at + Size::of_val(bytes)
    }
}
