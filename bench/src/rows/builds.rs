//! Compiling. Each row runs up to a first result, since an implementation may put off code
//! generation until a kernel is launched.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::{Program, Session};

use super::{Row, feature};
use crate::timing::{collect, repeat, timed};

/// The constant of the sources that are built again and again.
pub const SEEN: u32 = 7;
/// The second argument of their kernel.
pub const MIX_ROUNDS: u32 = 3;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    feature("build-small", "Build and run: 1 function", || build(1, never_seen)),
    feature("build-large", "100", || build(100, never_seen)),
    feature("link-small", "Compile two sources, link and run", || link(1)),
    feature("link-large", "", || link(100)),
    feature("cached-small", "Build again and run", || build(1, || SEEN)),
    feature("cached-large", "", || build(100, || SEEN)),
    feature("binary-small", "Load a binary and run", || load(1)),
    feature("binary-large", "", || load(100)),
];

/// A constant that makes a source miss every cache.
pub fn never_seen() -> u32 {
    RandomState::new().hash_one(()) as u32
}

/// Defines `mix_all`, which passes a value through so many functions.
pub fn library(functions: u32, seed: u32) -> String {
    let define = |n| {
        format!(
            "uint mix{n}(uint x, uint rounds) {{
                for (uint i = 0; i < rounds; i++)
                    x = rotate(x ^ {seed}u, {n}u) * 33 + max(i, x >> 28);
                return x;
            }}\n"
        )
    };
    let definitions: String = (0..functions).map(define).collect();
    let calls: String = (0..functions)
        .map(|n| format!("x = mix{n}(x, rounds);"))
        .collect();
    format!("{definitions} uint mix_all(uint x, uint rounds) {{ {calls} return x; }}")
}

pub fn kernel(seed: u32) -> String {
    format!(
        "uint mix_all(uint x, uint rounds);
        kernel void k(global uint *out, uint rounds) {{ *out = mix_all({seed}u, rounds); }}"
    )
}

/// A whole program, whose kernel is `k`.
pub fn source(functions: u32, seed: u32) -> String {
    library(functions, seed) + &kernel(seed)
}

pub fn check(result: u32, functions: u32, seed: u32) -> Result<()> {
    let mix = |x: u32, n| {
        (0..MIX_ROUNDS).fold(x, |x, i| {
            (x ^ seed)
                .rotate_left(n)
                .wrapping_mul(33)
                .wrapping_add(i.max(x >> 28))
        })
    };
    ensure!(
        result == (0..functions).fold(seed, mix),
        "the kernel's result is wrong"
    );
    Ok(())
}

fn run_and_check(cl: &Session, program: &Program, functions: u32, seed: u32) -> Result<()> {
    let result = cl.result(&mut program.kernel("k")?, &[&MIX_ROUNDS])?;
    check(result, functions, seed)
}

fn load(functions: u32) -> Result<Duration> {
    let cl = Session::open()?;
    let binaries = cl.build(source(functions, SEEN), "")?.binaries()?;
    let samples = repeat(|| {
        let (program, _) = cl
            .context
            .program_from_binaries(&[(&cl.device, &binaries[0])]);
        let program = program?;
        program.build("")?;
        run_and_check(&cl, &program, functions, SEEN)
    })?;
    Ok(samples.median())
}

fn build(functions: u32, seed: fn() -> u32) -> Result<Duration> {
    let cl = Session::open()?;
    let samples = collect(|| {
        let seed = seed();
        let source = source(functions, seed);
        timed(|| run_and_check(&cl, &cl.build(source, "")?, functions, seed))
    })?;
    Ok(samples.median())
}

fn link(functions: u32) -> Result<Duration> {
    let cl = Session::open()?;
    let samples = collect(|| {
        let seed = never_seen();
        let (library, kernel) = (
            cl.context.program(library(functions, seed))?,
            cl.context.program(kernel(seed))?,
        );
        timed(|| {
            library.compile("", &[])?;
            kernel.compile("", &[])?;
            run_and_check(
                &cl,
                &cl.context.link(&[&kernel, &library], "")?,
                functions,
                seed,
            )
        })
    })?;
    Ok(samples.median())
}
