//! Division by a constant, as multiplication by its reciprocal.

use sidecore_c66x_isa::Mnemonic::*;

use crate::mir::{Editor, Range, Word};

/// The least factor and shift with which `n * factor >> shift` is `n / divisor` for all `n` below
/// `2^bits`. The factor is rounded up, and its error must not add up to a whole step.
fn reciprocal(divisor: u32, bits: u32, least_shift: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let exact = (least_shift..).map(|shift| ((1 << shift) / divisor + 1, shift));
    let mut close =
        exact.filter(|&(factor, shift)| (factor * divisor - (1 << shift)) << bits <= 1 << shift);
    close.next().expect("some shift is long enough")
}

impl Editor<'_> {
    /// `divisor` is not 0.
    pub fn unsigned_quotient(&mut self, dividend: Word, divisor: u32) -> Word {
        if divisor.is_power_of_two() {
            return self.binary(Shru, dividend, divisor.ilog2());
        }
        let bits = self.range(dividend).unsigned_bits();
        let (factor, shift) = reciprocal(divisor, bits, 0);
        if factor << bits <= 1 << 32 && shift < 32 {
            let product = self.binary(Mpy32, dividend, factor as u32);
            return self.binary(Shru, product, shift);
        }
        let (factor, shift) = reciprocal(divisor, bits, 32);
        let high = self.long_product(dividend, (factor as u32).into(), false)[1];
        let quotient = match u32::try_from(factor) {
            Ok(_) => self.binary(Shru, high, shift - 32),
            // The factor's 33rd bit adds the dividend itself, halved so that the sum fits.
            Err(_) => {
                let gap = self.binary(Sub, dividend, high);
                let half = self.binary(Shru, gap, 1);
                let mean = self.add(half, high);
                self.binary(Shru, mean, shift - 33)
            }
        };
        let most = ((1 << bits) - 1) / i64::from(divisor);
        self.bound(quotient, Range::new(0, most))
    }

    /// `divisor` is not 0.
    pub fn signed_quotient(&mut self, dividend: Word, divisor: i32) -> Word {
        let magnitude = divisor.unsigned_abs();
        let quotient = if magnitude == 1 || self.fits(dividend, Range::POSITIVE) {
            self.unsigned_quotient(dividend, magnitude)
        } else if magnitude.is_power_of_two() {
            let sign = self.binary(Shr, dividend, 31);
            let bias = self.binary(Shru, sign, 32 - magnitude.ilog2());
            let biased = self.add(dividend, bias);
            self.binary(Shr, biased, magnitude.ilog2())
        } else {
            let (factor, shift) = reciprocal(magnitude, 31, 32);
            let high = self.wide(Mpy32su, &[&[dividend], &[(factor as u32).into()]], 2)[1];
            let floor = self.binary(Shr, high, shift - 32);
            let is_negative = self.binary(Shru, dividend, 31);
            self.add(floor, is_negative)
        };
        match divisor {
            ..0 => self.binary(Sub, 0, quotient),
            _ => quotient,
        }
    }
}
