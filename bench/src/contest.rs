//! Running one row on each implementation in turn.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, path};

use anyhow::{Result, ensure};
use clap::Args;
use tempfile::TempDir;

use crate::rows::Row;
use crate::timing::median;

pub const NAMES: [&str; 3] = ["Sidecore", "PoCL", "Intel"];
pub const SIDECORE: usize = 0;
pub const POCL: usize = 1;
pub const INTEL: usize = 2;

#[derive(Args)]
pub struct Implementations {
    /// How often each is measured
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Sidecore's .icd file
    #[arg(long)]
    sidecore: PathBuf,
    /// PoCL's .icd file
    #[arg(long)]
    pocl: PathBuf,
    /// The .icd file of Intel's CPU runtime
    #[arg(long)]
    intel: PathBuf,
}

pub struct Contest {
    /// In the order of [`NAMES`].
    icd_files: [PathBuf; 3],
    pub rounds: u32,
    /// Holds the build caches, which so start empty, and what the measuring processes write.
    scratch: TempDir,
}

impl Contest {
    pub fn new(given: Implementations) -> Result<Self> {
        let icd_files = [given.sidecore, given.pocl, given.intel];
        for file in &icd_files {
            ensure!(file.is_file(), "{} is missing", file.display());
        }
        let scratch = TempDir::new()?;
        Ok(Self {
            icd_files,
            rounds: given.rounds,
            scratch,
        })
    }

    /// A command that runs this program on one implementation.
    pub fn client(&self, implementation: usize) -> Result<Command> {
        let mut command = Command::new(env::current_exe()?);
        command
            .env(
                "OCL_ICD_VENDORS",
                path::absolute(&self.icd_files[implementation])?,
            )
            .env("SIDECORE_DEVICE", "cpu")
            .env("RUST_LIB_BACKTRACE", "0")
            .env("SIDECORE_CACHE_DIR", self.scratch.path().join("sidecore"))
            .env("POCL_CACHE_DIR", self.scratch.path().join("pocl"));
        Ok(command)
    }

    pub fn medians(&self, row: &Row) -> Result<[Duration; 3]> {
        let mut figures = NAMES.map(|_| Vec::new());
        for round in 0..self.rounds as usize {
            for turn in 0..NAMES.len() {
                let implementation = (round + turn) % NAMES.len();
                figures[implementation].push(self.measure(row, implementation)?);
            }
        }
        Ok(figures.map(median))
    }

    fn measure(&self, row: &Row, implementation: usize) -> Result<Duration> {
        let result = self.scratch.path().join("result");
        let output = self
            .client(implementation)?
            .args(["measure", row.name])
            .arg(&result)
            .stdout(File::create(self.scratch.path().join("printed"))?)
            .output()?;
        ensure!(
            output.status.success(),
            "on {}, {}: {}",
            NAMES[implementation],
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(Duration::from_nanos(fs::read_to_string(result)?.parse()?))
    }
}
