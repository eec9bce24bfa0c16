//! Spilling treats each op by itself. Afterwards, this finds the reloads and copies whose contents
//! are in a register already.

use rustc_hash::FxHashMap;

use super::liveness::Liveness;
use crate::mir::{Function, Object, Op, Value, Word};

/// Where a word can be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Register(Value),
    Slot(i32),
    Constant(i32),
}

pub fn run(function: &mut Function) {
    function
        .blocks
        .iter_mut()
        .for_each(|it| it.ops = forwarded(std::mem::take(&mut it.ops)));
    let liveness = Liveness::of(function);
    for id in function.block_ids() {
        let mut live = Value::registers(liveness.live_out(function, id));
        let is_needed = |op: &Op| {
            let written = Value::registers(op.writes());
            let moves_stack = op.writes().any(|it| it == Value::STACK_POINTER);
            let is_needed = movement(op).is_none()
                || op.is_store()
                || moves_stack
                || !(live & written).is_empty();
            if is_needed {
                live = live & !written | Value::registers(op.reads());
            }
            is_needed
        };
        let mut needed = Vec::from_iter(function[id].ops.iter().rev().map(is_needed));
        function[id].ops.retain(|_| needed.pop() == Some(true));
    }
}

/// To where and from where an op moves a word, if that is all it does.
fn movement(op: &Op) -> Option<(Place, Place)> {
    let place = |word| match word {
        Word::Value(value) => Place::Register(value),
        Word::Constant(constant) => Place::Constant(constant),
    };
    let spill = op
        .access
        .filter(|it| it.object == Object::Spills && op.access_bytes() == Some(4));
    match spill
        .and_then(|it| it.spot)
        .map(|it| Place::Slot(it.offset))
    {
        Some(slot) if op.is_store() => Some((slot, place(op.source(2)))),
        Some(slot) => Some((Place::Register(op.results[0]), slot)),
        None => Some((Place::Register(*op.results.first()?), place(op.copied()?))),
    }
}

fn forwarded(ops: Vec<Op>) -> Vec<Op> {
    // Places with the same number hold the same word.
    let mut contents = FxHashMap::<Place, usize>::default();
    let (mut numbers, mut kept) = (0.., Vec::new());
    for op in ops {
        let Some((to, from)) = movement(&op) else {
            op.writes()
                .for_each(|it| _ = contents.remove(&Place::Register(it)));
            kept.push(op);
            continue;
        };
        let word = *contents
            .entry(from)
            .or_insert_with(|| numbers.next().unwrap_or_default());
        let holder = (0..Value::PHYSICAL)
            .map(Value)
            .find(|&it| contents.get(&Place::Register(it)) == Some(&word));
        match (contents.insert(to, word), to, holder) {
            (Some(old), ..) if old == word => {}
            (_, Place::Register(to), Some(holder)) if op.is_load() => {
                kept.push(Op::copy(to, holder))
            }
            _ => kept.push(op),
        }
    }
    kept
}
