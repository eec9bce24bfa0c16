//! A loop's ops without its counter, and the ways in which they can be loosened.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::Mnemonic::Add;
use sidecore_c66x_isa::Side;

use crate::mir::{Function, Kind, Op, Trips, Value, Word, renaming};
use crate::registers::spill::{reload, save};
use crate::tally::tally;
use crate::transform::loops::Simple;

/// A longer loop fills the units by itself, or has more values than there are registers.
const MOST_OPS: usize = 256;
/// Of the six predicate registers, this many may be held all through a loop.
const MOST_LASTING_GUARDS: usize = 2;
/// For each side, in a loop of more than `SHORT` ops.
const MOST_INVARIANTS: usize = 10;
const SHORT: usize = 100;

pub struct Body {
    pub ops: Vec<Op>,
    /// What must run once before them.
    pub prelude: Vec<Op>,
    pub counter: Value,
    pub trips: Trips,
    pub is_parallel: bool,
    /// What it reads before it writes.
    pub inputs: BTreeSet<Value>,
    /// What it writes and is needed afterwards.
    pub outputs: BTreeSet<Value>,
}

impl Body {
    pub fn of(
        function: &mut Function,
        simple: Simple,
        needed_after: &[Value],
    ) -> Result<Self, &'static str> {
        let block = &function[simple.body];
        let (guard, mut ops) = (block.cases[0].guard, block.ops.clone());
        let counter = guard.value;
        let decrement = Op::machine(Add, &[counter.into(), (-1).into()]).giving([counter]);
        let mentions = |op: &Op| op.reads().chain(op.writes()).any(|it| it == counter);
        let counting = Vec::from_iter(ops.extract_if(.., |op| mentions(op)));
        let is_split = |op: &Op| match op.kind {
            Kind::Machine(_) => op.is_barrier(),
            Kind::Copy => op.source(0).is_wide_constant(),
            _ => true,
        };
        if ops.iter().any(is_split) {
            return Err("it has a call or a special instruction");
        } else if guard.if_zero || counting != [decrement] || needed_after.contains(&counter) {
            return Err("its rounds cannot be counted beforehand");
        } else if ops.len() > MOST_OPS {
            return Err("it is too long");
        } else if !function[simple.preheader].cases.is_empty() {
            return Err("it has no preheader");
        }
        let (trips, is_parallel) = (block.trips.unwrap_or(Trips::Any), block.is_parallel);
        let prelude = shelve_invariants(&mut ops, function);
        let (mut inputs, mut written) = (BTreeSet::new(), BTreeSet::new());
        for op in &ops {
            inputs.extend(op.reads().filter(|it| !written.contains(it)));
            written.extend(op.writes());
        }
        let mut body = Self {
            trips,
            is_parallel,
            prelude,
            outputs: written
                .into_iter()
                .filter(|it| needed_after.contains(it))
                .collect(),
            counter,
            inputs,
            ops,
        };
        let lasting = FxHashSet::from_iter(body.guards().filter(|&it| body.is_lasting(it)));
        if lasting.len() > MOST_LASTING_GUARDS {
            body.ops = with_own_guards(&body.ops, function, |it| lasting.contains(&it));
        }
        Ok(body)
    }

    /// Whether a value needs its register in every cycle.
    pub fn is_lasting(&self, value: Value) -> bool {
        self.inputs.contains(&value) || self.outputs.contains(&value)
    }

    fn guards(&self) -> impl Iterator<Item = Value> {
        self.ops.iter().filter_map(|op| Some(op.guard?.value))
    }

    pub fn has_guards(&self) -> bool {
        self.guards().next().is_some()
    }

    /// The ops as they are, and then with more and more copies that free the scheduler's hands.
    pub fn variants(&self, function: &mut Function) -> Vec<Vec<Op>> {
        let untied = self.untied(function);
        let mentions = tally(untied.iter().flat_map(Op::operands));
        let unshared = with_own_guards(&untied, function, |it| mentions[&it] > 1);
        let mut variants = vec![self.ops.clone(), untied, unshared];
        variants.dedup();
        variants
    }

    /// A register that a guarded op overwrites is taken from its first write to its last read. If
    /// something reads it in between, that can be long, and the op gets a register of its own.
    fn untied(&self, function: &mut Function) -> Vec<Op> {
        let (mut names, mut read) = (FxHashMap::default(), FxHashSet::default());
        let mut ops = Vec::new();
        for original in &self.ops {
            let mut op = original.clone();
            op.rename(renaming(&names));
            read.extend(original.operands());
            if let ([Word::Value(kept)], [old]) = (&op.otherwise[..], &original.results[..])
                && read.contains(old)
                && !self.is_lasting(*old)
                && function[*old].group.width == 1
            {
                let new = function.new_value_beside(*old);
                ops.push(Op::copy(new, *kept));
                (op.results[0], op.otherwise[0]) = (new, new.into());
                names.insert(*old, new);
            }
            original.writes().for_each(|it| _ = read.remove(&it));
            ops.push(op);
        }
        ops
    }
}

/// The invariants that are read least, where a side has too many, are loaded from the frame in
/// each round. Gives the ops that put them there.
fn shelve_invariants(ops: &mut Vec<Op>, function: &mut Function) -> Vec<Op> {
    // A loop that is short has no cycles to spare for loads, and few other values.
    if ops.len() <= SHORT {
        return Vec::new();
    }
    let written = FxHashSet::from_iter(ops.iter().flat_map(Op::writes));
    let is_invariant = |it: &Value| it.is_virtual() && !written.contains(it);
    let reads = tally(ops.iter().flat_map(Op::reads).filter(is_invariant));
    let mut slots = BTreeMap::new();
    for side in [Side::A, Side::B] {
        let mut own = Vec::from_iter(reads.keys().copied());
        own.retain(|&it| function[it].side == side);
        let excess = own.len().saturating_sub(MOST_INVARIANTS);
        own.retain(|&it| function[it].group.width == 1);
        own.sort_by_key(|&it| (reads[&it], it));
        for value in own.into_iter().take(excess) {
            slots.insert(value, function.frame.reserve(4, 4));
        }
    }
    for mut op in std::mem::take(ops) {
        op.rename_reads(|value| {
            slots.get(&value).map_or(value, |&offset| {
                let loaded = function.new_value_beside(value);
                ops.push(reload(&[loaded], offset));
                loaded
            })
        });
        ops.push(op);
    }
    slots
        .into_iter()
        .map(|(value, offset)| save(&[value], offset))
        .collect()
}

/// Each op that one of some values guards tests a copy of it, on its own side.
fn with_own_guards(
    ops: &[Op],
    function: &mut Function,
    is_chosen: impl Fn(Value) -> bool,
) -> Vec<Op> {
    let mut changed = Vec::new();
    for op in ops {
        let mut op = op.clone();
        if let Some(guard) = op.guard.as_mut().filter(|it| is_chosen(it.value)) {
            let copy = function.new_value_beside(guard.value);
            changed.push(Op::copy(copy, std::mem::replace(&mut guard.value, copy)));
        }
        changed.push(op);
    }
    changed
}
