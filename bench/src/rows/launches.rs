//! The fixed costs: launching, starting up and standing by.

use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use opencl_client::sys::{CL_DEVICE_NAME, CL_DRIVER_VERSION};
use opencl_client::{HostMemory, Session, processes};

use super::{Counter, Goal, Row, row};
use crate::process::own_time;
use crate::timing::{Samples, collect, repeat, timed};

const TWICE: Goal = Goal::FasterPeer(2.0);
const HALF: Goal = Goal::Pocl(0.5);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("launch", "Enqueue one tiny kernel and finish", || median(1)).aiming_at(TWICE),
    row("stream", "Each of 2,000 dependent kernels", || Ok(median(2000)? / 2000)).aiming_at(TWICE),
    row("round-trip", "Write 4 KiB, run a kernel, read it back", round_trip).aiming_at(TWICE),
    row("start-up", "Process start to first result, build cached", start_up).aiming_at(TWICE),
    row("first-context", "A new process's first context, one write and the release", new_process),
    row("paused", "One launch after a pause of 1 ms", launch_after_pause),
    row("busy-median", "One launch while every core has other work", || Ok(busy_launches()?.median())).aiming_at(HALF),
    row("busy-mean", "The same as a mean, in which rare long waits count", || Ok(busy_launches()?.mean())).aiming_at(HALF),
    row("idle", "CPU time in an idle second", idle),
];

fn median(per_finish: u32) -> Result<Duration> {
    Ok(launches(per_finish)?.median())
}

fn launches(per_finish: u32) -> Result<Samples> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    let samples = repeat(|| {
        for _ in 0..per_finish {
            cl.queue.enqueue().launch(&counter.kernel, 1)?;
        }
        cl.queue.finish()
    })?;
    counter.check(&cl, samples.runs * per_finish)?;
    Ok(samples)
}

fn launch_after_pause() -> Result<Duration> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    let samples = collect(|| {
        thread::sleep(Duration::from_millis(1));
        Ok(timed(|| {
            cl.queue.enqueue().launch(&counter.kernel, 1)?;
            cl.queue.finish()
        })?)
    })?;
    counter.check(&cl, samples.runs)?;
    Ok(samples.median())
}

/// Only the read blocks, which is the fastest way to ask for this.
fn round_trip() -> Result<Duration> {
    const WORDS: usize = 1024;
    let cl = Session::open()?;
    let counter = Counter::new(&cl, WORDS)?;
    let (input, mut output) = (HostMemory::new(&[0; WORDS]), [0_u32; WORDS]);
    let mut stamp = 0;
    let samples = collect(|| {
        // Not the last output, so that a skipped write shows.
        stamp += 2;
        input.store(&[stamp; WORDS]);
        let time = timed(|| {
            cl.queue.enqueue().start_write(&counter.words, 0, input)?;
            cl.queue.enqueue().launch(&counter.kernel, WORDS)?;
            cl.queue.enqueue().read(&counter.words, 0, &mut output)
        })?;
        ensure!(output == [stamp + 1; WORDS], "wrong data came back");
        Ok(time)
    })?;
    Ok(samples.median())
}

/// Runs one kernel, and then names the device.
pub fn first_result() -> Result<()> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    cl.queue.enqueue().launch(&counter.kernel, 1)?;
    counter.check(&cl, 1)?;
    let text = |name| cl.device.info(name).text();
    println!("{}, on {}", text(CL_DRIVER_VERSION)?, text(CL_DEVICE_NAME)?);
    Ok(())
}

/// The time that the process then takes to end is not counted.
fn start_up() -> Result<Duration> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("first-result").stdout(Stdio::piped());
    let samples = collect(|| {
        let start = Instant::now();
        let mut child = command.spawn()?;
        let output = child.stdout.as_mut().context("a pipe")?;
        BufReader::new(output).read_line(&mut String::new())?;
        let time = start.elapsed();
        ensure!(child.wait()?.success(), "the program failed");
        Ok(time)
    })?;
    Ok(samples.median())
}

/// Prints the nanoseconds from the first OpenCL call to the release of all that one write needs.
pub fn first_context() -> Result<()> {
    let start = Instant::now();
    let cl = Session::open()?;
    let buffer = cl.context.buffer(0, 4096)?;
    cl.queue.enqueue().write(&buffer, 0, &[7_u32; 1024])?;
    let written = start.elapsed();
    ensure!(cl.read::<u32>(&buffer)? == [7; 1024], "wrong data arrived");
    let start = Instant::now();
    drop((buffer, cl));
    print!("{}", (written + start.elapsed()).as_nanos());
    Ok(())
}

fn new_process() -> Result<Duration> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("first-context");
    Ok(collect(|| own_time(&mut command))?.median())
}

fn busy_launches() -> Result<Samples> {
    let done = AtomicBool::new(false);
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        for _ in 0..cores {
            scope.spawn(|| (0_u64..).map(black_box).find(|_| done.load(Relaxed)));
        }
        let samples = launches(1);
        done.store(true, Relaxed);
        samples
    })
}

fn idle() -> Result<Duration> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    cl.queue.enqueue().launch(&counter.kernel, 1)?;
    counter.check(&cl, 1)?;
    // Any implementation may spin for a moment before it sleeps.
    thread::sleep(Duration::from_millis(100));
    Ok(processes::cpu_time_during(|| {
        thread::sleep(Duration::from_secs(1))
    }))
}
