//! Whole commands, from start to exit. On the peers, [stand-ins](super::stand_ins) do the jobs.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sidecore_embed::Kernels;
use tempfile::TempDir;
use zerocopy::IntoBytes;

use super::builds::{self, never_seen};
use super::memory::{self, LARGE, SMALL};
use super::{COUNT, Row, row};
use crate::process::output_of;
use crate::timing::{collect, repeat, timed};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("command-run-small", "`sidecore run`, build cached: 4 KiB", || run(SMALL, None)).against(|| run(SMALL, Some(PEER_RUN))),
    row("command-run-large", "64 MiB", || run(LARGE, None)).against(|| run(LARGE, Some(PEER_RUN))),
    row("command-clocl-small", "`clocl --device cpu`: 1 function", || compile(FOR_CPU, 1)).against(|| compile(ON_PEER, 1)),
    row("command-clocl-large", "100", || compile(FOR_CPU, 100)).against(|| compile(ON_PEER, 100)),
    row("command-c66x-small", "`clocl --device c66x`", || compile(FOR_C66X, 1)).alone(),
    row("command-c66x-large", "", || compile(FOR_C66X, 100)).alone(),
    row("command-sim-small", "`sidecore sim`: a loop of 10 turns", || simulate(10)).alone(),
    row("command-sim-large", "1,000,000", || simulate(1_000_000)).alone(),
    row("command-info", "`sidecore info`", || time(&[], "sidecore info", "starts")).against(|| time(&[], "stand-in start", "")),
    row("command-clinfo", "`clinfo`", || time(&[], "clinfo", "Max compute units")),
    row("command-doctor", "`sidecore doctor`", || time(&[], "sidecore doctor", "it answers")).alone(),
    row("command-self-test", "`sidecore doctor --self-test`", || time(&[], "sidecore doctor --self-test", "recovery")).alone(),
    row("command-inspect", "`sidecore inspect`", || time(&[FOR_C66X], "sidecore inspect k.out", "words")).alone(),
    row("command-firmware", "`sidecore board firmware`", || time(&[], "env SIDECORE_BOARD=am572x sidecore board firmware", "ELF")).alone(),
    row("command-overlay", "`sidecore board overlay`", || time(&[], "env SIDECORE_BOARD=am572x sidecore board overlay", "/plugin/")).alone(),
    row("command-profile", "`sidecore run --profile`, on `c66x`", || time(&[], PROFILE, "k.cl:1")).alone(),
    row("command-manuals", "`sidecore --write-manuals`", || making(&[], "sidecore --write-manuals .", &["cat man/man1/sidecore.1"], ".TH")).alone(),
    row("command-bare", "`clocl --bare`", || hashing(&[], BARE, &[EXECUTABLE, SIMULATE])).alone(),
    row("command-executable", "`clocl --executable`", || hashing(&[BARE], EXECUTABLE, &[SIMULATE])).alone(),
    row("command-lib", "`clocl --lib`", || hashing(&[CL6X], LIB, &[LINK, RUN_LINKED])).alone(),
    row("command-link", "`clocl --link`", || hashing(&[CL6X, LIB], LINK, &[RUN_LINKED])).alone(),
    row("command-cl6x", "`cl6x`", || hashing(&[LIB], CL6X, &[LINK, RUN_LINKED])).alone(),
    row("command-ar6x", "`ar6x`", || hashing(&[CL6X], "ar6x r hash.lib hash.obj", &[RUN_WITH_ARCHIVE])).alone(),
    row("command-heap-check", "`ti-mct-heap-check`", || time(&[], "ti-mct-heap-check -c", "nothing to check")).alone(),
    row("command-embed", "`sidecore-embed`, as in a build script", embed).alone(),
];

const PEER_RUN: &str = "stand-in run k.cl input output";
const FOR_CPU: &str = "clocl --device cpu k.cl";
const FOR_C66X: &str = "clocl --device c66x k.cl";
const ON_PEER: &str = "stand-in compile k.cl k.out";
const BARE: &str = "clocl --bare hash.c -o hash.o";
const EXECUTABLE: &str = "clocl --executable hash.o -o hash.elf";
const SIMULATE: &str = "sidecore sim hash.elf --call hash 10";
const CL6X: &str = "cl6x hash.c";
const LIB: &str = "clocl --device cpu --lib call.cl";
const LINK: &str = "clocl --device cpu --link call.obj hash.obj call.out";
const RUN_LINKED: &str = "sidecore run call.out call -g 1 out=-";
const RUN_WITH_ARCHIVE: &str = "sidecore run call.cl call -g 1 out=- -o hash.lib";
const PROFILE: &str =
    "env SIDECORE_DEVICE=c66x sidecore run k.cl count -g 1024 out=output --profile";
const CALL: &str = "uint hash(uint); kernel void call(global uint *out) { *out = hash(10); }";
const HASH: &str =
    "unsigned hash(unsigned n) { unsigned x = 0; while (n) x = x * 33 ^ n--; return x; }";

/// Where the commands run. It starts with a kernel, a C function and a kernel that calls that.
struct Folder(TempDir);

impl Folder {
    fn new(preparations: &[&str]) -> Result<Self> {
        let folder = Self(TempDir::new()?);
        fs::write(folder.file("k.cl"), COUNT)?;
        fs::write(folder.file("hash.c"), HASH)?;
        fs::write(folder.file("call.cl"), CALL)?;
        for line in preparations {
            folder.run(line, "")?;
        }
        Ok(folder)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Times a line of plain words, which must succeed and print `expected` on either stream.
    fn run(&self, line: &str, expected: &str) -> Result<Duration> {
        let mut words = line.split(' ');
        let mut command = match line.starts_with("stand-in") {
            true => Command::new(env::current_exe()?),
            false => Command::new(words.next().context("an empty line")?),
        };
        command.args(words).current_dir(self.0.path());
        timed(|| {
            let output = output_of(&mut command)?;
            let said = [output.stdout, output.stderr].concat();
            let said = String::from_utf8_lossy(&said);
            ensure!(said.contains(expected), "`{line}` printed {said}");
            Ok(())
        })
    }

    fn median(&self, line: &str, expected: &str) -> Result<Duration> {
        Ok(collect(|| self.run(line, expected))?.median())
    }
}

fn time(preparations: &[&str], line: &str, expected: &str) -> Result<Duration> {
    Folder::new(preparations)?.median(line, expected)
}

/// Times a line that makes a file. The last of `uses`, which then run in turn, prints `expected`.
fn making(preparations: &[&str], line: &str, uses: &[&str], expected: &str) -> Result<Duration> {
    let folder = Folder::new(preparations)?;
    let time = folder.median(line, "")?;
    let (last, earlier) = uses.split_last().context("nothing checks the file")?;
    earlier
        .iter()
        .try_for_each(|it| folder.run(it, "").map(drop))?;
    folder.run(last, expected).map(|_| time)
}

/// The same for a step on the way from the C function to its result for 10.
fn hashing(preparations: &[&str], line: &str, uses: &[&str]) -> Result<Duration> {
    making(preparations, line, uses, &hash(10).to_string())
}

fn hash(turns: u32) -> u32 {
    (1..=turns).rfold(0, |x, n| x.wrapping_mul(33) ^ n)
}

fn embed() -> Result<Duration> {
    let folder = Folder::new(&[])?;
    let kernels = Kernels::new(folder.file("k.cl")).device("cpu");
    let samples = repeat(|| kernels.compile_into(folder.0.path()).map(drop))?;
    folder.run("sidecore run k.out count -g 2 out=-", "1\n1\n")?;
    Ok(samples.median())
}

fn run(size: usize, stand_in: Option<&str>) -> Result<Duration> {
    let (folder, mut words) = (Folder::new(&[])?, memory::words(size));
    fs::write(folder.file("input"), words.as_bytes())?;
    let ours = format!(
        "sidecore run k.cl count -g {} out:input=output",
        words.len()
    );
    let time = folder.median(stand_in.unwrap_or(&ours), "")?;
    words.iter_mut().for_each(|word| *word += 1);
    ensure!(
        fs::read(folder.file("output"))? == words.as_bytes(),
        "the output is wrong"
    );
    Ok(time)
}

fn compile(line: &str, functions: u32) -> Result<Duration> {
    let folder = Folder::new(&[])?;
    let samples = collect(|| {
        fs::write(folder.file("k.cl"), builds::source(functions, never_seen()))?;
        let time = folder.run(line, "")?;
        fs::remove_file(folder.file("k.out")).context("no binary was written")?;
        Ok(time)
    })?;
    Ok(samples.median())
}

fn simulate(turns: u32) -> Result<Duration> {
    let line = format!("sidecore sim hash.elf --call hash {turns}");
    time(
        &[BARE, EXECUTABLE],
        &line,
        &format!("result={} ", hash(turns)),
    )
}
