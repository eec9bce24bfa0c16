//! Divides one block between the sides.
//!
//! Values that feed each other are gathered into ever larger clusters. Clusters then change sides
//! while that lowers an estimate of the block's cycles, the largest first.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::{Side, UnitKind};

use super::crossing::{self, Division, MANY_READERS};
use crate::machine::{Machine, Sides};
use crate::mir::{BlockId, Function, Op, Value};

/// Sets of units, a bit for each [`UnitKind`], that ops compete for.
const POOLS: [u8; 6] = [L, S, D, M, L | S, L | S | D];
const L: u8 = 1 << UnitKind::L as u8;
const S: u8 = 1 << UnitKind::S as u8;
const D: u8 = 1 << UnitKind::D as u8;
const M: u8 = 1 << UnitKind::M as u8;
const CROSS_PATH: usize = POOLS.len();
const DATA_PATH: usize = CROSS_PATH + 1;
const REGISTER_FILE: usize = DATA_PATH + 1;
/// Those of a side that values which come and go can count on.
const SPARE_REGISTERS: f32 = 18.0;

/// A side that is to be chosen.
type Variable = usize;

struct Input {
    variable: Variable,
    position: usize,
    readers: usize,
    /// Whether a cycle's delay here delays the block.
    is_urgent: bool,
}

struct Node {
    unit: Variable,
    /// Of a load or store, with the number of data paths that it takes.
    data: Option<(Variable, usize)>,
    inputs: Vec<Input>,
    /// For how long its results wait to be read, added up.
    waiting: i32,
    /// The units that can run it: with no source crossing, and with each one.
    units: [u8; 4],
}

/// The cycles for which ops need each resource of each side, and other cycles that they cost.
#[derive(Clone, Copy, Default)]
struct Load {
    cycles: [[f32; REGISTER_FILE + 1]; 2],
    delay: f32,
}

#[derive(Default)]
pub struct Problem {
    nodes: Vec<Node>,
    sides: Vec<Side>,
    is_fixed: Vec<bool>,
    variables: FxHashMap<Value, Variable>,
    /// The cycles that the block takes however many units it has.
    least_cycles: f32,
    is_loop: bool,
}

/// Whether the units that make copies are a side's busiest resource, and its cross path is half idle.
fn prefers_path(cycles: [f32; REGISTER_FILE + 1]) -> bool {
    let [_, _, _, multiplier, l_and_s, all_three, cross_path, ..] = cycles;
    l_and_s.max(all_three) >= multiplier.max(2.0 * cross_path)
}

/// When each op could start at the earliest, and must at the latest, with units to spare.
fn time_frames(ops: &[Op], machine: &Machine) -> (Vec<(i32, i32)>, i32) {
    let latencies = Vec::from_iter(ops.iter().map(|it| machine.latency(it)));
    let (mut ready, mut frames) = (FxHashMap::default(), Vec::new());
    for (op, latency) in ops.iter().zip(&latencies) {
        let start = op
            .reads()
            .filter_map(|it| ready.get(&it).copied())
            .max()
            .unwrap_or(0);
        ready.extend(op.results.iter().map(|&it| (it, start + latency)));
        frames.push((start, start + latency));
    }
    let length = frames.iter().map(|it| it.1).max().unwrap_or(0);
    let mut needed = FxHashMap::default();
    for ((op, latency), frame) in ops.iter().zip(&latencies).zip(&mut frames).rev() {
        frame.1 = op
            .results
            .iter()
            .filter_map(|it| needed.remove(it))
            .min()
            .unwrap_or(length)
            - latency;
        for value in op.reads() {
            needed
                .entry(value)
                .and_modify(|it: &mut i32| *it = frame.1.min(*it))
                .or_insert(frame.1);
        }
    }
    (frames, length)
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
            .flat_map(|(op, frame)| op.operands().map(|it| (it, frame.1)));
        let last_reads = FxHashMap::from_iter(reads);
        let mut ready = FxHashMap::default();
        for (op, &(earliest, latest)) in ops.iter().zip(&frames) {
            let mut of_value = |value: Value| {
                let first = function[value].group.first;
                problem.variable_of(
                    first,
                    is_settled[first.index()].then_some(function[first].side),
                )
            };
            let result = op.results.first().map(|&it| of_value(it));
            let stepped = op.stepped.map(&mut of_value);
            // On one side, a copy to or from a register of the EABI can vanish.
            let is_handover =
                op.copied().is_some() && op.reads().chain(op.writes()).any(Value::is_pinned);
            let mut inputs = Vec::new();
            for (position, source) in op.sources.iter().enumerate() {
                if let Some(value) = source[0].value().filter(|&it| !is_free(it)) {
                    inputs.push(Input {
                        variable: of_value(value),
                        position,
                        readers: readers[&value],
                        is_urgent: is_handover
                            || !is_loop && ready.get(&value).is_some_and(|&it| it >= latest),
                    });
                }
            }
            let stored = inputs
                .pop_if(|it| op.is_store() && it.position == 2)
                .map(|it| it.variable);
            let paths = 1 + usize::from(op.mnemonic().is_some_and(|it| it.is_nonaligned()));
            let is_on_stack = op.access.is_some() && op.source(0) == Value::STACK_POINTER.into();
            let unit = match (op.access, stepped, result) {
                (_, Some(variable), _) | (None, _, Some(variable)) => variable,
                _ => problem.variable((op.access.is_none() || is_on_stack).then_some(Side::B)),
            };
            let data = op
                .access
                .map(|_| (result.or(stored).unwrap_or(unit), paths));
            // What a load gives can cross at once.
            let end = earliest + machine.latency(op) - i32::from(op.is_load());
            ready.extend(op.results.iter().map(|&it| (it, end)));
            let units = [None, Some(0), Some(1), Some(2)].map(|it| units_for(op, machine, it));
            let units = if is_handover {
                [0, units[1], 0, 0]
            } else {
                units
            };
            let arrival = latest + machine.latency(op);
            let waits = op
                .results
                .iter()
                .map(|it| 2 + last_reads.get(it).map_or(0, |read| (read - arrival).max(0)));
            let waiting = if is_loop { waits.sum() } else { 0 };
            problem.nodes.push(Node {
                unit,
                data,
                inputs,
                waiting,
                units,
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

    /// Adds what a node needs, `times` times.
    fn count(&self, node: &Node, times: f32, load: &mut Load) {
        let side = self.sides[node.unit];
        let take = |load: &mut Load, units: u8, share: f32| {
            for (cycles, pool) in load.cycles[side as usize].iter_mut().zip(POOLS) {
                if units != 0 && units & !pool == 0 {
                    *cycles += share / pool.count_ones() as f32;
                }
            }
        };
        let mut crossed = None;
        for input in node
            .inputs
            .iter()
            .filter(|it| self.sides[it.variable] != side)
        {
            let can_cross = crossed.is_none() && node.units[input.position + 1] != 0;
            let crosses = can_cross && input.readers < MANY_READERS;
            let share = if crosses {
                1.0
            } else {
                (2.0 / input.readers as f32).min(1.0)
            };
            match crosses {
                true => crossed = Some(input.position),
                false => take(load, L | S | D, share * times),
            }
            load.cycles[side as usize][CROSS_PATH] += share * times;
            let cycles = if crosses { 1.0 } else { 2.0 };
            load.delay += times * cycles * share * if input.is_urgent { 0.8 } else { 0.03 };
        }
        take(load, node.units[crossed.map_or(0, |it| it + 1)], times);
        let holder = self.sides[node.data.map_or(node.unit, |it| it.0)];
        load.cycles[holder as usize][REGISTER_FILE] +=
            times * node.waiting as f32 / SPARE_REGISTERS;
        if let Some((data, paths)) = node.data {
            for side in [self.sides[data], self.sides[data].other()]
                .into_iter()
                .take(paths)
            {
                load.cycles[side as usize][DATA_PATH] += times;
            }
        }
    }

    /// The busiest resource decides, but relieving another counts for something.
    fn cycles(&self, load: &Load) -> f32 {
        let bounds = load
            .cycles
            .as_flattened()
            .iter()
            .chain([&self.least_cycles]);
        // Where a chain sets the pace, ops still wait for each other's units here and there.
        let power = if self.least_cycles > 0.0 { 4 } else { 8 };
        bounds
            .map(|it| it.powi(power))
            .sum::<f32>()
            .powf(1.0 / power as f32)
            + load.delay
    }

    /// From single variables to about half of them in each cluster.
    fn clusterings(&self) -> Vec<Vec<Vec<Variable>>> {
        let inputs = self
            .nodes
            .iter()
            .flat_map(|node| node.inputs.iter().map(move |it| (node, it)));
        let mut links =
            Vec::from_iter(inputs.map(|(node, it)| (it.readers, it.variable, node.unit)));
        links.extend(
            self.nodes
                .iter()
                .filter_map(|it| Some((MANY_READERS, it.data?.0, it.unit))),
        );
        links.retain(|&(_, a, b)| !self.is_fixed[a] && !self.is_fixed[b]);
        links.sort_by_key(|it| it.0);
        let count = self.sides.len();
        let (mut sets, mut sizes) = (UnionFind::<usize>::new(count), vec![1; count]);
        let limits = (0..=count.max(1).ilog2())
            .rev()
            .map(|it| count.div_ceil(1 << it));
        let clustering = |limit: usize| {
            for &(_, a, b) in &links {
                let size = sizes[sets.find_mut(a)] + sizes[sets.find_mut(b)];
                if size <= limit && sets.union(a, b) {
                    sizes[sets.find_mut(a)] = size;
                }
            }
            let mut clusters = vec![Vec::new(); count];
            (0..count)
                .filter(|&it| !self.is_fixed[it])
                .for_each(|it| clusters[sets.find_mut(it)].push(it));
            clusters.retain(|it| !it.is_empty());
            clusters
        };
        std::iter::once(1).chain(limits).map(clustering).collect()
    }

    pub fn divide(&mut self) -> Division {
        let load = self.solve();
        Division {
            units: self.nodes.iter().map(|it| self.sides[it.unit]).collect(),
            prefers_path: load.cycles.map(|it| self.is_loop && prefers_path(it)),
        }
    }

    pub fn chosen(&self) -> impl Iterator<Item = (Value, Side)> {
        let variables = self.variables.iter();
        variables.map(|(&value, &it)| (value, self.sides[it]))
    }

    fn solve(&mut self) -> Load {
        let (mut load, mut touching) = (Load::default(), vec![Vec::new(); self.sides.len()]);
        for (index, node) in self.nodes.iter().enumerate() {
            self.count(node, 1.0, &mut load);
            let variables = node
                .inputs
                .iter()
                .map(|it| it.variable)
                .chain(node.data.map(|it| it.0));
            variables
                .chain([node.unit])
                .for_each(|it| touching[it].push(index));
        }
        let mut cycles = self.cycles(&load);
        for clusters in self.clusterings().into_iter().rev() {
            for cluster in clusters.iter().cycle().take(2 * clusters.len()) {
                let touched = FxHashSet::from_iter(cluster.iter().flat_map(|&it| &touching[it]));
                let mut tried = load;
                touched
                    .iter()
                    .for_each(|&&it| self.count(&self.nodes[it], -1.0, &mut tried));
                self.flip(cluster);
                touched
                    .iter()
                    .for_each(|&&it| self.count(&self.nodes[it], 1.0, &mut tried));
                match self.cycles(&tried) {
                    fewer if fewer < cycles - 1e-3 => (load, cycles) = (tried, fewer),
                    _ => self.flip(cluster),
                }
            }
        }
        load
    }

    fn flip(&mut self, cluster: &[Variable]) {
        cluster
            .iter()
            .for_each(|&it| self.sides[it] = self.sides[it].other());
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
