//! An access that may be nonaligned takes both data paths. Where that limits a loop, the loop gets
//! a twin with aligned accesses, and a test of the addresses chooses between them.

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::Mnemonic::{And, Or};
use sidecore_c66x_isa::{UnitKind, forms_of};

use super::induction::Induction;
use super::loops::{Simple, simple_loops};
use super::lower::unaligned;
use crate::mir::{Block, Case, Edge, Editor, Function, Op, Test, Word, renaming};

const MOST_OPS: usize = 160;

pub fn run(function: &mut Function) {
    let mut loops = simple_loops(function);
    loops.retain(|simple| {
        let ops = &function[simple.body].ops;
        ops.len() <= MOST_OPS
            && !ops.iter().any(Op::is_barrier)
            && gains(ops, ops.iter().filter_map(unaligned).count())
    });
    let (mut editor, mut plans) = (Editor::new(function), Vec::new());
    for &simple in &loops {
        let (hoped, test) = hopes(&mut editor, simple);
        let function = &mut *editor.function;
        match test {
            Test::Known(false) => align(&mut function[simple.body], &hoped),
            Test::Guard(guard) if gains(&function[simple.body].ops, hoped.len()) => {
                plans.push((simple, hoped, guard))
            }
            _ => {}
        }
    }
    drop(editor);
    for (simple, hoped, guard) in plans {
        let edge = twin(function, simple);
        align(&mut function[edge.to], &hoped);
        function[simple.body].is_fallback = true;
        function[simple.preheader].cases.push(Case {
            guard: guard.inverse(),
            edge,
        });
    }
}

fn align(block: &mut Block, accesses: &[usize]) {
    for &index in accesses {
        let op = &mut block.ops[index];
        op.access = op
            .access
            .zip(op.access_bytes())
            .map(|(it, bytes)| it.with_alignment(bytes));
    }
}

/// Whether aligning this many accesses would save a tenth of the cycles, by a rough count.
fn gains(ops: &[Op], aligned: usize) -> bool {
    let paths = ops.iter().filter_map(unaligned).count()
        + ops.iter().filter(|it| it.access.is_some()).count();
    let multiplies = |op: &&Op| {
        op.mnemonic()
            .is_some_and(|it| forms_of(it)[0].unit() == Some(UnitKind::M))
    };
    let products = ops.iter().filter(multiplies).count();
    let others = (ops.len() - products) / 3;
    9 * paths >= 10 * (paths - aligned).max(products).max(others).max(1)
}

/// The accesses that are aligned if their bases and steps are, and whether any of those is not.
fn hopes(editor: &mut Editor, simple: Simple) -> (Vec<usize>, Test) {
    let ops = editor.function[simple.body].ops.clone();
    let mut induction = Induction::new(simple);
    editor.block = simple.preheader;
    let (mut hoped, mut seen) = (Vec::new(), FxHashSet::default());
    let mut bits = FxHashMap::<i32, Word>::default();
    for (index, op) in ops
        .iter()
        .enumerate()
        .filter(|it| unaligned(it.1).is_some())
    {
        let mask = op.access_bytes().unwrap_or(1).cast_signed() - 1;
        let may_fit = |it: Word| it.constant().is_none_or(|it| it & mask == 0);
        let progression = induction.of(editor, op.source(0));
        if let Some(progression) =
            progression.filter(|it| may_fit(it.step) && may_fit(op.source(1)))
        {
            hoped.push(index);
            let unknown = [progression.start, progression.step]
                .into_iter()
                .filter(|it| !may_fit(*it) || it.value().is_some());
            for word in unknown.filter(|&it| seen.insert((it, mask))) {
                let all = bits.entry(mask).or_insert(Word::ZERO);
                *all = editor.binary(Or, *all, word);
            }
        }
    }
    let stray = bits.into_iter().fold(Word::ZERO, |any, (mask, all)| {
        let stray = editor.binary(And, all, mask);
        editor.binary(Or, any, stray)
    });
    // A guard of the preheader's own, which no twin of another loop renames.
    let own = stray.value().map(|it| editor.copy(it).into());
    (hoped, editor.test(own.unwrap_or(stray)))
}

/// Copies a loop, and gives an edge into the copy. What they compute meets in a new block.
fn twin(function: &mut Function, simple: Simple) -> Edge {
    let own = FxHashSet::from_iter(function[simple.body].writes());
    let mut body = std::mem::take(&mut function[simple.body]);
    let join = function.add_block(Block {
        next: body.next.take(),
        ..Block::default()
    });
    let mut needed = Vec::from_iter(
        function
            .blocks
            .iter()
            .flat_map(Block::reads)
            .filter(|it| own.contains(it)),
    );
    needed.sort();
    needed.dedup();
    let joined = FxHashMap::from_iter(needed.iter().map(|&it| (it, function.twin(it))));
    for block in &mut function.blocks {
        block.rename_reads(renaming(&joined));
    }
    function[join].parameters = needed.iter().map(|it| joined[it]).collect();
    body.next = Some(Edge {
        to: join,
        arguments: needed.into_iter().map(Word::from).collect(),
    });

    let mut copy = body.clone();
    let twins = FxHashMap::from_iter(body.writes().map(|it| (it, function.twin(it))));
    copy.rename(renaming(&twins));
    function[simple.body] = body;
    let to = function.add_block(copy);
    function[to].cases[0].edge.to = to;
    let arguments = simple.arguments(function, simple.preheader).clone();
    Edge { to, arguments }
}
