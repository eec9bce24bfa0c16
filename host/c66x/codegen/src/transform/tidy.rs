//! Removes what other passes leave behind.

use rustc_hash::FxHashMap;

use crate::mir::{Block, BlockId, Editor, Flow, Function, Op, Value, Word};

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
    let mut seen = FxHashMap::<Op, Vec<(BlockId, Op)>>::default();
    let mut editor = Editor::new(function);
    for block in editor.function.block_ids() {
        editor.rewrite(block, |editor, op| {
            if !op.is_pure() || op.is_rematerialisable() {
                return editor.keep(op);
            }
            if let Some(from) = op
                .copied()
                .filter(|it| it.value().is_some_and(Value::is_virtual))
            {
                return editor.replace(op.results[0], from);
            }
            let earlier = seen.entry(op.clone().giving([])).or_default();
            let serves = |it: &&(BlockId, Op)| {
                it.1.results.len() == op.results.len() && flow.dominates(it.0, block)
            };
            match earlier.iter().rfind(serves) {
                Some((_, same)) => {
                    let pairs = op.results.iter().zip(&same.results);
                    pairs.for_each(|(&old, &new)| editor.replace(old, new.into()));
                }
                None => {
                    earlier.push((block, op.clone()));
                    editor.keep(op);
                }
            }
        });
    }
}

/// It also works once values are written more than once.
pub fn remove_dead(function: &mut Function) {
    let mut needs: Vec<Vec<Value>> = function.per_value(Vec::new());
    let mut pending = Vec::new();
    for block in &function.blocks {
        for op in &block.ops {
            match op.has_effect() {
                true => pending.extend(op.reads()),
                false => op
                    .writes()
                    .for_each(|it| needs[it.index()].extend(op.reads())),
            }
        }
        pending.extend(block.cases.iter().map(|it| it.guard.value));
        for edge in block.edges() {
            for (parameter, argument) in function[edge.to].parameters.iter().zip(&edge.arguments) {
                needs[parameter.index()].extend(argument.value());
            }
        }
    }
    let mut is_live = function.per_value(false);
    while let Some(value) = pending.pop() {
        is_live[value.index()] = true;
        pending.append(&mut needs[value.index()]);
    }
    let parameters = Vec::from_iter(function.blocks.iter().map(|it| it.parameters.clone()));
    for edge in function.blocks.iter_mut().flat_map(Block::edges_mut) {
        let pairs = edge.arguments.iter().zip(&parameters[edge.to.0]);
        let live = pairs.filter(|(_, parameter)| is_live[parameter.index()]);
        edge.arguments = live.map(|(&argument, _)| argument).collect::<Vec<Word>>();
    }
    for block in &mut function.blocks {
        block.parameters.retain(|it| is_live[it.index()]);
        (block.ops).retain(|op| op.has_effect() || op.writes().any(|it| is_live[it.index()]));
    }
}
