//! Finds stores that lie side by side, and can all wait for the last of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{Stdw, Stw};

use super::runs::{kinship, nearby, plain_spot};
use crate::mir::{Access, Editor, Op, Tuple, Word};

/// Joins each row of `count` stores of `bytes` bytes. `join` gives the data, from theirs.
pub fn join(
    editor: &mut Editor,
    bytes: u8,
    count: usize,
    mut join: impl FnMut(&mut Editor, &[Word]) -> Tuple,
) {
    let ops = editor.function[editor.block].ops.clone();
    let rows = rows(&ops, bytes, count);
    if rows.is_empty() {
        return;
    }
    let row_of = FxHashMap::from_iter(
        rows.iter()
            .flat_map(|row| row.iter().map(move |&it| (it, row))),
    );
    let mut places = 0..;
    editor.rewrite(editor.block, |editor, op| {
        let place = places.next().unwrap_or_default();
        match row_of.get(&place).zip(plain_spot(&op)) {
            None => editor.keep(op),
            Some((row, _)) if row.iter().max() != Some(&place) => {}
            Some((row, _)) => {
                let lanes =
                    Vec::from_iter(row.iter().map(|&it| editor.look_through(ops[it].source(2))));
                let data = join(editor, &lanes);
                let (access, spot) = plain_spot(&ops[row[0]]).expect("it is in a row");
                let access = nearby(access, spot, spot.offset, 4 * data.len() as i32);
                let mnemonic = if data.len() == 2 { Stdw } else { Stw };
                editor.keep(Op::store(mnemonic, op.source(0), spot.offset, data, access));
            }
        }
    });
}

/// The places of each row's stores, by their offsets.
fn rows(ops: &[Op], bytes: u8, count: usize) -> Vec<Vec<usize>> {
    let mut kin = FxHashMap::<_, BTreeMap<i32, usize>>::default();
    for (place, op) in ops.iter().enumerate().filter(|it| it.1.is_store()) {
        if let Some((access, spot)) = plain_spot(op).filter(|it| it.1.bytes == bytes) {
            kin.entry(kinship(access, spot))
                .or_default()
                .insert(spot.offset, place);
        }
    }
    let mut rows = Vec::new();
    for mut stores in kin.into_values() {
        while let Some((first, place)) = stores.pop_first() {
            let offsets = (1..count as i32).map(|it| first.wrapping_add(it * i32::from(bytes)));
            let rest = offsets.clone().map(|it| stores.get(&it).copied());
            let row = [Some(place)]
                .into_iter()
                .chain(rest)
                .collect::<Option<Vec<_>>>();
            if let Some(row) = row.filter(|it| can_wait(ops, it)) {
                offsets.for_each(|it| _ = stores.remove(&it));
                rows.push(row);
            }
        }
    }
    rows
}

fn can_wait(ops: &[Op], row: &[usize]) -> bool {
    let last = row.iter().copied().max().unwrap_or_default();
    row.iter().all(|&place| {
        let blocks = |op: &Op| {
            let accesses = op.access.zip(ops[place].access);
            // A load may stand for its whole run, which can read what is stored here.
            let meets = |own: Access, other| {
                if op.is_load() {
                    !own.is_apart_from(&other)
                } else {
                    own.may_meet(&other, 0)
                }
            };
            op.is_barrier()
                || accesses.is_some_and(|(other, own)| other.is_ordered || meets(own, other))
        };
        !ops[place + 1..=last].iter().any(blocks)
    })
}
