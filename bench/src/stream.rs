//! Blocks of audio, as a real-time thread would send them: how long until each one's callback.
//!
//! The implementations run side by side, so that all see the same load at every moment.

use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Args;
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use nix::unistd::setsid;
use opencl_client::sys::CL_COMPLETE;
use opencl_client::{HostMemory, Session};

use crate::contest::{Contest, Contestants, Implementation};

const FRAMES: usize = 64;
const CHANNELS: usize = 2;
const SAMPLES: usize = FRAMES * CHANNELS;
const PERIOD: Duration = Duration::from_nanos(1_000_000_000 * FRAMES as u64 / 48_000);
/// How many blocks may be under way.
const SLOTS: usize = 64;
/// Not counted: lazy compilation, and the start of the other implementations.
const WARM_UP: Duration = Duration::from_secs(2);
const SHARES: [(&str, f64); 5] = [
    ("median", 0.5),
    ("99%", 0.99),
    ("99.9%", 0.999),
    ("99.99%", 0.9999),
    ("worst", 1.0),
];

#[derive(Args)]
pub struct Comparison {
    #[arg(long, default_value_t = 600)]
    seconds: u64,
    /// Threads that only burn time; by default one for each core
    #[arg(long)]
    load: Option<usize>,
    #[command(flatten)]
    contestants: Contestants,
}

pub fn compare(comparison: Comparison) -> Result<()> {
    let (contest, cores) = (
        Contest::new(comparison.contestants)?,
        thread::available_parallelism()?.get(),
    );
    let (load, seconds) = (comparison.load.unwrap_or(cores), comparison.seconds);
    let start = |implementation| {
        let mut client = contest.client(implementation)?;
        client.args(["stream-blocks", &seconds.to_string()]);
        anyhow::Ok(client.stdout(Stdio::piped()).spawn()?)
    };
    let clients: Vec<_> = Implementation::ALL
        .into_iter()
        .map(start)
        .collect::<Result<_>>()?;
    let is_over = AtomicBool::new(false);
    let (outputs, runnable) = thread::scope(|scope| {
        let burn = || {
            while !is_over.load(Relaxed) {
                std::hint::spin_loop();
            }
        };
        (0..load).for_each(|_| drop(scope.spawn(burn)));
        let runnable = scope.spawn(|| mean_runnable(&is_over));
        let outputs = Vec::from_iter(clients.into_iter().map(|it| it.wait_with_output()));
        is_over.store(true, Relaxed);
        (outputs, runnable.join().expect("it does not panic"))
    });
    println!(
        "{FRAMES}-frame blocks every {PERIOD:.2?} for {seconds} s on {cores} cores, beside {load} busy \
         threads; {:.1} threads were runnable on average.\n",
        runnable?
    );
    let headings = SHARES.iter().map(|it| it.0).chain(["blocks", "late"]);
    println!("{:<9}{}", "", cells(headings));
    for (name, output) in Implementation::ALL
        .map(Implementation::name)
        .iter()
        .zip(outputs)
    {
        let output = output?;
        ensure!(output.status.success(), "{name}: {}", output.status);
        print!("{name:<9}{}", String::from_utf8(output.stdout)?);
    }
    Ok(())
}

fn cells(texts: impl Iterator<Item = impl AsRef<str>>) -> String {
    texts.map(|it| format!("{:>10}", it.as_ref())).collect()
}

/// On the whole machine, but for the thread that looks.
fn mean_runnable(is_over: &AtomicBool) -> Result<f64> {
    let (mut total, mut looks) = (0.0, 0.0);
    while !is_over.load(Relaxed) {
        let text = fs::read_to_string("/proc/loadavg")?;
        let count = text
            .split([' ', '/'])
            .nth(3)
            .context("an odd /proc/loadavg")?;
        (total, looks) = (total + count.parse::<f64>()? - 1.0, looks + 1.0);
        thread::sleep(Duration::from_millis(100));
    }
    Ok(total / looks)
}

/// Streams on the loader's first platform, and prints one line of the table.
pub fn stream_blocks(seconds: u64) -> Result<()> {
    // Linux shares time out by session, and would take the three and their load for one program.
    setsid()?;
    set_pdeathsig(Signal::SIGKILL)?;
    let cl = Session::open()?;
    let mut gain = cl.kernel(
        "kernel void gain(global const int *in, global int *out) {
            out[get_global_id(0)] = in[get_global_id(0)] * 3;
        }",
    )?;
    let (input, output) = (cl.zeros::<u32>(SAMPLES)?, cl.zeros::<u32>(SAMPLES)?);
    cl.run(&mut gain, SAMPLES, &[&input, &output])?;

    let (report, reports) = mpsc::channel();
    let slots = [(); SLOTS].map(|()| [(); 2].map(|()| HostMemory::new(&[0; SAMPLES])));
    let (mut latencies, began) = (Vec::new(), Instant::now());
    let mut record = |(block, status, sent, heard): (usize, i32, Instant, Instant)| {
        let is_right = slots[block % SLOTS][1].load() == [block as u32 * 3; SAMPLES];
        ensure!(status == CL_COMPLETE && is_right, "block {block} is wrong");
        latencies.extend((sent > began + WARM_UP).then(|| heard - sent));
        Ok(())
    };
    let (mut block, mut is_busy) = (0, [false; SLOTS]);
    while began.elapsed() < WARM_UP + Duration::from_secs(seconds) {
        while let Some(done) = match is_busy[block % SLOTS] {
            true => Some(reports.recv()?),
            false => reports.try_recv().ok(),
        } {
            record(done)?;
            is_busy[done.0 % SLOTS] = false;
        }
        let ([from, to], report) = (slots[block % SLOTS], report.clone());
        from.store(&[block as u32; SAMPLES]);
        // A period that has been slept through is dropped, as a sound card would drop it.
        let into_period = began.elapsed().as_nanos() % PERIOD.as_nanos();
        thread::sleep(PERIOD - Duration::from_nanos(into_period as u64));

        let sent = Instant::now();
        cl.queue.enqueue().start_write(&input, 0, from)?;
        cl.queue.enqueue().launch(&gain, SAMPLES)?;
        let read = cl.queue.track().start_read(&output, 0, to)?;
        read.on(CL_COMPLETE, move |status| {
            _ = report.send((block, status, sent, Instant::now()))
        })?;
        cl.queue.flush()?;
        is_busy[block % SLOTS] = true;
        block += 1;
    }
    let unfinished = is_busy.iter().filter(|&&it| it).count();
    reports.iter().take(unfinished).try_for_each(record)?;

    latencies.sort_unstable();
    let at = |share: f64| latencies[((latencies.len() - 1) as f64 * share) as usize];
    let late = latencies.iter().filter(|&&it| it > PERIOD).count();
    let times = SHARES.iter().map(|it| format!("{:.2?}", at(it.1)));
    let counts = [latencies.len(), late].map(|it| it.to_string());
    println!("{}", cells(times.chain(counts)));
    Ok(())
}
