//! Running rows on each implementation in turn.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, path};

use anyhow::{Context, Result, ensure};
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
        let icd_file = path::absolute(&self.icd_files[SIDECORE])?;
        let prefix = prefix_of(&icd_file);
        let prefix = prefix.context("Sidecore's .icd file is outside its installation")?;
        let mut path = prefix.join("bin").into_os_string();
        path.extend([":".into(), env::var_os("PATH").unwrap_or_default()]);

        let mut command = Command::new(env::current_exe()?);
        command
            .env("PATH", path)
            .env(
                "OCL_ICD_VENDORS",
                path::absolute(&self.icd_files[implementation])?,
            )
            .env("SIDECORE_DEVICE", "cpu")
            .env("RUST_LIB_BACKTRACE", "0")
            .env("SIDECORE_CACHE_DIR", self.scratch.path().join("sidecore"))
            .env("XDG_CACHE_HOME", self.scratch.path())
            .env("POCL_CACHE_DIR", self.scratch.path().join("pocl"));
        Ok(command)
    }

    /// Measures `rows` in one process for each implementation and round.
    pub fn medians(&self, rows: &[&'static Row], thorough: bool) -> Result<Vec<Outcome>> {
        let mut figures = vec![NAMES.map(|_| Vec::new()); rows.len()];
        for round in 0..self.rounds as usize {
            for turn in 0..NAMES.len() {
                let implementation = (round + turn) % NAMES.len();
                let results = self.measure(rows, implementation, thorough)?;
                for (figures, line) in figures.iter_mut().zip(results.lines()) {
                    figures[implementation].extend(line.parse().map(Duration::from_nanos));
                }
            }
        }
        let outcome = |(&row, [ours, pocl, intel]): (_, [Vec<_>; 3])| Outcome {
            row,
            ours: median(ours),
            peers: [pocl, intel].map(|it| (!it.is_empty()).then(|| median(it))),
        };
        Ok(rows.iter().zip(figures).map(outcome).collect())
    }

    /// Gives a line for each row: its nanoseconds, or nothing if it is not for a peer.
    fn measure(&self, rows: &[&Row], implementation: usize, thorough: bool) -> Result<String> {
        let result = self.scratch.path().join("result");
        let output = self
            .client(implementation)?
            .arg("measure")
            .args((implementation != SIDECORE).then_some("--peer"))
            .args((!thorough).then_some("--hurry"))
            .arg(&result)
            .args(rows.iter().map(|it| it.name))
            .stdout(File::create(self.scratch.path().join("printed"))?)
            .output()?;
        ensure!(
            output.status.success(),
            "on {}, {}: {}",
            NAMES[implementation],
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(fs::read_to_string(result)?)
    }
}

/// The installation whose `etc/OpenCL/vendors` holds this file.
pub fn prefix_of(icd_file: &Path) -> Option<&Path> {
    icd_file.ancestors().nth(4)
}

pub struct Outcome {
    pub row: &'static Row,
    pub ours: Duration,
    /// PoCL's, then Intel's.
    pub peers: [Option<Duration>; 2],
}

impl Outcome {
    pub fn take_peers_of_twin(&mut self, earlier: &[Self]) {
        let twin = earlier.iter().find(|it| Some(it.row.name) == self.row.twin);
        self.peers = twin.unwrap_or(self).peers;
    }

    pub fn faster_peer(&self) -> Option<Duration> {
        self.peers.into_iter().flatten().min()
    }

    pub fn against(&self, peer: Option<Duration>) -> Option<f64> {
        Some(peer?.div_duration_f64(self.ours))
    }
}
