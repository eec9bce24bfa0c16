//! Orders the blocks, and saves branches between them.

use crate::mir::{Block, BlockId, Flow, Function, Object};
use crate::transform::tidy;

/// A block of this many ops is copied wherever a jump would lead to it.
const MOST_COPIED_OPS: usize = 10;
/// How often in a row that is done.
const COPYING_ROUNDS: usize = 3;

/// A loop's blocks stay together, and what never returns goes last.
pub fn arrange(function: &mut Function) {
    function.sort();
    let flow = Flow::of(function);
    function.sort_preferring(|function, block| {
        let is_dead_end = function[block].edges().next().is_none() && !function[block].leaves();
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
    for _ in 0..COPYING_ROUNDS {
        tidy::join_blocks(function);
        arrange(function);
        copy_tails(function);
    }
    tidy::join_blocks(function);
    arrange(function);
    // What is rare goes out of the way, so that the rest falls through.
    let mut order = Vec::from_iter(function.block_ids());
    order.sort_by_key(|&it| function[it].is_fallback && it != Function::ENTRY);
    function.reorder(&order);
    for id in function.block_ids() {
        if function[id].cases.iter().any(|it| it.edge.to.0 == id.0 + 1) {
            function[id].invert();
        }
    }
}

fn copy_tails(function: &mut Function) {
    for id in function.block_ids() {
        let Some(to) = function[id]
            .next
            .as_ref()
            .map(|it| it.to)
            .filter(|_| function[id].cases.is_empty())
        else {
            continue;
        };
        let tail: &Block = &function[to];
        let is_plain = tail.ops.iter().all(|op| !op.is_solitary()) && tail.edge_to(to).is_none();
        let saves_jump = to.0 != id.0 + 1 || tail.next.is_none();
        if is_plain && saves_jump && tail.ops.len() <= MOST_COPIED_OPS && !function[id].is_fallback
        {
            // If it heads a loop, it may now follow accesses of the round before, whose bases have the
            // same names and other values.
            let accesses = function[to]
                .ops
                .iter_mut()
                .filter_map(|op| op.access.as_mut());
            accesses
                .filter(|it| it.object != Object::Spills)
                .for_each(|it| it.spot = None);
            let tail = function[to].clone();
            function[id].append(tail);
        }
    }
}
