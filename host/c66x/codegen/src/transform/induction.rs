//! Values that change by the same amount in each round of a simple loop.

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::*;

use super::loops::Simple;
use crate::mir::{BlockId, Editor, Word};

/// Both words are at hand in the preheader.
#[derive(Clone, Copy)]
pub struct Progression {
    pub start: Word,
    pub step: Word,
}

pub struct Induction {
    simple: Simple,
    known: FxHashMap<Word, Option<Progression>>,
}

impl Induction {
    pub fn new(simple: Simple) -> Self {
        let known = FxHashMap::default();
        Self { simple, known }
    }

    pub fn is_invariant(&self, editor: &Editor, word: Word) -> bool {
        editor.home(word) != self.simple.body
    }

    pub fn of(&mut self, editor: &mut Editor, word: Word) -> Option<Progression> {
        if self.is_invariant(editor, word) {
            let (start, step) = (editor.look_through(word), Word::ZERO);
            return Some(Progression { start, step });
        }
        if !self.known.contains_key(&word) {
            let found = editor.within(self.simple.preheader, |editor| self.derive(editor, word));
            self.known.insert(word, found);
        }
        self.known[&word]
    }

    fn derive(&mut self, editor: &mut Editor, word: Word) -> Option<Progression> {
        let Some((mnemonic, a, b)) = editor.binary_definition(word) else {
            let start = self.argument(editor, self.simple.preheader, word)?;
            let next = self.argument(editor, self.simple.body, word)?;
            let step = self.distance(editor, word, next)?;
            return Some(Progression { start, step });
        };
        let (a, b) = (self.of(editor, a)?, self.of(editor, b)?);
        let step = match mnemonic {
            Add | Sub => editor.binary(mnemonic, a.step, b.step),
            Shl | Mpy32 if b.step == Word::ZERO => editor.binary(mnemonic, a.step, b.start),
            Mpy32 if a.step == Word::ZERO => editor.binary(Mpy32, a.start, b.step),
            Xor if b.step == Word::ZERO && b.start == (-1).into() => editor.binary(Sub, 0, a.step),
            _ => return None,
        };
        let start = editor.binary(mnemonic, a.start, b.start);
        Some(Progression { start, step })
    }

    /// What a block passes for a parameter of the loop.
    pub fn argument(&self, editor: &Editor, from: BlockId, parameter: Word) -> Option<Word> {
        let parameters = &editor.function[self.simple.body].parameters;
        let position = parameters.iter().position(|&it| parameter == it.into())?;
        let edge = editor.function[from].edge_to(self.simple.body)?;
        Some(editor.look_through(edge.arguments[position]))
    }

    /// `to - from`, if `to` is `from` plus invariants.
    fn distance(&self, editor: &mut Editor, from: Word, to: Word) -> Option<Word> {
        if from == to {
            return Some(Word::ZERO);
        }
        let (mnemonic, rest, last) = match editor.binary_definition(to)? {
            (mnemonic @ (Add | Sub), a, b) if self.is_invariant(editor, b) => (mnemonic, a, b),
            (Add, a, b) if self.is_invariant(editor, a) => (Add, b, a),
            _ => return None,
        };
        let so_far = self.distance(editor, from, rest)?;
        Some(editor.binary(mnemonic, so_far, last))
    }
}

impl Editor<'_> {
    /// A new parameter of a loop. Its next value is passed with [`Editor::pass_back`].
    pub fn carry(&mut self, simple: Simple, start: Word) -> Word {
        let parameter = self.add_parameter(simple.body).into();
        for (from, argument) in [(simple.preheader, start), (simple.body, parameter)] {
            simple.arguments(self.function, from).push(argument);
        }
        parameter
    }

    pub fn pass_back(&mut self, simple: Simple, parameter: Word, next: Word) {
        let block = &mut self.function[simple.body];
        let position = block
            .parameters
            .iter()
            .position(|&it| parameter == it.into());
        block.cases[0].edge.arguments[position.expect("it is a parameter")] = next;
    }
}
