//! One OpenCL client, timed on Sidecore and on its peers.
//!
//! Every figure comes from a fresh process that sees a single implementation with its default
//! settings. The implementations take turns within each round, so drift touches them alike.

mod contest;
mod functions;
mod kernels;
mod report;
mod rows;
mod stream;
mod timing;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};

use contest::{Contest, Implementations};

#[derive(Parser)]
enum Command {
    /// Time rows on each implementation and print the ratios
    Compare(Comparison),
    /// Compare ordinary kernels on cpu and on c66x with their rivals
    Kernels(kernels::Comparison),
    /// Run one of those on the loader's first platform
    #[command(hide = true)]
    RunKernel(kernels::Run),
    /// Compare the cycles of C functions with those of GCC's code
    Functions(functions::Comparison),
    /// Time one row on the loader's first platform, and write the nanoseconds to a file
    Measure { row: String, result: PathBuf },
    /// Stream blocks of audio on each implementation at once, and print their latencies
    Stream(stream::Comparison),
    /// One implementation's part in that
    #[command(hide = true)]
    StreamBlocks { seconds: u64 },
    /// The program that the start-up row times
    #[command(hide = true)]
    FirstResult,
}

#[derive(Args)]
struct Comparison {
    /// Run only the rows whose names start with one of these
    rows: Vec<String>,
    #[command(flatten)]
    implementations: Implementations,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Compare(comparison) => compare(comparison),
        Command::Kernels(comparison) => kernels::compare(comparison),
        Command::Functions(comparison) => functions::compare(&comparison),
        Command::RunKernel(run) => run.execute(),
        Command::Measure { row, result } => {
            let row = rows::all()
                .find(|known| known.name == row)
                .context("no such row")?;
            Ok(fs::write(result, (row.measure)()?.as_nanos().to_string())?)
        }
        Command::Stream(comparison) => stream::compare(comparison),
        Command::StreamBlocks { seconds } => stream::stream_blocks(seconds),
        Command::FirstResult => rows::first_result(),
    }
}

fn compare(comparison: Comparison) -> Result<()> {
    let Comparison {
        rows: wanted,
        implementations,
    } = comparison;
    for start in &wanted {
        let names: Vec<_> = rows::all().map(|row| row.name).collect();
        ensure!(
            names.iter().any(|name| name.starts_with(start)),
            "no row's name starts with {start:?}; the rows are {}",
            names.join(", ")
        );
    }

    let contest = Contest::new(implementations)?;
    report::heading(&contest)?;
    let mut complete = true;
    for row in rows::all() {
        if wanted.is_empty() || wanted.iter().any(|start| row.name.starts_with(start)) {
            match contest.medians(row) {
                Ok(medians) => report::line(row, medians),
                Err(error) => {
                    println!("{} failed: {error:#}", row.name);
                    complete = false;
                }
            }
        }
    }
    ensure!(complete, "some rows failed");
    Ok(())
}
