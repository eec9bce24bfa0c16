//! `clocl`, the OpenCL C compiler: a command for people, and with `--serve` the runtime's helper.

#![forbid(unsafe_code)]

mod assembly;
mod backend;
mod builtins;
mod check;
mod code;
mod commands;
mod driver;
mod error;
mod frontend;
mod graph;
mod inputs;
mod intrinsics;
mod libc;
mod library;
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

use std::path::Path;
use std::process::ExitCode;

use commands::{bare, cl6x, executable, kernels, serve};
use sidecore_build::SERVE;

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
        serve::run()
    } else if let Some(share) = sidecore_manuals::requested() {
        commands::write_manuals(&share)
    } else if std::env::args_os().any(|it| it == executable::FLAG) {
        executable::run()
    } else if is_bare {
        bare::run()
    } else {
        kernels::run()
    };
    outcome.unwrap_or_else(|cause| {
        eprintln!("{}: {cause:#}", program.display());
        ExitCode::FAILURE
    })
}
