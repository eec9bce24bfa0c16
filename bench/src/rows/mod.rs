//! What is measured. Every row checks the results of the work that it times.

mod builds;
mod events;
mod kernels;
mod launches;
mod memory;

use std::time::Duration;

use anyhow::{Result, ensure};
use opencl_client::{Buffer, Kernel, Session};

pub use launches::first_result;

pub struct Row {
    pub name: &'static str,
    pub what: &'static str,
    pub goal: Goal,
    pub measure: fn() -> Result<Duration>,
}

/// How many times as fast as a peer Sidecore must be.
pub enum Goal {
    FasterPeer(f64),
    Pocl(f64),
    None,
}

pub fn all() -> impl Iterator<Item = &'static Row> {
    [
        launches::ROWS,
        memory::ROWS,
        events::ROWS,
        builds::ROWS,
        kernels::ROWS,
    ]
    .into_iter()
    .flatten()
}

/// A row that must be no slower than on PoCL.
const fn feature(name: &'static str, what: &'static str, measure: fn() -> Result<Duration>) -> Row {
    Row {
        name,
        what,
        goal: Goal::Pocl(1.0),
        measure,
    }
}

/// A tiny kernel that adds one to each word of its buffer, and so counts its launches.
struct Counter {
    kernel: Kernel,
    words: Buffer,
}

impl Counter {
    fn new(cl: &Session, words: usize) -> Result<Self> {
        let mut kernel =
            cl.kernel("kernel void count(global uint *words) { words[get_global_id(0)]++; }")?;
        let words = cl.zeros::<u32>(words)?;
        kernel.set(0, &words)?;
        Ok(Self { kernel, words })
    }

    fn check(&self, cl: &Session, launches: u32) -> Result<()> {
        let words = cl.read::<u32>(&self.words)?;
        ensure!(
            words.iter().all(|&word| word == launches),
            "{launches} launches were not all counted"
        );
        Ok(())
    }
}
