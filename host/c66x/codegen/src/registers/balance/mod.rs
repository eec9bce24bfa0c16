//! Divides one block between the sides.
//!
//! Values that feed each other are gathered into ever larger clusters. Clusters then change sides
//! while that lowers an estimate of the block's cycles, the largest first.

mod statement;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::{Side, UnitKind};

use super::crossing::{Division, MANY_READERS};
use crate::mir::Value;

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

impl Problem {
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
                let mut count = |this: &Self, times| {
                    for &&node in &touched {
                        this.count(&this.nodes[node], times, &mut tried);
                    }
                };
                count(self, -1.0);
                self.flip(cluster);
                count(self, 1.0);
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
