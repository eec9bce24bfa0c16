//! Blocks, and the edges between them.

use super::{Guard, Kind, Op, Value, Word};
use crate::symbols::SymbolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: BlockId,
    pub arguments: Vec<Word>,
}

impl From<BlockId> for Edge {
    fn from(to: BlockId) -> Self {
        let arguments = Vec::new();
        Self { to, arguments }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub guard: Guard,
    pub edge: Edge,
}

/// The branches of one block can issue in successive cycles, but each takes a predicate register.
pub const MOST_CASES: usize = 4;

/// The addresses among which a block's last op branches.
#[derive(Clone, Debug)]
pub struct Table {
    pub symbol: SymbolId,
    /// They have no arguments.
    pub entries: Vec<Edge>,
}

/// What is known of the number of rounds of a loop that counts down to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    /// The count may start at zero, which stands for 2^32.
    Any,
    Positive,
    Exactly(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub parameters: Vec<Value>,
    pub ops: Vec<Op>,
    /// At most one of their guards holds.
    pub cases: Vec<Case>,
    /// Where it goes if none does. A block that leaves the function has none.
    pub next: Option<Edge>,
    pub table: Option<Table>,
    /// It heads a loop whose rounds are separate work-items.
    pub is_parallel: bool,
    /// It stands in for a faster loop, in cases that are expected to be rare.
    pub is_fallback: bool,
    /// Of a loop that has been counted.
    pub trips: Option<Trips>,
    /// The source line of a loop that it heads, if the module has lines.
    pub line: Option<u32>,
}

impl Block {
    pub fn edges(&self) -> impl DoubleEndedIterator<Item = &Edge> {
        let entries = self.table.iter().flat_map(|it| &it.entries);
        self.cases
            .iter()
            .map(|it| &it.edge)
            .chain(&self.next)
            .chain(entries)
    }

    pub fn edges_mut(&mut self) -> impl Iterator<Item = &mut Edge> {
        let cases = self.cases.iter_mut().map(|it| &mut it.edge);
        let entries = self.table.iter_mut().flat_map(|it| &mut it.entries);
        cases.chain(&mut self.next).chain(entries)
    }

    pub fn edge_to(&self, to: BlockId) -> Option<&Edge> {
        self.edges().find(|it| it.to == to)
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        self.edges().map(|it| it.to)
    }

    /// What its guards and edges read.
    pub fn final_reads(&self) -> impl Iterator<Item = Value> {
        let arguments = self.edges().flat_map(|it| &it.arguments);
        (self.cases.iter().map(|it| it.guard.value)).chain(arguments.filter_map(|it| it.value()))
    }

    pub fn reads(&self) -> impl Iterator<Item = Value> {
        self.ops
            .iter()
            .flat_map(Op::reads)
            .chain(self.final_reads())
    }

    pub fn writes(&self) -> impl Iterator<Item = Value> {
        (self.parameters.iter().copied()).chain(self.ops.iter().flat_map(Op::writes))
    }

    pub fn rename_reads(&mut self, mut name: impl FnMut(Value) -> Value) {
        self.ops
            .iter_mut()
            .for_each(|op| op.rename_reads(&mut name));
        for case in &mut self.cases {
            case.guard.value = name(case.guard.value);
        }
        for word in self.edges_mut().flat_map(|it| &mut it.arguments) {
            if let Word::Value(value) = word {
                *value = name(*value);
            }
        }
    }

    pub fn rename(&mut self, mut name: impl FnMut(Value) -> Value) {
        self.rename_reads(&mut name);
        self.ops
            .iter_mut()
            .for_each(|op| op.rename_writes(&mut name));
        self.parameters.iter_mut().for_each(|it| *it = name(*it));
    }

    /// Leaves room for as many others.
    pub fn take_ops(&mut self) -> Vec<Op> {
        let room = Vec::with_capacity(self.ops.len());
        std::mem::replace(&mut self.ops, room)
    }

    /// Whether it ends in a return or a tail call.
    pub fn leaves(&self) -> bool {
        matches!(self.ops.last(), Some(Op { kind: Kind::Call(call), .. }) if !call.comes_back)
    }

    /// Appends the ops of the block that it leads to, and ends as that does.
    pub fn append(&mut self, next: Self) {
        self.ops.extend(next.ops);
        (self.cases, self.next, self.table) = (next.cases, next.next, next.table);
    }

    /// Of a block with one case, swaps that with `next`.
    pub fn invert(&mut self) {
        if let ([case], Some(next)) = (&mut self.cases[..], &mut self.next) {
            case.guard = case.guard.inverse();
            std::mem::swap(&mut case.edge, next);
        }
    }
}
