//! Operations on whole words and on 40-bit longs.

use sidecore_c66x_isa::Mnemonic::*;

use super::{Meaning, Saturation, meanings, x2, zip};

const LONG_BITS: u32 = 40;

fn signed(long: u64) -> i64 {
    (long << (64 - LONG_BITS)).cast_signed() >> (64 - LONG_BITS)
}

fn unsigned(long: u64) -> i64 {
    (long % (1 << LONG_BITS)).cast_signed()
}

/// The upper 24 bits of a long's odd register are written as zero.
fn long(value: i64) -> u64 {
    value.cast_unsigned() % (1 << LONG_BITS)
}

fn wide(word: impl Into<i64>) -> i64 {
    word.into()
}

impl Saturation {
    fn long(&mut self, value: i64) -> u64 {
        long(self.clamp(value.into(), LONG_BITS))
    }

    fn add(&mut self, a: i32, b: i32) -> i32 {
        self.word(wide(a) + wide(b))
    }

    fn subtract(&mut self, a: i32, b: i32) -> i32 {
        self.word(wide(a) - wide(b))
    }

    /// To the left, or for a negative count to the right.
    fn shift(&mut self, value: i32, count: i32) -> i32 {
        match count.clamp(-31, 31) {
            left @ 0.. => self.word(wide(value) << left),
            right => value >> -right,
        }
    }
}

/// Shifts use six bits of their count.
fn shl(value: u32, count: u32) -> u32 {
    value.unbounded_shl(count % 64)
}

fn shr(value: i32, count: u32) -> i32 {
    value.unbounded_shr(count % 64)
}

fn shru(value: u32, count: u32) -> u32 {
    value.unbounded_shr(count % 64)
}

/// The two five-bit numbers that describe a bit field.
fn bounds(field: u32) -> (u32, u32) {
    (field >> 5 & 31, field & 31)
}

fn field_mask(field: u32) -> u32 {
    let (lowest, highest) = bounds(field);
    u32::MAX << lowest & u32::MAX >> (31 - highest)
}

fn redundant_sign_bits(value: i64, bits: u32) -> u32 {
    (value ^ value >> 63).leading_zeros() - (64 - bits) - 1
}

/// Spreads the low 16 bits out, `step` places apart.
fn spread(value: u32, step: u32) -> u64 {
    (0..16).fold(0, |bits, n| bits | u64::from(value >> n & 1) << (n * step))
}

fn even_bits(value: u32) -> u32 {
    (0..16).fold(0, |bits, n| bits | (value >> (2 * n) & 1) << n)
}

pub(super) const COMMON: &[Meaning] = meanings! {
    Mv | Mvd | Mvk => |a: u32| a;
    Add | Addk => u32::wrapping_add;
    Sub => u32::wrapping_sub;
    And => |a: u32, b: u32| a & b;
    Or => |a: u32, b: u32| a | b;
    Shl => shl;
};

pub(super) const MEANINGS: &[Meaning] = meanings! {
    Mvkh => |high: u32, old: u32| high | old & 0xffff;
    Dmv | Dmvd => |high: u32, low: u32| [low, high];

    Add =>
        |a: i32, b: i32| long(wide(a) + wide(b)),
        |a: i32, b: u64| long(wide(a) + signed(b));
    Addu =>
        |a: u32, b: u32| long(wide(a) + wide(b)),
        |a: u32, b: u64| long(wide(a) + unsigned(b));
    Sub =>
        |a: i32, b: i32| long(wide(a) - wide(b)),
        |a: i32, b: u64| long(wide(a) - signed(b));
    Subu => |a: u32, b: u32| long(wide(a) - wide(b));
    Subc => |a: u32, b: u32| a.checked_sub(b).map_or(a << 1, |rest| rest << 1 | 1);
    Addsub => |a: u32, b: u32| [a.wrapping_sub(b), a.wrapping_add(b)];
    Dadd => x2(u32::wrapping_add), |a: u32, b: [u32; 2]| b.map(|b| b.wrapping_add(a));
    Dsub => x2(u32::wrapping_sub);
    Abs => i32::saturating_abs, |a: u64| Saturation(false).long(signed(a).abs());

    Sadd => Saturation::add,
        |s: &mut Saturation, a: i32, b: u64| s.long(wide(a) + signed(b));
    Ssub => Saturation::subtract,
        |s: &mut Saturation, a: i32, b: u64| s.long(wide(a) - signed(b));
    Saddsub => |s: &mut Saturation, a: i32, b: i32| [s.subtract(a, b), s.add(a, b)];
    Dsadd => |s: &mut Saturation, a: [i32; 2], b: [i32; 2]| zip(a, b, |a, b| s.add(a, b));
    Dssub => |s: &mut Saturation, a: [i32; 2], b: [i32; 2]| zip(a, b, |a, b| s.subtract(a, b));
    Sat => |s: &mut Saturation, a: u64| s.word(signed(a));

    Cmpeq => |a: i32, b: i32| u32::from(a == b), |a: i32, b: u64| u32::from(wide(a) == signed(b));
    Cmpgt => |a: i32, b: i32| u32::from(a > b), |a: i32, b: u64| u32::from(wide(a) > signed(b));
    Cmplt => |a: i32, b: i32| u32::from(a < b), |a: i32, b: u64| u32::from(wide(a) < signed(b));
    Cmpgtu => |a: u32, b: u32| u32::from(a > b), |a: u32, b: u64| u32::from(wide(a) > unsigned(b));
    Cmpltu => |a: u32, b: u32| u32::from(a < b), |a: u32, b: u64| u32::from(wide(a) < unsigned(b));

    And => |a: u64, b: u64| a & b;
    Andn => |a: u32, b: u32| a & !b, |a: u64, b: u64| a & !b;
    Or => |a: u64, b: u64| a | b;
    Xor => |a: u32, b: u32| a ^ b, |a: u64, b: u64| a ^ b,
        |a: u32, b: [u32; 2]| b.map(|b| a ^ b);
    Land => |a: u32, b: u32| u32::from(a != 0 && b != 0);
    Landn => |a: u32, b: u32| u32::from(a != 0 && b == 0);
    Lor => |a: u32, b: u32| u32::from(a != 0 || b != 0);

    Shl =>
        |a: u32, count: u32| long(wide(a) << (count % 64)),
        |a: u64, count: u32| long(unsigned(a) << (count % 64));
    Shr => shr, |a: u64, count: u32| long(signed(a) >> (count % 64));
    Shru => shru, |a: u64, count: u32| long(unsigned(a) >> (count % 64));
    Dshl => |a: [u32; 2], count: u32| a.map(|a| shl(a, count));
    Dshr => |a: [i32; 2], count: u32| a.map(|a| shr(a, count));
    Dshru => |a: [u32; 2], count: u32| a.map(|a| shru(a, count));
    Sshl => |s: &mut Saturation, a: i32, count: u32| s.word(wide(a) << (count % 64).min(32));
    Sshvl => Saturation::shift;
    Sshvr => |s: &mut Saturation, a: i32, count: i32| s.shift(a, count.saturating_neg());
    Rotl => u32::rotate_left;

    Ext => |a: i32, field: u32| a << bounds(field).0 >> bounds(field).1;
    Extu => |a: u32, field: u32| a << bounds(field).0 >> bounds(field).1;
    Set => |a: u32, field: u32| a | field_mask(field);
    Clr => |a: u32, field: u32| a & !field_mask(field);
    Lmbd => |bit: u32, a: u32| if bit % 2 == 1 { a.leading_zeros() } else { a.leading_ones() };
    Norm =>
        |a: i32| redundant_sign_bits(a.into(), 32),
        |a: u64| redundant_sign_bits(signed(a), LONG_BITS);
    Bitr => u32::reverse_bits;
    Deal => |a: u32| even_bits(a >> 1) << 16 | even_bits(a);
    Shfl => |a: u32| (spread(a >> 16, 2) << 1 | spread(a, 2)) as u32;
    Shfl3 => |a: u32, b: u32| spread(a >> 16, 3) << 2 | spread(a, 3) << 1 | spread(b, 3);
};
