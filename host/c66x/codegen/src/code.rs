//! Scheduled instructions, which lack only their addresses.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::{Instruction, RegisterSet};

use crate::line::Line;
use crate::mir::{BlockId, Table};
use crate::symbols::Location;

/// What belongs in an instruction's first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    Block(BlockId),
    /// The instructions that issue this many cycles from now.
    Cycles(isize),
    Symbol(Location),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub instruction: Instruction,
    pub reference: Option<Reference>,
    pub line: Line,
}

impl From<Instruction> for Issue {
    fn from(instruction: Instruction) -> Self {
        Self {
            instruction,
            reference: None,
            line: Line::default(),
        }
    }
}

/// An execute packet. An empty one is a `nop`.
pub type Cycle = Vec<Issue>;

/// A piece of code that leaves nothing in flight.
#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    pub cycles: Vec<Cycle>,
    pub reads: RegisterSet,
    pub writes: RegisterSet,
}

impl Hash for Code {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.cycles.len().hash(state);
    }
}

/// A whole function.
#[derive(Default)]
pub struct Schedule {
    pub cycles: Vec<Cycle>,
    /// The cycle at which each block that is branched to begins.
    pub starts: FxHashMap<BlockId, usize>,
    pub tables: Vec<Table>,
}
