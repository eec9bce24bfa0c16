//! Integers of any width, as arithmetic on words.

use sidecore_c66x_isa::Mnemonic::{self, *};
use sidecore_llvm::Predicate::{self, *};

use crate::mir::{Editor, Range, Word};

/// The bits of a scalar, the least significant word first.
#[derive(Clone, PartialEq, Eq)]
pub struct Int {
    pub words: Vec<Word>,
    pub bits: u32,
}

impl Int {
    pub fn new(words: &[Word], bits: u32) -> Self {
        let words = words.to_vec();
        Self { words, bits }
    }

    pub fn word(word: Word) -> Self {
        Self::new(&[word], 32)
    }

    pub fn boolean(word: Word) -> Self {
        Self::new(&[word], 1)
    }

    pub fn constant(value: i128, bits: u32) -> Self {
        let value = if bits == 1 { value & 1 } else { value };
        let word = |index| Word::Constant(value.unbounded_shr(32 * index) as i32);
        let words = (0..bits.div_ceil(32)).map(word).collect();
        Self { words, bits }
    }

    /// A constant of the same width.
    pub fn like(&self, value: i128) -> Self {
        Self::constant(value, self.bits)
    }

    pub fn low(&self) -> Word {
        self.words[0]
    }

    pub fn high(&self) -> Word {
        self.words[self.words.len() - 1]
    }

    /// How many bits of the highest word count.
    pub fn high_bits(&self) -> u32 {
        (self.bits - 1) % 32 + 1
    }
}

/// Which of two numbers is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extreme {
    Greater,
    Lesser,
}

impl Extreme {
    /// For an operation such as `umax` or `minnum`.
    pub fn named(name: &str) -> Self {
        if name.contains("max") {
            Self::Greater
        } else {
            Self::Lesser
        }
    }
}

impl Editor<'_> {
    /// The words, with the unused bits of the highest filled in.
    pub fn filled(&mut self, int: &Int, is_signed: bool) -> Vec<Word> {
        let mut words = int.words.clone();
        words[int.words.len() - 1] = self.extend(int.high(), int.high_bits(), is_signed);
        words
    }

    pub fn resize(&mut self, int: &Int, bits: u32, is_signed: bool) -> Int {
        let width = bits.div_ceil(32) as usize;
        if bits <= int.bits {
            return self.finish(int.words[..width].to_vec(), bits);
        }
        let mut words = self.filled(int, is_signed);
        if width > words.len() {
            let fill = self.fill(words[words.len() - 1], is_signed);
            words.resize(width, fill);
        }
        Int { words, bits }
    }

    /// The word that would follow this one if it were extended.
    fn fill(&mut self, high: Word, is_signed: bool) -> Word {
        match is_signed && !self.fits(high, Range::POSITIVE) {
            true => self.binary(Shr, high, 31),
            false => Word::ZERO,
        }
    }

    fn finish(&mut self, mut words: Vec<Word>, bits: u32) -> Int {
        if bits == 1 {
            words[0] = self.extend(words[0], 1, false);
        }
        Int { words, bits }
    }

    pub fn bitwise(&mut self, mnemonic: Mnemonic, a: &Int, b: &Int) -> Int {
        let pairs = a.words.iter().zip(&b.words);
        let words = pairs.map(|(&a, &b)| self.binary(mnemonic, a, b)).collect();
        self.finish(words, a.bits)
    }

    pub fn pick(&mut self, condition: Word, yes: &Int, no: &Int) -> Int {
        let pairs = yes.words.iter().zip(&no.words);
        let words = pairs.map(|(&a, &b)| self.select(condition, a, b)).collect();
        self.finish(words, yes.bits)
    }

    pub fn sum(&mut self, a: &Int, b: &Int) -> Int {
        let words = self.carrying(Add, &a.words, &b.words);
        self.finish(words, a.bits)
    }

    pub fn difference(&mut self, a: &Int, b: &Int) -> Int {
        let words = self.carrying(Sub, &a.words, &b.words);
        self.finish(words, a.bits)
    }

    /// Whatever is left unused, such as the last carry, is removed later.
    fn carrying(&mut self, mnemonic: Mnemonic, a: &[Word], b: &[Word]) -> Vec<Word> {
        if let ([a], [b]) = (a, b) {
            return vec![self.binary(mnemonic, *a, *b)];
        }
        let step = |editor: &mut Self, a: Word, b: Word| {
            let result = editor.binary(mnemonic, a, b);
            let carry = match mnemonic {
                Add if a == Word::ZERO => Word::ZERO,
                Add => editor.binary(Cmpltu, result, b),
                _ => editor.binary(Cmpltu, a, b),
            };
            (result, carry)
        };
        let mut carry = Word::ZERO;
        let word = |(&a, &b)| {
            let (partial, first) = step(self, a, b);
            let (result, second) = step(self, partial, carry);
            carry = self.binary(Or, first, second);
            result
        };
        a.iter().zip(b).map(word).collect()
    }

    /// Both words of the product of two.
    pub fn long_product(&mut self, a: Word, b: Word, is_signed: bool) -> Vec<Word> {
        let (a_bits, b_bits) = (self.range(a).unsigned_bits(), self.range(b).unsigned_bits());
        if a_bits + b_bits <= 31 || a == Word::ZERO || b == Word::ZERO {
            return vec![self.binary(Mpy32, a, b), Word::ZERO];
        }
        let mnemonic = if is_signed { Mpy32 } else { Mpy32u };
        self.wide(mnemonic, &[&[a], &[b]], 2).to_vec()
    }

    pub fn product(&mut self, a: &Int, b: &Int) -> Int {
        let width = a.words.len();
        let is_extended = |editor: &Self, int: &Int| match int.words[..] {
            [Word::Constant(low), Word::Constant(high)] => high == low >> 31,
            [low, Word::ZERO] => editor.fits(low, Range::POSITIVE),
            [low, high] => editor.binary_definition(high) == Some((Shr, low, 31.into())),
            _ => false,
        };
        if is_extended(self, a) && is_extended(self, b) {
            let words = self.long_product(a.low(), b.low(), true);
            return self.finish(words, a.bits);
        }
        let mut total = vec![Word::ZERO; width];
        for (i, &x) in a.words.iter().enumerate() {
            for (j, &y) in b.words[..width - i].iter().enumerate() {
                let mut part = match i + j + 1 == width {
                    true => vec![self.binary(Mpy32, x, y)],
                    false => self.long_product(x, y, false),
                };
                part.resize(width - i - j, Word::ZERO);
                let sum = self.carrying(Add, &total[i + j..], &part);
                total[i + j..].copy_from_slice(&sum);
            }
        }
        self.finish(total, a.bits)
    }

    /// `mnemonic` is `shl`, `shr` or `shru`.
    pub fn shift(&mut self, mnemonic: Mnemonic, int: &Int, count: &Int) -> Int {
        // The machine reads six bits of a count.
        let count = match count.bits {
            8.. if int.bits <= 64 => count.low(),
            bits => self.extend(count.low(), bits.min(32), false),
        };
        let mut words = match mnemonic {
            Shl => int.words.clone(),
            _ => self.filled(int, mnemonic == Shr),
        };
        if let [word] = words[..] {
            let word = self.binary(mnemonic, word, count);
            return self.finish(vec![word], int.bits);
        }
        // With the words in this order, all move towards the first.
        let (within, across) = if mnemonic == Shl {
            (Shl, Shru)
        } else {
            (Shru, Shl)
        };
        let fill = self.fill(words[words.len() - 1], mnemonic == Shr);
        if mnemonic == Shl {
            words.reverse();
        }
        let bits = self.binary(And, count, 31);
        let rest = self.binary(Sub, 32, bits);
        for index in 0..words.len() {
            words[index] = match words.get(index + 1) {
                None => self.binary(mnemonic, words[index], bits),
                Some(&next) => {
                    let own = self.binary(within, words[index], bits);
                    let entering = self.binary(across, next, rest);
                    self.binary(Or, own, entering)
                }
            };
        }
        for distance in (0..)
            .map(|it| 1 << it)
            .take_while(|&it| it < int.words.len())
        {
            let moves = self.binary(And, count, 32 * distance as u32);
            for index in 0..words.len() {
                let moved = words.get(index + distance).copied().unwrap_or(fill);
                words[index] = self.select(moves, moved, words[index]);
            }
        }
        if mnemonic == Shl {
            words.reverse();
        }
        self.finish(words, int.bits)
    }

    pub fn shift_by(&mut self, mnemonic: Mnemonic, int: &Int, count: u32) -> Int {
        self.shift(mnemonic, int, &Int::word(count.into()))
    }

    pub fn compare(&mut self, test: Predicate, a: &Int, b: &Int) -> Word {
        let (holds, is_negated) = match test {
            LLVMIntEQ | LLVMIntNE => (self.equal(a, b), test == LLVMIntNE),
            LLVMIntULT | LLVMIntUGE => (self.less(a, b, false), test == LLVMIntUGE),
            LLVMIntUGT | LLVMIntULE => (self.less(b, a, false), test == LLVMIntULE),
            LLVMIntSLT | LLVMIntSGE => (self.less(a, b, true), test == LLVMIntSGE),
            LLVMIntSGT | LLVMIntSLE => (self.less(b, a, true), test == LLVMIntSLE),
        };
        if is_negated { self.not(holds) } else { holds }
    }

    pub fn equal(&mut self, a: &Int, b: &Int) -> Word {
        let is_signed = [a, b]
            .iter()
            .all(|it| self.fits(it.high(), Range::signed(it.high_bits())));
        let (a, b) = (self.filled(a, is_signed), self.filled(b, is_signed));
        if let ([a], [b]) = (&a[..], &b[..]) {
            return self.binary(Cmpeq, *a, *b);
        }
        let differences = a.iter().zip(&b).fold(Word::ZERO, |all, (&a, &b)| {
            let difference = self.binary(Xor, a, b);
            self.binary(Or, all, difference)
        });
        self.binary(Cmpeq, differences, 0)
    }

    pub fn less(&mut self, a: &Int, b: &Int, is_signed: bool) -> Word {
        let (a, b) = (self.filled(a, is_signed), self.filled(b, is_signed));
        let mut is_less = Word::ZERO;
        for (index, (&x, &y)) in a.iter().zip(&b).enumerate() {
            let is_sign = is_signed && index + 1 == a.len();
            let here = self.binary(if is_sign { Cmplt } else { Cmpltu }, x, y);
            let is_tied = self.binary(Cmpeq, x, y);
            let below = self.binary(And, is_tied, is_less);
            is_less = self.binary(Or, here, below);
        }
        is_less
    }

    pub fn is_negative(&mut self, int: &Int) -> Word {
        self.less(int, &int.like(0), true)
    }

    pub fn extreme(&mut self, a: &Int, b: &Int, is_signed: bool, which: Extreme) -> Int {
        let [a, b] = [a, b].map(|it| Int::new(&self.filled(it, is_signed && it.bits > 1), it.bits));
        let takes_b = match which {
            Extreme::Greater => self.less(&a, &b, is_signed),
            Extreme::Lesser => self.less(&b, &a, is_signed),
        };
        let extreme = self.pick(takes_b, &b, &a);
        let [x, y] = [&a, &b].map(|it| self.range(it.low()));
        if extreme.words.len() == 1 && a.bits > 1 && (is_signed || x.least.min(y.least) >= 0) {
            let pick = if which == Extreme::Greater {
                i64::max
            } else {
                i64::min
            };
            self.bound(
                extreme.low(),
                Range::new(pick(x.least, y.least), pick(x.most, y.most)),
            );
        }
        extreme
    }

    /// Cuts the same bits, the first lane's lowest, into lanes of another width.
    pub fn repack(&mut self, lanes: &[Int], bits: u32) -> Vec<Int> {
        let old_bits = lanes[0].bits;
        if old_bits == bits {
            return lanes.to_vec();
        }
        let total = old_bits * lanes.len() as u32;
        // Each old word, with its first bit and its number of bits.
        let pieces = lanes.iter().zip(0..).flat_map(|(lane, number)| {
            let words = lane.words.iter().zip((0..old_bits).step_by(32));
            words.map(move |(&word, at)| (word, number * old_bits + at, (old_bits - at).min(32)))
        });
        let pieces = Vec::from_iter(pieces);
        let mut new_lane = |first: u32| {
            let mut new_word = |start: u32| {
                let end = (start + 32).min(first + bits);
                let inside = pieces.iter().filter(|it| it.1 < end && it.1 + it.2 > start);
                inside.fold(Word::ZERO, |all, &(word, at, length)| {
                    let word =
                        self.extend(word, if at + length < end { length } else { 32 }, false);
                    let placed = match at.checked_sub(start) {
                        Some(up) => self.binary(Shl, word, up),
                        None => self.binary(Shru, word, start - at),
                    };
                    self.binary(Or, all, placed)
                })
            };
            let words = (first..first + bits)
                .step_by(32)
                .map(&mut new_word)
                .collect();
            self.finish(words, bits)
        };
        (0..total)
            .step_by(bits as usize)
            .map(&mut new_lane)
            .collect()
    }
}
