//! Dominators and loops.

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{BlockId, Function};

/// The shape of a function whose blocks are [sorted](Function::sort). A loop is named by its header.
pub struct Flow {
    pub predecessors: Vec<Vec<BlockId>>,
    dominator: Vec<BlockId>,
    innermost: Vec<Option<BlockId>>,
    enclosing: Vec<Option<BlockId>>,
}

impl Flow {
    pub fn of(function: &Function) -> Self {
        let count = function.blocks.len();
        let mut graph = DiGraph::<(), (), usize>::default();
        for _ in 0..count {
            graph.add_node(());
        }
        for from in function.block_ids() {
            graph.extend_with_edges(function[from].successors().map(|to| (from.0, to.0)));
        }
        let tree = dominators::simple_fast(&graph, NodeIndex::new(0));
        let parent = |node| BlockId(tree.immediate_dominator(node).map_or(0, |it| it.index()));
        let mut flow = Self {
            predecessors: function.predecessors(),
            dominator: graph.node_indices().map(parent).collect(),
            innermost: vec![None; count],
            enclosing: vec![None; count],
        };
        function.block_ids().rev().for_each(|it| flow.find_loop(it));
        flow
    }

    /// The loops inside it must have been found.
    fn find_loop(&mut self, header: BlockId) {
        let mut pending = self.predecessors[header.0].clone();
        pending.retain(|&it| self.dominates(header, it));
        if !pending.is_empty() {
            self.innermost[header.0] = Some(header);
        }
        while let Some(block) = pending.pop() {
            let reached = match self.loops_around(block).last() {
                Some(outermost) if outermost == header => continue,
                Some(inner) => {
                    self.enclosing[inner.0] = Some(header);
                    inner
                }
                None => {
                    self.innermost[block.0] = Some(header);
                    block
                }
            };
            pending.extend(&self.predecessors[reached.0]);
        }
    }

    pub fn dominator(&self, block: BlockId) -> BlockId {
        self.dominator[block.0]
    }

    pub fn dominates(&self, above: BlockId, mut below: BlockId) -> bool {
        while below > above {
            below = self.dominator(below);
        }
        below == above
    }

    pub fn loop_of(&self, block: BlockId) -> Option<BlockId> {
        self.innermost[block.0]
    }

    /// The innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.loop_of(block), |it| self.enclosing[it.0])
    }

    pub fn is_innermost_loop(&self, header: BlockId) -> bool {
        self.loop_of(header) == Some(header) && !self.enclosing.contains(&Some(header))
    }

    pub fn is_in_loop(&self, block: BlockId, header: BlockId) -> bool {
        self.loops_around(block).any(|it| it == header)
    }

    pub fn depth(&self, block: BlockId) -> usize {
        self.loops_around(block).count()
    }

    /// A guess at how often a block runs, for each call.
    pub fn frequency(&self, function: &Function, block: BlockId) -> f32 {
        let depth = self
            .depth(block)
            .saturating_sub(function[block].is_fallback.into());
        8f32.powi(depth.min(8) as i32)
    }
}

/// Nothing may lead to the entry. `is_new` holds only the first time that it meets a block.
pub fn reverse_post_order<B: Copy, I: Iterator<Item = B>>(
    entry: B,
    successors: impl Fn(B) -> I,
    mut is_new: impl FnMut(B) -> bool,
) -> Vec<B> {
    let (mut order, mut path) = (Vec::new(), vec![(entry, successors(entry))]);
    while let Some((_, pending)) = path.last_mut() {
        match pending.find(|&it| is_new(it)) {
            Some(next) => path.push((next, successors(next))),
            None => order.extend(path.pop().map(|it| it.0)),
        }
    }
    order.reverse();
    order
}

impl Function {
    /// The most frequent first.
    pub fn blocks_by_frequency(&self) -> Vec<BlockId> {
        let flow = Flow::of(self);
        let mut blocks = Vec::from_iter(self.block_ids());
        blocks.sort_by(|&a, &b| flow.frequency(self, b).total_cmp(&flow.frequency(self, a)));
        blocks
    }

    /// Drops the blocks that cannot be reached, and puts the others in reverse post-order.
    pub fn sort(&mut self) {
        self.sort_preferring(|_, _| 0);
    }

    /// Of a block's successors, the one with the highest preference follows it if it can.
    pub fn sort_preferring(&mut self, preference: impl Fn(&Self, BlockId) -> usize) {
        let successors = |block: BlockId| {
            let mut successors = Vec::from_iter(self[block].successors());
            successors.sort_by_key(|&it| preference(self, it));
            successors.into_iter()
        };
        let mut seen = vec![false; self.blocks.len()];
        let is_new = |block: BlockId| !std::mem::replace(&mut seen[block.0], true);
        let order = reverse_post_order(Self::ENTRY, successors, is_new);
        self.reorder(&order);
    }
}
