//! What is measured. Every row checks the results of the work that it times.

mod builds;
mod calls;
mod commands;
mod events;
mod kernels;
mod launches;
mod memory;
mod python;
mod queries;
mod rust;
mod rust_calls;
pub mod stand_ins;
mod ti;

use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::{Buffer, Kernel, Session};

pub use launches::{first_context, first_result};

pub struct Table {
    pub title: &'static str,
    /// A part's rows run in one process, unless they are `thorough`.
    pub parts: &'static [&'static [Row]],
    /// Each row has a process of its own, and longer to run.
    pub thorough: bool,
    /// For the environment of its processes.
    pub variables: &'static [(&'static str, &'static str)],
}

#[rustfmt::skip]
pub const TABLES: &[Table] = &[
    Table { thorough: true, ..table("Dispatch", &[launches::ROWS]) },
    table("Commands and builds", &[memory::ROWS, events::ROWS, builds::ROWS, kernels::ROWS]),
    table("Other calls", &[calls::ROWS, queries::ROWS]),
    Table { variables: &[("TI_OCL_CPU_DEVICE_ENABLE", "1")], ..table("TI's extensions", &[ti::ROWS]) },
    table("Rust", &[rust::ROWS, rust_calls::ROWS]),
    table("pyopencl", &[python::ROWS]),
    table("The command line", &[commands::ROWS]),
];

const fn table(title: &'static str, parts: &'static [&'static [Row]]) -> Table {
    Table {
        title,
        parts,
        thorough: false,
        variables: &[],
    }
}

type Measure = fn() -> Result<Duration>;

/// Rows named `NAME-small` and `NAME-large` share a line of the report.
pub struct Row {
    pub name: &'static str,
    pub what: &'static str,
    pub goal: Goal,
    pub measure: Measure,
    /// The same job on a peer, if it has a way to do that.
    pub on_peers: Option<Measure>,
    /// An earlier row that has timed the peers on this job.
    pub twin: Option<&'static str>,
}

/// How many times as fast as a peer Sidecore must be.
pub enum Goal {
    FasterPeer(f64),
    Pocl(f64),
    None,
}

pub fn all() -> impl Iterator<Item = &'static Row> {
    TABLES.iter().flat_map(|it| it.parts).copied().flatten()
}

/// A row that every implementation runs alike.
const fn row(name: &'static str, what: &'static str, measure: Measure) -> Row {
    Row {
        name,
        what,
        goal: Goal::None,
        measure,
        on_peers: Some(measure),
        twin: None,
    }
}

/// A row that must be no slower than on PoCL.
const fn feature(name: &'static str, what: &'static str, measure: Measure) -> Row {
    row(name, what, measure).aiming_at(Goal::Pocl(1.0))
}

impl Row {
    const fn aiming_at(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    const fn against(self, on_peers: Measure) -> Self {
        let on_peers = Some(on_peers);
        Self { on_peers, ..self }
    }

    const fn like(self, twin: &'static str) -> Self {
        let twin = Some(twin);
        Self { twin, ..self }.alone()
    }

    const fn alone(self) -> Self {
        let on_peers = None;
        Self { on_peers, ..self }
    }
}

/// A tiny kernel that adds one to each word of its buffer, and so counts its launches.
const COUNT: &str = "kernel void count(global uint *words) { words[get_global_id(0)]++; }";

struct Counter {
    kernel: Kernel,
    words: Buffer,
}

impl Counter {
    fn new(cl: &Session, words: usize) -> Result<Self> {
        let mut kernel = cl.kernel(COUNT)?;
        let words = cl.zeros::<u32>(words)?;
        kernel.set(0, &words)?;
        Ok(Self { kernel, words })
    }

    fn check(&self, cl: &Session, launches: u32) -> Result<()> {
        check_counts(&cl.read(&self.words)?, launches)
    }
}

fn check_counts(words: &[u32], launches: u32) -> Result<()> {
    ensure!(
        words.iter().all(|&word| word == launches),
        "{launches} launches were not all counted"
    );
    Ok(())
}
