//! Checks what each stage of the pipeline promises, so that a fault is blamed on its pass.

use super::{Block, Flow, Function, Op, Tuple, Value, Word, tuple};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// Each virtual value is defined once, above its uses.
    Ssa,
    /// There are no block parameters, tuples are groups, and tied operands are the same value.
    Coalesced,
    /// Every value is a register of the machine.
    Allocated,
}

pub fn verify(function: &Function, form: Form) -> Result<(), String> {
    for edge in function.blocks.iter().flat_map(Block::edges) {
        let wanted = function[edge.to].parameters.len();
        if edge.arguments.len() != wanted || edge.to == Function::ENTRY {
            return Err(format!("the edge to {edge} does not fit its block"));
        }
    }
    if form == Form::Ssa {
        return definitions_dominate(function);
    }
    if function.blocks.iter().any(|it| !it.parameters.is_empty()) {
        return Err("a block still has parameters".into());
    }
    let is_sound = |op: &Op| {
        let results = tuple(&op.results);
        op.sources.iter().chain([&results]).all(is_group)
            && (op.otherwise.is_empty() || op.otherwise == results)
            && op.stepped.is_none_or(|it| op.source(0) == it.into())
            && !(form == Form::Allocated && op.reads().chain(op.writes()).any(Value::is_virtual))
    };
    match function.ops().find(|op| !is_sound(op)) {
        Some(op) => Err(format!("`{op}` has operands that no instruction can")),
        None => Ok(()),
    }
}

fn is_group(words: &Tuple) -> bool {
    let follows = |pair: &[Word]| {
        pair[0]
            .value()
            .is_some_and(|it| pair[1] == it.word(1).into())
    };
    words.windows(2).all(follows)
}

fn definitions_dominate(function: &Function) -> Result<(), String> {
    let flow = Flow::of(function);
    let mut homes = function.per_value(None);
    for id in function.block_ids() {
        let block = &function[id];
        let steps = (block.ops.iter()).map(|op| (op.reads().collect(), op.writes().collect()));
        let steps = [(Vec::new(), block.parameters.clone())]
            .into_iter()
            .chain(steps)
            .chain([(block.final_reads().collect(), Vec::new())]);
        for (reads, writes) in steps {
            for value in reads.into_iter().filter(|it| it.is_virtual()) {
                if !homes[value.index()].is_some_and(|home| flow.dominates(home, id)) {
                    return Err(format!("{id} reads {value} where it is not defined"));
                }
            }
            for value in writes.into_iter().filter(|it| it.is_virtual()) {
                if homes[value.index()].replace(id).is_some() {
                    return Err(format!("{value} is defined twice"));
                }
            }
        }
    }
    Ok(())
}
