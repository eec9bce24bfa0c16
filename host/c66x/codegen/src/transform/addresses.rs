//! Spells every address as a base and a constant, so that neighbouring accesses share the base, and
//! what a loop does not change is summed first.

use sidecore_c66x_isa::Mnemonic::*;

use crate::mir::{Access, Editor, Flow, Function, Kind, Op, Spot, Word};

/// Past this many steps back, the rest of an address is left as it is.
const MOST_DEPTH: u32 = 10;
/// Addresses of one symbol that are this close share their `mvkl` and `mvkh`.
const NEAR: i32 = 32;

#[derive(Default)]
struct Sum {
    terms: Vec<(Word, i32)>,
    constant: i32,
}

pub fn run(function: &mut Function) {
    let flow = Flow::of(function);
    let mut editor = Editor::new(function);
    for block in editor.function.block_ids() {
        editor.rewrite(block, |editor, mut op| {
            if let (Some(bytes), Some(access)) = (op.access_bytes(), op.access) {
                let mut sum = Sum::default();
                op.sources[..2]
                    .iter()
                    .for_each(|it| sum.add(editor, &flow, it[0], 1, MOST_DEPTH));
                let (offset, base) = (sum.constant, sum.base(editor, &flow));
                let base = editor.materialise(base);
                op.set_source(0, base);
                op.set_source(1, offset);
                let spot = Spot {
                    base,
                    offset,
                    bytes: bytes as u8,
                    stride: None,
                };
                op.access = Some(Access {
                    spot: Some(spot),
                    ..access
                });
            }
            editor.keep(op);
        });
    }
}

impl Sum {
    fn add(&mut self, editor: &mut Editor, flow: &Flow, word: Word, scale: i32, depth: u32) {
        let word = editor.look_through(word);
        let header = flow.loop_of(editor.block);
        let is_invariant =
            |it| header.is_some_and(|header| !flow.is_in_loop(editor.home(it), header));
        let is_local = editor.is_local(word);
        let parts = match editor.binary_definition(word).filter(|_| depth > 0) {
            Some((Add, a, b @ Word::Constant(_))) => vec![(a, 1), (b, 1)],
            _ if !is_local && !is_invariant(word) => Vec::new(),
            Some((Shl, a, Word::Constant(count @ 0..32))) => vec![(a, 1 << count)],
            Some((Mpy32, a, Word::Constant(factor))) => vec![(a, factor)],
            Some((mnemonic @ (Add | Sub), a, b))
                if scale == 1 || is_invariant(a) || is_invariant(b) =>
            {
                vec![(a, 1), (b, if mnemonic == Add { 1 } else { -1 })]
            }
            _ => Vec::new(),
        };
        for &(part, factor) in &parts {
            self.add(editor, flow, part, scale.wrapping_mul(factor), depth - 1);
        }
        if parts.is_empty() {
            self.add_term(editor, word, scale);
        }
    }

    fn add_term(&mut self, editor: &mut Editor, mut word: Word, scale: i32) {
        let mut constant = word.constant().unwrap_or(0);
        if let Some(&Op {
            kind: Kind::Address(mut location),
            ..
        }) = editor.definition(word)
        {
            constant = location.offset.rem_euclid(NEAR);
            location.offset -= constant;
            word = editor.address(location);
        }
        self.constant = self.constant.wrapping_add(constant.wrapping_mul(scale));
        match self.terms.iter_mut().find(|it| it.0 == word) {
            Some((_, factor)) => *factor = factor.wrapping_add(scale),
            None if word.value().is_some() => self.terms.push((word, scale)),
            None => {}
        }
    }

    fn base(mut self, editor: &mut Editor, flow: &Flow) -> Word {
        let depth = |word| match editor.definition(word).is_some_and(Op::is_rematerialisable) {
            true => 0,
            false => flow.depth(editor.home(word)),
        };
        self.terms
            .sort_by_key(|&(word, factor)| (depth(word), factor != 1, word));
        self.terms
            .into_iter()
            .fold(Word::ZERO, |sum, (word, factor)| {
                let term = editor.binary(Mpy32, word, factor.wrapping_abs());
                editor.binary(if factor < 0 { Sub } else { Add }, sum, term)
            })
    }
}
