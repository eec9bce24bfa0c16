//! Code from `clocl`, which `make stage` installs, against GCC's suite, objects and `objdump`.

mod calls;
mod listings;
mod torture;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Toolchain, output_of};

fn clocl() -> Command {
    Command::new(concat!(env!("SIDECORE_PREFIX"), "/bin/clocl"))
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../..")).join(path)
}

/// Runs a compiler or a linker, and gives the file that it wrote.
fn make(command: &mut Command, output: PathBuf) -> Result<PathBuf, String> {
    output_of(command.arg("-o").arg(&output)).map(|_| output)
}

fn linker(inputs: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut linker = clocl();
    linker.arg("--executable").args(inputs);
    linker
}

impl Toolchain {
    /// `clocl`, set to compile C with newlib's headers.
    fn clocl(&self) -> Command {
        let mut clocl = clocl();
        clocl
            .args(["--bare", "-w", "-I"])
            .arg(self.0.join("tic6x-elf/include"));
        clocl
    }

    fn libraries(&self) -> [PathBuf; 3] {
        ["m", "c", "gcc"].map(|name| {
            let path = output_of(
                self.tool("gcc")
                    .arg(format!("-print-file-name=lib{name}.a")),
            );
            path.unwrap().trim().into()
        })
    }
}
