//! Convolutions and recursive filters.

use super::Kind::{self, F32, I16};
use super::{Library, complex_product, shifted, sum};

pub fn check(lib: &mut Library) {
    // The fewest taps that each accepts come first: there a loop ends before it has filled.
    for (kind, name, tap_counts) in [
        (F32, "fir_gen", &[4, 8, 20, 64][..]),
        (F32, "fir_r2", &[8, 16, 64]),
        (I16, "fir_gen", &[5, 8, 19, 64]),
        (I16, "fir_gen_hM17_rA8X8", &[17, 22, 64]),
        (I16, "fir_r4", &[8, 12, 64]),
        (I16, "fir_r8", &[8, 16, 64]),
        (I16, "fir_r8_hM16_rM8A8X8", &[16, 24, 64]),
        (I16, "fir_r8_h8", &[8]),
        (I16, "fir_r8_h16", &[16]),
        (I16, "fir_r8_h24", &[24]),
    ] {
        for &taps in tap_counts {
            fir(lib, kind, name, taps, 8);
            fir(lib, kind, name, taps, 40);
        }
    }
    for (taps, outputs) in [(8, 8), (16, 24), (48, 64)] {
        complex_fir(lib, F32, "fir_cplx", taps, outputs);
        complex_fir(lib, I16, "fir_cplx", taps, outputs);
        complex_fir(lib, I16, "fir_cplx_hM4X4", taps, outputs);
        other_convolutions(lib, taps, outputs);
        recursive(lib, outputs);
    }
}

/// The size of inputs, and what becomes of a sum of their products.
fn scale(kind: Kind) -> (f64, fn(f64) -> f64) {
    match kind {
        I16 => (4000.0, |sum| shifted(sum, 15)),
        _ => (1.0, |sum| sum),
    }
}

fn fir(lib: &mut Library, kind: Kind, name: &str, taps: usize, outputs: usize) {
    let (limit, finish) = scale(kind);
    let [x, h, r] = [taps + outputs, taps, outputs].map(|count| lib.random(kind, count, limit));
    let [nh, nr] = [taps, outputs].map(|count| count as u32);
    // Those with a fixed number of taps are not told it.
    let has_fixed_taps = name.ends_with(&format!("_h{taps}"));
    lib.call(
        kind,
        name,
        &[x.at, h.at, r.at, if has_fixed_taps { nr } else { nh }, nr],
    );
    lib.expect(&r, |i| finish(sum(taps, |j| x[i + j] * h[j])));
}

fn complex_fir(lib: &mut Library, kind: Kind, name: &str, taps: usize, outputs: usize) {
    let (limit, finish) = scale(kind);
    let [x, h, r] = [taps + outputs, taps, outputs].map(|count| lib.random(kind, 2 * count, limit));
    let newest = x.at + (2 * (taps - 1) * kind.bytes()) as u32;
    lib.call(
        kind,
        name,
        &[newest, h.at, r.at, taps as u32, outputs as u32],
    );
    // The 16-bit routines negate the real part after they have rounded it down.
    let tolerance = if kind == I16 { 1.0 } else { kind.tolerance() };
    lib.expect_within(&r, tolerance, |i| {
        let term = |j| complex_product(&x.values, taps - 1 + i / 2 - j, &h.values, j, i % 2);
        finish(sum(taps, term))
    });
}

fn other_convolutions(lib: &mut Library, taps: usize, outputs: usize) {
    let [nh, nr] = [taps, outputs].map(|count| count as u32);
    for kind in [F32, I16] {
        let (limit, finish) = scale(kind);
        let [x, h, r] = [256, taps + 1, outputs].map(|count| lib.random(kind, count, limit));
        lib.call(kind, "autocor", &[r.at, x.at, 64, nr]);
        lib.expect(&r, |lag| {
            finish(sum(64, |k| x[outputs + k] * x[outputs + k - lag]))
        });
        if kind == F32 {
            lib.call(F32, "convol", &[x.at, h.at, r.at, nh, nr]);
            lib.expect(&r, |i| sum(taps, |j| x[i + j] * h[taps - 1 - j]));
        } else {
            lib.call(I16, "fir_sym", &[x.at, h.at, r.at, nh, nr, 15]);
            let tap = |j: usize| h[j.min(2 * taps - j)];
            lib.expect(&r, |i| {
                finish(16384.0 + sum(2 * taps + 1, |j| x[i + j] * tap(j)))
            });
        }
    }

    let [h, x] = [taps, taps + 1].map(|count| lib.random(I16, count, 4000.0));
    let adapted = |i: usize| h[i] + shifted(x[i] * 9000.0, 15);
    let found = lib.call(Kind::I32, "firlms2", &[h.at, x.at, 9000, nh]);
    lib.expect(&h, adapted);
    lib.compare(&[found], &[sum(taps, |i| x[i + 1] * adapted(i))], 0.0);
}

/// The output of a filter with these numerator and denominator coefficients, which starts at rest.
fn recurrence(x: &[f64], b: &[f64], a: &[f64]) -> Vec<f64> {
    let mut y = Vec::new();
    for n in 0..x.len() {
        let forward = sum(b.len().min(n + 1), |k| b[k] * x[n - k]);
        y.push(forward - sum(a.len().min(n + 1) - 1, |k| a[k + 1] * y[n - k - 1]));
    }
    y
}

fn recursive(lib: &mut Library, outputs: usize) {
    let [x, b, r] = [outputs, 5, outputs].map(|count| lib.random(F32, count, 1.0));
    let (a, state) = (lib.random(F32, 5, 0.2), lib.zeros(F32, outputs + 4));
    lib.call(
        F32,
        "biquad",
        &[x.at, b.at, a.at, state.at, r.at, outputs as u32],
    );
    let expected = recurrence(&x.values, &b.values[..3], &a.values[..3]);
    lib.expect(&r, |i| expected[i]);

    let padded = lib.array(F32, [0.0; 4].iter().chain(&x.values).copied());
    let state = lib.zeros(F32, outputs + 4);
    lib.call(
        F32,
        "iir",
        &[state.at, padded.at, r.at, b.at, a.at, outputs as u32],
    );
    let expected = recurrence(&x.values, &b.values, &a.values);
    lib.expect(&r, |i| expected[i]);
}
