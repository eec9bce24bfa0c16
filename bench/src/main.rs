//! One OpenCL client, timed on Sidecore and on its peers.
//!
//! Every figure comes from a process that sees a single implementation with its default
//! settings. The implementations take turns within each round, so drift touches them alike.

mod columns;
mod compare;
mod contest;
mod functions;
mod kernels;
mod process;
mod report;
mod rows;
mod stream;
mod timing;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Command {
    /// Time rows on each implementation and print the ratios
    Compare(compare::Comparison),
    /// Compare ordinary kernels on cpu and on c66x with their rivals
    Kernels(kernels::Comparison),
    /// Run one of those on the loader's first platform
    #[command(hide = true)]
    RunKernel(kernels::Run),
    /// Compare the cycles of C functions with those of GCC's code
    Functions(functions::Comparison),
    /// Time rows on the loader's first platform, and write their nanoseconds to a file
    Measure(compare::Measurement),
    /// Do the job of one of Sidecore's commands on that platform
    #[command(subcommand, hide = true)]
    StandIn(rows::stand_ins::StandIn),
    /// Stream blocks of audio on each implementation at once, and print their latencies
    Stream(stream::Comparison),
    /// One implementation's part in that
    #[command(hide = true)]
    StreamBlocks { seconds: u64 },
    /// The program that the start-up row times
    #[command(hide = true)]
    FirstResult,
    /// The program that the row for a new process's first context times
    #[command(hide = true)]
    FirstContext,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Compare(comparison) => compare::compare(comparison),
        Command::Kernels(comparison) => kernels::compare(comparison),
        Command::Functions(comparison) => functions::compare(&comparison),
        Command::RunKernel(run) => run.execute(),
        Command::Measure(measurement) => measurement.execute(),
        Command::StandIn(stand_in) => stand_in.execute(),
        Command::Stream(comparison) => stream::compare(comparison),
        Command::StreamBlocks { seconds } => stream::stream_blocks(seconds),
        Command::FirstResult => rows::first_result(),
        Command::FirstContext => rows::first_context(),
    }
}
