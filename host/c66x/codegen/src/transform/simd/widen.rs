//! Makes fewer loads and stores of the same bytes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::Mnemonic::{Mpy32, Shr, Shru};

use super::runs::{Element, Place, Runs};
use super::stores;
use crate::mir::{Editor, Op, Value, Word, tuple};

/// A run reads each element once.
pub fn share_loads(editor: &mut Editor, runs: &mut Runs) {
    let mut first = FxHashMap::<Element, Value>::default();
    let results = editor.function[editor.block]
        .ops
        .iter()
        .flat_map(|op| op.results.clone());
    for value in Vec::from_iter(results) {
        if let Some(element) = runs.element(value.into()) {
            editor.replace(value, (*first.entry(element).or_insert(value)).into());
        }
    }
}

pub fn pair_accesses(editor: &mut Editor, runs: &mut Runs) {
    stores::join(editor, 4, 2, |_, words| tuple(words));
    let mut words = FxHashMap::<Place, Word>::default();
    // An operand that is a pair gets its own load, even if its words are in others too.
    editor.rewrite(editor.block, |editor, mut op| {
        for pair in op.sources.iter_mut().flat_map(|it| it.chunks_exact_mut(2)) {
            if let [Some(low), Some(high)] = [pair[0], pair[1]].map(|it| runs.element(it))
                && low.bytes == 4
                && low.precedes(high)
                && let Some(loaded) = runs.load(editor, low.place, 8)
            {
                pair.copy_from_slice(&loaded);
                words.extend([low.place, high.place].into_iter().zip(loaded));
            }
        }
        editor.keep(op);
    });
    let ops = editor.function[editor.block].ops.clone();
    let read = FxHashSet::from_iter(editor.function[editor.block].reads());
    let singles = ops
        .iter()
        .filter(|it| it.results.len() == 1)
        .map(|it| it.results[0]);
    let singles = Vec::from_iter(singles.filter_map(|it| Some((it, runs.element(it.into())?))));
    let is_wanted = |it: &&(Value, Element)| it.1.bytes == 4 && read.contains(&it.0);
    let mut wanted = BTreeSet::from_iter(singles.iter().filter(is_wanted).map(|it| it.1.place));
    wanted.retain(|it| !words.contains_key(it));
    while let Some(place) = wanted.pop_first() {
        if wanted.remove(&place.plus(4)) {
            let loaded = runs.load(editor, place, 8).into_iter().flatten();
            words.extend([place, place.plus(4)].into_iter().zip(loaded));
        }
    }
    for (value, element) in singles.into_iter().filter(|it| it.1.bytes == 4) {
        if let Some(&word) = words.get(&element.place) {
            editor.replace(value, word);
        }
    }
}

/// A multiply takes either half of a word, so two halves that are only multiplied are one load.
pub fn pair_factors(editor: &mut Editor, runs: &mut Runs) {
    let ops = &editor.function[editor.block].ops;
    let others = ops
        .iter()
        .filter(|op| op.mnemonic() != Some(Mpy32))
        .flat_map(Op::reads);
    let others = FxHashSet::from_iter(others);
    editor.rewrite(editor.block, |editor, op| {
        let loaded = op
            .results
            .first()
            .filter(|it| !others.contains(it))
            .copied();
        let half = loaded.and_then(|it| runs.element(it.into()));
        editor.keep(op);
        if let Some((value, half)) = loaded.zip(half)
            && let Some((word, is_upper)) = runs.with_neighbour(editor, half)
        {
            let factor = match is_upper {
                true => editor.binary(if half.is_signed { Shr } else { Shru }, word, 16),
                false => editor.extend(word, 16, half.is_signed),
            };
            editor.replace(value, factor);
        }
    });
}
