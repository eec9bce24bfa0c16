//! Gives the accesses that walk through memory in a simple loop pointers of their own, which the
//! accesses themselves advance.

use std::collections::BTreeMap;

use sidecore_c66x_isa::Mnemonic::Shr;

use super::induction::{Induction, Progression};
use super::loops::{Simple, simple_loops};
use super::lower::unaligned;
use crate::machine::has_byte_index;
use crate::mir::{Editor, Function, Op, Word};

/// An offset counts up to this many elements either way.
const REACH: i32 = 31;
/// The accesses through one pointer must all issue within one round of the pipeline, on one unit.
const MOST_SHARING: usize = 6;

pub fn run(function: &mut Function) {
    let loops = simple_loops(function);
    let mut editor = Editor::new(function);
    for simple in loops {
        if editor.function[simple.body].ops.iter().any(Op::is_barrier) {
            continue;
        }
        let mut streams = BTreeMap::<_, Vec<usize>>::new();
        for (index, op) in editor.function[simple.body].ops.iter().enumerate() {
            if let Some(bytes) = op.access_bytes() {
                streams
                    .entry((op.source(0), op.is_store(), bytes))
                    .or_default()
                    .push(index);
            }
        }
        let (mut induction, total) = (Induction::new(simple), streams.values().map(Vec::len).sum());
        for ((base, ..), accesses) in streams {
            if let Some(progression) = induction.of(&mut editor, base) {
                follow(&mut editor, simple, progression, accesses, total);
            }
        }
    }
}

fn offset(op: &Op) -> i32 {
    op.source(1).constant().expect("no access has an index yet")
}

/// `total` is the number of all the loop's accesses.
fn follow(
    editor: &mut Editor,
    simple: Simple,
    progression: Progression,
    mut accesses: Vec<usize>,
    total: usize,
) {
    let ops = &mut editor.function[simple.body].ops;
    for &index in &accesses {
        let spot = ops[index].access.as_mut().and_then(|it| it.spot.as_mut());
        spot.into_iter()
            .for_each(|it| it.stride = progression.step.constant());
    }
    if progression.step == Word::ZERO {
        return;
    }
    accesses.sort_by_key(|&it| offset(&ops[it]));
    // A stream that is much of the loop gets a pointer for each side's unit.
    let sides = if 4 * accesses.len() > total { 2 } else { 1 };
    let pointers = accesses
        .len()
        .div_ceil(MOST_SHARING)
        .next_multiple_of(sides);
    let most = accesses.len().div_ceil(pointers);
    let mut sharing = Vec::<Vec<usize>>::new();
    for index in accesses {
        let has_room = |it: &&mut Vec<usize>| it.len() < most && reaches(&ops[it[0]], &ops[index]);
        match sharing.iter_mut().find(has_room) {
            Some(others) => others.push(index),
            None => sharing.push(vec![index]),
        }
    }
    sharing
        .iter()
        .for_each(|it| share_pointer(editor, simple, progression, it));
}

fn reaches(first: &Op, other: &Op) -> bool {
    let (gap, size) = (
        offset(other).wrapping_sub(offset(first)),
        other.access_bytes().unwrap_or(1) as i32,
    );
    let counts_bytes = unaligned(other).is_some_and(has_byte_index) && unaligned(first).is_some();
    let within = |size: i32| gap % size == 0 && (0..=REACH).contains(&(gap / size));
    if counts_bytes {
        within(1)
    } else {
        within(size)
    }
}

/// The last of the accesses advances the pointer if it can.
fn share_pointer(
    editor: &mut Editor,
    simple: Simple,
    progression: Progression,
    accesses: &[usize],
) {
    let last = accesses
        .iter()
        .copied()
        .max()
        .expect("a pointer has an access");
    let stepper = editor.function[simple.body].ops[last].clone();
    let (start, amount) = editor.within(simple.preheader, |editor| {
        let start = editor.add(progression.start, offset(&stepper));
        (start, step_operand(editor, &stepper, progression.step))
    });
    let pointer = editor.carry(simple, start);
    for &index in accesses {
        let op = &mut editor.function[simple.body].ops[index];
        op.set_source(0, pointer);
        op.set_source(1, offset(op).wrapping_sub(offset(&stepper)));
    }
    let next = match amount {
        Some(amount) => {
            let stepped = editor.function.new_value();
            let op = &mut editor.function[simple.body].ops[last];
            op.set_source(1, amount);
            op.stepped = Some(stepped);
            stepped.into()
        }
        None => editor.within(simple.body, |editor| editor.add(pointer, progression.step)),
    };
    editor.pass_back(simple, pointer, next);
}

/// The offset or index with which an access moves its pointer by `step` bytes.
fn step_operand(editor: &mut Editor, op: &Op, step: Word) -> Option<Word> {
    let size = op
        .access_bytes()
        .filter(|_| op.guard.is_none())?
        .cast_signed();
    let counts_bytes = unaligned(op).is_some_and(has_byte_index);
    let is_near =
        |step: i32, size: i32| step % size == 0 && (-REACH..=REACH).contains(&(step / size));
    let index = match step.constant() {
        Some(bytes) if is_near(bytes, size) || (counts_bytes && is_near(bytes, 1)) => {
            return Some(step);
        }
        _ if counts_bytes => step,
        Some(bytes) if bytes % size != 0 => return None,
        // Between two aligned addresses lie whole elements.
        None if unaligned(op).is_some() => return None,
        _ => editor.binary(Shr, step, size.ilog2()),
    };
    Some(editor.materialise(index).into())
}
