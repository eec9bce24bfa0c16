//! Registers for a pipelined loop. Two values share one if they need it in different cycles of the
//! interval.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::{Register, Side};

use super::body::Body;
use super::modulo::Draft;
use crate::machine::Machine;
use crate::mir::{Function, Group, Value};
use crate::registers::allocate::candidates;
use crate::schedule::dependences::Node;

/// A bit for each cycle of the interval.
type Cycles = FixedBitSet;

pub struct Assignment {
    registers: FxHashMap<Value, Register>,
    taken: [Cycles; Value::PHYSICAL as usize],
    interval: usize,
}

impl Assignment {
    pub fn of(
        draft: &Draft,
        body: &Body,
        function: &Function,
        machine: &Machine,
    ) -> Result<Self, &'static str> {
        let mut spans = BTreeMap::<Value, (i32, i32)>::new();
        for (op, cycle) in draft.ops.iter().zip(&draft.cycles) {
            for (value, delay) in Node::of(op, function, machine).uses() {
                let (first, last) = spans.entry(value).or_insert((i32::MAX, i32::MIN));
                (*first, *last) = ((cycle + delay).min(*first), (cycle + delay).max(*last));
            }
        }
        let mut needs = BTreeMap::<Group, [Cycles; 4]>::new();
        for (value, (first, last)) in spans.into_iter().filter(|it| it.0.is_virtual()) {
            let (first, last) = if body.is_lasting(value) {
                (1, draft.interval)
            } else {
                (first, last)
            };
            let group = function[value].group;
            needs.entry(group).or_default()[value.index() - group.first.index()] = (first..=last)
                .map(|it| it.rem_euclid(draft.interval) as usize)
                .collect();
        }
        let tested = FxHashSet::from_iter(
            draft
                .ops
                .iter()
                .filter_map(|op| Some(function[op.guard?.value].group)),
        );
        let mut needs = Vec::from_iter(needs);
        needs.sort_by_key(|(group, cycles)| {
            let length: usize = cycles.iter().map(|it| it.count_ones(..)).sum();
            Reverse((tested.contains(group), group.width, length))
        });
        let mut assignment = Self {
            registers: FxHashMap::default(),
            taken: std::array::from_fn(|_| Cycles::new()),
            interval: draft.interval as usize,
        };
        for (group, cycles) in needs {
            let cycles = &cycles[..group.width.into()];
            let is_tested = tested.contains(&group);
            let first = assignment.take(function[group.first].side, cycles, is_tested);
            let first = first.ok_or(match is_tested {
                true => "it needs too many predicate registers",
                false => "it needs too many registers",
            })?;
            assignment
                .registers
                .extend(group.words().zip((0..).map(|it| first.word(it))));
        }
        Ok(assignment)
    }

    fn take(&mut self, side: Side, cycles: &[Cycles], is_tested: bool) -> Option<Register> {
        let taken =
            |first: Register| usize::from(first.index())..usize::from(first.index()) + cycles.len();
        let is_free = |first: &Register| {
            self.taken[taken(*first)]
                .iter()
                .zip(cycles)
                .all(|(a, b)| a.is_disjoint(b))
        };
        let first = candidates(side, cycles.len() as u8, is_tested).find(is_free)?;
        self.taken[taken(first)]
            .iter_mut()
            .zip(cycles)
            .for_each(|(all, more)| all.union_with(more));
        Some(first)
    }

    /// One for the whole loop.
    pub fn spare(&mut self, side: Side) -> Option<Register> {
        self.take(side, &[(0..self.interval).collect()], false)
    }

    pub fn register(&self, value: Value) -> Register {
        value.register().unwrap_or_else(|| self.registers[&value])
    }
}
