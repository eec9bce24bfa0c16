//! `clocl --executable`: links C6000 objects, archives and assembly for a board's memory.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use sidecore_board::Board;
use sidecore_c66x_isa::{Relocatable, assemble_relocatable};
use sidecore_image::firmware;
use sidecore_image::link::{Linker, Script};

use super::{read, write};
use crate::assembly::object;

/// Chooses this command line.
pub const FLAG: &str = "--executable";
const DEFAULT_SCRIPT: &str = include_str!("../../../../linker-scripts/c66x-program.ld");

/// Links a bare C66x executable, for `sidecore sim` or for Linux's remoteproc.
#[derive(Parser)]
#[command(name = "clocl", version)]
pub struct Arguments {
    #[arg(long, required = true)]
    executable: bool,
    /// C6000 objects, `ar` archives of them, and assembly (.s)
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The file to write
    #[arg(short, value_name = "FILE", default_value = "a.out")]
    output: PathBuf,
    /// The board whose memories the script names, by name or path [default: am572x]
    #[arg(long)]
    board: Option<PathBuf>,
    /// The linker script [default: everything in DDR]
    #[arg(short = 'T', long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// This is Sidecore's firmware: write the board's addresses and resource table into it
    #[arg(long)]
    firmware: bool,
}

enum Input {
    Assembly(Relocatable, Vec<u8>),
    Binary(Vec<u8>),
}

pub fn run() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let board = arguments.board.map(Board::open).transpose()?;
    let board = board.unwrap_or_default();
    let script = match &arguments.script {
        Some(path) => Script::parse(&String::from_utf8_lossy(&read(path)?))?,
        None => Script::parse(DEFAULT_SCRIPT)?,
    };
    let inputs = arguments.files.iter().map(|path| Input::read(path));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let mut linker = Linker::default();
    for (path, input) in arguments.files.iter().zip(&inputs) {
        let name = path.display().to_string();
        match input {
            Input::Assembly(code, bytes) => linker.add(object(name, code, bytes))?,
            Input::Binary(bytes) => linker.add_file(&name, bytes)?,
        }
    }
    let mut executable = linker.link(&script, &board.link_regions())?;
    if arguments.firmware {
        firmware::configure(&mut executable, &board)?;
    }
    write(&arguments.output, executable)?;
    Ok(ExitCode::SUCCESS)
}

impl Input {
    fn read(path: &Path) -> Result<Self> {
        let bytes = read(path)?;
        if path.extension().is_none_or(|it| it != "s") {
            return Ok(Self::Binary(bytes));
        }
        let code = assemble_relocatable(&String::from_utf8_lossy(&bytes));
        let code = code.with_context(|| path.display().to_string())?;
        let bytes = code.program.bytes();
        Ok(Self::Assembly(code, bytes))
    }
}
