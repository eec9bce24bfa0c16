//! The implementations that are compared, and how to run this program on each.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, path};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tempfile::TempDir;

/// Below an installation's prefix: Sidecore's commands, and those that stand in for TI's.
const COMMANDS: [&str; 2] = ["bin", "lib/sidecore/ti/usr/bin"];

#[derive(Clone, Copy, PartialEq)]
pub enum Implementation {
    Sidecore,
    Pocl,
    Intel,
}

impl Implementation {
    pub const ALL: [Self; 3] = [Self::Sidecore, Self::Pocl, Self::Intel];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sidecore => "Sidecore",
            Self::Pocl => "PoCL",
            Self::Intel => "Intel",
        }
    }
}

#[derive(Args)]
pub struct Contestants {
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
    /// In the order of [`Implementation::ALL`].
    icd_files: [PathBuf; 3],
    pub rounds: u32,
    /// Holds the build caches, which so start empty, and what the measuring processes write.
    pub scratch: TempDir,
}

impl Contest {
    pub fn new(given: Contestants) -> Result<Self> {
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
    pub fn client(&self, implementation: Implementation) -> Result<Command> {
        let icd_file = |of: Implementation| path::absolute(&self.icd_files[of as usize]);
        let ours = icd_file(Implementation::Sidecore)?;
        let prefix =
            prefix_of(&ours).context("Sidecore's .icd file is outside its installation")?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let commands = COMMANDS.iter().map(|it| prefix.join(it));
        let path = env::join_paths(commands.chain(env::split_paths(&inherited)))?;

        let mut command = Command::new(env::current_exe()?);
        command
            .env("PATH", path)
            .env("OCL_ICD_VENDORS", icd_file(implementation)?)
            .env("SIDECORE_DEVICE", "cpu")
            .env("RUST_LIB_BACKTRACE", "0")
            .env("SIDECORE_CACHE_DIR", self.scratch.path().join("sidecore"))
            .env("XDG_CACHE_HOME", self.scratch.path())
            .env("POCL_CACHE_DIR", self.scratch.path().join("pocl"));
        Ok(command)
    }
}

/// The installation whose `etc/OpenCL/vendors` holds this file.
fn prefix_of(icd_file: &Path) -> Option<&Path> {
    icd_file.ancestors().nth(4)
}

/// In a [client](Contest::client), the installation of the implementation that it runs on.
pub fn own_prefix() -> Option<PathBuf> {
    prefix_of(env::var_os("OCL_ICD_VENDORS")?.as_ref()).map(PathBuf::from)
}
