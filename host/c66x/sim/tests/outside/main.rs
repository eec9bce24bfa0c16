//! The simulator, the instruction table and generated code against other people's tools and code.
//!
//! `SIDECORE_TIC6X` is the prefix that `scripts/build-tic6x-toolchain` filled, and `SIDECORE_DSPLIB`
//! TI's `dsplib.ae66`. A test that lacks what it needs says that it was skipped.

mod dsplib;
mod generated;
mod objdump;
mod torture;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use sidecore_board::Board;
use sidecore_c66x_isa::Address;
use sidecore_c66x_sim::{Core, CoreId, Executable, Soc};

/// Prints past the test harness, which hides what a passing test writes.
fn report(line: impl std::fmt::Display) {
    let line = format!("{line}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

fn path_from(variable: &str, test: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).filter(|path| !path.is_empty());
    if path.is_none() {
        report(format_args!("SKIPPED {test}: {variable} is not set"));
    }
    path.map(PathBuf::from)
}

struct Toolchain(PathBuf);

impl Toolchain {
    fn find(test: &str) -> Option<Self> {
        path_from("SIDECORE_TIC6X", test).map(Self)
    }

    fn tool(&self, name: &str) -> Command {
        Command::new(self.0.join(format!("bin/tic6x-elf-{name}")))
    }

    /// GCC, set to link for the start of the default board's DDR.
    fn gcc(&self) -> Command {
        let mut gcc = self.tool("gcc");
        gcc.args(["-O2", "-w", "-fno-reciprocal-math", "-nostartfiles"])
            .arg(format!("-Wl,-Ttext={:#x},-e,run", ddr().0));
        gcc
    }
}

fn ddr() -> Address {
    let map = Board::default().memory.unwrap();
    Address(
        map.shared
            .iter()
            .find(|one| one.name == "ddr")
            .unwrap()
            .base,
    )
}

fn source_file(name: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/outside")).join(name)
}

/// What the command printed, or as the error what it complained of.
fn output_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|e| format!("{command:?}: {e}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

/// A core of the default board with the program loaded, and the top of its stack.
fn boot(executable: &Executable) -> (Core, Address) {
    let soc = Arc::new(Soc::new(&Board::default()).unwrap());
    let mut core = Core::new(soc, CoreId(0)).unwrap();
    let stack = core.load(executable).unwrap();
    (core, stack)
}
