//! Integer multiplies. A complex number is `[imaginary, real]`.

use std::array::from_fn;

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_c66x_isa::{ControlRegister, Unit, UnitSet};

use super::{Meaning, Saturation, custom, meanings, x2, x4, x8, zip};
use crate::cpu::Cpu;
use crate::packet::Op;

type Halves = [i16; 2];
type Two = [Halves; 2];
type S = Saturation;

fn product<A: Into<i64>, B: Into<i64>>(a: A, b: B) -> i64 {
    a.into().wrapping_mul(b.into())
}

fn word_product<A: Into<i64>, B: Into<i64>>(a: A, b: B) -> i32 {
    product(a, b) as i32
}

fn byte_product<A: Into<i64>>(a: A, b: u8) -> i16 {
    product(a, b) as i16
}

/// Half `I` of one operand times half `J` of the other.
fn halves<A, const I: usize, B, const J: usize>(a: [A; 2], b: [B; 2]) -> i32
where
    A: Into<i64> + Copy,
    B: Into<i64> + Copy,
{
    word_product(a[I], b[J])
}

fn dot<A: Into<i64> + Copy, B: Into<i64> + Copy, const N: usize>(a: [A; N], b: [B; N]) -> i64 {
    zip(a, b, product).iter().sum()
}

fn word_dot<A: Into<i64> + Copy, B: Into<i64> + Copy, const N: usize>(a: [A; N], b: [B; N]) -> i32 {
    dot(a, b) as i32
}

fn rounded(value: i64, shift: u32) -> i64 {
    (value + (1 << (shift - 1))) >> shift
}

/// Two dot products of three neighbouring halves, from half `FIRST` on.
fn sliding_dots<const FIRST: usize>(a: [i16; 4], b: Halves) -> [i64; 2] {
    from_fn(|lane| dot([a[FIRST + lane], a[FIRST + lane + 1]], b))
}

/// `a` times `b`, or times the conjugate of `b`.
fn complex<T: Into<i128> + Copy, const CONJUGATE: bool>(a: [T; 2], b: [T; 2]) -> [i128; 2] {
    let ([ai, ar], [bi, br]) = (a.map(T::into), b.map(T::into));
    let bi = if CONJUGATE { -bi } else { bi };
    [ar * bi + ai * br, ar * br - ai * bi]
}

/// A row of two complex numbers, or their conjugates, times a matrix of two rows.
fn row_times_matrix<const CONJUGATE: bool>(
    row: [Halves; 2],
    matrix: [Halves; 4],
) -> [[i128; 2]; 2] {
    from_fn(|column| {
        let [low, high] = from_fn(|n| complex::<_, CONJUGATE>(matrix[2 * n + column], row[n]));
        zip(low, high, |a, b| a + b)
    })
}

impl Saturation {
    fn doubled<const I: usize, const J: usize>(&mut self, a: Halves, b: Halves) -> i32 {
        self.word(2 * product(a[I], b[J]))
    }

    fn doubled_lanes<const N: usize>(&mut self, a: [i16; N], b: [i16; N]) -> [i32; N] {
        zip(a, b, |a, b| self.word(2 * product(a, b)))
    }

    fn words(&mut self, values: [impl Into<i128>; 2]) -> [i32; 2] {
        values.map(|value| self.word(value.into() as i64))
    }

    /// Rounds away the low `shift` bits, and keeps a half.
    fn halves(&mut self, values: [impl Into<i128>; 2], shift: u32) -> Halves {
        values.map(|value| self.clamp(rounded(value.into() as i64, shift).into(), 16) as i16)
    }

    fn q31(&mut self, value: i128) -> i32 {
        self.clamp((value + (1 << 30)) >> 31, 32) as i32
    }
}

/// A product of polynomials over GF(2) that fill the top of a word, reduced by `polynomial`.
fn carryless(a: u32, b: u32, bits: u32, polynomial: u32) -> u32 {
    (0..bits).rev().fold(0, |sum: u32, bit| {
        let doubled = sum << 1 ^ if sum >> 31 == 1 { polynomial } else { 0 };
        doubled ^ if b >> bit & 1 == 1 { a } else { 0 }
    })
}

fn gmpy(cpu: &mut Cpu, op: &Op) {
    let polynomial = cpu.control[match op.unit() == UnitSet::of(Unit::M1) {
        true => ControlRegister::Gplya,
        false => ControlRegister::Gplyb,
    }];
    let result = carryless(cpu.source(op, 0), cpu.source(op, 1), 9, polynomial);
    cpu.produce(op, result);
}

/// In a field of fewer than eight bits, the elements and the polynomial fill the top of a byte.
fn gmpy4(cpu: &mut Cpu, op: &Op) {
    let field = cpu.control[ControlRegister::Gfpgfr];
    let bits = (field >> 24 & 7) + 1;
    let multiply = x4(|a: u8, b: u8| {
        let b = u32::from(b) >> (8 - bits);
        (carryless(u32::from(a) << 24, b, bits, field << 24) >> 24) as u8
    });
    cpu.produce(op, multiply(cpu.source(op, 0), cpu.source(op, 1)));
}

pub(super) const MEANINGS: &[Meaning] = meanings! {
    Mpy => halves::<i16, 0, i16, 0>;
    Mpyu => halves::<u16, 0, u16, 0>;
    Mpyus => halves::<u16, 0, i16, 0>;
    Mpysu => halves::<i16, 0, u16, 0>;
    Mpyh => halves::<i16, 1, i16, 1>;
    Mpyhu => halves::<u16, 1, u16, 1>;
    Mpyhus => halves::<u16, 1, i16, 1>;
    Mpyhsu => halves::<i16, 1, u16, 1>;
    Mpyhl => halves::<i16, 1, i16, 0>;
    Mpyhlu => halves::<u16, 1, u16, 0>;
    Mpyhuls => halves::<u16, 1, i16, 0>;
    Mpyhslu => halves::<i16, 1, u16, 0>;
    Mpylh => halves::<i16, 0, i16, 1>;
    Mpylhu => halves::<u16, 0, u16, 1>;
    Mpyluhs => halves::<u16, 0, i16, 1>;
    Mpylshu => halves::<i16, 0, u16, 1>;
    Smpy => S::doubled::<0, 0>;
    Smpyh => S::doubled::<1, 1>;
    Smpyhl => S::doubled::<1, 0>;
    Smpylh => S::doubled::<0, 1>;

    Mpyli => |a: Halves, b: i32| product(a[0], b);
    Mpyhi => |a: Halves, b: i32| product(a[1], b);
    Mpylir => |a: Halves, b: i32| rounded(product(a[0], b), 15) as i32;
    Mpyhir => |a: Halves, b: i32| rounded(product(a[1], b), 15) as i32;
    Mpy2ir => |s: &mut S, a: Halves, b: i32| s.words(a.map(|a| rounded(product(a, b), 15)));

    Mpy32 | Mpyi | Mpyid => i32::wrapping_mul, product::<i32, i32>;
    Mpy32u => product::<u32, u32>;
    Mpy32us => product::<u32, i32>;
    Mpy32su => product::<i32, u32>;
    Smpy32 => |s: &mut S, a: i32, b: i32| s.word(product(a, b) >> 31);
    Qmpy32 => x4(i32::wrapping_mul);
    Qsmpy32r1 => |s: &mut S, a: [i32; 4], b: [i32; 4]| zip(a, b, |a, b| s.q31(product(a, b).into()));
    Rpack2 => |s: &mut S, a: i32, b: i32| [b, a].map(|word| (s.word(product(2, word)) >> 16) as i16);

    Mpy2 | Dmpy2 => x2(word_product::<i16, i16>), x4(word_product::<i16, i16>);
    Mpyu2 | Dmpyu2 => x2(word_product::<u16, u16>), x4(word_product::<u16, u16>);
    Smpy2 | Dsmpy2 => S::doubled_lanes::<2>, S::doubled_lanes::<4>;
    Mpyu4 | Dmpyu4 => x4(byte_product::<u8>), x8(byte_product::<u8>);
    Mpysu4 => x4(byte_product::<i8>);

    Dotp2 => word_dot::<i16, i16, 2>, dot::<i16, i16, 2>;
    Dotp4h => word_dot::<i16, i16, 4>, dot::<i16, i16, 4>;
    Dotpsu4h => word_dot::<i16, u16, 4>;
    Dotpu4 => word_dot::<u8, u8, 4>;
    Dotpsu4 => word_dot::<i8, u8, 4>;
    Ddotp4h => x2(word_dot::<i16, i16, 4>);
    Ddotpsu4h => x2(word_dot::<i16, u16, 4>);
    Dotpn2 => |a: Halves, b: Halves| (product(a[1], b[1]) - product(a[0], b[0])) as i32;
    Dotprsu2 => |a: Halves, b: [u16; 2]| rounded(dot(a, b), 16) as i32;
    Dotpnrsu2 => |a: Halves, b: [u16; 2]| rounded(product(a[1], b[1]) - product(a[0], b[0]), 16) as i32;
    Ddotp4 => |a: Halves, b: [[i8; 2]; 2]| b.map(|b| word_dot(a, b));
    Ddotpl2 => |s: &mut S, a: [i16; 4], b: Halves| s.words(sliding_dots::<0>(a, b));
    Ddotph2 => |s: &mut S, a: [i16; 4], b: Halves| s.words(sliding_dots::<1>(a, b));
    Ddotpl2r => |s: &mut S, a: [i16; 4], b: Halves| s.halves(sliding_dots::<0>(a, b), 16);
    Ddotph2r => |s: &mut S, a: [i16; 4], b: Halves| s.halves(sliding_dots::<1>(a, b), 16);

    Cmpy => |s: &mut S, a: Halves, b: Halves| s.words(complex::<_, false>(a, b));
    Cmpyr => |s: &mut S, a: Halves, b: Halves| s.halves(complex::<_, false>(a, b), 16);
    Cmpyr1 => |s: &mut S, a: Halves, b: Halves| s.halves(complex::<_, false>(a, b), 15);
    Dcmpy => |s: &mut S, a: Two, b: Two| zip(a, b, complex::<_, false>).map(|z| s.words(z));
    Dccmpy => |s: &mut S, a: Two, b: Two| zip(a, b, complex::<_, true>).map(|z| s.words(z));
    Dcmpyr1 => |s: &mut S, a: Two, b: Two| zip(a, b, complex::<_, false>).map(|z| s.halves(z, 15));
    Dccmpyr1 => |s: &mut S, a: Two, b: Two| zip(a, b, complex::<_, true>).map(|z| s.halves(z, 15));
    Cmpy32r1 => |s: &mut S, a: [i32; 2], b: [i32; 2]| complex::<_, false>(a, b).map(|part| s.q31(part));
    Ccmpy32r1 => |s: &mut S, a: [i32; 2], b: [i32; 2]| complex::<_, true>(a, b).map(|part| s.q31(part));
    Cmatmpy => |s: &mut S, a: Two, b: [Halves; 4]| row_times_matrix::<false>(a, b).map(|z| s.words(z));
    Ccmatmpy => |s: &mut S, a: Two, b: [Halves; 4]| row_times_matrix::<true>(a, b).map(|z| s.words(z));
    Cmatmpyr1 => |s: &mut S, a: Two, b: [Halves; 4]| row_times_matrix::<false>(a, b).map(|z| s.halves(z, 15));
    Ccmatmpyr1 => |s: &mut S, a: Two, b: [Halves; 4]| row_times_matrix::<true>(a, b).map(|z| s.halves(z, 15));

    Xormpy => |a: u32, b: u32| carryless(a, b, 9, 0);
    Gmpy => custom(gmpy);
    Gmpy4 => custom(gmpy4);
};
