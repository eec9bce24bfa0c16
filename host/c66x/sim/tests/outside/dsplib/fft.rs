//! Fourier transforms, against the definition.

use std::f64::consts::TAU;

use super::Kind::{self, F32, F64, I16, I32};
use super::{Array, Library, complex_product, sum};

const FORWARD: f64 = -1.0;
const INVERSE: f64 = 1.0;

/// A routine, and how it wants its twiddle factors laid out.
struct Transform {
    name: &'static str,
    data: Kind,
    twiddles: Kind,
    direction: f64,
    /// For each angle, the multiples of it that the table holds.
    multiples: &'static [f64],
    /// The two entries for an angle, given its sine and cosine.
    entry: fn(f64, f64) -> [f64; 2],
}

const fn transform(
    name: &'static str,
    [data, twiddles]: [Kind; 2],
    direction: f64,
    multiples: &'static [f64],
    entry: fn(f64, f64) -> [f64; 2],
) -> Transform {
    Transform {
        name,
        data,
        twiddles,
        direction,
        multiples,
        entry,
    }
}

const ALL: &[f64] = &[1.0, 2.0, 3.0];

#[rustfmt::skip]
const TRANSFORMS: &[Transform] = &[
    transform("fftSPxSP",       [F32, F32], FORWARD, ALL,    |sin, cos| [sin, cos]),
    transform("ifftSPxSP",      [F32, F32], INVERSE, ALL,    |sin, cos| [-sin, cos]),
    transform("fftDPxDP",       [F64, F64], FORWARD, ALL,    |sin, cos| [cos, sin]),
    transform("ifftDPxDP",      [F64, F64], INVERSE, ALL,    |sin, cos| [cos, sin]),
    transform("fft32x32",       [I32, I32], FORWARD, ALL,    |sin, cos| [sin, cos]),
    transform("ifft32x32",      [I32, I32], INVERSE, ALL,    |sin, cos| [-sin, cos]),
    transform("fft32x32s",      [I32, I32], FORWARD, ALL,    |sin, cos| [sin, cos]),
    transform("fft16x32",       [I32, I16], FORWARD, &[1.0], |sin, cos| [sin, cos]),
    transform("ifft16x32",      [I32, I16], INVERSE, &[1.0], |sin, cos| [-sin, cos]),
    transform("fft16x16",       [I16, I16], FORWARD, &[1.0], |sin, cos| [sin, cos]),
    transform("ifft16x16",      [I16, I16], INVERSE, &[1.0], |sin, cos| [-sin, cos]),
    transform("fft16x16_imre",  [I16, I16], FORWARD, &[1.0], |sin, cos| [-sin, cos]),
    transform("ifft16x16_imre", [I16, I16], INVERSE, &[1.0], |sin, cos| [sin, cos]),
];

pub fn check(lib: &mut Library) {
    for transform in TRANSFORMS {
        // Powers of four, and sizes that end in a stage of radix 2.
        for points in [32, 64, 128, 256] {
            transform.check(lib, points);
        }
    }
}

impl Transform {
    /// For each stage of radix 4, the factors of the angles that it uses.
    fn table(&self, lib: &mut Library, points: usize) -> Array {
        let one = match self.twiddles {
            I16 => 32767.5,
            I32 => 2147483647.5,
            F32 | F64 => 1.0,
        };
        let strides = std::iter::successors(Some(1), |stride| Some(4 * stride));
        let steps = strides
            .take_while(|&stride| stride <= points / 4)
            .flat_map(|stride| (0..points / 4).step_by(stride));
        let angles = steps.flat_map(|step| {
            let angle = move |multiple| multiple * TAU * step as f64 / points as f64;
            self.multiples.iter().map(angle)
        });
        let entries = angles.flat_map(|angle: f64| (self.entry)(angle.sin(), angle.cos()));
        lib.array(
            self.twiddles,
            entries.map(|entry| (one * entry).max(-one.floor())),
        )
    }

    fn check(&self, lib: &mut Library, points: usize) {
        let stages = points.ilog2().div_ceil(2);
        // The 16-bit routines, and `fft32x32s`, halve their data in all stages but the last.
        let halving = 0.5f64.powi(stages as i32 - 1);
        let (limit, gain, tolerance) = match (self.data, self.twiddles) {
            (I16, _) => (2000.0, halving, 25.0),
            // These square and cube 16-bit factors, and their results reach 2e7.
            (I32, I16) => (1e6, 1.0, 5e3),
            (I32, _) if self.name.ends_with('s') => (1e6, halving, 30.0),
            (I32, _) => (1e6, 1.0, 30.0),
            (kind, _) if self.direction == INVERSE => (1.0, 1.0 / points as f64, kind.tolerance()),
            (kind, _) => (1.0, 1.0, kind.tolerance()),
        };
        let [x, y] = [(); 2].map(|()| lib.random(self.data, 2 * points, limit));
        let (w, n) = (self.table(lib, points), points as u32);
        let radix = if points.ilog2().is_multiple_of(2) {
            4
        } else {
            2
        };
        match self.data {
            F32 => lib.call(F32, self.name, &[n, x.at, w.at, y.at, 0, radix, 0, n]),
            F64 => lib.call(F64, self.name, &[n, x.at, w.at, y.at, radix, 0, n]),
            kind => lib.call(kind, self.name, &[w.at, n, x.at, y.at]),
        };

        // Swapping the parts of both input and output reverses a transform's direction.
        let direction = self.direction
            * if self.name.ends_with("imre") {
                -1.0
            } else {
                1.0
            };
        lib.expect_within(&y, tolerance, |at| {
            gain * sum(points, |k| {
                let angle = direction * TAU * (k * (at / 2) % points) as f64 / points as f64;
                complex_product(&x.values, k, &[angle.cos(), angle.sin()], 0, at % 2)
            })
        });
    }
}
