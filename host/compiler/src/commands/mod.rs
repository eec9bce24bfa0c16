//! The ways to run `clocl`, and what their command lines share.

pub mod bare;
pub mod cl6x;
pub mod executable;
pub mod kernels;
pub mod serve;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::CommandFactory;

// The flags that C and OpenCL C share.
#[derive(clap::Args)]
struct SourceFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=TEXT]")]
    macros: Vec<OsString>,
    /// Search a directory for headers
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include_directories: Vec<OsString>,
    /// Give no warnings
    #[arg(short = 'w')]
    quiet: bool,
}

pub fn write_manuals(share: &Path) -> Result<ExitCode> {
    let modes = [
        ("clocl-bare", bare::Arguments::command()),
        ("clocl-executable", executable::Arguments::command()),
    ];
    sidecore_manuals::write(share, kernels::Arguments::command(), &modes)
        .with_context(|| format!("cannot write into {}", share.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    (file.extension()).is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

fn read(file: &Path) -> Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}

/// Refuses an output that is one of these inputs, by any name.
fn spare<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>, output: &Path) -> Result<()> {
    let identity = |file: &Path| fs::metadata(file).ok().map(|it| (it.dev(), it.ino()));
    let is_output = |it: &&PathBuf| identity(it).is_some_and(|it| Some(it) == identity(output));
    match inputs.into_iter().find(is_output) {
        Some(input) => bail!("the output would overwrite {}", input.display()),
        None => Ok(()),
    }
}

fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(file, contents).with_context(|| format!("cannot write {}", file.display()))
}
