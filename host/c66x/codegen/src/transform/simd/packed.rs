//! Computes narrow lanes two or four to a word, working back from the stores that take them.

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{self, *};

use super::runs::{Element, Runs};
use super::stores;
use crate::mir::Word::Constant;
use crate::mir::{Editor, Kind, Range, Word, tuple};

const SIGNED_HALF: Range = Range::signed(16);
const UNSIGNED_HALF: Range = Range::unsigned(16);

pub struct Packer<'a> {
    runs: &'a mut Runs,
    known: FxHashMap<[Word; 2], Word>,
}

/// What computes a lane. `Max2` and `Min2` stand for a choice of the greater or the lesser.
fn operation(editor: &Editor, word: Word) -> Option<(Mnemonic, Word, Word)> {
    let op = editor.definition(word).filter(|_| editor.is_local(word))?;
    let source = |it| editor.look_through(op.source(it));
    match (&op.kind, op.guard) {
        (Kind::Machine(Abs), None) => Some((Abs, source(0), Word::ZERO)),
        (Kind::Machine(Ext), None) if op.sources.len() == 3 && source(1) == source(2) => {
            Some((Ext, source(0), source(1)))
        }
        (Kind::Copy, Some(guard)) => {
            let (mut yes, mut no) = (source(0), editor.look_through(*op.otherwise.first()?));
            if guard.if_zero {
                (yes, no) = (no, yes);
            }
            let (test, a, b) = editor.binary_definition(guard.value.into())?;
            let is_natural = [a, b].iter().all(|&it| editor.fits(it, Range::POSITIVE));
            let is_greater = match test {
                Cmpgt | Cmplt => test == Cmpgt,
                Cmpgtu | Cmpltu if is_natural => test == Cmpgtu,
                _ => return None,
            };
            let takes_first = [(a, b), (b, a)].iter().position(|&it| it == (yes, no))? == 0;
            let takes_greater = is_greater == takes_first;
            Some((if takes_greater { Max2 } else { Min2 }, a, b))
        }
        (Kind::Machine(Max2 | Min2), _) => None,
        _ => editor.binary_definition(word),
    }
}

/// The first source, if the word is that operation with that constant.
fn operand_of(editor: &Editor, word: Word, mnemonic: Mnemonic, constant: i32) -> Option<Word> {
    let (found, a, b) = operation(editor, word)?;
    (found == mnemonic && b == Constant(constant)).then_some(a)
}

impl<'a> Packer<'a> {
    pub fn new(runs: &'a mut Runs) -> Self {
        Self {
            runs,
            known: FxHashMap::default(),
        }
    }

    pub fn join_stores(&mut self, editor: &mut Editor) {
        stores::join(editor, 1, 4, |editor, lanes| {
            tuple(&[self.bytes(editor, lanes)])
        });
        self.known.clear();
        stores::join(editor, 2, 2, |editor, lanes| {
            tuple(&[self.halves(editor, [lanes[0], lanes[1]])])
        });
    }

    /// Loaded elements of this size that lie in a row.
    fn row(&self, lanes: &[Word], bytes: i32) -> Option<Element> {
        let elements = lanes
            .iter()
            .map(|&it| self.runs.element(it).filter(|it| it.bytes == bytes));
        let elements = elements.collect::<Option<Vec<_>>>()?;
        elements
            .windows(2)
            .all(|it| it[0].precedes(it[1]))
            .then_some(elements[0])
    }

    /// The low bytes of four lanes, if they are loaded side by side.
    pub fn loaded_bytes(&mut self, editor: &mut Editor, lanes: &[Word]) -> Option<Word> {
        let first = self.row(lanes, 1)?;
        self.runs.word(editor, first.place)
    }

    fn bytes(&mut self, editor: &mut Editor, lanes: &[Word]) -> Word {
        if let Some(word) = self.loaded_bytes(editor, lanes) {
            return word;
        }
        let clamped = lanes
            .iter()
            .map(|&it| unclamped(editor, it))
            .collect::<Option<Vec<_>>>();
        let (mnemonic, lanes) = clamped.map_or((Packl4, lanes.to_vec()), |it| (Spacku4, it));
        let [low, high] = [[lanes[0], lanes[1]], [lanes[2], lanes[3]]].map(|pair| {
            match mnemonic == Spacku4 && !pair.iter().all(|&it| editor.fits(it, SIGNED_HALF)) {
                true => editor.word(Spack2, &[pair[1], pair[0]]),
                false => self.halves(editor, pair),
            }
        });
        editor.word(mnemonic, &[high, low])
    }

    /// The low halves of two lanes.
    pub fn halves(&mut self, editor: &mut Editor, lanes: [Word; 2]) -> Word {
        let lanes = lanes.map(|it| editor.look_through(it));
        if let Some(&known) = self.known.get(&lanes) {
            return known;
        }
        let word = (self.loaded_halves(editor, lanes))
            .or_else(|| self.computed_halves(editor, lanes))
            .unwrap_or_else(|| self.gathered(editor, lanes));
        self.known.insert(lanes, word);
        word
    }

    fn loaded_halves(&mut self, editor: &mut Editor, lanes: [Word; 2]) -> Option<Word> {
        if let Some(first) = self.row(&lanes, 2) {
            return self.runs.word(editor, first.place);
        }
        let is_unsigned = lanes.iter().all(|&it| editor.fits(it, Range::unsigned(8)));
        let Element { place, .. } = self.row(&lanes, 1).filter(|_| is_unsigned)?;
        let mut ways = [(Unpklu4, place), (Unpkhu4, place.plus(-2))];
        ways.rotate_left(self.runs.phase(place) as usize / 2);
        ways.into_iter().find_map(|(mnemonic, start)| {
            let word = self.runs.word(editor, start)?;
            Some(editor.word(mnemonic, &[word]))
        })
    }

    fn computed_halves(&mut self, editor: &mut Editor, lanes: [Word; 2]) -> Option<Word> {
        let [(mnemonic, a0, b0), (other, a1, b1)] =
            [operation(editor, lanes[0])?, operation(editor, lanes[1])?];
        if mnemonic != other || lanes[0] == lanes[1] {
            return None;
        }
        let (a, b, constant) = ([a0, a1], [b0, b1], b0.constant().filter(|_| b0 == b1));
        let fit = |words: [Word; 2], range| words.iter().all(|&it| editor.fits(it, range));
        let stays_apart = fit(a, UNSIGNED_HALF) && fit(lanes, UNSIGNED_HALF);
        let (packed, second) = match (mnemonic, constant) {
            (And, Some(0xffff)) | (Ext, Some(..=16)) => return Some(self.halves(editor, a)),
            (Add, _) => (Add2, None),
            (Sub, _) => (Sub2, None),
            (And | Or | Xor, _) => (mnemonic, None),
            (Max2 | Min2, _) if fit(a, SIGNED_HALF) && fit(b, SIGNED_HALF) => (mnemonic, None),
            (Shl, Some(1)) => (Add2, Some(self.halves(editor, a))),
            (Shl | Mpy32, Some(0..)) if stays_apart => (mnemonic, Some(b0)),
            (Shr, Some(0..16)) if fit(a, SIGNED_HALF) => (Shr2, Some(b0)),
            (Shr | Shru, Some(0..16)) if fit(a, UNSIGNED_HALF) => (Shru2, Some(b0)),
            (Shr | Shru, Some(16)) => return Some(self.upper_halves(editor, a)),
            (Abs, _) if fit(a, Range::new(-0x7fff, 0x7fff)) => {
                let word = self.halves(editor, a);
                return Some(editor.word(Abs2, &[word]));
            }
            _ => return None,
        };
        let first = self.halves(editor, a);
        let second = second.unwrap_or_else(|| self.halves(editor, b));
        Some(editor.binary(packed, first, second))
    }

    /// A narrow sum saturates at the top of a word.
    fn upper_halves(&mut self, editor: &mut Editor, words: [Word; 2]) -> Word {
        let lowered = |word| operand_of(editor, word, Shl, 16);
        let sum = |word| {
            let (mnemonic @ (Sadd | Ssub), a, b) = operation(editor, word)? else {
                return None;
            };
            Some((mnemonic, lowered(a)?, lowered(b)?))
        };
        match words.map(sum) {
            [Some((mnemonic, a0, b0)), Some((other, a1, b1))] if mnemonic == other => {
                let (a, b) = (self.halves(editor, [a0, a1]), self.halves(editor, [b0, b1]));
                editor.binary(if mnemonic == Sadd { Sadd2 } else { Ssub2 }, a, b)
            }
            _ => editor.word(Packh2, &[words[1], words[0]]),
        }
    }

    /// A half that is loaded comes in a word with its neighbour.
    fn gathered(&mut self, editor: &mut Editor, lanes: [Word; 2]) -> Word {
        let [(low, low_is_upper), (high, high_is_upper)] = lanes.map(|lane| {
            let half = self.runs.element(lane);
            let in_word = half.and_then(|it| self.runs.with_neighbour(editor, it));
            in_word.unwrap_or((lane, false))
        });
        let mnemonic = [[Pack2, Packlh2], [Packhl2, Packh2]][usize::from(high_is_upper)]
            [usize::from(low_is_upper)];
        editor.binary(mnemonic, high, low)
    }
}

/// What a lane is before it is clamped to an unsigned byte, if it is.
fn unclamped(editor: &Editor, lane: Word) -> Option<Word> {
    let bounded = |word, extreme, limit| operand_of(editor, word, extreme, limit);
    let from_above = |word| {
        bounded(word, Min2, 255).or(editor
            .fits(word, Range::new(i32::MIN.into(), 255))
            .then_some(word))
    };
    let from_below =
        |word| bounded(word, Max2, 0).or(editor.fits(word, Range::POSITIVE).then_some(word));
    let orders = [
        from_above(lane).and_then(from_below),
        from_below(lane).and_then(from_above),
    ];
    let is_inner = |it: &Word| bounded(*it, Min2, 255).or(bounded(*it, Max2, 0)).is_none();
    orders
        .into_iter()
        .flatten()
        .filter(|&it| it != lane)
        .find(is_inner)
}
