//! What kernels ask of the device: atomics and `printf`.

use std::fs;
use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::{Kernel, Range, Session};

use super::{Row, feature};
use crate::timing::{Samples, repeat};

const GROUP: usize = 256;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    feature("atomic-small", "Global histogram: 256 items", || histogram(GLOBAL, GROUP)),
    feature("atomic-large", "1 Mi", || histogram(GLOBAL, 1 << 20)),
    feature("local-small", "The same through local memory", || histogram(LOCAL, GROUP)),
    feature("local-large", "", || histogram(LOCAL, 1 << 20)),
    feature("printf-small", "`printf` to a file: 1 line", || printf(1)),
    feature("printf-large", "4,096", || printf(4096)),
];

const GLOBAL: &str = "
    kernel void histogram(global uint *totals, global const uchar *values) {
        atomic_inc(&totals[values[get_global_id(0)]]);
    }";

const LOCAL: &str = "
    kernel void histogram(global uint *totals, global const uchar *values) {
        local uint bins[256];
        size_t own = get_local_id(0);
        bins[own] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&bins[values[get_global_id(0)]]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (bins[own]) atomic_add(&totals[own], bins[own]);
    }";

fn launches(cl: &Session, kernel: &Kernel, items: usize) -> Result<Samples> {
    repeat(|| {
        cl.queue
            .enqueue()
            .launch(kernel, Range::in_groups(items, items.min(GROUP)))?;
        cl.queue.finish()
    })
}

fn histogram(source: &str, items: usize) -> Result<Duration> {
    let cl = Session::open()?;
    let values: Vec<u8> = (0..items).map(|item| (item * item % 251) as u8).collect();
    let (totals, input) = (cl.zeros::<u32>(256)?, cl.context.buffer_from(&values)?);
    let mut kernel = cl.kernel(source)?;
    kernel.set_all(&[&totals, &input])?;
    let samples = launches(&cl, &kernel, items)?;

    let mut expected = vec![0; 256];
    for value in values {
        expected[usize::from(value)] += samples.runs;
    }
    ensure!(
        cl.read::<u32>(&totals)? == expected,
        "the histogram is wrong"
    );
    Ok(samples.median())
}

fn printf(lines: usize) -> Result<Duration> {
    let output = "/proc/self/fd/1";
    let earlier = fs::metadata(output)?.len() as usize;
    let cl = Session::open()?;
    let kernel = cl.kernel(
        r#"kernel void print(void) {
            printf("item %4u: %.2f %v2hld\n", (uint)get_global_id(0), 1.5f, (int2)(2, 3));
        }"#,
    )?;
    let samples = launches(&cl, &kernel, lines)?;

    // Intel's runtime leaves the last lines in C's buffer, and is not charged for them.
    // SAFETY: a null stream stands for all of them.
    unsafe { nix::libc::fflush(std::ptr::null_mut()) };
    ensure!(
        fs::metadata(output)?.is_file(),
        "this row needs its output sent to a file"
    );
    let printed = fs::read_to_string(output)?;
    let intact = printed[earlier..]
        .lines()
        .filter(|line| line.starts_with("item ") && line.ends_with(": 1.50 2,3"));
    ensure!(
        intact.count() == lines * samples.runs as usize,
        "lines are missing or broken"
    );
    Ok(samples.median())
}
