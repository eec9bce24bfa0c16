//! The typed Rust API. The peers' times are those of the same jobs through their C API.

use std::time::Duration;

use anyhow::{Result, ensure};
use sidecore_runtime::{Array, Kernel, Program, Queue, Range};

use super::builds::{self, MIX_ROUNDS, never_seen};
use super::memory::{self, LARGE, SMALL};
use super::{COUNT, Row, check_counts, row};
use crate::timing::{collect, repeat, timed};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("rust-run-small", "`Queue::run` and `finish`: 1 kernel", || run(1)).like("launch"),
    row("rust-run-large", "each of 2,000", || run(2000)).like("stream"),
    row("rust-write-small", "`Array::write`: 4 KiB", || write(SMALL)).like("write-small"),
    row("rust-write-large", "64 MiB", || write(LARGE)).like("write-large"),
    row("rust-read-small", "`Array::read`", || read(SMALL)).like("read-small"),
    row("rust-read-large", "", || read(LARGE)).like("read-large"),
    row("rust-copy-small", "`Array::copy_from`", || copy(SMALL)).like("copy-small"),
    row("rust-copy-large", "", || copy(LARGE)).like("copy-large"),
    row("rust-fill-small", "`Array::fill`", || fill(SMALL)).like("fill-small"),
    row("rust-fill-large", "", || fill(LARGE)).like("fill-large"),
    row("rust-create-small", "`Array::from_slice`", || create(SMALL)).like("initial-small"),
    row("rust-create-large", "", || create(LARGE)).like("initial-large"),
    row("rust-zeros-small", "`Array::zeros`, `slice` and `to_vec`", || zeros(SMALL)).alone(),
    row("rust-zeros-large", "", || zeros(LARGE)).alone(),
    row("rust-build-small", "`Program::compile` and run: 1 function", || build(1)).like("build-small"),
    row("rust-build-large", "100", || build(100)).like("build-large"),
    row("rust-link-small", "`begin_compile` twice, `begin_link` and run", || link(1)).like("link-small"),
    row("rust-link-large", "", || link(100)).like("link-large"),
    row("rust-load-small", "`Program::load` and run", || load(1)).like("binary-small"),
    row("rust-load-large", "", || load(100)).like("binary-large"),
];

fn run(per_finish: u32) -> Result<Duration> {
    let queue = Queue::open()?;
    let mut count = Kernel::new(&Program::compile(queue.context(), COUNT, "")?, "count")?;
    let word = Array::<u32>::zeros(&queue, 1)?;
    let samples = repeat(|| {
        for _ in 0..per_finish {
            queue.run(&mut count, &Range::new(&[1]), &[&word])?;
        }
        queue.finish()
    })?;
    check_counts(&word.to_vec(&queue)?, samples.runs * per_finish)?;
    Ok(samples.median() / per_finish)
}

/// Times a job that must put `data` in an array which starts as zeros.
fn transfer(
    data: &[u32],
    job: impl Fn(&Queue, &mut Array<u32>, &Array<u32>) -> sidecore_runtime::Result<()>,
) -> Result<Duration> {
    let queue = Queue::open()?;
    let source = Array::from_slice(queue.context(), data)?;
    let mut target = Array::zeros(&queue, data.len())?;
    let samples = repeat(|| job(&queue, &mut target, &source).and_then(|()| queue.finish()))?;
    ensure!(target.to_vec(&queue)? == data, "wrong data arrived");
    Ok(samples.median())
}

fn write(size: usize) -> Result<Duration> {
    let data = memory::words(size);
    transfer(&data, |queue, target, _| target.write(queue, 0, &data))
}

fn copy(size: usize) -> Result<Duration> {
    transfer(&memory::words(size), |queue, target, source| {
        target.copy_from(queue, 0, source).map(drop)
    })
}

fn fill(size: usize) -> Result<Duration> {
    let data = vec![memory::PATTERN; size / 4];
    transfer(&data, |queue, target, _| {
        target.fill(queue, data[0]).map(drop)
    })
}

fn create(size: usize) -> Result<Duration> {
    let data = memory::words(size);
    transfer(&data, |queue, target, _| {
        Array::from_slice(queue.context(), &data).map(|new| *target = new)
    })
}

fn read(size: usize) -> Result<Duration> {
    let (queue, data) = (Queue::open()?, memory::words(size));
    let source = Array::from_slice(queue.context(), &data)?;
    let mut words = vec![0; data.len()];
    let samples = repeat(|| source.read(&queue, 0, &mut words))?;
    ensure!(words == data, "wrong data arrived");
    Ok(samples.median())
}

fn zeros(size: usize) -> Result<Duration> {
    let (queue, length, mut words) = (Queue::open()?, size / 4, Vec::new());
    let samples = repeat(|| {
        let array = Array::<u32>::zeros(&queue, length)?;
        array.slice(0..length)?.to_vec(&queue).map(|it| words = it)
    })?;
    ensure!(words == vec![0; length], "wrong data arrived");
    Ok(samples.median())
}

fn run_and_check(queue: &Queue, program: &Program, functions: u32, seed: u32) -> Result<()> {
    let (mut kernel, result) = (Kernel::new(program, "k")?, Array::zeros(queue, 1)?);
    queue.run(&mut kernel, &Range::new(&[1]), &[&result, &MIX_ROUNDS])?;
    builds::check(result.to_vec(queue)?[0], functions, seed)
}

fn build(functions: u32) -> Result<Duration> {
    let queue = Queue::open()?;
    let samples = collect(|| {
        let seed = never_seen();
        let source = builds::source(functions, seed);
        timed(|| {
            let program = Program::compile(queue.context(), source, "")?;
            run_and_check(&queue, &program, functions, seed)
        })
    })?;
    Ok(samples.median())
}

fn link(functions: u32) -> Result<Duration> {
    let queue = Queue::open()?;
    let (context, devices) = (queue.context(), queue.context().devices());
    let samples = collect(|| {
        let seed = never_seen();
        let sources = [builds::kernel(seed), builds::library(functions, seed)];
        let objects = sources.map(|it| Program::from_source(context, it));
        timed(|| {
            for object in &objects {
                object
                    .begin_compile(devices, "".into(), Vec::new())?
                    .run()?;
            }
            let (program, job) = Program::begin_link(context, devices, "".into(), &objects)?;
            job.run()?;
            run_and_check(&queue, &program, functions, seed)
        })
    })?;
    Ok(samples.median())
}

fn load(functions: u32) -> Result<Duration> {
    let (queue, seed) = (Queue::open()?, builds::SEEN);
    let context = queue.context();
    let built = Program::compile(context, builds::source(functions, seed), "")?;
    let binary = built.build_for(&context.devices()[0])?.binary;
    let binary = binary.expect("it has been built");
    let samples = repeat(|| {
        let program = Program::load(context, binary.bytes())?;
        run_and_check(&queue, &program, functions, seed)
    })?;
    Ok(samples.median())
}
