//! Where the float units follow IEEE 754, and where they do not.

use crate::Rig;

const NAN: u32 = 0x7fff_ffff;
const SIGN: u32 = 1 << 31;
const ONE: u32 = 1f32.to_bits();
const HALF: u32 = 0.5f32.to_bits();
const LEAST: u32 = f32::MIN_POSITIVE.to_bits();
const MOST: u32 = f32::MAX.to_bits();
const INFINITY: u32 = f32::INFINITY.to_bits();
const SUBNORMAL: u32 = LEAST - 1;

const NEAREST: u32 = 0;
const TO_ZERO: u32 = 1 << 9;
const UP: u32 = 2 << 9;
const DOWN: u32 = 3 << 9;

const NAN_1: u32 = 1;
const NAN_2: u32 = 1 << 1;
const SUBNORMAL_1: u32 = 1 << 2;
const SUBNORMAL_2: u32 = 1 << 3;
const INVALID: u32 = 1 << 4;
const INFINITE: u32 = 1 << 5;
const OVERFLOW: u32 = 1 << 6;
const INEXACT: u32 = 1 << 7;
const UNDERFLOW: u32 = 1 << 8;
const UNORDERED: u32 = 1 << 9;
const BY_ZERO: u32 = 1 << 10;

fn words(value: f64) -> [u32; 2] {
    [value.to_bits() as u32, (value.to_bits() >> 32) as u32]
}

/// An operation, its operands, the rounding mode, and the result with its warnings.
type Case = (&'static str, &'static [u32], u32, u32, u32);

fn check(register: &str, cases: &[Case]) {
    for &(operation, operands, mode, result, warnings) in cases {
        let mut rig = Rig::new();
        rig.with(&[("b4", mode)])
            .run(&format!("mvc .S2 b4,{register}"));
        let operands: Vec<_> = operands.chunks(1).collect();
        let found = rig.compute(operation, &operands, 1)[0];
        let status = rig.run(&format!("mvc .S2 {register},b4")).get("b4");
        assert_eq!(
            (found, status),
            (result, mode | warnings),
            "{operation} {operands:x?}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn sums_and_conversions_use_fadcr() {
    const TINY: u32 = 1e-20f32.to_bits();
    check("fadcr", &[
        ("faddsp .L1", &[HALF, HALF],                 NEAREST, ONE,      0),
        ("addsp .S1",  &[ONE, TINY],                  NEAREST, ONE,      INEXACT),
        ("addsp .L1",  &[ONE, TINY],                  UP,      ONE + 1,  INEXACT),
        ("subsp .L1",  &[ONE, TINY],                  TO_ZERO, ONE - 1,  INEXACT),
        ("subsp .L1",  &[ONE, ONE],                   DOWN,    SIGN,     0),
        ("addsp .L1",  &[SUBNORMAL, LEAST],           NEAREST, LEAST,    SUBNORMAL_1 | INEXACT),
        ("subsp .L1",  &[LEAST + 1, LEAST],           NEAREST, 0,        UNDERFLOW | INEXACT),
        ("subsp .L1",  &[LEAST + 1, LEAST],           UP,      LEAST,    UNDERFLOW | INEXACT),
        ("addsp .L1",  &[MOST, MOST],                 NEAREST, INFINITY, OVERFLOW | INEXACT | INFINITE),
        ("addsp .L1",  &[MOST, MOST],                 TO_ZERO, MOST,     OVERFLOW | INEXACT),
        ("subsp .L1",  &[INFINITY, INFINITY],         NEAREST, NAN,      INVALID),
        ("addsp .L1",  &[ONE, 0xffc0_0000],           NEAREST, NAN,      NAN_2),
        ("addsp .L1",  &[INFINITY + 1, ONE],          NEAREST, NAN,      NAN_1 | INVALID),
        ("spint .L1",  &[const { 2.5f32.to_bits() }], NEAREST, 2,        INEXACT),
        ("spint .L1",  &[HALF | SIGN],                DOWN,    u32::MAX, INEXACT),
        ("sptrunc .L1", &[HALF],                      UP,      0,        INEXACT),
        ("spint .L1",  &[MOST | SIGN],                NEAREST, SIGN,     OVERFLOW | INEXACT),
        ("spint .L1",  &[NAN],                        NEAREST, SIGN - 1, NAN_2 | INVALID),
        ("intsp .L1",  &[(1 << 24) + 1],              UP,      0x4b80_0001, INEXACT),
        ("intspu .L1", &[u32::MAX],                   NEAREST, 0x4f80_0000, INEXACT),
    ]);
}

#[test]
#[rustfmt::skip]
fn products_use_fmcr() {
    check("fmcr", &[
        ("mpysp .M1", &[HALF, ONE],           NEAREST, HALF,         0),
        ("mpysp .M1", &[ONE + 1, ONE + 1],    NEAREST, ONE + 2,      INEXACT),
        ("mpysp .M1", &[ONE + 1, ONE + 1],    UP,      ONE + 3,      INEXACT),
        ("mpysp .M1", &[MOST, SUBNORMAL],     NEAREST, 0,            SUBNORMAL_2 | INEXACT),
        ("mpysp .M1", &[LEAST | SIGN, HALF],  NEAREST, SIGN,         UNDERFLOW | INEXACT),
        ("mpysp .M1", &[LEAST | SIGN, LEAST], DOWN,    LEAST | SIGN, UNDERFLOW | INEXACT),
        ("mpysp .M1", &[INFINITY, SIGN],      NEAREST, NAN | SIGN,   INVALID),
    ]);
}

#[test]
#[rustfmt::skip]
fn comparisons_and_estimates_use_faucr() {
    check("faucr", &[
        ("cmpeqsp .S1", &[SUBNORMAL, SIGN], 0, 1,               SUBNORMAL_1),
        ("cmpeqsp .S1", &[NAN, NAN],        0, 0,               NAN_1 | NAN_2 | UNORDERED),
        ("cmpltsp .S1", &[ONE, NAN],        0, 0,               NAN_2 | UNORDERED | INVALID),
        ("cmpgtsp .S1", &[ONE, HALF],       0, 1,               0),
        ("abssp .S1",   &[SUBNORMAL],       0, 0,               SUBNORMAL_2 | INEXACT),
        ("rcpsp .S1",   &[0x4040_0000],     0, 0x3eaa_8000,     INEXACT),
        ("rcpsp .S1",   &[SIGN],            0, INFINITY | SIGN, BY_ZERO | INFINITE),
        ("rcpsp .S1",   &[MOST],            0, 0,               UNDERFLOW | INEXACT),
        ("rsqrsp .S1",  &[0x4080_0000],     0, HALF,            0),
        ("rsqrsp .S1",  &[ONE | SIGN],      0, NAN,             INVALID),
    ]);
}

#[test]
fn doubles_flush_subnormals_too() {
    let mut rig = Rig::new();
    let (least, half) = (words(f64::MIN_POSITIVE), words(0.5));
    assert_eq!(rig.compute("fmpydp .M1", &[&least, &half], 2), [0, 0]);
    assert_eq!(rig.compute("adddp .L1", &[&[1, 0], &least], 2), least);
    assert_eq!(rig.compute("spdp .S1", &[&[SUBNORMAL]], 2), [0, 0]);
    assert_eq!(rig.compute("dpsp .L1", &[&words(-1e-40)], 1), [SIGN]);
    assert_eq!(
        rig.compute("mpysp2dp .M1", &[&[SUBNORMAL], &[ONE]], 2),
        [0, 0]
    );
}

#[test]
fn normal_numbers_round_as_on_the_host() {
    let mut random = fastrand::Rng::with_seed(754);
    for _ in 0..200 {
        let mut rig = Rig::new();
        let [a, b] = [(); 2].map(|()| (random.f64() - 0.5) * 2f64.powi(random.i32(-20..20)));
        let (x, y) = (a as f32, b as f32);
        let (singles, doubles) = (
            [&[x.to_bits()][..], &[y.to_bits()]],
            [&words(a)[..], &words(b)],
        );
        // The first time round no warning is set, which takes the careful path.
        for _ in 0..2 {
            assert_eq!(rig.compute("fsubsp .L1", &singles, 1), [(x - y).to_bits()]);
            assert_eq!(rig.compute("mpysp .M1", &singles, 1), [(x * y).to_bits()]);
            assert_eq!(rig.compute("adddp .S1", &doubles, 2), words(a + b));
            assert_eq!(rig.compute("mpydp .M1", &doubles, 2), words(a * b));
            assert_eq!(rig.compute("dpsp .L1", &doubles[..1], 1), singles[0]);
            let mixed = rig.compute("mpyspdp .M1", &[singles[0], doubles[1]], 2);
            assert_eq!(mixed, words(f64::from(x) * b));
        }
    }
}
