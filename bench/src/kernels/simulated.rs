//! `c66x` against GCC's code and TI's library, all on one simulated core.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use sidecore_board::Board;
use sidecore_c66x_isa::Address;
use sidecore_c66x_sim::{Core, CoreId, Executable, Soc, Stop};
use tempfile::TempDir;

use super::catalogue::{Scale, Workload};
use super::client::{Figure, Outcome};
use super::loops::{call, reference};
use super::problem::{Argument, Problem};
use super::table;
use crate::columns::Line;
use crate::contest::Contest;
use crate::contest::Implementation::Sidecore;
use crate::process::output_of;

const BOARD: &str = "am571x";
const GCC_VARIANTS: [&str; 2] = ["-O2", "-O2 -funroll-loops"];
/// Turns the caches on and calls `main`, in under a hundred cycles.
const START_UP: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../host/c66x/sim/tests/outside/runtime.c"
);
const PEAK_FLOPS: f64 = 16.0;
const MAX_CYCLES: u64 = 1 << 32;
/// Buffers start this far below the stack, whose 16 MiB are write-through as global memory is.
const DATA_DEPTH: u64 = 12 << 20;
/// Room around each buffer, since DSPLIB's loops read beyond their data.
const MARGIN: u32 = 256;

/// The prefix of a tic6x-elf toolchain.
pub struct Gcc(pub PathBuf);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    cycles: u64,
    /// In L1D and in L2, if they are known.
    misses: Option<[u64; 2]>,
}

/// A kernel at the simulator's scale, with its right results.
struct Trial<'a> {
    workload: &'a Workload,
    problem: Problem,
    expected: Vec<u8>,
}

pub fn against_gcc(contest: &Contest, gcc: &Gcc, kernels: &[&Workload]) -> bool {
    compare(contest, "c66x", "GCC", kernels, |trial| {
        let Workload { name, .. } = trial.workload;
        let source = trial.workload.file("c");
        let run = |flags| trial.in_c(gcc, flags, &source, name);
        GCC_VARIANTS.into_iter().map(run).collect()
    })
}

pub fn against_dsplib(contest: &Contest, gcc: &Gcc, archive: &Path, kernels: &[&Workload]) -> bool {
    compare(contest, "dsplib", "DSPLIB", kernels, |trial| {
        let run = |routine: &&str| trial.in_c(gcc, "-O2", archive, routine);
        trial.workload.routines.iter().map(run).collect()
    })
}

/// Each kernel multiplies square matrices, whose order is its last argument.
pub fn against_peak(contest: &Contest, kernels: &[&Workload]) -> bool {
    let title = format!("peak: core cycles, and the share of {PEAK_FLOPS} flops a cycle");
    let columns = ["cycles", "misses"];
    table::print(&title, &columns, &["of peak"], kernels, |workload| {
        let trial = Trial::of(workload)?;
        let Some(&Argument::Int(order)) = trial.problem.arguments.last() else {
            bail!("it has no order");
        };
        let cost = trial.in_opencl(contest)?;
        let flops = 2.0 * (order as f64).powi(3);
        Ok(Line {
            cells: cost.cells().into(),
            ratios: vec![flops / cost.cycles as f64 / PEAK_FLOPS],
        })
    })
}

fn compare(
    contest: &Contest,
    name: &str,
    rival: &str,
    kernels: &[&Workload],
    attempts: impl Fn(&Trial) -> Result<Vec<Cost>>,
) -> bool {
    let title = format!("{name}: core cycles, which leave out memory stalls, and L1D/L2 misses");
    let columns = ["Sidecore", "misses", rival, "misses"];
    let ratio = format!("vs {rival}");
    table::print(&title, &columns, &[&ratio], kernels, |workload| {
        let trial = Trial::of(workload)?;
        let theirs = attempts(&trial).context(rival.to_owned())?;
        let theirs = theirs.into_iter().min().context("there is no rival")?;
        let ours = trial.in_opencl(contest);
        let ours =
            ours.with_context(|| format!("{rival} takes {} cycles; Sidecore", theirs.cycles))?;
        Ok(Line {
            cells: [ours.cells(), theirs.cells()].concat(),
            ratios: vec![theirs.cycles as f64 / ours.cycles as f64],
        })
    })
}

impl Cost {
    fn cells(self) -> [String; 2] {
        let misses = self.misses.map(|[l1d, l2]| format!("{l1d}/{l2}"));
        [self.cycles.to_string(), misses.unwrap_or("unknown".into())]
    }
}

impl<'a> Trial<'a> {
    fn of(workload: &'a Workload) -> Result<Self> {
        let problem = workload.problem(Scale::Simulated);
        Ok(Self {
            workload,
            expected: reference(workload, &problem)?,
            problem,
        })
    }

    fn in_opencl(&self, contest: &Contest) -> Result<Cost> {
        let run = |figure: Figure| {
            let mut client = contest.client(Sidecore)?;
            client.env("SIDECORE_DEVICE", "c66x");
            client.envs([("SIDECORE_BOARD", BOARD), ("SIDECORE_LOG", "debug")]);
            figure.measure(&mut client, self.workload)
        };
        let (launched, idle) = (run(Figure::Cycles)?, run(Figure::Idle)?);
        self.problem.check(&launched.buffers, &self.expected)?;
        let added = |name| {
            counter(&launched, name)?
                .checked_sub(counter(&idle, name)?)
                .filter(|it| *it > 0)
        };
        Ok(Cost {
            cycles: launched.figure,
            misses: added("l1d_misses=")
                .zip(added("l2_misses="))
                .map(Into::into),
        })
    }

    /// Calls a function of `input`, which is C or an archive.
    fn in_c(&self, gcc: &Gcc, flags: &str, input: &Path, function: &str) -> Result<Cost> {
        let board = Board::default();
        let memories = board.memory.iter().flat_map(|it| &it.shared);
        let ddr = memories.into_iter().find(|it| it.name == "ddr");
        let ddr = ddr.context("the board has no DDR")?;
        let (ddr, data) = (ddr.base, u32::try_from(ddr.region().end() - DATA_DEPTH)?);
        let caches = board
            .corepac
            .as_ref()
            .context("the board has no C66x")?
            .caches;
        let (mut free, mut places) = (data, Vec::new());
        for buffer in self.problem.buffers() {
            places.push((Address(free), &buffer.bytes));
            free = (free + buffer.bytes.len() as u32 + MARGIN).next_multiple_of(MARGIN);
        }
        let addresses = places.iter().map(|it| format!("(void *){:#x}", it.0.0));
        let call = call(function, &self.problem, addresses);
        let file = gcc.link(flags, &format!("int main(void) {{ {call} }}"), input, ddr)?;

        let executable = Executable::parse(&file)?;
        let mut core = Core::new(Arc::new(Soc::new(&board)?), CoreId(0))?;
        let stack = core.load(&executable)?;
        for &(address, bytes) in &places {
            core.write_memory(address, bytes)?;
        }
        core.prepare_call(executable.entry(), stack, &[caches, ddr])?;
        ensure!(core.run(MAX_CYCLES)? == Stop::Returned, "it does not end");
        let mut results = Vec::new();
        for (address, bytes) in places {
            let mut result = vec![0; bytes.len()];
            core.read_memory(address, &mut result)?;
            results.extend(result);
        }
        self.problem.check(&results, &self.expected)?;
        let counters = core.counters();
        Ok(Cost {
            cycles: counters.cycles,
            misses: Some([counters.memory.l1d_misses, counters.memory.l2_misses]),
        })
    }
}

impl Gcc {
    fn link(&self, flags: &str, main: &str, input: &Path, address: u32) -> Result<Vec<u8>> {
        let directory = TempDir::new()?;
        let [source, program] = ["main.c", "main"].map(|it| directory.path().join(it));
        fs::write(&source, main)?;
        let mut gcc = Command::new(self.0.join("bin/tic6x-elf-gcc"));
        gcc.args(flags.split(' '));
        gcc.args(["-w", "-fno-reciprocal-math", "-nostartfiles"]);
        gcc.arg(format!("-Wl,-Ttext={address:#x},-e,run"));
        gcc.args([&source, Path::new(START_UP), input]);
        output_of(gcc.args(["-lm", "-o"]).arg(&program))?;
        Ok(fs::read(program)?)
    }
}

/// The last total that the simulated core logged under a name.
fn counter(outcome: &Outcome, name: &str) -> Option<u64> {
    let (_, rest) = outcome.log.rsplit_once(name)?;
    rest.split_whitespace().next()?.parse().ok()
}
