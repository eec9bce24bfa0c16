//! Reads from a block's ops what each needs of its side.

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Side;

use super::{Input, Node, Problem, Variable};
use crate::machine::{Machine, Sides};
use crate::mir::{BlockId, Function, Op, Value, Word};
use crate::registers::crossing;

/// When an op could start and when it must, with units to spare.
#[derive(Clone, Copy)]
struct TimeFrame {
    earliest: i32,
    latest: i32,
    latency: i32,
}

/// Also gives the cycles that the ops take.
fn time_frames(ops: &[Op], machine: &Machine) -> (Vec<TimeFrame>, i32) {
    let (mut ready, mut frames) = (FxHashMap::default(), Vec::new());
    for op in ops {
        let arrivals = op.reads().filter_map(|it| ready.get(&it).copied());
        let (earliest, latency) = (arrivals.max().unwrap_or(0), machine.latency(op));
        ready.extend(op.results.iter().map(|&it| (it, earliest + latency)));
        frames.push(TimeFrame {
            earliest,
            latest: earliest,
            latency,
        });
    }
    let ends = frames.iter().map(|it| it.earliest + it.latency);
    let (length, mut needed) = (ends.max().unwrap_or(0), FxHashMap::default());
    for (op, frame) in ops.iter().zip(&mut frames).rev() {
        let deadlines = op.results.iter().filter_map(|it| needed.remove(it));
        frame.latest = deadlines.min().unwrap_or(length) - frame.latency;
        for value in op.reads() {
            let deadline = needed.entry(value).or_insert(frame.latest);
            *deadline = frame.latest.min(*deadline);
        }
    }
    (frames, length)
}

/// On one side, a copy to or from a register of the EABI can vanish.
fn is_handover(op: &Op) -> bool {
    op.copied().is_some() && op.reads().chain(op.writes()).any(Value::is_pinned)
}

/// See [`Node::units`].
fn units(op: &Op, machine: &Machine) -> [u8; 4] {
    let units = [None, Some(0), Some(1), Some(2)].map(|it| units_for(op, machine, it));
    if is_handover(op) {
        [0, units[1], 0, 0]
    } else {
        units
    }
}

fn units_for(op: &Op, machine: &Machine, crossing: Option<usize>) -> u8 {
    let mut sides = Sides::all(Side::B);
    match crossing {
        Some(position) if position >= op.sources.len() || op.access.is_some() => return 0,
        Some(position) => sides.sources[position] = Side::A,
        None => {}
    }
    machine
        .choices(op, sides)
        .iter()
        .fold(0, |units, it| units | 1 << it.unit.kind as u8)
}

/// See [`Node::waiting`].
fn waiting(op: &Op, frame: TimeFrame, last_reads: &FxHashMap<Value, i32>) -> i32 {
    let arrival = frame.latest + frame.latency;
    let wait = |it| last_reads.get(it).map_or(0, |read| (read - arrival).max(0));
    op.results.iter().map(|it| 2 + wait(it)).sum()
}

impl Problem {
    pub fn of(
        function: &Function,
        machine: &Machine,
        block: BlockId,
        is_settled: &[bool],
        is_free: impl Fn(Value) -> bool,
    ) -> Self {
        let ops = &function[block].ops;
        // Any other block runs alone, and its longest chain counts.
        let is_loop = function[block].trips.is_some();
        let (frames, length) = time_frames(ops, machine);
        let readers = crossing::readers(ops);
        let mut problem = Self {
            least_cycles: if is_loop { 0.0 } else { length as f32 },
            is_loop,
            ..Self::default()
        };
        let reads = ops
            .iter()
            .zip(&frames)
            .flat_map(|(op, frame)| op.operands().map(|it| (it, frame.latest)));
        let last_reads = FxHashMap::from_iter(reads);
        let mut ready = FxHashMap::default();
        for (op, &frame) in ops.iter().zip(&frames) {
            let mut of_value = |value: Value| {
                let first = function[value].group.first;
                let fixed = is_settled[first.index()].then_some(function[first].side);
                problem.variable_of(first, fixed)
            };
            let result = op.results.first().map(|&it| of_value(it));
            let stepped = op.stepped.map(&mut of_value);

            let mut inputs = Vec::new();
            for (position, source) in op.sources.iter().enumerate() {
                if let Some(value) = source[0].value().filter(|&it| !is_free(it)) {
                    inputs.push(Input {
                        variable: of_value(value),
                        position,
                        readers: readers[&value],
                        is_urgent: is_handover(op)
                            || !is_loop && ready.get(&value).is_some_and(|&it| it >= frame.latest),
                    });
                }
            }
            let stored = inputs
                .pop_if(|it| op.is_store() && it.position == 2)
                .map(|it| it.variable);
            let paths = 1 + usize::from(op.mnemonic().is_some_and(|it| it.is_nonaligned()));
            let is_on_stack = op.access.is_some() && op.source(0) == Word::STACK_POINTER;
            let unit = match (op.access, stepped, result) {
                (_, Some(variable), _) | (None, _, Some(variable)) => variable,
                _ => problem.variable((op.access.is_none() || is_on_stack).then_some(Side::B)),
            };
            let data = op
                .access
                .map(|_| (result.or(stored).unwrap_or(unit), paths));
            // What a load gives can cross at once.
            let end = frame.earliest + frame.latency - i32::from(op.is_load());
            ready.extend(op.results.iter().map(|&it| (it, end)));
            let waiting = if is_loop {
                waiting(op, frame, &last_reads)
            } else {
                0
            };
            problem.nodes.push(Node {
                unit,
                data,
                inputs,
                waiting,
                units: units(op, machine),
            });
        }
        problem
    }

    fn variable(&mut self, fixed: Option<Side>) -> Variable {
        self.sides.push(fixed.unwrap_or(Side::A));
        self.is_fixed.push(fixed.is_some());
        self.sides.len() - 1
    }

    fn variable_of(&mut self, value: Value, fixed: Option<Side>) -> Variable {
        let variable = self
            .variables
            .get(&value)
            .copied()
            .unwrap_or_else(|| self.variable(fixed));
        self.variables.insert(value, variable);
        variable
    }
}
