//! C functions on one simulated core, as `clocl --bare` and as GCC compile them.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use sidecore_board::Board;
use sidecore_c66x_isa::{Address, Register};
use sidecore_c66x_sim::{Core, CoreId, Executable, Soc, Stop};
use tempfile::TempDir;

use crate::columns::{Line, cells, summarise};
use crate::process::output_of;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/functions");
const BUFFER_BYTES: u32 = 4096;
const STACK_BYTES: u32 = 65536;
const LAST_ARGUMENT: u32 = 1_234_567_891;
const MAX_CYCLES: u64 = 1 << 24;

/// The functions of each file, with their third arguments.
#[rustfmt::skip]
const FILES: [(&str, &[(&str, u32)]); 2] = [
    ("straight", &[
        ("hash64", 0), ("chacha_rounds", 0), ("dct_row", 0), ("yuv_to_rgb", 0),
        ("median_of_nine", 0), ("day_number", 0), ("biquad_step", 0), ("parse_header", 0),
        ("morton_code", 0), ("quaternion_product", 0), ("divide_int", 1234), ("divide_long", 1234),
        ("divide_float", 1234), ("divide_double", 1234), ("root_float", 1234), ("root_double", 1234),
    ]),
    ("integer", &[
        ("crc32", 256), ("adler32", 256), ("common_divisor", 0), ("modular_power", 1_000_000_007),
        ("integer_root", 0), ("to_decimal", 0), ("insertion_sort", 64), ("quicksort", 256),
        ("binary_search", 1024), ("hash_insertions", 128), ("decode_utf8", 512),
        ("run_lengths", 512), ("edit_distance", 32), ("interpret", 512),
    ]),
];

#[derive(clap::Args)]
pub struct Comparison {
    /// The prefix of the tic6x-elf toolchain
    #[arg(long)]
    tic6x: PathBuf,
    #[arg(long)]
    clocl: PathBuf,
}

pub fn compare(comparison: &Comparison) -> Result<()> {
    for (file, functions) in FILES {
        let programs = comparison.build(&Path::new(SOURCES).join(file).with_extension("c"))?;
        println!("\nC functions: core cycles, which leave out memory stalls");
        cells(file, ["Sidecore", "GCC -O2", "vs GCC"]);
        let mut lines = Vec::new();
        for &(name, argument) in functions {
            let [ours, theirs] = programs.each_ref().map(|it| call(it, name, argument));
            let (ours, theirs) = (ours?, theirs?);
            let is_same = (ours.result, ours.buffers) == (theirs.result, theirs.buffers);
            ensure!(is_same, "{name} gives other results than with GCC");
            let line = Line {
                cells: vec![ours.cycles.to_string(), theirs.cycles.to_string()],
                ratios: vec![theirs.cycles as f64 / ours.cycles as f64],
            };
            line.print(name);
            lines.push(line);
        }
        summarise(&lines);
    }
    Ok(())
}

impl Comparison {
    /// Our executable and GCC's, which gets its own libraries.
    fn build(&self, source: &Path) -> Result<[Vec<u8>; 2]> {
        let folder = TempDir::new()?;
        let [object, program] = ["object.o", "program"].map(|it| folder.path().join(it));
        let clocl = || Command::new(&self.clocl);
        let gcc = || Command::new(self.tic6x.join("bin/tic6x-elf-gcc"));
        let build = |compiler: &mut Command, libraries: &[OsString]| {
            output_of(compiler.arg(source).arg("-o").arg(&object))?;
            let mut linker = clocl();
            linker.arg("--executable").arg(&object).args(libraries);
            output_of(linker.arg("-o").arg(&program))?;
            anyhow::Ok(fs::read(&program)?)
        };
        let library = |name| {
            let printed = output_of(gcc().arg(format!("-print-file-name=lib{name}.a")))?.stdout;
            anyhow::Ok(String::from_utf8(printed)?.trim().into())
        };
        let libraries = [library("m")?, library("c")?, library("gcc")?];
        Ok([
            build(clocl().arg("--bare"), &[])?,
            build(
                gcc().args(["-c", "-O2", "-fno-reciprocal-math"]),
                &libraries,
            )?,
        ])
    }
}

struct Outcome {
    cycles: u64,
    result: u32,
    buffers: Vec<u8>,
}

fn call(program: &[u8], name: &str, argument: u32) -> Result<Outcome> {
    let executable = Executable::parse(program)?;
    let mut core = Core::new(Arc::new(Soc::new(&Board::default())?), CoreId(0))?;
    let stack = core.load(&executable)?;
    let buffers = Address(stack.0 - STACK_BYTES);
    let mut bytes = vec![0; 2 * BUFFER_BYTES as usize];
    fastrand::Rng::with_seed(66).fill(&mut bytes);
    core.write_memory(buffers, &bytes)?;
    let arguments = [buffers.0, buffers.0 + BUFFER_BYTES, argument, LAST_ARGUMENT];
    core.prepare_call(executable.address_of(name)?, stack, &arguments)?;
    ensure!(
        core.run(MAX_CYCLES)? == Stop::Returned,
        "{name} does not end"
    );
    core.read_memory(buffers, &mut bytes)?;
    Ok(Outcome {
        cycles: core.counters().cycles,
        result: core.register(Register::a(4)),
        buffers: bytes,
    })
}
