//! Brings each source to its op's side, unless the cross path can.

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::Side;

use crate::machine::{Machine, Sides};
use crate::mir::{BlockId, Function, Kind, Op, Tuple, Value, Word, tuple};
use crate::tally::tally;

/// A value that this many ops read crosses once, in a copy.
pub const MANY_READERS: usize = 4;
/// Unless no more than this many of them are on the other side, and the cross path has room.
const FEW_READERS: usize = 2;
/// How many registers of a side a loop gives to invariants before it reads them from the other.
const MOST_INVARIANTS: usize = 14;

/// How many sources start with each value.
pub fn readers(ops: &[Op]) -> FxHashMap<Value, usize> {
    tally(ops.iter().flat_map(Op::leading_values))
}

fn widely_read(function: &Function, ops: &[Op], division: &Division) -> FxHashSet<Value> {
    let reads = division.reads(ops);
    let far_reads = reads.filter(|&(value, side)| function[value].side != side);
    let (readers, mut far_readers) = (readers(ops), tally(far_reads.map(|it| it.0)));
    far_readers.retain(|&value, count| {
        let prefers_path = division.prefers_path[function[value].side.other() as usize];
        readers[&value] >= MANY_READERS && !(prefers_path && *count <= FEW_READERS)
    });
    far_readers.into_keys().collect()
}

/// What a loop of one block reads but does not write. Any other block has none.
pub fn invariants(function: &Function, id: BlockId) -> FxHashSet<Value> {
    let block = &function[id];
    if block.edge_to(id).is_none() {
        return FxHashSet::default();
    }
    let written = FxHashSet::from_iter(block.writes().map(|it| function[it].group));
    block
        .reads()
        .filter(|&it| it.is_virtual() && !written.contains(&function[it].group))
        .collect()
}

/// The constants that some ops make in two instructions. The other side's unit may do that as well.
pub fn wide_constants(ops: &[Op]) -> FxHashSet<Value> {
    let is_wide = |op: &&Op| op.copied().is_some_and(Word::is_wide_constant);
    ops.iter().filter(is_wide).map(|op| op.results[0]).collect()
}

struct Bridge<'a> {
    function: &'a mut Function,
    machine: &'a Machine,
    recipes: &'a [Option<Box<Op>>],
    /// Values that so many ops read that they are worth a copy.
    shared: FxHashSet<Value>,
    invariants: FxHashSet<Value>,
    invariant_words: [usize; 2],
    wide_constants: FxHashSet<Value>,
    /// Tuples, and their copies on the other side that are still current.
    copies: FxHashMap<Tuple, Tuple>,
    ops: Vec<Op>,
    before_loop: Vec<Op>,
}

/// What was decided for a block.
#[derive(Clone, Default)]
pub struct Division {
    /// The side of each op.
    pub units: Vec<Side>,
    /// For each side, whether its cross path has more cycles to spare than its units have for copies.
    pub prefers_path: [bool; 2],
}

impl Division {
    /// The first value of each source, with the side of the op that reads it.
    pub fn reads(&self, ops: &[Op]) -> impl Iterator<Item = (Value, Side)> {
        let ops = ops.iter().zip(&self.units);
        ops.flat_map(|(op, &side)| op.leading_values().map(move |it| (it, side)))
    }
}

pub fn run(function: &mut Function, machine: &Machine, divisions: &[Division]) {
    let (recipes, predecessors) = (function.recipes(), function.predecessors());
    let mut hoisted = Vec::new();
    for id in function.block_ids() {
        let invariants = invariants(function, id);
        let ops = std::mem::take(&mut function[id].ops);
        let count = |side| {
            invariants
                .iter()
                .filter(|&&it| function[it].side == side)
                .count()
        };
        let mut bridge = Bridge {
            invariant_words: [Side::A, Side::B].map(count),
            shared: widely_read(function, &ops, &divisions[id.0]),
            wide_constants: wide_constants(&ops),
            function,
            machine,
            recipes: &recipes,
            invariants,
            copies: FxHashMap::default(),
            ops: Vec::new(),
            before_loop: Vec::new(),
        };
        ops.into_iter()
            .zip(&divisions[id.0].units)
            .for_each(|(op, &side)| bridge.add(op, side));
        let Bridge {
            ops, before_loop, ..
        } = bridge;
        function[id].ops = ops;
        let entering = predecessors[id.0].iter().filter(|&&it| it != id);
        hoisted.extend(entering.map(|&it| (it, before_loop.clone())));
    }
    for (block, copies) in hoisted {
        function[block].ops.extend(copies);
    }
}

impl Bridge<'_> {
    fn add(&mut self, mut op: Op, chosen: Side) {
        let side = match op.access {
            Some(_) => chosen,
            None => Sides::of(&op, self.function).results,
        };
        // A store's data comes by a path of its own, and a copy is how anything else crosses.
        let count = if op.kind == Kind::Copy {
            0
        } else if op.is_store() {
            2
        } else {
            op.sources.len()
        };
        let is_far = |&it: &usize| {
            op.source(it)
                .value()
                .is_some_and(|it| self.function[it].side != side)
        };
        let far = Vec::from_iter((0..count).filter(is_far));
        let can_cross = |&&position: &&usize| {
            let mut sides = Sides::all(side);
            sides.sources[position] = side.other();
            op.access.is_none()
                && (op.is_solitary() || !self.machine.choices(&op, sides).is_empty())
        };
        let crossing = far
            .iter()
            .filter(|&&it| !self.is_better_copied(&op.sources[it], side))
            .find(can_cross)
            .copied();
        for position in far.into_iter().filter(|&it| Some(it) != crossing) {
            op.sources[position] = self.copy(&op.sources[position], side);
        }
        if !self.copies.is_empty() {
            let written = Vec::from_iter(op.writes().map(Word::from));
            self.copies
                .retain(|from, _| !op.is_barrier() && !from.iter().any(|it| written.contains(it)));
        }
        self.ops.push(op);
    }

    fn is_better_copied(&self, source: &Tuple, side: Side) -> bool {
        let Some(value) = source[0].value().filter(|it| it.is_virtual()) else {
            return false;
        };
        self.copies.contains_key(source)
            || match self.invariants.contains(&value) {
                true => self.invariant_words[side as usize] < MOST_INVARIANTS,
                false => {
                    self.shared.contains(&value)
                        || (self.recipes[value.index()].is_some()
                            && !self.wide_constants.contains(&value))
                }
            }
    }

    fn copy(&mut self, source: &Tuple, side: Side) -> Tuple {
        if let Some(copy) = self.copies.get(source) {
            return copy.clone();
        }
        let first = source[0].value().expect("a constant has no side");
        let words = Vec::from_iter(self.function.new_group(source.len(), side).words());
        let ops = match self.invariants.contains(&first) {
            true => {
                self.invariant_words[side as usize] += words.len();
                &mut self.before_loop
            }
            false => &mut self.ops,
        };
        for (to, from) in words.chunks(2).zip(source.chunks(2)) {
            let copy = Op::new(Kind::Copy, [from.iter().copied().collect()]);
            ops.push(
                self.recipes[first.index()]
                    .clone()
                    .map_or(copy, |it| *it)
                    .giving(to.iter().copied()),
            );
        }
        let copy = tuple(&words);
        self.copies.insert(source.clone(), copy.clone());
        copy
    }
}
