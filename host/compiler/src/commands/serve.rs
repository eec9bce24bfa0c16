//! `clocl --serve`: answers one request from the runtime.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{self, ExitCode};

use anyhow::{Context, Result, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use sidecore_build::{Failure, Message, Reply, Request};

use crate::{driver, frontend};

pub fn run() -> Result<ExitCode> {
    end_with_application()?;
    sidecore_llvm::on_fatal_error(|reason| {
        let sent = send(&Reply {
            outcome: Err(Failure::Compiler),
            log: format!("error: LLVM cannot go on: {reason}\n"),
            dependencies: None,
        });
        process::exit(sent.is_err().into())
    });
    let mut request = Vec::new();
    io::stdin().read_to_end(&mut request)?;
    let request = Request::decode(&request).context("the request is not from this release")?;
    let name = Path::new(frontend::UNNAMED_SOURCE);
    send(&driver::answer(&request, name, None)).context("cannot reply")?;
    Ok(ExitCode::SUCCESS)
}

fn send(reply: &Reply) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(&reply.encode())?;
    stdout.flush()
}

/// The application's thread waits for the reply, so its end is the application's.
fn end_with_application() -> Result<()> {
    set_pdeathsig(Signal::SIGKILL)?;
    // It may have gone before that, and then nobody reads our output.
    let stdout = io::stdout();
    let is_orphan = poll(
        &mut [PollFd::new(stdout.as_fd(), PollFlags::empty())],
        PollTimeout::ZERO,
    )? != 0;
    ensure!(!is_orphan, "the application has already ended");
    Ok(())
}
