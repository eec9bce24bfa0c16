//! The other end of a simulated device's transport.

mod c66x;
mod time_limits;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use sidecore_device::{Kind, bind_to_application, emulator};

#[derive(clap::Args)]
pub struct Arguments {
    device: Kind,
    /// The process of the application, with which this one ends.
    parent: u32,
    /// The board, as JSON.
    board: String,
    /// The file for the tallies of `run --profile`.
    profile: Option<PathBuf>,
}

pub fn serve(arguments: &Arguments) -> Result<()> {
    bind_to_application(arguments.parent)?;
    match arguments.device {
        Kind::Cpu => host_cores(),
        Kind::C66x => c66x::serve(
            &serde_json::from_str(&arguments.board)?,
            arguments.profile.as_deref(),
        ),
        Kind::Board => anyhow::bail!("the `board` device is not simulated"),
        Kind::Qemu => Err(emulator()?.exec())
            .context("cannot run `qemu-system-arm`; Debian's package has the same name"),
    }
}

#[cfg(target_arch = "x86_64")]
fn host_cores() -> Result<()> {
    use std::io::{stdin, stdout};
    use std::os::fd::AsFd;

    match sidecore_hosted::run(stdin().as_fd(), stdout().as_fd())
        .context("cannot start the cores")? {}
}

#[cfg(not(target_arch = "x86_64"))]
fn host_cores() -> Result<()> {
    anyhow::bail!("the `cpu` device needs an x86-64 host")
}
