//! Launching a kernel through OpenCL, in a process of its own.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use opencl_client::sys::CL_QUEUE_PROFILING_ENABLE;
use opencl_client::{Commands, Kernel, Range, Session};
use tempfile::NamedTempFile;

use super::catalogue::{Scale, Workload};
use super::problem::{Argument, Problem};
use crate::process::output_of;
use crate::timing::repeat;

/// A simulated core logs its cache misses once it has gone to sleep.
const UNTIL_IDLE: Duration = Duration::from_millis(100);

/// What a run finds out.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Figure {
    /// The nanoseconds of the fastest among many launches.
    Fastest,
    /// The nanoseconds from the first OpenCL call to the first result.
    FirstResult,
    /// The nanoseconds of the first launch.
    FirstLaunch,
    /// The device's cycles in one launch.
    Cycles,
    /// Nothing: it does all but launch.
    Idle,
}

#[derive(Args)]
pub struct Run {
    kernel: String,
    figure: Figure,
    /// Gets the figure, and then the buffers as the first launch left them
    report: PathBuf,
}

pub struct Outcome {
    pub figure: u64,
    pub buffers: Vec<u8>,
    pub log: String,
}

impl Figure {
    pub fn scale(self) -> Scale {
        match self {
            Self::Fastest => Scale::Native,
            _ => Scale::Simulated,
        }
    }

    /// `client` runs this program on some implementation.
    pub fn measure(self, client: &mut Command, workload: &Workload) -> Result<Outcome> {
        let report = NamedTempFile::new()?;
        let figure = self.to_possible_value().context("the figure has no name")?;
        client.args(["run-kernel", workload.name, figure.get_name()]);
        let output = output_of(client.arg(report.path()))?;
        let report = fs::read(report)?;
        let (figure, buffers) = report.split_first_chunk().context("there is no report")?;
        Ok(Outcome {
            figure: u64::from_le_bytes(*figure),
            buffers: buffers.into(),
            log: String::from_utf8_lossy(&output.stderr).into(),
        })
    }
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let workload = Workload::named(&self.kernel)?;
        let problem = workload.problem(self.figure.scale());
        let source = fs::read(workload.file("cl"))?;

        let start = Instant::now();
        let mut cl = Session::open()?;
        if self.figure == Figure::Cycles {
            cl.queue = (cl.context).queue(&cl.device, CL_QUEUE_PROFILING_ENABLE)?;
        }
        let (mut kernel, mut buffers) = (cl.kernel(source)?, Vec::new());
        for (index, argument) in (0..).zip(&problem.arguments) {
            match argument {
                Argument::Int(value) => kernel.set(index, &(*value as u32))?,
                Argument::Float(value) => kernel.set(index, value)?,
                Argument::Buffer(it) => {
                    let buffer = cl.context.buffer_from(&it.bytes)?;
                    kernel.set(index, &buffer)?;
                    buffers.push(buffer);
                }
            }
        }
        let launched = Instant::now();
        let launch = match self.figure {
            Figure::Idle => cl.queue.track().marker()?,
            _ => enqueue(cl.queue.track(), &kernel, &problem)?,
        };
        launch.wait()?;
        let first_launch = launched.elapsed();
        let results = buffers.iter().map(|it| cl.read::<u8>(it));
        let results = results.collect::<Result<Vec<_>, _>>()?;
        let first_result = start.elapsed();

        if matches!(self.figure, Figure::Cycles | Figure::Idle) {
            thread::sleep(UNTIL_IDLE);
        }
        let nanoseconds = |time: Duration| time.as_nanos() as u64;
        let figure = match self.figure {
            Figure::Fastest => nanoseconds(
                repeat(|| {
                    enqueue(cl.queue.enqueue(), &kernel, &problem)?;
                    cl.queue.finish()
                })?
                .fastest(),
            ),
            Figure::FirstResult => nanoseconds(first_result),
            Figure::FirstLaunch => nanoseconds(first_launch),
            Figure::Cycles => cl.cycles_of(&launch)?,
            Figure::Idle => 0,
        };
        let report = [figure.to_le_bytes().into(), results.concat()].concat();
        Ok(fs::write(self.report, report)?)
    }
}

fn enqueue<O: opencl_client::Outcome>(
    commands: Commands<O>,
    kernel: &Kernel,
    &Problem { global, local, .. }: &Problem,
) -> opencl_client::Result<O> {
    match (global, local) {
        ([items, 1], None) => commands.launch(kernel, items),
        ([items, 1], Some([group, _])) => commands.launch(kernel, Range::in_groups(items, group)),
        (_, None) => commands.launch(kernel, global),
        (_, Some(local)) => commands.launch(kernel, Range::new(global).local(local)),
    }
}
