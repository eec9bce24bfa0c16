//! Finds work for the instructions that do several things at once. Selection leaves integer lanes
//! and all accesses scalar, so this serves vectors and unrolled scalar code alike.

mod dot;
mod packed;
mod runs;
mod stores;
mod widen;

use self::dot::Dots;
use self::packed::Packer;
use self::runs::Runs;
use super::tidy;
use crate::mir::{BlockId, Editor, Flow, Function, ReadCounts};

pub fn run(function: &mut Function) {
    let flow = Flow::of(function);
    let is_in_loop = |block| flow.loop_of(block).is_some();
    let everywhere = |_| true;
    over_blocks(function, everywhere, |editor, runs, _| {
        widen::share_loads(editor, runs)
    });
    over_blocks(function, everywhere, |editor, runs, reads| {
        let in_loop = is_in_loop(editor.block);
        Dots {
            runs,
            reads,
            in_loop,
        }
        .find(editor)
    });
    over_blocks(function, is_in_loop, |editor, runs, _| {
        Packer::new(runs).join_stores(editor)
    });
    over_blocks(function, is_in_loop, |editor, runs, _| {
        widen::pair_factors(editor, runs)
    });
    over_blocks(function, everywhere, |editor, runs, _| {
        widen::pair_accesses(editor, runs)
    });
}

fn over_blocks(
    function: &mut Function,
    is_chosen: impl Fn(BlockId) -> bool,
    edit: impl Fn(&mut Editor, &mut Runs, &ReadCounts),
) {
    let has_accesses = |it: &BlockId| {
        function[*it]
            .ops
            .iter()
            .filter(|op| op.access.is_some())
            .count()
            > 1
    };
    let blocks = Vec::from_iter(
        function
            .block_ids()
            .filter(|&it| is_chosen(it))
            .filter(has_accesses),
    );
    if blocks.is_empty() {
        return;
    }
    let reads = function.read_counts();
    let mut editor = Editor::new(function);
    for block in blocks {
        editor.block = block;
        let mut runs = Runs::of(&editor);
        edit(&mut editor, &mut runs, &reads);
        runs.finish(&mut editor);
    }
    drop(editor);
    tidy::remove_dead(function);
}
