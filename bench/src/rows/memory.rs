//! Moving data.

use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::sys::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR};
use opencl_client::{Buffer, HostMemory, Session, Window};
use zerocopy::IntoBytes;

use super::{Row, feature};
use crate::timing::repeat;

pub const SMALL: usize = 4 << 10;
pub const LARGE: usize = 64 << 20;
pub const PATTERN: u32 = 0x0102_0304;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    feature("write-small", "Blocking write: 4 KiB", || write(SMALL)),
    feature("write-large", "64 MiB", || write(LARGE)),
    feature("read-small", "Blocking read", || read(SMALL)),
    feature("read-large", "", || read(LARGE)),
    feature("copy-small", "Copy", || copy(SMALL)),
    feature("copy-large", "", || copy(LARGE)),
    feature("rectangle-small", "Copy of half of each row", || rectangle(SMALL)),
    feature("rectangle-large", "", || rectangle(LARGE)),
    feature("rows-small", "Write of half of each row, and read back", || half_rows(SMALL)),
    feature("rows-large", "", || half_rows(LARGE)),
    feature("fill-small", "Fill", || fill(SMALL)),
    feature("fill-large", "", || fill(LARGE)),
    feature("map-small", "Map and unmap", || map(SMALL)),
    feature("map-large", "", || map(LARGE)),
    feature("mirror-small", "The same with `CL_MEM_USE_HOST_PTR`", || map_mirror(SMALL)),
    feature("mirror-large", "", || map_mirror(LARGE)),
    feature("migrate-small", "Migrate", || migrate(SMALL)),
    feature("migrate-large", "", || migrate(LARGE)),
    feature("create-small", "Create, write and release", || create(SMALL)),
    feature("create-large", "", || create(LARGE)),
    feature("initial-small", "Create with `CL_MEM_COPY_HOST_PTR` and release", || create_copy(SMALL)),
    feature("initial-large", "", || create_copy(LARGE)),
];

/// So many bytes of words that all differ.
pub fn words(size: usize) -> Vec<u32> {
    (1..=(size / 4) as u32).collect()
}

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
        let data = words(size);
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
        commands: impl FnMut() -> opencl_client::Result,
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

/// The left half of a square of bytes.
#[derive(Clone, Copy)]
struct Half {
    window: Window,
    region: [usize; 3],
}

impl Half {
    fn of(size: usize) -> Self {
        let side = size.isqrt();
        let window = Window {
            row_pitch: side,
            ..Window::default()
        };
        let region = [side / 2, side, 1];
        Self { window, region }
    }

    /// The word at `index`, once this half of `data` has been copied over zeros.
    fn word(&self, data: &[u32], index: usize) -> u32 {
        let is_inside = 4 * index % self.window.row_pitch < self.region[0];
        data[index] * u32::from(is_inside)
    }
}

fn rectangle(size: usize) -> Result<Duration> {
    let (bench, half) = (Bench::new(size)?, Half::of(size));
    let (from, to) = ((&bench.source, half.window), (&bench.target, half.window));
    let copy = || {
        bench.cl.queue.enqueue().copy_box(from, to, half.region)?;
        bench.cl.queue.finish()
    };
    bench.time(copy, |index| half.word(&bench.data, index))
}

fn half_rows(size: usize) -> Result<Duration> {
    let (bench, half @ Half { window, region }) = (Bench::new(size)?, Half::of(size));
    let (queue, target) = (&bench.cl.queue, (&bench.target, window));
    let mut back = vec![0_u32; size / 4];
    let there_and_back = || {
        (queue.enqueue()).write_box((bench.data.as_bytes(), window), target, region)?;
        (queue.enqueue()).read_box(target, (back.as_mut_bytes(), window), region)
    };
    let time = bench.time(there_and_back, |index| half.word(&bench.data, index))?;
    ensure!(
        back == bench.cl.read::<u32>(&bench.target)?,
        "wrong data came back"
    );
    Ok(time)
}

fn fill(size: usize) -> Result<Duration> {
    let bench @ Bench { cl, target, .. } = &Bench::new(size)?;
    let fill = || {
        cl.queue.enqueue().fill(target, PATTERN, 0, size)?;
        cl.queue.finish()
    };
    bench.time(fill, |_| PATTERN)
}

fn map(size: usize) -> Result<Duration> {
    let cl = Session::open()?;
    change_through_maps(&cl, &cl.zeros::<u32>(size / 4)?, size)
}

fn map_mirror(size: usize) -> Result<Duration> {
    let (cl, host) = (Session::open()?, HostMemory::new(&vec![0; size / 4]));
    let buffer = cl.context.buffer_over(CL_MEM_USE_HOST_PTR, host)?;
    change_through_maps(&cl, &buffer, size)
}

pub fn change_through_maps(cl: &Session, target: &Buffer, size: usize) -> Result<Duration> {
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

fn migrate(size: usize) -> Result<Duration> {
    let bench @ Bench { cl, target, .. } = &Bench::new(size)?;
    let migrate = || {
        cl.queue.enqueue().migrate(target, 0)?;
        cl.queue.finish()
    };
    bench.time(migrate, |_| 0)
}

fn create(size: usize) -> Result<Duration> {
    creations(size, |cl, data| {
        let buffer = cl.context.buffer(CL_MEM_READ_WRITE, size)?;
        cl.queue.enqueue().write(&buffer, 0, data).map(|()| buffer)
    })
}

fn create_copy(size: usize) -> Result<Duration> {
    creations(size, |cl, data| cl.context.buffer_from(data))
}

pub fn creations(
    size: usize,
    create: impl Fn(&Session, &[u32]) -> opencl_client::Result<Buffer>,
) -> Result<Duration> {
    let (cl, data, mut last) = (Session::open()?, words(size), None);
    let samples = repeat(|| {
        last = None;
        create(&cl, &data).map(|buffer| last = Some(buffer))
    })?;
    ensure!(
        last.is_some_and(|buffer| cl.read(&buffer) == Ok(data)),
        "wrong data arrived"
    );
    Ok(samples.median())
}
