//! `clocl`, the OpenCL C compiler: a command for people, and with `--serve` the runtime's helper.

#![forbid(unsafe_code)]

mod backend;
mod bare;
mod builtins;
mod check;
mod cl6x;
mod cli;
mod code;
mod depfile;
mod driver;
mod error;
mod frontend;
mod graph;
mod inputs;
mod intrinsics;
mod libc;
mod library;
mod link;
mod loops;
mod native;
mod passes;
mod pipeline;
mod portable;
mod primitives;
mod signature;
mod ti;
mod unsupported;
mod vectorise;
mod workgroup;

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{self, ExitCode};

use anyhow::Context;
use clap::CommandFactory;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;
use sidecore_build::{Failure, Message, Reply, Request, SERVE};

/// It also replaces `malloc`. LLVM and the code generator both make many small objects.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let is_bare = std::env::args_os().any(|it| it == bare::FLAG);
    let own_options = if is_bare { bare::LLVM_OPTIONS } else { &[] };
    sidecore_llvm::configure(&[pipeline::LLVM_OPTIONS, own_options].concat());
    let program = std::env::args_os().next().unwrap_or_default();
    let program = Path::new(&program).file_name().unwrap_or_default();
    let outcome = if program == "cl6x" {
        cl6x::compile()
    } else if program == "ar6x" {
        cl6x::archive()
    } else if std::env::args_os().skip(1).eq([SERVE]) {
        serve()
    } else if let Some(share) = sidecore_manuals::requested() {
        write_manuals(&share)
    } else if std::env::args_os().any(|it| it == link::FLAG) {
        link::run()
    } else if is_bare {
        bare::run()
    } else {
        cli::run()
    };
    outcome.unwrap_or_else(|cause| {
        eprintln!("{}: {cause:#}", program.display());
        ExitCode::FAILURE
    })
}

fn write_manuals(share: &Path) -> anyhow::Result<ExitCode> {
    let modes = [
        ("clocl-bare", bare::Arguments::command()),
        ("clocl-executable", link::Arguments::command()),
    ];
    sidecore_manuals::write(share, cli::Arguments::command(), &modes)
        .with_context(|| format!("cannot write into {}", share.display()))?;
    Ok(ExitCode::SUCCESS)
}

/// The application's thread waits for the reply, so its end is the application's.
fn end_with_application() -> anyhow::Result<()> {
    set_pdeathsig(Signal::SIGKILL)?;
    // It may have gone before that, and then nobody reads our output.
    let stdout = io::stdout();
    let is_orphan = poll(
        &mut [PollFd::new(stdout.as_fd(), PollFlags::empty())],
        PollTimeout::ZERO,
    )? != 0;
    anyhow::ensure!(!is_orphan, "the application has already ended");
    Ok(())
}

fn serve() -> anyhow::Result<ExitCode> {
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
