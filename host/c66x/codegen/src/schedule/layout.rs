//! Orders the blocks, and saves branches between them.

use crate::mir::{Block, BlockId, Flow, Function};
use crate::transform::tidy;

/// A block that leaves the function in this many ops is copied wherever a jump would lead to it.
const MOST_COPIED_OPS: usize = 8;

/// A loop's blocks stay together, and what never returns goes last.
pub fn arrange(function: &mut Function) {
    function.sort();
    let flow = Flow::of(function);
    function.sort_preferring(|function, block| {
        let is_dead_end = function[block].next.is_none() && !function[block].leaves();
        if is_dead_end || function[block].is_fallback {
            0
        } else {
            1 + flow.depth(block)
        }
    });
}

/// Once values have their registers.
pub fn straighten(function: &mut Function) {
    let beyond = |function: &Function, block: BlockId| {
        let is_empty = function[block].ops.is_empty() && function[block].cases.is_empty();
        function[block]
            .next
            .as_ref()
            .filter(|_| is_empty)
            .map(|it| it.to)
    };
    let count = function.blocks.len();
    let last = |block| {
        std::iter::successors(Some(block), |&it| beyond(function, it))
            .take(count)
            .last()
    };
    let targets = Vec::from_iter(function.block_ids().map(|it| last(it).unwrap_or(it)));
    for block in &mut function.blocks {
        block
            .edges_mut()
            .for_each(|edge| edge.to = targets[edge.to.0]);
        let next = block.next.as_ref().map(|it| it.to);
        block.cases.retain(|it| Some(it.edge.to) != next);
    }
    for id in function.block_ids() {
        let next = function[id].next.as_ref().map(|it| &function[it.to]);
        let is_short = |it: &&Block| it.leaves() && it.ops.len() <= MOST_COPIED_OPS;
        if let Some(copy) = next
            .filter(is_short)
            .filter(|_| function[id].cases.is_empty())
            .cloned()
        {
            function[id].ops.extend(copy.ops);
            function[id].next = None;
        }
    }
    tidy::join_blocks(function);
    arrange(function);
    for id in function.block_ids() {
        if function[id].cases.iter().any(|it| it.edge.to.0 == id.0 + 1) {
            function[id].invert();
        }
    }
}
