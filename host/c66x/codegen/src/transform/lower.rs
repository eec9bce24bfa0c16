//! Makes every op one that an instruction can carry out.

use sidecore_c66x_isa::Mnemonic::{self, *};

use super::peephole::Peephole;
use crate::machine::{Machine, has_byte_index};
use crate::mir::{Editor, Flow, Function, Kind, Op, Tuple, Value, Word, tuple};

/// Fails with the kind of an op that none can.
pub fn run(function: &mut Function, machine: &Machine) -> Result<(), Kind> {
    let (flow, reads) = (Flow::of(function), function.read_counts());
    let mut editor = Editor::new(function);
    for block in editor.function.block_ids() {
        let in_loop = flow.loop_of(block).is_some();
        let peephole = Peephole {
            machine,
            reads: &reads,
            in_loop,
        };
        editor.rewrite(block, |editor, mut op| {
            match op.access {
                Some(_) => choose_addressing(editor, machine, &mut op),
                None => peephole.improve(editor, &mut op),
            }
            editor.keep(op);
        });
    }
    let mut outcome = Ok(());
    for block in editor.function.block_ids() {
        let in_loop = flow.loop_of(block).is_some();
        editor.rewrite(block, |editor, mut op| {
            gather_tuples(editor, &mut op, in_loop);
            if !place_constants(editor, machine, &mut op, in_loop) {
                outcome = Err(op.kind.clone());
            }
            editor.keep(op);
        });
    }
    outcome
}

/// The instruction for an access that may not be aligned to its size.
pub fn unaligned(op: &Op) -> Option<Mnemonic> {
    let is_aligned = u32::from(op.access?.alignment) >= op.access_bytes()?;
    match op.mnemonic().filter(|_| !is_aligned)? {
        Ldw | Ldnw => Some(Ldnw),
        Lddw | Ldndw => Some(Ldndw),
        Stw | Stnw => Some(Stnw),
        Stdw | Stndw => Some(Stndw),
        _ => None,
    }
}

fn choose_addressing(editor: &mut Editor, machine: &Machine, op: &mut Op) {
    op.kind = unaligned(op).map_or(op.kind.clone(), Kind::Machine);
    let (Some(mnemonic), Some(offset), None) = (op.mnemonic(), op.source(1).constant(), op.stepped)
    else {
        return;
    };
    let (base, size) = (op.source(0), op.access_bytes().unwrap_or(1).cast_signed());
    let scale = if has_byte_index(mnemonic) { 1 } else { size };
    if let Some((base, index)) = indexed(editor, base, scale).filter(|_| offset == 0) {
        op.set_source(0, base);
        op.set_source(1, index);
        return;
    }
    // Whether the offset fits does not depend on what is stored.
    let mut probe = op.clone();
    probe
        .sources
        .iter_mut()
        .skip(2)
        .for_each(|data| data.fill(Value(0).into()));
    if !machine.accepts(&probe) {
        // Neighbours come to the same new base.
        let near = if offset % size == 0 {
            offset.rem_euclid(32 * size)
        } else {
            0
        };
        op.set_source(0, editor.add(base, offset.wrapping_sub(near)));
        op.set_source(1, near);
    }
}

/// The base and index whose sum an address is, if this block adds them.
fn indexed(editor: &Editor, address: Word, scale: i32) -> Option<(Word, Word)> {
    let (mnemonic, a, b) = editor.local_definition(address)?;
    if mnemonic != Add {
        return [(Addah, 2), (Addaw, 4), (Addad, 8)]
            .contains(&(mnemonic, scale))
            .then_some((a, b));
    }
    let index_in = |term: Word| match editor.binary_definition(term) {
        _ if scale == 1 => term.value().map(Word::from),
        Some((Shl, index, count)) if count == scale.ilog2().into() => Some(index),
        _ => None,
    };
    let found = index_in(b)
        .map(|it| (a, it))
        .or_else(|| Some((b, index_in(a)?)));
    found.filter(|it| it.0.value().is_some() && b.value().is_some())
}

/// Words that do not lie side by side yet get an op that puts them so. Like any other, it can be
/// shared, or leave a loop.
fn gather_tuples(editor: &mut Editor, op: &mut Op, in_loop: bool) {
    if op.kind == Kind::Copy {
        return;
    }
    for source in op.sources.iter_mut().filter(|it| it.len() > 1) {
        let is_whole = editor.definition(source[0]).is_some_and(|definition| {
            definition
                .results
                .chunks(source.len())
                .any(|it| tuple(it) == *source)
        });
        if !is_whole {
            let words = source
                .iter()
                .map(|&it| narrow_constant(editor, it, in_loop));
            let words = Tuple::from_iter(words);
            *source = editor.emit(Op::new(Kind::Copy, [words]), source.len());
        }
    }
}

/// If `must_be_narrow`, a constant that takes two instructions gets an op of its own, which can
/// leave a loop.
fn narrow_constant(editor: &mut Editor, word: Word, must_be_narrow: bool) -> Word {
    match must_be_narrow && word.is_wide_constant() {
        true => editor.materialise(word).into(),
        false => word,
    }
}

/// Puts in registers the constants that no instruction takes. Tells whether that was enough.
fn place_constants(editor: &mut Editor, machine: &Machine, op: &mut Op, in_loop: bool) -> bool {
    for word in &mut op.otherwise {
        *word = narrow_constant(editor, *word, in_loop);
    }
    if op.kind == Kind::Copy {
        // Of two guarded instructions, the first could overwrite the guard.
        op.sources[0][0] = narrow_constant(editor, op.source(0), op.guard.is_some());
        return true;
    }
    let is_control = matches!(op.kind, Kind::Control(_));
    for position in (0..op.sources.len()).rev() {
        let is_offset = op.access.is_some() && position == 1;
        if op.sources[position].len() == 1 && !is_offset && (is_control || !machine.accepts(op)) {
            op.set_source(position, editor.materialise(op.source(position)));
        }
    }
    machine.accepts(op)
}
