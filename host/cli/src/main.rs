//! The `sidecore` command, which is also the process that hosts simulated cores.

mod board;
mod doctor;
mod files;
mod info;
mod inspect;
mod profile;
mod run;
mod serve;
mod sim;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use clap::{CommandFactory, Parser};
use sidecore_runtime::Error;

/// Runs OpenCL kernels on Sidecore's devices.
///
/// SIDECORE_DEVICE chooses the device (`board`, `c66x`, `cpu` or `qemu`), SIDECORE_BOARD the SoC that it stands for,
/// and SIDECORE_LOG how much is logged.
#[derive(Parser)]
#[command(name = "sidecore", version)]
enum Command {
    /// List the devices, and check that each starts
    Info,
    Run(run::Arguments),
    Inspect(inspect::Arguments),
    Sim(sim::Arguments),
    Doctor(doctor::Arguments),
    Board(board::Arguments),
    #[command(name = sidecore_device::SERVE, hide = true)]
    Serve(serve::Arguments),
}

fn main() -> ExitCode {
    if let Some(share) = sidecore_manuals::requested() {
        let written = sidecore_manuals::write(&share, Command::command(), &[]);
        return exit_code(
            written.with_context(|| format!("cannot write into {}", share.display())),
        );
    }
    let command = Command::parse();
    // The firmware has a logger of its own.
    if !matches!(command, Command::Serve(_)) {
        sidecore_runtime::init_logging();
    }
    let out = &mut io::stdout();
    let outcome = match command {
        Command::Info => info::show(out),
        Command::Run(arguments) => run::run(&arguments, out),
        Command::Inspect(arguments) => inspect::show(&arguments, out),
        Command::Sim(arguments) => sim::run(&arguments, out),
        Command::Doctor(arguments) => doctor::examine(&arguments, out),
        Command::Board(arguments) => board::write(&arguments, out),
        Command::Serve(arguments) => serve::serve(&arguments),
    };
    exit_code(outcome)
}

fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Err(error) if is_in_the_log(&error) => ExitCode::FAILURE,
        Err(error) if !is_broken_pipe(&error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// The runtime logs a failed command as well as returning its error.
fn is_in_the_log(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(Error::Fault { .. } | Error::Lost { .. })
    ) && log::log_enabled!(target: "sidecore_runtime", log::Level::Error)
}

/// Whoever reads our output has seen enough.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = error.downcast_ref::<io::Error>();
    cause.is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
}
