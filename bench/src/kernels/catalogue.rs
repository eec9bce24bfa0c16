//! The kernels and their inputs.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::problem::Argument::{Float, Int};
use super::problem::{Argument, Noise, Problem, floats, integers};

#[derive(Clone, Copy, PartialEq)]
pub enum Set {
    Tuning,
    /// Never profiled or tuned on, so that it shows what a new kernel can expect.
    HeldOut,
    /// Those with a counterpart in TI's library.
    Dsplib,
    /// Matrix products that are written for the C66x.
    Intrinsics,
}

impl Set {
    pub fn name(self) -> &'static str {
        match self {
            Self::Tuning => "tuning",
            Self::HeldOut => "held-out",
            Self::Dsplib => "dsplib",
            Self::Intrinsics => "intrinsics",
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Scale {
    /// Upwards of 50,000 cycles, so that a launch's own cost hardly counts.
    Simulated,
    /// From a tenth of a millisecond to a few.
    Native,
}

pub struct Workload {
    pub name: &'static str,
    pub set: Set,
    /// What `pose` is given at each [`Scale`].
    sizes: [usize; 2],
    pose: fn(usize, &mut Noise) -> Problem,
    /// DSPLIB's routines with the same parameters and results.
    pub routines: &'static [&'static str],
}

impl Workload {
    pub fn named(name: &str) -> Result<&'static Self> {
        all().find(|it| it.name == name).context("no such kernel")
    }

    pub fn problem(&self, scale: Scale) -> Problem {
        (self.pose)(self.sizes[scale as usize], &mut Noise::new())
    }

    pub fn file(&self, extension: &str) -> PathBuf {
        let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
        directory.join(format!("{}/{}.{extension}", self.set.name(), self.name))
    }
}

pub fn all() -> impl Iterator<Item = &'static Workload> {
    [TUNING, HELD_OUT, DSPLIB, INTRINSICS].into_iter().flatten()
}

type Pose = fn(usize, &mut Noise) -> Problem;

const fn tuning(name: &'static str, sizes: [usize; 2], pose: Pose) -> Workload {
    Workload {
        name,
        set: Set::Tuning,
        sizes,
        pose,
        routines: &[],
    }
}

const fn held_out(name: &'static str, sizes: [usize; 2], pose: Pose) -> Workload {
    Workload {
        set: Set::HeldOut,
        ..tuning(name, sizes, pose)
    }
}

const fn dsplib(
    name: &'static str,
    routines: &'static [&'static str],
    size: usize,
    pose: Pose,
) -> Workload {
    Workload {
        set: Set::Dsplib,
        routines,
        ..tuning(name, [size; 2], pose)
    }
}

const K: usize = 1024;

#[rustfmt::skip]
const TUNING: &[Workload] = &[
    tuning("saxpy", [128 * K, K * K], |n, r| Problem::line(n, [r.signal(n), r.signal(n), Float(0.75), Int(n)])),
    tuning("fir", [4 * K, 256 * K], |n, r| {
        Problem::line(n, [r.signal(n), r.signal(n + 63), r.signal(64), Int(64), Int(n)])
    }),
    tuning("iir_bank", [128, K], |n, r| {
        let samples = 400;
        let [out, input] = [(); 2].map(|()| r.signal(n * samples));
        Problem::line(n, [out, input, r.floats(5 * n, -0.4..0.4), Int(n), Int(samples)])
    }),
    tuning("fft", [32, K], |n, r| {
        let angles = (0..128).map(|k| -TAU * k as f32 / 256.0);
        let twiddles = floats(angles.flat_map(|it| [it.cos(), it.sin()]));
        Problem::line(128 * n, [r.signal(512 * n), r.signal(512 * n), twiddles, Int(n)]).in_groups(128, 1)
    }),
    tuning("sobel", [320, 1920], |width, r| image(width, 1, r)),
    tuning("grey", [320, 1920], |width, r| image(width, 3, r)),
    tuning("matmul", [80, 384], |n, r| Problem::grid(n, n, matrices(n, r))),
    tuning("spmv", [2 * K, 32 * K], |n, r| {
        let mut end = 0;
        let mut starts = vec![0];
        starts.extend((0..n).map(|_| { end += r.0.u32(8..40); end }));
        let (columns, values) = (r.words(end as usize, n as u32), r.signal(end as usize));
        Problem::line(n, [r.signal(n), integers(starts), columns, values, r.signal(n), Int(n)])
    }),
    tuning("reduce", [64 * K, K * K], |n, r| {
        Problem::line(n, [r.signal(n / 256), r.signal(n), Int(n)]).in_groups(256, 1)
    }),
    tuning("black_scholes", [2 * K, 256 * K], |n, r| {
        let [price, strike, years] = [5.0..30.0, 5.0..30.0, 0.25..5.0].map(|it| r.floats(n, it));
        Problem::line(n, [r.signal(n), price, strike, years, Float(0.02), Float(0.3), Int(n)])
    }),
    tuning("mandelbrot", [64, 512], |n, r| {
        let arguments = [r.words(n * n, 9), Int(n), Int(n), Float(2.75 / n as f32), Int(100)];
        Problem::grid(n, n, arguments).with_strays(0.005)
    }),
    tuning("murmur", [4 * K, 64 * K], |n, r| {
        Problem::line(n, [r.words(n, 9), r.words(12 * n, u32::MAX), Int(12), Int(n)])
    }),
];

#[rustfmt::skip]
const HELD_OUT: &[Workload] = &[
    held_out("correlate", [2 * K, 64 * K], |n, r| {
        Problem::line(n, [r.words(n, 9), r.shorts(n + 255), r.shorts(256), Int(256), Int(n)])
    }),
    held_out("beamform", [4000, 64_000], |n, r| {
        Problem::line(n, [r.signal(2 * n), r.signal(2 * 12 * n), r.signal(2 * 12), Int(12), Int(n)])
    }),
    held_out("blur", [160, 1280], |width, r| image(width, 1, r)),
    held_out("median", [320, 1920], |width, r| image(width, 1, r)),
    held_out("tiled_matmul", [80, 384], |n, r| Problem::grid(n, n, matrices(n, r)).in_groups(16, 16)),
    held_out("gemv", [512, 4 * K], |n, r| {
        Problem::line(n, [r.signal(n), r.signal(300 * n), r.signal(300), Int(n), Int(300)])
    }),
    held_out("scan", [64 * K, 512 * K], |n, r| {
        Problem::line(n, [r.words(n, 9), r.words(n, 1000), Int(n)]).in_groups(256, 1)
    }),
    held_out("nbody", [128, K], |n, r| {
        Problem::line(n, [r.signal(4 * n), r.floats(4 * n, 0.0..1.0), Float(0.01), Int(n)])
    }),
    held_out("haversine", [2 * K, 128 * K], |n, r| {
        Problem::line(n, [r.signal(n), r.signal(n), r.signal(n), Float(0.9), Float(0.2), Int(n)])
    }),
    held_out("collatz", [K, 64 * K], |n, r| Problem::line(n, [r.words(n, 9), Int(n)])),
    held_out("xtea", [K, 64 * K], |n, r| {
        Problem::line(n, [r.words(2 * n, u32::MAX), r.words(4, u32::MAX), Int(32), Int(n)])
    }),
    held_out("nearest", [2000, 64_000], |n, r| {
        let arguments = [r.words(n, 9), r.signal(10 * n), r.signal(10 * 8), Int(10), Int(8), Int(n)];
        Problem::line(n, arguments).with_strays(0.001)
    }),
];

#[rustfmt::skip]
const DSPLIB: &[Workload] = &[
    dsplib("add_float", &["DSPF_sp_vecadd"], 128 * K, |n, r| {
        Problem::line(n, [r.signal(n), r.signal(n), r.signal(n), Int(n)])
    }),
    dsplib("add_short", &["DSP_add16"], 256 * K, |n, r| {
        Problem::line(n, [r.shorts(n), r.shorts(n), r.shorts(n), Int(n)])
    }),
    dsplib("fir_float", &["DSPF_sp_fir_gen", "DSPF_sp_fir_r2"], 8 * K, |n, r| {
        Problem::line(n, [r.signal(n + 63), r.signal(64), r.signal(n), Int(64), Int(n)])
    }),
    dsplib("fir_short", &["DSP_fir_gen", "DSP_fir_r8", "DSP_fir_r8_hM16_rM8A8X8"], 16 * K, |n, r| {
        Problem::line(n, [r.shorts(n + 63), r.shorts(64), r.shorts(n), Int(64), Int(n)])
    }),
    dsplib("matmul_float", &["DSPF_sp_mat_mul"], 96, |n, r| {
        Problem::grid(n, n, [r.signal(n * n), Int(n), Int(n), r.signal(n * n), Int(n), r.signal(n * n)])
    }),
    dsplib("matmul_short", &["DSP_mat_mul"], 96, |n, r| {
        let [a, b, c] = [(); 3].map(|()| r.shorts(n * n));
        Problem::grid(n, n, [a, Int(n), Int(n), b, Int(n), c, Int(12)])
    }),
];

const INTRINSICS: &[Workload] = &[Workload {
    set: Set::Intrinsics,
    ..tuning("sgemm", [256; 2], |n, r| {
        Problem::line(n / 64, matrices(n, r)).in_groups(1, 1)
    })
}];

/// A filter from an image of so many channels to one of a single channel, in the ratio 16:9.
fn image(width: usize, channels: usize, noise: &mut Noise) -> Problem {
    let height = width * 9 / 16;
    let [out, input] = [1, channels].map(|it| noise.bytes(it * width * height));
    Problem::grid(width, height, [out, input, Int(width), Int(height)])
}

fn matrices(order: usize, noise: &mut Noise) -> [Argument; 4] {
    let [c, a, b] = [(); 3].map(|()| noise.signal(order * order));
    [c, a, b, Int(order)]
}
