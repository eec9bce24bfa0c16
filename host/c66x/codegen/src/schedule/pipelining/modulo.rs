//! Iterative modulo scheduling, after Rau, but from the last op back: each issues as late as its
//! readers allow, so that values are short-lived. An op that finds no room evicts another.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::body::Body;
use super::bounds::{earliest, is_firm};
use crate::mir::{Function, Op, Value};
use crate::schedule::dependences::{Cause, Dependence, Graph};
use crate::schedule::table::Table;

/// Placements for each op before an interval is given up.
const BUDGET: usize = 4;
const PREDICATES_A_SIDE: usize = 3;

/// One round's ops, each with its cycle.
pub struct Draft {
    pub interval: i32,
    pub ops: Vec<Op>,
    pub cycles: Vec<i32>,
    pub table: Table,
}

/// A value that guards read within a round.
struct Predicate {
    side: usize,
    /// The ops that write or read it, each with the delay after its issue at which it does.
    mentions: Vec<(usize, i32)>,
}

/// An earliest cycle, and an op's place to break ties. The greatest is placed first.
type Priority = (i32, usize);

struct Search<'a> {
    graph: &'a Graph,
    interval: i32,
    before: Vec<Vec<Dependence>>,
    after: Vec<Vec<Dependence>>,
    earliest: Vec<i32>,
    cycles: Vec<Option<i32>>,
    /// Where each op was last forced, so that it is not forced there again.
    forced: Vec<Option<i32>>,
    table: Table,
    priorities: Vec<Priority>,
    waiting: BTreeSet<(Priority, usize)>,
    predicates: Vec<Predicate>,
    predicates_of: Vec<Vec<usize>>,
    /// For each side, the predicate registers that values which last have not taken.
    spare_predicates: [usize; 2],
}

impl Draft {
    /// If `may_relay`, a value may be read after it has been overwritten.
    pub fn schedule(
        function: &Function,
        body: &Body,
        ops: &[Op],
        graph: &Graph,
        interval: i32,
        may_relay: bool,
    ) -> Option<Self> {
        let binding = |all: &Vec<Dependence>| {
            Vec::from_iter(
                all.iter()
                    .copied()
                    .filter(|it| !may_relay || is_firm(it, ops)),
            )
        };
        let before = Vec::from_iter(graph.before.iter().map(binding));
        let earliest = earliest(ops.len(), &before.concat(), interval)?;
        let mut search = Search {
            graph,
            interval,
            after: graph.after.iter().map(binding).collect(),
            before,
            priorities: earliest.iter().copied().zip(0..).collect(),
            earliest,
            cycles: vec![None; ops.len()],
            forced: vec![None; ops.len()],
            table: Table::new(Some(interval)),
            waiting: BTreeSet::new(),
            predicates: Vec::new(),
            predicates_of: vec![Vec::new(); ops.len()],
            spare_predicates: [PREDICATES_A_SIDE; 2],
        };
        search.find_predicates(function, body, ops);
        search
            .waiting
            .extend(search.priorities.iter().copied().zip(0..));
        for _ in 0..=BUDGET * ops.len() {
            let Some((_, node)) = search.waiting.pop_last() else {
                let cycles = search.cycles.into_iter().collect::<Option<_>>()?;
                return Some(Self {
                    interval,
                    ops: ops.to_vec(),
                    cycles,
                    table: search.table,
                });
            };
            search.place(node)?;
        }
        None
    }
}

impl Search<'_> {
    fn find_predicates(&mut self, function: &Function, body: &Body, ops: &[Op]) {
        let tested = BTreeSet::from_iter(ops.iter().filter_map(|op| Some(op.guard?.value)));
        let mut numbers = FxHashMap::<Value, usize>::default();
        for value in tested {
            let side = function[value].side as usize;
            if body.is_lasting(value) {
                self.spare_predicates[side] = self.spare_predicates[side].saturating_sub(1);
            } else {
                numbers.insert(value, self.predicates.len());
                self.predicates.push(Predicate {
                    side,
                    mentions: Vec::new(),
                });
            }
        }
        for (index, node) in self.graph.nodes.iter().enumerate().rev() {
            let reads = node.reads.iter().map(|it| (it.value, 0));
            for (value, delay) in reads.chain(node.writes.iter().map(|it| (it.value, it.latency))) {
                if let Some(&number) = numbers.get(&value) {
                    self.predicates[number].mentions.push((index, delay));
                    self.predicates_of[index].push(number);
                }
            }
            // A predicate is computed next to its readers, before other ops take the cycles there.
            if node.writes.iter().any(|it| numbers.contains_key(&it.value)) {
                let readers = self.after[index].iter().filter(|it| it.rounds == 0);
                let first = readers.map(|it| self.priorities[it.to]).min();
                self.priorities[index] = first
                    .unwrap_or(self.priorities[index])
                    .max(self.priorities[index]);
            }
        }
    }

    /// The cycles in which a predicate needs its register, as far as its ops are placed.
    fn span(&self, predicate: &Predicate) -> Option<RangeInclusive<i32>> {
        let times = predicate
            .mentions
            .iter()
            .filter_map(|&(node, delay)| Some(self.cycles[node]? + delay));
        Some(times.clone().min()?..=times.max()?)
    }

    /// Whether the predicates of a placed op have registers. One that is yet to be computed must
    /// leave room for that.
    fn predicates_fit(&self, node: usize) -> bool {
        self.predicates_of[node].iter().all(|&number| {
            let own = &self.predicates[number];
            let spans = self
                .predicates
                .iter()
                .filter(|it| it.side == own.side)
                .filter_map(|it| self.span(it));
            let spans = Vec::from_iter(spans);
            let is_computed = own.mentions.iter().all(|it| self.cycles[it.0].is_some());
            let spare = self.spare_predicates[own.side];
            let room = spare.saturating_sub((!is_computed).into()).max(1);
            self.span(own)
                .into_iter()
                .flatten()
                .take(self.interval as usize)
                .all(|cycle| {
                    let covers = |it: &&RangeInclusive<i32>| {
                        (cycle - it.start()).rem_euclid(self.interval) <= it.end() - it.start()
                    };
                    spans.iter().filter(covers).count() <= room
                })
        })
    }

    fn try_at(&mut self, node: usize, cycle: i32) -> bool {
        if !self
            .table
            .place(node, &self.graph.nodes[node].choices, cycle)
        {
            return false;
        }
        self.cycles[node] = Some(cycle);
        let fits = self.predicates_fit(node);
        if !fits {
            self.table.remove(node, cycle);
            self.cycles[node] = None;
        }
        fits
    }

    fn place(&mut self, node: usize) -> Option<()> {
        let others = |it: &&Dependence| it.from != it.to;
        let lower = self.before[node]
            .iter()
            .filter(others)
            .filter_map(|it| Some(self.cycles[it.from]? + it.distance(self.interval)));
        let upper = self.after[node]
            .iter()
            .filter(others)
            .filter_map(|it| Some(self.cycles[it.to]? - it.distance(self.interval)));
        let (first, last) = (
            lower.max().unwrap_or(i32::MIN / 2),
            upper.min().unwrap_or(i32::MAX / 2),
        );
        let is_awaited = |it: &Dependence| {
            it.rounds == 0 && matches!(it.cause, Cause::Flow(_)) && self.cycles[it.to].is_some()
        };
        let best = match self.after[node].iter().any(is_awaited) {
            true => last,
            false => self.earliest[node].max(first).min(last),
        };
        let earlier = (first.max(best - self.interval + 1)..=best).rev();
        let later = (best + 1..=last).take(self.interval as usize - earlier.clone().count());
        if earlier.chain(later).any(|it| self.try_at(node, it)) {
            return Some(());
        }
        let start = self.forced[node].map_or(best, |it| best.min(it - 1));
        let cycle = (start - self.interval + 1..=start)
            .rev()
            .find(|&it| self.force(node, it))?;
        (self.cycles[node], self.forced[node]) = (Some(cycle), Some(cycle));
        let is_broken = |it: &&Dependence| {
            it.from != node
                && self.cycles[it.from]
                    .is_some_and(|from| from + it.distance(self.interval) > cycle)
        };
        for other in Vec::from_iter(self.before[node].iter().filter(is_broken).map(|it| it.from)) {
            if let Some(cycle) = self.cycles[other] {
                self.table.remove(other, cycle);
                self.requeue(other);
            }
        }
        Some(())
    }

    fn requeue(&mut self, node: usize) {
        self.cycles[node] = None;
        self.waiting.insert((self.priorities[node], node));
    }

    /// Puts an op in the table, in the place of one or two others if need be.
    fn force(&mut self, node: usize, cycle: i32) -> bool {
        /// A result that arrives with this op's was issued no further away than this.
        const NEAR: [i32; 7] = [0, -1, 1, -2, 2, -3, 3];
        let choices = &self.graph.nodes[node].choices;
        if self.table.place(node, choices, cycle) {
            return true;
        }
        let mut rivals = Vec::new();
        for row in NEAR
            .into_iter()
            .take(self.interval as usize)
            .map(|it| cycle + it)
        {
            let start = rivals.len();
            rivals.extend(self.table.entries(row).iter().map(|it| (it.node, row)));
            // The op with the most choices is the easiest to place again.
            rivals[start..].sort_by_key(|it| {
                (
                    self.forced[it.0].is_some(),
                    std::cmp::Reverse(self.graph.nodes[it.0].choices.len()),
                )
            });
        }
        let own_row = self.table.entries(cycle).len();
        let pairs = (0..own_row).flat_map(|a| (a + 1..rivals.len()).map(move |b| vec![a, b]));
        for victims in (0..rivals.len()).map(|it| vec![it]).chain(pairs) {
            let victims = Vec::from_iter(victims.into_iter().map(|it| rivals[it]));
            let removed = Vec::from_iter(
                victims
                    .iter()
                    .map(|&(other, row)| self.table.remove(other, row)),
            );
            if self.table.place(node, choices, cycle) {
                victims.into_iter().for_each(|it| self.requeue(it.0));
                return true;
            }
            removed
                .into_iter()
                .zip(victims)
                .for_each(|(entry, it)| self.table.add(entry, it.1));
        }
        false
    }
}
