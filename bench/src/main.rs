//! One OpenCL client, timed on Sidecore and on its peers.
//!
//! Every figure comes from a process that sees a single implementation with its default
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
use rows::Row;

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
    /// Time rows on the loader's first platform, and write their nanoseconds to a file
    Measure(Measurement),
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
}

#[derive(Args)]
struct Comparison {
    /// Run only the rows whose names start with one of these
    rows: Vec<String>,
    #[command(flatten)]
    implementations: Implementations,
}

#[derive(Args)]
struct Measurement {
    result: PathBuf,
    rows: Vec<String>,
    /// The platform is not Sidecore
    #[arg(long)]
    peer: bool,
    /// Spend less time on each row
    #[arg(long)]
    hurry: bool,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Compare(comparison) => compare(comparison),
        Command::Kernels(comparison) => kernels::compare(comparison),
        Command::Functions(comparison) => functions::compare(&comparison),
        Command::RunKernel(run) => run.execute(),
        Command::Measure(measurement) => measure(&measurement),
        Command::StandIn(stand_in) => stand_in.execute(),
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
    let is_named =
        |row: &Row| wanted.is_empty() || wanted.iter().any(|it| row.name.starts_with(it));
    let is_needed = |row: &Row| rows::all().any(|it| it.twin == Some(row.name) && is_named(it));
    let is_wanted = |row: &&Row| is_named(row) || is_needed(row);
    let (mut outcomes, mut complete) = (Vec::new(), true);
    for table in rows::TABLES {
        let earlier = outcomes.len();
        for part in table.parts {
            let rows = Vec::from_iter(part.iter().filter(is_wanted));
            for batch in rows.chunks(if table.thorough { 1 } else { part.len() }) {
                match contest.medians(batch, table.thorough) {
                    Ok(medians) => outcomes.extend(medians),
                    Err(error) => {
                        println!("\nfailed {error:#}");
                        complete = false;
                    }
                }
            }
        }
        let (earlier, new) = outcomes.split_at_mut(earlier);
        new.iter_mut().for_each(|it| it.take_peers_of_twin(earlier));
        if !new.is_empty() {
            report::tables(table.title, new);
        }
    }
    report::goals(&outcomes);
    ensure!(complete, "some rows failed");
    Ok(())
}

fn measure(given: &Measurement) -> Result<()> {
    if given.hurry {
        timing::hurry();
    }
    let mut lines = String::new();
    for name in &given.rows {
        let row = rows::all().find(|it| it.name == name);
        let row = row.with_context(|| format!("there is no row {name}"))?;
        let measure = if given.peer {
            row.on_peers
        } else {
            Some(row.measure)
        };
        if let Some(measure) = measure {
            lines += &measure().context(row.name)?.as_nanos().to_string();
        }
        lines.push('\n');
    }
    Ok(fs::write(&given.result, lines)?)
}
