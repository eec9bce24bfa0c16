//! Floating point. A number is an [`Int`] of 32 or 64 bits.

use sidecore_c66x_isa::Mnemonic::{self, *};
use sidecore_llvm::FloatPredicate::{self, *};

use super::integer::{Extreme, Int};
use crate::mir::{Editor, Word};

/// An operation's instructions for one float, for two, and for a double.
#[derive(Clone, Copy, PartialEq)]
pub struct Arithmetic(Mnemonic, Mnemonic, Mnemonic);

pub const ADD: Arithmetic = Arithmetic(Faddsp, Daddsp, Fadddp);
pub const SUBTRACT: Arithmetic = Arithmetic(Fsubsp, Dsubsp, Fsubdp);
pub const MULTIPLY: Arithmetic = Arithmetic(Mpysp, Dmpysp, Fmpydp);

const SIGN: i32 = i32::MIN;

fn is_double(number: &Int) -> bool {
    number.bits == 64
}

/// A constant of the same precision.
fn number_like(like: &Int, value: f64) -> Int {
    like.like(match is_double(like) {
        true => value.to_bits().into(),
        false => (value as f32).to_bits().into(),
    })
}

impl Editor<'_> {
    /// Lane by lane, with floats two at a time.
    pub fn arithmetic(&mut self, operation: Arithmetic, a: &[Int], b: &[Int]) -> Vec<Int> {
        // A sign that is changed moves outwards, until a sum takes it up for nothing.
        match (operation, self.unnegated(a), self.unnegated(b)) {
            (ADD, _, Some(b)) => return self.arithmetic(SUBTRACT, a, &b),
            (ADD, Some(a), None) => return self.arithmetic(SUBTRACT, b, &a),
            (SUBTRACT, _, Some(b)) => return self.arithmetic(ADD, a, &b),
            (MULTIPLY, x, y) if x.is_some() != y.is_some() => {
                let product = self.arithmetic(
                    MULTIPLY,
                    x.as_deref().unwrap_or(a),
                    y.as_deref().unwrap_or(b),
                );
                return product.iter().map(|it| self.negative(it)).collect();
            }
            _ => {}
        }
        let Arithmetic(single, paired, double) = operation;
        let mut lanes = Vec::new();
        for (a, b) in a.chunks(2).zip(b.chunks(2)) {
            match (a, b) {
                ([a0, a1], [b0, b1]) if !is_double(a0) && (a0, b0) != (a1, b1) => {
                    let sources = [[a0.low(), a1.low()], [b0.low(), b1.low()]];
                    let results = self.wide(paired, &[&sources[0], &sources[1]], 2);
                    lanes.extend(results.into_iter().map(Int::word));
                }
                _ => lanes.extend(a.iter().zip(b).map(|(a, b)| {
                    let mnemonic = if is_double(a) { double } else { single };
                    let words = self.wide(mnemonic, &[&a.words, &b.words], a.words.len());
                    Int::new(&words, a.bits)
                })),
            }
        }
        lanes
    }

    /// The lanes before their signs were changed, if this block changed them all.
    fn unnegated(&self, lanes: &[Int]) -> Option<Vec<Int>> {
        let lane = |number: &Int| match self.local_definition(number.high())? {
            (Xor, high, Word::Constant(SIGN)) => Some(Int::new(
                &[&number.words[..number.words.len() - 1], &[high]].concat(),
                number.bits,
            )),
            _ => None,
        };
        lanes.iter().map(lane).collect()
    }

    fn with_high(&mut self, number: &Int, mnemonic: Mnemonic, other: impl Into<Word>) -> Int {
        let mut changed = number.clone();
        changed.words[number.words.len() - 1] = self.binary(mnemonic, number.high(), other);
        changed
    }

    pub fn negative(&mut self, number: &Int) -> Int {
        self.with_high(number, Xor, SIGN)
    }

    pub fn magnitude(&mut self, number: &Int) -> Int {
        self.with_high(number, And, !SIGN)
    }

    pub fn with_sign_of(&mut self, number: &Int, other: &Int) -> Int {
        let (magnitude, sign) = (self.magnitude(number), self.binary(And, other.high(), SIGN));
        self.with_high(&magnitude, Or, sign)
    }

    fn ordered(&mut self, [single, double]: [Mnemonic; 2], a: &Int, b: &Int) -> Word {
        match is_double(a) {
            true => self.wide(double, &[&a.words, &b.words], 1)[0],
            false => self.binary(single, a.low(), b.low()),
        }
    }

    fn float_equal(&mut self, a: &Int, b: &Int) -> Word {
        self.ordered([Cmpeqsp, Cmpeqdp], a, b)
    }

    fn float_less(&mut self, a: &Int, b: &Int) -> Word {
        self.ordered([Cmpltsp, Cmpltdp], a, b)
    }

    fn is_number(&mut self, number: &Int) -> Word {
        let infinite = if is_double(number) {
            0x7ff0_0000
        } else {
            0x7f80_0000
        };
        match number.high().constant() {
            Some(high) if high & infinite != infinite => 1.into(),
            _ => self.float_equal(number, number),
        }
    }

    /// To be at most a constant is to be less than the next float, which is one comparison.
    fn against_bound(&mut self, outcomes: u32, a: &Int, bound: &Int) -> Option<Word> {
        let is_at_most = outcomes == LLVMRealOLE as u32;
        let bound = f32::from_bits(
            bound
                .low()
                .constant()
                .filter(|_| bound.bits == 32)?
                .cast_unsigned(),
        );
        // Subnormal numbers count as zero.
        let beyond = match (bound == 0.0, is_at_most) {
            _ if !is_at_most && outcomes != LLVMRealOGE as u32 => return None,
            (true, true) => f32::MIN_POSITIVE,
            (true, false) => -f32::MIN_POSITIVE,
            (false, true) => bound.next_up(),
            (false, false) => bound.next_down(),
        };
        let is_usable = beyond.is_normal() && bound.is_finite() && !bound.is_subnormal();
        is_usable.then(|| {
            self.binary(
                if is_at_most { Cmpltsp } else { Cmpgtsp },
                a.low(),
                beyond.to_bits(),
            )
        })
    }

    pub fn float_compare(&mut self, test: FloatPredicate, a: &Int, b: &Int, no_nans: bool) -> Word {
        // A predicate's bits say whether it holds for equal, greater, less and unordered operands.
        const ORDERED: u32 = LLVMRealORD as u32;
        let wanted = test as u32;
        let is_negated = match no_nans {
            true => (wanted & ORDERED).count_ones() > 1,
            false => wanted > ORDERED,
        };
        let outcomes = if is_negated { !wanted } else { wanted } & ORDERED;
        let holds = if outcomes == ORDERED {
            let [a, b] = [a, b].map(|it| self.is_number(it));
            self.binary(And, a, b)
        } else if let Some(is_within) = self.against_bound(outcomes, a, b) {
            is_within
        } else {
            let each = [
                self.float_equal(a, b),
                self.float_less(b, a),
                self.float_less(a, b),
            ];
            let each = (0..).zip(each).filter(|(bit, _)| outcomes >> bit & 1 == 1);
            each.fold(Word::ZERO, |any, (_, it)| self.binary(Or, any, it))
        };
        if is_negated { self.not(holds) } else { holds }
    }

    /// The greater or the lesser, or the one that is a number.
    pub fn float_extreme(&mut self, a: &Int, b: &Int, which: Extreme, no_nans: bool) -> Int {
        let keeps_a = match which {
            Extreme::Greater => self.float_less(b, a),
            Extreme::Lesser => self.float_less(a, b),
        };
        let b_is_number = if no_nans { 1.into() } else { self.is_number(b) };
        let b_is_nan = self.not(b_is_number);
        let keeps_a = self.binary(Or, keeps_a, b_is_nan);
        if b.high().constant().is_some() {
            return self.pick(keeps_a, a, b);
        }
        // Subnormals compare equal, so the one that is picked may be the wrong one unless it is flushed.
        let flushed = self.arithmetic(MULTIPLY, std::slice::from_ref(b), &[number_like(b, 1.0)]);
        self.pick(keeps_a, a, &flushed[0])
    }

    /// Of an integer of up to 32 bits.
    pub fn float_of(&mut self, int: &Int, is_signed: bool, bits: u32) -> Int {
        let mnemonic = match (bits, is_signed) {
            (32, true) => Intsp,
            (32, false) => Intspu,
            (_, true) => Intdp,
            (_, false) => Intdpu,
        };
        let word = self.filled(int, is_signed);
        Int::new(&self.wide(mnemonic, &[&word], bits as usize / 32), bits)
    }

    pub fn with_precision(&mut self, number: &Int, bits: u32) -> Int {
        let mnemonic = if is_double(number) { Dpsp } else { Spdp };
        Int::new(
            &self.wide(mnemonic, &[&number.words], bits as usize / 32),
            bits,
        )
    }

    /// The machine saturates, and takes NaN for an infinity.
    fn truncated(&mut self, number: &Int) -> Word {
        let mnemonic = if is_double(number) { Dptrunc } else { Sptrunc };
        self.wide(mnemonic, &[&number.words], 1)[0]
    }

    /// To at most 32 bits.
    pub fn integer_of(&mut self, number: &Int, is_signed: bool, bits: u32) -> Int {
        let mut word = self.truncated(number);
        if !is_signed && bits == 32 {
            let half = number_like(number, 2f64.powi(31));
            let is_small = self.float_less(number, &half);
            let rest = self.arithmetic(SUBTRACT, std::slice::from_ref(number), &[half]);
            let rest = self.truncated(&rest[0]);
            let large = self.binary(Xor, rest, SIGN);
            word = self.select(is_small, word, large);
        }
        self.resize(&Int::word(word), bits, false)
    }

    pub fn saturated_integer_of(&mut self, number: &Int, is_signed: bool, bits: u32) -> Int {
        let counts = match is_signed {
            true => self.is_number(number),
            false => self.float_less(&number_like(number, 0.0), number),
        };
        let mut int = self.integer_of(number, is_signed || bits < 32, 32);
        if bits < 32 {
            let most = (1 << (bits - u32::from(is_signed))) - 1;
            int = self.extreme(&int, &int.like(most), true, Extreme::Lesser);
            if is_signed {
                int = self.extreme(&int, &int.like(!most), true, Extreme::Greater);
            }
        }
        let int = self.pick(counts, &int, &int.like(0));
        self.resize(&int, bits, false)
    }

    /// Whether a number is in one of the classes that `llvm.is.fpclass` has a bit for.
    pub fn is_in_classes(&mut self, number: &Int, classes: u32) -> Word {
        let fraction = if is_double(number) { 52 } else { 23 };
        let sign = 1i128 << (number.bits - 1);
        let (normal, infinite) = (1i128 << fraction, sign - (1 << fraction));
        let quiet = infinite + normal / 2;
        let magnitude = self.magnitude(number);
        // Zero, subnormal, normal and infinite; then signalling and quiet NaN.
        let bounds = [0, 1, normal, infinite, infinite + 1, quiet, sign];
        let mut any = Word::ZERO;
        for (class, bounds) in bounds.windows(2).enumerate() {
            let has = |bit: usize| classes >> bit & 1 == 1;
            let (tested, start) = match class {
                4.. if has(class - 4) => (&magnitude, bounds[0]),
                4.. => continue,
                _ => match (has(6 + class), has(5 - class)) {
                    (true, true) => (&magnitude, bounds[0]),
                    (true, false) => (number, bounds[0]),
                    (false, true) => (number, bounds[0] + sign),
                    (false, false) => continue,
                },
            };
            let beyond = self.difference(tested, &number.like(start));
            let is_inside = self.less(&beyond, &number.like(bounds[1] - bounds[0]), false);
            any = self.binary(Or, any, is_inside);
        }
        any
    }
}
