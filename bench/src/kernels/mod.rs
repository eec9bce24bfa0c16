//! Ordinary kernels, against other OpenCL implementations and against other code for the C66x.
//!
//! Each is a pair of files in `bench/kernels`: the kernel, and the same loop in C with the same
//! parameters. The C, built for the host, gives the results that every contestant must match.

mod build_time;
mod catalogue;
mod checked;
mod client;
mod loops;
mod native;
mod problem;
mod simulated;
mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::contest::{Contest, Contestants};
use catalogue::{Set, Workload};
pub use client::Run;

#[derive(Args)]
pub struct Comparison {
    /// Tables (cpu, cold, c66x, dsplib, peak, check, build), sets (tuning, held-out) and kernels to keep to
    only: Vec<String>,
    #[command(flatten)]
    contestants: Contestants,
    /// The prefix of the tic6x-elf toolchain
    #[arg(long)]
    tic6x: PathBuf,
    /// TI's dsplib.ae66
    #[arg(long)]
    dsplib: Option<PathBuf>,
    /// Oclgrind's ICD
    #[arg(long, default_value = "/usr/lib/oclgrind/liboclgrind-rt-icd.so")]
    oclgrind: PathBuf,
    /// The compiler whose builds are timed
    #[arg(long)]
    clocl: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Table {
    Cpu,
    Cold,
    C66x,
    Dsplib,
    Peak,
    Check,
    Build,
}

pub fn compare(comparison: Comparison) -> Result<()> {
    let (mut tables, mut names) = (Vec::new(), Vec::new());
    for word in &comparison.only {
        match Table::from_str(word, false) {
            Ok(table) => tables.push(table),
            Err(_) => names.push(word.as_str()),
        }
    }
    let is_named = |it: &Workload, name: &str| it.name == name || it.set.name() == name;
    for name in &names {
        let is_known = catalogue::all().any(|it| is_named(it, name));
        ensure!(is_known, "{name:?} is no table, set or kernel");
    }
    let chosen = catalogue::all()
        .filter(|it| names.is_empty() || names.iter().any(|name| is_named(it, name)));
    let (routines, others): (Vec<_>, Vec<_>) = chosen.partition(|it| it.set == Set::Dsplib);
    let (products, kernels): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|it| it.set == Set::Intrinsics);

    let contest = Contest::new(comparison.contestants)?;
    let gcc = simulated::Gcc(comparison.tic6x);
    let mut complete = true;
    for &table in Table::value_variants() {
        let by_default = tables.is_empty() && (table != Table::Build || names.is_empty());
        if !by_default && !tables.contains(&table) {
            continue;
        }
        complete &= match (table, &comparison.dsplib) {
            (Table::Cpu, _) => native::launches(&contest, &kernels),
            (Table::Cold, _) => native::cold_starts(&contest, &kernels),
            (Table::C66x, _) => simulated::against_gcc(&contest, &gcc, &kernels),
            (Table::Dsplib, Some(it)) => simulated::against_dsplib(&contest, &gcc, it, &routines),
            (Table::Dsplib, None) => {
                println!("\nSKIPPED dsplib: SIDECORE_DSPLIB is not set");
                true
            }
            (Table::Peak, _) => simulated::against_peak(&contest, &products),
            (Table::Check, _) => {
                checked::against_oclgrind(&contest, &comparison.oclgrind, &kernels)
            }
            (Table::Build, _) => build_time::table(&comparison.clocl, contest.rounds)?,
        };
    }
    ensure!(complete, "some rows failed");
    Ok(())
}
