//! Compiling. Each row runs up to a first result, since an implementation may put off code
//! generation until a kernel is launched.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::{Program, Session};

use super::{Row, feature};
use crate::timing::{collect, timed};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    feature("build-small", "build new source with 1 function, and run it", || build(1, never_seen)),
    feature("build-large", "with 100 functions", || build(100, never_seen)),
    feature("link-small", "compile two new sources, link them, and run that", || link(1)),
    feature("link-large", "with 100 functions", || link(100)),
    feature("cached-small", "build source that was built before, and run it", || build(1, || 7)),
    feature("cached-large", "with 100 functions", || build(100, || 7)),
];

/// A constant that makes a source miss every cache.
fn never_seen() -> u32 {
    RandomState::new().hash_one(()) as u32
}

/// Defines `mix_all`, which passes a value through so many functions.
fn library(functions: u32, seed: u32) -> String {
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

fn kernel(seed: u32) -> String {
    format!(
        "uint mix_all(uint x, uint rounds);
        kernel void k(global uint *out, uint rounds) {{ *out = mix_all({seed}u, rounds); }}"
    )
}

fn run_and_check(cl: &Session, program: &Program, functions: u32, seed: u32) -> Result<()> {
    const ROUNDS: u32 = 3;
    let mix = |x: u32, n| {
        (0..ROUNDS).fold(x, |x, i| {
            (x ^ seed)
                .rotate_left(n)
                .wrapping_mul(33)
                .wrapping_add(i.max(x >> 28))
        })
    };
    let result: u32 = cl.result(&mut program.kernel("k")?, &[&ROUNDS])?;
    ensure!(
        result == (0..functions).fold(seed, mix),
        "the kernel's result is wrong"
    );
    Ok(())
}

fn build(functions: u32, seed: fn() -> u32) -> Result<Duration> {
    let cl = Session::open()?;
    let samples = collect(|| {
        let seed = seed();
        let source = library(functions, seed) + &kernel(seed);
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
