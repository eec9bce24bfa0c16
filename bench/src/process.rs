//! Running other programs.

use std::process::{Command, Output};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// Fails, with the program's complaint, unless it succeeds.
pub fn output_of(command: &mut Command) -> Result<Output> {
    let program = command.get_program().display().to_string();
    let output = command.output().context(program.clone())?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let status = output.status;
    ensure!(
        status.success(),
        "{program}: {status}: {}",
        complaint.trim()
    );
    Ok(output)
}

/// Runs a program that times itself, and ends its output with the nanoseconds.
pub fn own_time(command: &mut Command) -> Result<Duration> {
    let printed = String::from_utf8(output_of(command)?.stdout)?;
    Ok(Duration::from_nanos(
        printed.lines().last().unwrap_or_default().parse()?,
    ))
}
