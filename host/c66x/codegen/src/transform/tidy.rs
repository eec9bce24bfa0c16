//! Removes what other passes leave behind.

use rustc_hash::FxHashMap;

use crate::mir::{Block, BlockId, Flow, Function, Op, Value, Word};

/// How many earlier copies of an op are looked at for one that dominates it.
const MOST_CANDIDATES: usize = 8;

pub fn run(function: &mut Function) {
    join_blocks(function);
    share_values(function);
    remove_dead(function);
}

/// Appends each block to its predecessor, if that is the only one and leads nowhere else.
pub fn join_blocks(function: &mut Function) {
    function.sort();
    let predecessors = function.predecessors();
    for id in function.block_ids() {
        while function[id].cases.is_empty()
            && let Some(edge) = (function[id].next).take_if(|it| predecessors[it.to.0].len() == 1)
        {
            let next = std::mem::take(&mut function[edge.to]);
            let copies = next.parameters.iter().zip(edge.arguments);
            let block = &mut function[id];
            block
                .ops
                .extend(copies.map(|(&to, from)| Op::copy(to, from)));
            block.is_fallback |= next.is_fallback;
            block.append(next);
        }
    }
    function.sort();
}

/// Reads through copies, and reuses the result of the same pure op further up.
fn share_values(function: &mut Function) {
    let flow = Flow::of(function);
    let mut names = Vec::from_iter((0..function.facts.len() as u32).map(Value));
    // Where the pure ops with each fingerprint are.
    let mut seen = FxHashMap::<u64, Vec<(BlockId, usize)>>::default();
    for block in function.block_ids() {
        for place in 0..function[block].ops.len() {
            function[block].ops[place].rename_reads(|it| names[it.index()]);
            let op = &function[block].ops[place];
            if !op.is_pure() {
                continue;
            }
            if let Some(from) = op
                .copied()
                .and_then(Word::value)
                .filter(|it| it.is_virtual())
            {
                names[op.results[0].index()] = from;
                continue;
            }
            // A constant is quicker to make again than to keep.
            let is_near =
                |home| home == block || (!op.is_rematerialisable() && flow.dominates(home, block));
            let earlier = seen.entry(op.fingerprint()).or_default();
            let mut near = earlier
                .iter()
                .rev()
                .take(MOST_CANDIDATES)
                .filter(|it| is_near(it.0));
            match near.find(|it| function[it.0].ops[it.1].serves_for(op, op.results.len())) {
                Some(&(home, same)) => {
                    let pairs = op.results.iter().zip(&function[home].ops[same].results);
                    pairs.for_each(|(old, &new)| names[old.index()] = new);
                }
                None => earlier.push((block, place)),
            }
        }
    }
    function
        .blocks
        .iter_mut()
        .for_each(|block| block.rename_reads(|it| names[it.index()]));
}

/// It also works once values are written more than once.
pub fn remove_dead(function: &mut Function) {
    let mut is_live = function.per_value(false);
    // Backwards, only a loop takes more than one sweep.
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for block in function.blocks.iter().rev() {
            let mut need = |is_live: &mut [bool], value: Value| {
                is_changed |= !std::mem::replace(&mut is_live[value.index()], true);
            };
            block
                .cases
                .iter()
                .for_each(|it| need(&mut is_live, it.guard.value));
            for edge in block.edges() {
                for (parameter, argument) in
                    function[edge.to].parameters.iter().zip(&edge.arguments)
                {
                    if let Some(value) = argument.value().filter(|_| is_live[parameter.index()]) {
                        need(&mut is_live, value);
                    }
                }
            }
            for op in block.ops.iter().rev() {
                if op.is_needed(&is_live) {
                    op.reads().for_each(|it| need(&mut is_live, it));
                }
            }
        }
    }
    let parameters = Vec::from_iter(function.blocks.iter().map(|it| it.parameters.clone()));
    for edge in function.blocks.iter_mut().flat_map(Block::edges_mut) {
        let pairs = edge.arguments.iter().zip(&parameters[edge.to.0]);
        let live = pairs.filter(|(_, parameter)| is_live[parameter.index()]);
        edge.arguments = live.map(|(&argument, _)| argument).collect::<Vec<Word>>();
    }
    for block in &mut function.blocks {
        block.parameters.retain(|it| is_live[it.index()]);
        (block.ops).retain(|op| op.is_needed(&is_live));
    }
}
