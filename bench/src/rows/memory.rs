//! Moving data.

use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE};
use opencl_client::{Buffer, Session, Window};

use super::{Row, feature};
use crate::timing::repeat;

const SMALL: usize = 4 << 10;
const LARGE: usize = 64 << 20;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    feature("write-small", "a blocking write of 4 KiB", || write(SMALL)),
    feature("write-large", "of 64 MiB", || write(LARGE)),
    feature("read-small", "a blocking read of 4 KiB", || read(SMALL)),
    feature("read-large", "of 64 MiB", || read(LARGE)),
    feature("copy-small", "copy 4 KiB between buffers and finish", || copy(SMALL)),
    feature("copy-large", "64 MiB", || copy(LARGE)),
    feature("rectangle-small", "copy the left half of each row of 4 KiB", || rectangle(SMALL)),
    feature("rectangle-large", "of 64 MiB", || rectangle(LARGE)),
    feature("fill-small", "fill 4 KiB with a word and finish", || fill(SMALL)),
    feature("fill-large", "64 MiB", || fill(LARGE)),
    feature("map-small", "map 4 KiB, change a word, unmap and finish", || map(SMALL)),
    feature("map-large", "64 MiB", || map(LARGE)),
    feature("create-small", "create a buffer of 4 KiB, write it, release it", || create(SMALL)),
    feature("create-large", "of 64 MiB", || create(LARGE)),
];

/// Data on the host, a buffer that holds the same, and one that holds zeros.
struct Bench {
    cl: Session,
    data: Vec<u32>,
    source: Buffer,
    target: Buffer,
}

impl Bench {
    fn new(size: usize) -> Result<Self> {
        let cl = Session::open()?;
        let data: Vec<u32> = (1..).take(size / 4).collect();
        let (source, target) = (cl.context.buffer_from(&data)?, cl.zeros::<u32>(data.len())?);
        Ok(Self {
            cl,
            data,
            source,
            target,
        })
    }

    /// Times commands up to their end, and checks the word that they leave at each index.
    fn time(
        &self,
        commands: impl Fn() -> opencl_client::Result,
        expected: impl Fn(usize) -> u32,
    ) -> Result<Duration> {
        let samples = repeat(commands)?;
        let words = self.cl.read::<u32>(&self.target)?;
        ensure!(
            words.into_iter().eq((0..self.data.len()).map(expected)),
            "wrong data arrived"
        );
        Ok(samples.median())
    }
}

fn write(size: usize) -> Result<Duration> {
    let bench @ Bench {
        cl, data, target, ..
    } = &Bench::new(size)?;
    bench.time(
        || cl.queue.enqueue().write(target, 0, data),
        |index| data[index],
    )
}

fn read(size: usize) -> Result<Duration> {
    let Bench {
        cl, data, source, ..
    } = &Bench::new(size)?;
    let mut words = vec![0; data.len()];
    let samples = repeat(|| cl.queue.enqueue().read(source, 0, &mut words))?;
    ensure!(words == *data, "wrong data arrived");
    Ok(samples.median())
}

fn copy(size: usize) -> Result<Duration> {
    let bench @ Bench {
        cl,
        data,
        source,
        target,
    } = &Bench::new(size)?;
    let copy = || {
        cl.queue.enqueue().copy((source, 0), (target, 0), size)?;
        cl.queue.finish()
    };
    bench.time(copy, |index| data[index])
}

fn rectangle(size: usize) -> Result<Duration> {
    let bench @ Bench {
        cl,
        data,
        source,
        target,
    } = &Bench::new(size)?;
    let side = size.isqrt();
    let window = Window {
        row_pitch: side,
        ..Window::default()
    };
    let copy = || {
        cl.queue
            .enqueue()
            .copy_box((source, window), (target, window), [side / 2, side, 1])?;
        cl.queue.finish()
    };
    bench.time(copy, |index| {
        if 4 * index % side < side / 2 {
            data[index]
        } else {
            0
        }
    })
}

fn fill(size: usize) -> Result<Duration> {
    const PATTERN: u32 = 0x0102_0304;
    let bench @ Bench { cl, target, .. } = &Bench::new(size)?;
    let fill = || {
        cl.queue.enqueue().fill(target, PATTERN, 0, size)?;
        cl.queue.finish()
    };
    bench.time(fill, |_| PATTERN)
}

fn map(size: usize) -> Result<Duration> {
    let Bench { cl, target, .. } = &Bench::new(size)?;
    let samples = repeat(|| {
        let mut mapping = cl
            .queue
            .enqueue()
            .map(target, CL_MAP_READ | CL_MAP_WRITE, 0, size)?;
        mapping.words()[0] += 1;
        cl.queue.enqueue().unmap(mapping)?;
        cl.queue.finish()
    })?;
    ensure!(
        cl.read::<u32>(target)?[0] == samples.runs,
        "a change was lost"
    );
    Ok(samples.median())
}

fn create(size: usize) -> Result<Duration> {
    let Bench { cl, data, .. } = &Bench::new(size)?;
    let mut last = None;
    let samples = repeat(|| {
        last = None;
        let buffer = last.insert(cl.context.buffer(CL_MEM_READ_WRITE, size)?);
        cl.queue.enqueue().write(buffer, 0, data)
    })?;
    ensure!(
        last.is_some_and(|buffer| cl.read(&buffer).as_ref() == Ok(data)),
        "wrong data arrived"
    );
    Ok(samples.median())
}
