//! Operations on packed halves and bytes. Those that saturate leave the saturation bits alone.

use std::array::from_fn;

use sidecore_c66x_isa::Mnemonic::*;

use super::{Meaning, meanings, x2, x4, x8, zip};

type Halves = [i16; 2];
type Bytes = [u8; 4];

fn clamp_half(value: i32) -> i16 {
    value.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// A bit for each lane in which `test` holds.
fn mask<T: Copy, const N: usize>(a: [T; N], b: [T; N], test: impl Fn(&T, &T) -> bool) -> u32 {
    (0..N).fold(0, |bits, n| bits | u32::from(test(&a[n], &b[n])) << n)
}

/// Fills each lane with its bit of `bits`.
fn expand<T: From<i8>, const N: usize>(bits: u32) -> [T; N] {
    from_fn(|lane| T::from(-((bits >> lane & 1) as i8)))
}

fn average(a: i16, b: i16) -> i16 {
    ((i32::from(a) + i32::from(b) + 1) >> 1) as i16
}

fn average_bytes(a: u8, b: u8) -> u8 {
    (u16::from(a) + u16::from(b)).div_ceil(2) as u8
}

// These shifts use five bits of their count.
fn shl<const N: usize>(a: [u16; N], count: u32) -> [u16; N] {
    a.map(|a| a.unbounded_shl(count % 32))
}

fn shr<const N: usize>(a: [i16; N], count: u32) -> [i16; N] {
    a.map(|a| a.unbounded_shr(count % 32))
}

fn shru<const N: usize>(a: [u16; N], count: u32) -> [u16; N] {
    a.map(|a| a.unbounded_shr(count % 32))
}

/// Half `A` of the first operand, above half `B` of the second.
fn pack<const A: usize, const B: usize>(a: Halves, b: Halves) -> Halves {
    [b[B], a[A]]
}

/// The even or odd bytes of the first operand, above those of the second.
fn pack_bytes<const ODD: usize>(a: Bytes, b: Bytes) -> Bytes {
    [b[ODD], b[ODD + 2], a[ODD], a[ODD + 2]]
}

fn pack_clamped_bytes(a: Halves, b: Halves) -> Bytes {
    [b[0], b[1], a[0], a[1]].map(|half| half.clamp(0, 255) as u8)
}

fn times_i([imaginary, real]: Halves) -> Halves {
    [real, imaginary.saturating_neg()]
}

fn times_minus_i([imaginary, real]: Halves) -> Halves {
    [real.saturating_neg(), imaginary]
}

pub(super) const MEANINGS: &[Meaning] = meanings! {
    Add2 | Dadd2 => x2(i16::wrapping_add), x4(i16::wrapping_add);
    Sub2 | Dsub2 => x2(i16::wrapping_sub), x4(i16::wrapping_sub);
    Sadd2 | Dsadd2 => x2(i16::saturating_add), x4(i16::saturating_add);
    Ssub2 | Dssub2 => x2(i16::saturating_sub), x4(i16::saturating_sub);
    Saddus2 => x2(u16::saturating_add_signed);
    Addsub2 => |a: Halves, b: Halves| [zip(a, b, i16::wrapping_sub), zip(a, b, i16::wrapping_add)];
    Saddsub2 => |a: Halves, b: Halves| [zip(a, b, i16::saturating_sub), zip(a, b, i16::saturating_add)];
    Abs2 => |a: Halves| a.map(i16::saturating_abs);
    Dapys2 => x4(|sign: i16, b: i16| if sign < 0 { b.saturating_neg() } else { b });
    Avg2 | Davg2 => x2(average), x4(average);
    Davgnr2 => x4(|a: i16, b: i16| (a & b) + ((a ^ b) >> 1));
    Max2 | Dmax2 => x2(i16::max), x4(i16::max);
    Min2 | Dmin2 => x2(i16::min), x4(i16::min);
    Cmpeq2 => |a: Halves, b: Halves| mask(a, b, i16::eq);
    Cmpgt2 => |a: Halves, b: Halves| mask(a, b, i16::gt);
    Dcmpeq2 => |a: [i16; 4], b: [i16; 4]| mask(a, b, i16::eq);
    Dcmpgt2 => |a: [i16; 4], b: [i16; 4]| mask(a, b, i16::gt);
    Xpnd2 | Dxpnd2 => expand::<i16, 2>, expand::<i16, 4>;
    Shl2 | Dshl2 => shl::<2>, shl::<4>;
    Shr2 | Dshr2 => shr::<2>, shr::<4>;
    Shru2 | Dshru2 => shru::<2>, shru::<4>;
    Crot90 | Dcrot90 => times_i, |a: [Halves; 2]| a.map(times_i);
    Crot270 | Dcrot270 => times_minus_i, |a: [Halves; 2]| a.map(times_minus_i);

    Add4 => x4(u8::wrapping_add);
    Sub4 => x4(u8::wrapping_sub);
    Saddu4 => x4(u8::saturating_add);
    Subabs4 => x4(u8::abs_diff);
    Avgu4 | Davgu4 => x4(average_bytes), x8(average_bytes);
    Davgnru4 => x8(u8::midpoint);
    Maxu4 | Dmaxu4 => x4(u8::max), x8(u8::max);
    Minu4 | Dminu4 => x4(u8::min), x8(u8::min);
    Cmpeq4 => |a: Bytes, b: Bytes| mask(a, b, u8::eq);
    Cmpgtu4 => |a: Bytes, b: Bytes| mask(a, b, u8::gt);
    Dcmpeq4 => |a: [u8; 8], b: [u8; 8]| mask(a, b, u8::eq);
    Dcmpgtu4 => |a: [u8; 8], b: [u8; 8]| mask(a, b, u8::gt);
    Xpnd4 | Dxpnd4 => expand::<i8, 4>, expand::<i8, 8>;
    Bitc4 => |a: Bytes| a.map(|byte| byte.count_ones() as u8);

    Pack2 | Dpackl2 => pack::<0, 0>, x2(pack::<0, 0>);
    Packh2 | Dpackh2 => pack::<1, 1>, x2(pack::<1, 1>);
    Packhl2 | Dpackhl2 => pack::<1, 0>, x2(pack::<1, 0>);
    Packlh2 | Dpacklh2 => pack::<0, 1>, x2(pack::<0, 1>);
    Dpack2 => |a: Halves, b: Halves| [pack::<0, 0>(a, b), pack::<1, 1>(a, b)];
    Dpackx2 => |a: Halves, b: Halves| [pack::<0, 1>(a, b), pack::<0, 1>(b, a)];
    Packl4 | Dpackl4 => pack_bytes::<0>, x2(pack_bytes::<0>);
    Packh4 | Dpackh4 => pack_bytes::<1>, x2(pack_bytes::<1>);
    Dpacklh4 => |a: Bytes, b: Bytes| [pack_bytes::<0>(a, b), pack_bytes::<1>(a, b)];
    Spack2 => |a: i32, b: i32| [b, a].map(clamp_half);
    Spacku4 | Dspacku4 => pack_clamped_bytes, x2(pack_clamped_bytes);
    Shlmb => |a: u32, b: u32| b << 8 | a >> 24;
    Shrmb => |a: u32, b: u32| b >> 8 | a << 24;
    Swap4 => |a: Halves| a.map(i16::swap_bytes);
    Unpklu4 => |a: Bytes| [a[0], a[1]].map(u16::from);
    Unpkhu4 => |a: Bytes| [a[2], a[3]].map(u16::from);
    Unpkbu4 => |a: Bytes| a.map(u16::from);
    Unpkh2 => |a: Halves| a.map(i32::from);
    Unpkhu2 => |a: [u16; 2]| a.map(u32::from);
};
