//! The bounds of a word, which save extensions and choose narrower instructions.

use sidecore_c66x_isa::Mnemonic::{self, *};

/// Inclusive, with the word read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub least: i64,
    pub most: i64,
}

impl Range {
    pub const ANY: Self = Self::signed(32);
    pub const BOOLEAN: Self = Self::unsigned(1);
    pub const POSITIVE: Self = Self::unsigned(31);

    /// Whatever could wrap around may be anything.
    pub const fn new(least: i64, most: i64) -> Self {
        match least >= i32::MIN as i64 && most <= i32::MAX as i64 {
            true => Self { least, most },
            false => Self::new(i32::MIN as i64, i32::MAX as i64),
        }
    }

    pub const fn exactly(constant: i32) -> Self {
        Self::new(constant as i64, constant as i64)
    }

    pub const fn signed(bits: u32) -> Self {
        Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self::new(0, (1 << bits) - 1)
    }

    pub const fn of_width(bits: u32, is_signed: bool) -> Self {
        match is_signed {
            true => Self::signed(bits),
            false => Self::unsigned(bits),
        }
    }

    pub fn is_within(self, outer: Self) -> bool {
        self.least >= outer.least && self.most <= outer.most
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    fn constant(self) -> Option<u32> {
        (self.least == self.most).then_some(self.least as u32)
    }

    /// The bits that it needs if it is never negative.
    pub fn unsigned_bits(self) -> u32 {
        match self.least {
            0.. => i64::BITS - self.most.leading_zeros(),
            _ => 32,
        }
    }

    fn times(self, other: Self) -> Self {
        let products = [self.least, self.most].map(|it| [it * other.least, it * other.most]);
        let products = products.as_flattened().iter();
        products.fold(
            Self::new(self.least * other.least, self.least * other.least),
            |all, &it| all.union(Self::new(it, it)),
        )
    }

    pub fn of_result(mnemonic: Mnemonic, sources: &[Self]) -> Self {
        let count = sources.get(1).and_then(|it| it.constant());
        match (mnemonic, sources, count.filter(|&it| it < 32)) {
            (Cmpeq | Cmpgt | Cmplt | Cmpgtu | Cmpltu, ..) => Self::BOOLEAN,
            (Cmpeqsp | Cmpgtsp | Cmpltsp | Cmpeqdp | Cmpgtdp | Cmpltdp, ..) => Self::BOOLEAN,
            (Ldb | Ldbu, ..) => Self::of_width(8, mnemonic == Ldb),
            (Ldh | Ldhu, ..) => Self::of_width(16, mnemonic == Ldh),
            (Lmbd, ..) => Self::new(0, 32),
            (Add, [a, b], _) => Self::new(a.least + b.least, a.most + b.most),
            (Sub, [a, b], _) => Self::new(a.least - b.most, a.most - b.least),
            (Mpy32, &[a, b], _) => a.times(b),
            (Abs, [a], _) => Self::new(0, a.most.max(-a.least).min(i32::MAX.into())),
            (And, [a, b], _) => Self::unsigned(a.unsigned_bits().min(b.unsigned_bits())),
            (Andn, [a, _], _) => Self::unsigned(a.unsigned_bits()),
            (Or | Xor, [a, b], _) => Self::unsigned(a.unsigned_bits().max(b.unsigned_bits())),
            (Shl, [a, _], Some(count)) => Self::new(a.least << count, a.most << count),
            (Shru, [a, _], Some(count)) if a.least < 0 => Self::unsigned(32 - count),
            (Shr | Shru, [a, _], Some(count)) => Self::new(a.least >> count, a.most >> count),
            (Shru, [a, _], None) => Self::unsigned(a.unsigned_bits()),
            (Ext | Extu, [_, _, right], _) => {
                let bits = 32 - right.constant().unwrap_or(0) % 32;
                Self::of_width(bits, mnemonic == Ext)
            }
            _ => Self::ANY,
        }
    }
}
