//! `sidecore sim`

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use sidecore_board::Board;
use sidecore_c66x_isa::Register;
use sidecore_c66x_sim::{Core, CoreId, Counters, Error, Executable, Soc, Stop};

/// Call a function of a bare C6000 executable on the simulator
///
/// SIDECORE_BOARD gives the memory map. Prints the function's result and the cycles that it took.
#[derive(clap::Args)]
pub struct Arguments {
    /// A linked C6000 ELF file
    file: PathBuf,
    /// The function to call
    #[arg(long, value_name = "NAME")]
    call: String,
    /// Its 32-bit arguments, such as 7, -1 or 0x80001000
    #[arg(value_parser = word, allow_negative_numbers = true)]
    words: Vec<u32>,
    /// Write each instruction to standard error as it issues
    #[arg(long)]
    trace: bool,
    /// Also print the counts of instructions, stalls, cache misses and uncached accesses
    #[arg(long)]
    counters: bool,
    /// Give up after this many cycles
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
}

fn word(text: &str) -> Result<u32, std::num::ParseIntError> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16),
        None if text.starts_with('-') => text.parse().map(i32::cast_unsigned),
        None => text.parse(),
    }
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let name = arguments.file.display();
    let file = crate::files::read(&arguments.file)?;
    let board = crate::board::chosen()?.unwrap_or_default();
    let mut core = Core::new(Arc::new(Soc::new(&board)?), CoreId(0))?;
    prepare(&mut core, &file, arguments).map_err(|error| match error {
        Error::OutsideMemory { .. } => anyhow::anyhow!("{name}: {error}; {}", memories(&board)),
        _ => anyhow::anyhow!("{name}: {error}"),
    })?;

    let stop = core.run(arguments.max_cycles.unwrap_or(u64::MAX))?;
    let (counters, place) = (core.counters(), core.program_counter());
    match stop {
        Stop::Returned => {}
        Stop::Idle => bail!("the core went idle before {place}, and nothing will wake it"),
        Stop::Paused => bail!("still running at {place} after {} cycles", counters.cycles),
    }
    let result = core.register(Register::a(4));
    writeln!(out, "result={result} cycles={}", counters.cycles)?;
    if arguments.counters {
        show_counters(counters, out)?;
    }
    Ok(())
}

fn prepare(core: &mut Core, file: &[u8], arguments: &Arguments) -> Result<(), Error> {
    let executable = Executable::parse(file)?;
    let stack = core.load(&executable)?;
    let function = executable.address_of(&arguments.call)?;
    if arguments.trace {
        let symbols = executable.symbols();
        core.set_tracer(move |issued| {
            let address = issued.code.place.address;
            let name = symbols.describe(address).unwrap_or_default();
            let note = if issued.is_enabled { "" } else { "  ; skipped" };
            let line = format!(
                "{:8} {address} {name:24} {}{note}\n",
                issued.cycle, issued.code
            );
            // The run goes on if nobody reads the trace.
            let _ = io::stderr().write_all(line.as_bytes());
        });
    }
    core.prepare_call(function, stack, &arguments.words)
}

fn memories(board: &Board) -> String {
    let regions = board.memory.iter().flat_map(|map| {
        let shared = map.shared.iter().map(|one| (&*one.name, one.region()));
        [("l2", map.l2)].into_iter().chain(shared)
    });
    let described: Vec<_> = regions
        .map(|(name, region)| format!("{name} at {:#x} ({} KiB)", region.base, region.size >> 10))
        .collect();
    format!("{} has {}", board.name, described.join(", "))
}

fn show_counters(counters: Counters, out: &mut impl Write) -> io::Result<()> {
    let memory = counters.memory;
    writeln!(
        out,
        "instructions={} cross_path_stalls={} l1p_misses={} l1d_misses={} l2_misses={} uncached={}",
        counters.instructions,
        counters.cross_path_stalls,
        memory.l1p_misses,
        memory.l1d_misses,
        memory.l2_misses,
        memory.uncached_accesses
    )
}
