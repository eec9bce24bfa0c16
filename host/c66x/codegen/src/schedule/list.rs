//! List scheduling: the op with the longest way still to go takes the first cycle that has room.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::dependences::Graph;
use super::table::Table;

pub struct List<'a> {
    pub graph: &'a Graph,
    pub table: Table,
    pub cycles: Vec<i32>,
    heights: Vec<i32>,
    least_latency: i32,
}

impl<'a> List<'a> {
    /// `tail` gives the cycles that must pass after a node. No latency counts for less than
    /// `least_latency`.
    pub fn new(graph: &'a Graph, least_latency: i32, tail: impl Fn(usize) -> i32) -> Self {
        let mut heights = vec![0; graph.nodes.len()];
        for node in (0..heights.len()).rev() {
            let ways = graph.after[node]
                .iter()
                .map(|it| it.latency.max(least_latency) + heights[it.to]);
            heights[node] = ways.fold(tail(node), i32::max);
        }
        let (table, cycles) = (Table::new(None), vec![0; heights.len()]);
        Self {
            graph,
            table,
            cycles,
            heights,
            least_latency,
        }
    }

    /// Places every node, and gives their cycles.
    pub fn schedule(mut self) -> Vec<i32> {
        for node in self.by_priority(0..self.cycles.len()) {
            let (choices, mut cycles) = (&self.graph.nodes[node].choices, self.earliest(node)..);
            let cycle = cycles.find(|&it| self.table.place(node, choices, it));
            self.cycles[node] = cycle.unwrap_or_default();
        }
        self.cycles
    }

    /// Some nodes in the order in which to place them, once all earlier ones are.
    pub fn by_priority(&self, nodes: Range<usize>) -> Vec<usize> {
        let inside = |node: usize| {
            self.graph.before[node]
                .iter()
                .filter(|it| nodes.contains(&it.from))
                .count()
        };
        let mut waiting = Vec::from_iter(nodes.clone().map(inside));
        let rank = |node: usize| (self.heights[node], Reverse(node));
        let mut ready = BinaryHeap::from_iter(
            nodes
                .clone()
                .filter(|it| waiting[it - nodes.start] == 0)
                .map(rank),
        );
        let mut order = Vec::new();
        while let Some((_, Reverse(node))) = ready.pop() {
            order.push(node);
            for next in self.graph.after[node]
                .iter()
                .map(|it| it.to)
                .filter(|it| nodes.contains(it))
            {
                waiting[next - nodes.start] -= 1;
                ready.extend((waiting[next - nodes.start] == 0).then(|| rank(next)));
            }
        }
        order
    }

    pub fn earliest(&self, node: usize) -> i32 {
        let bounds = self.graph.before[node].iter();
        bounds
            .map(|it| self.cycles[it.from] + it.latency.max(self.least_latency))
            .fold(0, i32::max)
    }
}
