//! Leaves SSA form. Whatever must share a register, or lie beside another, gets new values for
//! that, with copies in and out. Coalescing then removes the copies that are not needed.

use rustc_hash::FxHashSet;
use sidecore_c66x_isa::Side;

use crate::mir::{BlockId, Function, Kind, Op, Tuple, Value, Word};

/// Gives the values that carry block parameters along their edges.
pub fn run(function: &mut Function) -> FxHashSet<Value> {
    let mut carriers = Vec::new();
    for id in function.block_ids() {
        let parameters = function[id].parameters.clone();
        let own = Vec::from_iter(parameters.iter().map(|_| function.new_value()));
        let mut ops = Vec::from_iter(copies(parameters, own.iter().map(|&it| it.into())));
        for op in std::mem::take(&mut function[id].ops) {
            isolate(function, op, &mut ops);
        }
        function[id].ops = ops;
        carriers.push(own);
    }
    for id in function.block_ids() {
        pass_arguments(function, id, &carriers);
    }
    function
        .blocks
        .iter_mut()
        .for_each(|it| it.parameters.clear());
    carriers.into_iter().flatten().collect()
}

fn copies(
    to: impl IntoIterator<Item = Value>,
    from: impl IntoIterator<Item = Word>,
) -> impl Iterator<Item = Op> {
    to.into_iter()
        .zip(from)
        .map(|(to, from)| Op::copy(to, from))
}

fn isolate(function: &mut Function, mut op: Op, ops: &mut Vec<Op>) {
    let mut gather = |width: usize, from: &[Word]| {
        let group = function.new_group(width, Side::A);
        ops.extend(copies(group.words(), from.iter().copied()));
        Tuple::from_iter(group.words().map(Word::from))
    };
    for (position, source) in op.sources.iter_mut().enumerate() {
        if source.len() > 1 || (position == 0 && op.stepped.is_some()) {
            *source = gather(source.len(), source);
        }
    }
    let mut after = Vec::new();
    if let Some(stepped) = op.stepped {
        after.push(Op::copy(stepped, op.source(0)));
        op.stepped = op.source(0).value();
    }
    if op.kind == Kind::Copy && op.results.len() > 1 {
        return ops.extend(copies(op.results, op.sources[0].clone()));
    }
    if op.results.len() > 1 || !op.otherwise.is_empty() {
        let results = gather(op.results.len(), &op.otherwise);
        after.extend(copies(op.results.clone(), results.clone()));
        op.results = results.iter().filter_map(|it| it.value()).collect();
        if !op.otherwise.is_empty() {
            op.otherwise = results;
        }
    }
    ops.push(op);
    ops.append(&mut after);
}

fn pass_arguments(function: &mut Function, id: BlockId, carriers: &[Vec<Value>]) {
    let mut edges = Vec::from_iter(
        function[id]
            .edges_mut()
            .map(|it| (it.to, std::mem::take(&mut it.arguments))),
    );
    edges.sort_by_key(|it| it.0);
    edges.dedup_by_key(|it| it.0);
    for (to, arguments) in edges {
        let parameters = function[to].parameters.clone();
        let mut pending = Vec::from_iter(0..arguments.len());
        while !pending.is_empty() {
            // A parameter can share its carrier's register if nothing reads it after this copy.
            let is_read = |index: usize| {
                pending
                    .iter()
                    .any(|&other| other != index && arguments[other] == parameters[index].into())
            };
            let index = pending.remove(pending.iter().position(|&it| !is_read(it)).unwrap_or(0));
            function[id]
                .ops
                .push(Op::copy(carriers[to.0][index], arguments[index]));
        }
    }
}
