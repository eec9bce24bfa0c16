//! `clocl --executable`: links C6000 objects, archives and assembly for a board's memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use sidecore_abi::Size;
use sidecore_board::Board;
use sidecore_c66x_isa::{Reference, ReferenceKind, Relocatable, assemble_relocatable};
use sidecore_image::link::{Linker, Script};
use sidecore_image::object::{Binding, Definition, Object, Relocation, Section, Symbol};
use sidecore_image::{EM_TI_C6000, c6000, firmware};

/// Chooses this command line.
pub const FLAG: &str = "--executable";
const DEFAULT_SCRIPT: &str = include_str!("../../../linker-scripts/c66x-program.ld");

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
    let output = arguments.output.display();
    fs::write(&arguments.output, executable).with_context(|| format!("cannot write {output}"))?;
    Ok(ExitCode::SUCCESS)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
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

pub fn object<'a>(name: String, code: &'a Relocatable, contents: &'a [u8]) -> Object<'a> {
    let labels = &code.program.labels;
    let symbol = |name: &'a String| {
        let label = labels.get(name).map(|address| Size(address.0));
        let is_local = label.is_some() && !code.globals.contains(name);
        Symbol {
            name,
            binding: if is_local {
                Binding::Local
            } else {
                Binding::Global
            },
            definition: label.map_or(Definition::Elsewhere, |offset| Definition::In {
                section: 0,
                offset,
            }),
            is_function: label.is_some() && !is_local,
        }
    };
    let mut symbols: Vec<_> = labels.keys().map(symbol).collect();
    let mut relocation = |reference: &'a Reference| {
        let known = symbols.iter().position(|it| it.name == reference.symbol);
        symbols.extend(known.is_none().then(|| symbol(&reference.symbol)));
        Relocation {
            offset: Size(reference.address.0),
            kind: match reference.kind {
                ReferenceKind::Word => c6000::ABS32,
                ReferenceKind::LowHalf => c6000::ABS_L16,
                ReferenceKind::HighHalf => c6000::ABS_H16,
                ReferenceKind::Branch => c6000::PCR_S21,
            },
            symbol: known.unwrap_or(symbols.len() - 1),
            addend: Some(reference.addend.into()),
        }
    };
    let section = Section {
        name: &code.section,
        is_code: true,
        contents,
        size: Size::of_val(contents).round_up(c6000::FETCH_PACKET),
        alignment: Size(code.alignment),
        relocations: code.references.iter().map(&mut relocation).collect(),
    };
    Object {
        name,
        machine: EM_TI_C6000,
        sections: vec![Some(section)],
        symbols,
    }
}
