//! Floating-point arithmetic as the C66x does it.
//!
//! It is IEEE 754 with four rounding modes, except that subnormal operands count as zero, results
//! too small to be normal become zero or the least normal number, and every NaN that comes out has
//! all its fraction bits set. The host computes the common case and `rustc_apfloat` the rest.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float as _, FloatConvert, Round, Status as Raised, StatusAnd};

use super::zip;

/// One unit's half of FADCR, FAUCR or FMCR: sticky warnings, and a rounding mode.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatStatus(pub u16);

/// For the first operand; the next bit is for the second.
const NAN_OPERAND: u16 = 1;
const SUBNORMAL_OPERAND: u16 = 1 << 2;
const INVALID: u16 = 1 << 4;
const INFINITE: u16 = 1 << 5;
const OVERFLOW: u16 = 1 << 6;
const INEXACT: u16 = 1 << 7;
const UNDERFLOW: u16 = 1 << 8;
const ROUNDING: u16 = 3 << 9;
// FAUCR has these in the place of a rounding mode.
const UNORDERED: u16 = 1 << 9;
const DIVISION_BY_ZERO: u16 = 1 << 10;

/// How many bits of its fraction an estimate of a reciprocal keeps.
const ESTIMATE_BITS: u32 = 8;

pub(super) trait Float:
    Copy
    + PartialOrd
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
{
    type Soft: rustc_apfloat::Float;
    const FRACTION_BITS: u32;
    const SIGN: u64;

    fn bits(self) -> u64;
    fn with_bits(bits: u64) -> Self;
    fn nearest(value: f64) -> Self;
    fn is_normal(self) -> bool;
    fn is_subnormal(self) -> bool;

    fn soft(self) -> Self::Soft {
        Self::Soft::from_bits(self.bits().into())
    }

    fn from_soft(value: Self::Soft) -> Self {
        Self::with_bits(value.to_bits() as u64)
    }

    fn nan(sign: u64) -> Self {
        Self::with_bits(sign & Self::SIGN | (Self::SIGN - 1))
    }

    fn is_zero(self) -> bool {
        self.bits() & !Self::SIGN == 0
    }

    /// How many bits at the end of its significand are zero.
    fn spare_bits(self) -> u32 {
        (self.bits() | 1 << Self::FRACTION_BITS).trailing_zeros()
    }
}

macro_rules! float {
    ($host:ty, $bits:ty, $soft:ty) => {
        impl Float for $host {
            type Soft = $soft;
            const FRACTION_BITS: u32 = <$host>::MANTISSA_DIGITS - 1;
            const SIGN: u64 = 1 << (<$bits>::BITS - 1);

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            fn nearest(value: f64) -> Self {
                value as Self
            }

            fn is_normal(self) -> bool {
                let exponent = self.to_bits() << 1 >> (Self::FRACTION_BITS + 1);
                exponent.wrapping_sub(1) < 2 * <$host>::MAX_EXP as $bits - 2
            }

            fn is_subnormal(self) -> bool {
                (self.to_bits() << 1).wrapping_sub(1) < (2 << Self::FRACTION_BITS) - 1
            }
        }
    };
}

float!(f32, u32, Single);
float!(f64, u64, Double);

impl FloatStatus {
    pub fn from_bits(bits: u32) -> Self {
        Self(bits as u16 & 0x7ff)
    }

    fn rounding(self) -> Round {
        match self.0 >> 9 & 3 {
            0 => Round::NearestTiesToEven,
            1 => Round::TowardZero,
            2 => Round::TowardPositive,
            _ => Round::TowardNegative,
        }
    }

    fn warn(&mut self, bits: u16, when: bool) {
        self.0 |= if when { bits } else { 0 };
    }

    /// Whether the host's result will do, with no change to the warnings.
    #[inline(always)]
    fn accepts(self, is_exact: impl FnOnce() -> bool) -> bool {
        let state = self.0 & (ROUNDING | INEXACT);
        state == INEXACT || (state == 0 && is_exact())
    }

    /// Notes what is special about operand `position`, and flushes it if it is subnormal.
    fn admit<F: Float>(&mut self, value: F, position: u16) -> F::Soft {
        let soft = value.soft();
        self.warn(NAN_OPERAND << position, soft.is_nan());
        self.warn(INVALID, soft.is_signaling());
        self.warn(SUBNORMAL_OPERAND << position, soft.is_denormal());
        match soft.is_denormal() {
            true => F::Soft::ZERO.copy_sign(soft),
            false => soft,
        }
    }

    /// Turns an IEEE result into the C66x's. A NaN gets the sign bit of `nan_sign`.
    fn deliver<F: Float>(&mut self, result: StatusAnd<F::Soft>, nearest: F, nan_sign: u64) -> F {
        let StatusAnd { status, value } = result;
        let is_tiny = value.is_denormal() || (value.is_zero() && status.contains(Raised::INEXACT));
        // The library reports no overflow where it rounds down to the largest number.
        let is_huge = status.contains(Raised::OVERFLOW)
            || (value.is_largest() && nearest.soft().is_infinite());
        self.warn(INVALID, status.contains(Raised::INVALID_OP));
        self.warn(INEXACT, status.contains(Raised::INEXACT) || is_tiny);
        self.warn(OVERFLOW, is_huge);
        self.warn(UNDERFLOW, is_tiny);
        self.warn(INFINITE, value.is_infinite());
        let magnitude = match (self.rounding(), value.is_negative()) {
            _ if value.is_nan() => return F::nan(nan_sign),
            _ if !is_tiny => value,
            (Round::TowardPositive, false) | (Round::TowardNegative, true) => {
                F::Soft::smallest_normalized()
            }
            _ => F::Soft::ZERO,
        };
        F::from_soft(magnitude.copy_sign(value))
    }

    /// Tests the usual case, in which everything is normal, for all the lanes at once.
    #[inline(always)]
    fn lanes<F: Float, const N: usize>(
        &mut self,
        [a, b]: [[F; N]; 2],
        on_host: impl Fn(F, F) -> F,
        otherwise: impl Fn(&mut Self, F, F) -> F,
    ) -> [F; N] {
        let results = zip(a, b, on_host);
        let joined = |lanes: [u64; N]| {
            let join = |all: u128, &lane: &u64| all << (8 * size_of::<F>()) | u128::from(lane);
            lanes.iter().rev().fold(0, join)
        };
        let (signs, least) = (joined([F::SIGN; N]), joined([1 << F::FRACTION_BITS; N]));
        // An exponent field carries into the sign bit if it is not zero, or plus one if it is full.
        let full = signs - least;
        let exponents = |lanes: [F; N]| joined(lanes.map(F::bits)) & full;
        let (x, y, z) = (exponents(a), exponents(b), exponents(results));
        let carries = (x + full) & (y + full) & (z + full) & !(z + least);
        match carries & signs == signs && self.accepts(|| false) {
            true => results,
            false => zip(a, b, |a, b| otherwise(self, a, b)),
        }
    }

    #[inline(always)]
    pub(super) fn add<F: Float, const N: usize>(&mut self, a: [F; N], b: [F; N]) -> [F; N] {
        self.lanes([a, b], F::add, Self::add_one)
    }

    #[inline(always)]
    pub(super) fn subtract<F: Float, const N: usize>(&mut self, a: [F; N], b: [F; N]) -> [F; N] {
        self.add(a, b.map(F::neg))
    }

    #[cold]
    #[inline(never)]
    fn add_one<F: Float>(&mut self, a: F, b: F) -> F {
        let (sum, flushed) = (a + b, a.is_subnormal() || b.is_subnormal());
        let is_plain = (sum.is_normal() || sum.is_zero()) && !flushed;
        if is_plain && self.accepts(|| sum - a == b && sum - b == a) {
            return sum;
        }
        let sum = self.admit(a, 0).add_r(self.admit(b, 1), self.rounding());
        self.warn(INEXACT, flushed && sum.value.is_finite());
        self.deliver(sum, a + b, 0)
    }

    #[inline(always)]
    pub(super) fn multiply<F: Float, const N: usize>(&mut self, a: [F; N], b: [F; N]) -> [F; N] {
        self.lanes([a, b], F::mul, Self::multiply_one)
    }

    #[cold]
    #[inline(never)]
    fn multiply_one<F: Float>(&mut self, a: F, b: F) -> F {
        let (product, flushed) = (a * b, a.is_subnormal() || b.is_subnormal());
        let is_true_zero = product.is_zero() && (a.is_zero() || b.is_zero());
        let is_plain = (product.is_normal() || is_true_zero) && !flushed;
        let is_exact = || is_true_zero || a.spare_bits() + b.spare_bits() > F::FRACTION_BITS;
        if is_plain && self.accepts(is_exact) {
            return product;
        }
        let product = self.admit(a, 0).mul_r(self.admit(b, 1), self.rounding());
        let exact_anyway = a.is_zero() || b.is_zero() || !product.value.is_finite();
        self.warn(INEXACT, flushed && !exact_anyway);
        self.deliver(product, a * b, a.bits() ^ b.bits())
    }

    /// An operand of a mixed-precision multiply, as a double.
    pub(super) fn promote(&mut self, value: f32, position: u16) -> f64 {
        let admitted: f32 = Float::from_soft(self.admit(value, position));
        admitted.into()
    }

    /// Admits the only operand of an instruction, which sits in the place of the second.
    fn admit_only<F: Float>(&mut self, value: F) -> f64 {
        self.warn(INEXACT, value.is_subnormal());
        match value.is_normal() {
            true => value.into(),
            false => F::from_soft(self.admit(value, 1)).into(),
        }
    }

    /// Delivers a result that needs no rounding.
    fn deliver_exact<F: Float>(&mut self, value: f64) -> F {
        self.warn(INFINITE, value.is_infinite());
        match value.is_nan() {
            true => F::nan(0),
            false => F::nearest(value),
        }
    }

    pub(super) fn magnitude<F: Float>(&mut self, value: F) -> F {
        let value = self.admit_only(value);
        self.deliver_exact(value.abs())
    }

    pub(super) fn widen(&mut self, value: f32) -> f64 {
        let value = self.admit_only(value);
        self.deliver_exact(value)
    }

    pub(super) fn narrow(&mut self, value: f64) -> f32 {
        let narrow = value as f32;
        if narrow.is_normal() && self.accepts(|| f64::from(narrow) == value) {
            return narrow;
        }
        let value = self.admit_only(value).soft();
        self.deliver(value.convert_r(self.rounding(), &mut false), narrow, 0)
    }

    pub(super) fn convert<F: Float>(&mut self, integer: impl Into<f64>) -> F {
        let value = integer.into();
        let nearest = F::nearest(value);
        match self.accepts(|| nearest.into() == value) {
            true => nearest,
            false => {
                let rounded = F::Soft::from_i128_r(value as i128, self.rounding());
                self.deliver(rounded, nearest, 0)
            }
        }
    }

    pub(super) fn round<F: Float>(&mut self, value: F) -> i32 {
        self.integer(value, self.rounding())
    }

    pub(super) fn truncate<F: Float>(&mut self, value: F) -> i32 {
        self.integer(value, Round::TowardZero)
    }

    /// What does not fit, NaN included, gives the largest integer of the same sign.
    fn integer<F: Float>(&mut self, value: F, rounding: Round) -> i32 {
        let exact = self.admit_only(value);
        if exact.is_nan() {
            self.0 |= INVALID;
            let is_negative = value.bits() & F::SIGN != 0;
            return if is_negative { i32::MIN } else { i32::MAX };
        }
        let whole = match rounding {
            Round::TowardZero => exact.trunc(),
            Round::TowardPositive => exact.ceil(),
            Round::TowardNegative => exact.floor(),
            _ => exact.round_ties_even(),
        };
        let integer = whole as i32;
        self.warn(OVERFLOW, f64::from(integer) != whole);
        self.warn(INEXACT, f64::from(integer) != exact);
        integer
    }

    pub(super) fn compare<F: Float>(&mut self, a: F, b: F, wanted: Ordering) -> u32 {
        let is_plain = |value: F| value.is_normal() || value.is_zero();
        let order = match is_plain(a) && is_plain(b) {
            true => a.partial_cmp(&b),
            false => self.admit(a, 0).partial_cmp(&self.admit(b, 1)),
        };
        self.warn(UNORDERED, order.is_none());
        self.warn(INVALID, order.is_none() && wanted != Ordering::Equal);
        (order == Some(wanted)).into()
    }

    pub(super) fn reciprocal<F: Float>(&mut self, value: F) -> F {
        self.estimate(value, f64::recip)
    }

    pub(super) fn reciprocal_root<F: Float>(&mut self, value: F) -> F {
        self.estimate(value, |value| value.sqrt().recip())
    }

    /// Silicon looks the fraction up in a table that TI does not publish. This cuts the true value
    /// short, which is as inaccurate as the manual allows.
    fn estimate<F: Float>(&mut self, value: F, function: fn(f64) -> f64) -> F {
        let operand = self.admit_only(value);
        let exact = function(operand);
        self.warn(DIVISION_BY_ZERO, operand == 0.0);
        self.warn(OVERFLOW, value.is_subnormal());
        self.warn(INVALID, exact.is_nan() && !operand.is_nan());
        let dropped = f64::FRACTION_BITS - ESTIMATE_BITS;
        let estimate = f64::from_bits(exact.to_bits() >> dropped << dropped);
        self.warn(INEXACT, exact.is_finite() && estimate != exact);
        let is_tiny = F::nearest(estimate).is_subnormal();
        self.warn(UNDERFLOW | INEXACT, is_tiny);
        self.deliver_exact(if is_tiny { 0.0 * estimate } else { estimate })
    }
}
