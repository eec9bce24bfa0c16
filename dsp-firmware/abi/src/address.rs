use core::fmt;
use core::ops::{Add, Mul, Sub};

use zerocopy::{FromBytes, Immutable, IntoBytes};

/// An address as a device core sees it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Address(pub u32);

/// A number of bytes on a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Size(pub u32);

/// A range of device memory.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(C)]
pub struct Span {
    pub start: Address,
    pub size: Size,
}

impl Size {
    pub const fn of<T>() -> Self {
        Self(size_of::<T>() as u32)
    }

    /// The size of something that is known to fit a device, such as part of a message.
    pub fn of_val<T: ?Sized>(value: &T) -> Self {
        Self::new(size_of_val(value)).expect("the value is smaller than 4 GiB")
    }

    pub fn new(bytes: usize) -> Option<Self> {
        u32::try_from(bytes).ok().map(Self)
    }

    pub const fn bytes(self) -> usize {
        self.0 as usize
    }

    pub const fn round_up(self, multiple: Self) -> Self {
        Self(self.0.next_multiple_of(multiple.0))
    }
}

impl Span {
    pub const fn new(start: Address, size: Size) -> Self {
        Self { start, size }
    }

    pub fn end(self) -> Address {
        self.start + self.size
    }

    /// Whether all of `inner` lies inside. Neither span need be sound.
    #[inline]
    pub fn contains(self, inner: Self) -> bool {
        let offset = inner.start.0.wrapping_sub(self.start.0);
        offset <= self.size.0 && inner.size.0 <= self.size.0 - offset
    }

    /// The first `size` bytes, and the rest.
    pub fn split(self, size: Size) -> (Self, Self) {
        assert!(size <= self.size, "{self:?} has no {size:?}");
        let rest = Self::new(self.start + size, self.size - size);
        (Self::new(self.start, size), rest)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

macro_rules! operator {
    ($trait:ident::$method:ident, $left:ty, $right:ty => $output:ident) => {
        impl $trait<$right> for $left {
            type Output = $output;

            #[inline]
            fn $method(self, other: $right) -> $output {
                $output(self.0.$method(other.0))
            }
        }
    };
}

operator!(Add::add, Address, Size => Address);
operator!(Sub::sub, Address, Address => Size);
operator!(Add::add, Size, Size => Size);
operator!(Sub::sub, Size, Size => Size);

impl Mul<u32> for Size {
    type Output = Self;

    #[inline]
    fn mul(self, count: u32) -> Self {
        Self(self.0 * count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn containment_does_not_wrap() {
        let span = |start, size| Span::new(Address(start), Size(size));
        let outer = span(0x1000, 0x100);
        assert!(outer.contains(outer));
        assert!(outer.contains(span(0x1100, 0)));
        assert!(!outer.contains(span(0x10ff, 2)));
        assert!(!outer.contains(span(0xfff, 2)));
        assert!(!outer.contains(span(0x1001, u32::MAX)));
    }
}
