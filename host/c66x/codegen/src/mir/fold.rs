//! Arithmetic and logic on words, simplified as they are appended.

use sidecore_c66x_isa::Mnemonic::{self, *};

use super::{Editor, Guard, Kind, Op, Range, Value, Word, tuple};

/// A condition that may be known already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Known(bool),
    Guard(Guard),
}

impl Editor<'_> {
    pub fn binary(&mut self, mnemonic: Mnemonic, a: impl Into<Word>, b: impl Into<Word>) -> Word {
        let (a, b) = (self.look_through(a.into()), self.look_through(b.into()));
        // Constants sort last.
        let (mnemonic, a, b) = match mirrored(mnemonic) {
            Some(mirrored) if a > b => (mirrored, b, a),
            _ => (mnemonic, a, b),
        };
        (self.fold(mnemonic, a, b)).unwrap_or_else(|| self.word(mnemonic, &[a, b]))
    }

    /// The constant itself, if the word is a copy of one.
    pub fn look_through(&self, word: Word) -> Word {
        let copied = self.definition(word).and_then(Op::copied);
        let word = word.value().map_or(word, |it| self.current(it).into());
        copied.filter(|it| it.constant().is_some()).unwrap_or(word)
    }

    fn fold(&mut self, mnemonic: Mnemonic, a: Word, b: Word) -> Option<Word> {
        use Word::Constant;
        let inner = self.binary_definition(a);
        let is_boolean = |word| self.fits(word, Range::BOOLEAN);
        Some(match (mnemonic, a, b) {
            (_, Constant(a), Constant(b)) => evaluate(mnemonic, a, b)?.into(),
            (Add | Sub | Or | Xor | Andn | Shl | Shr | Shru | Rotl, _, Constant(0)) => a,
            (And | Mpy32 | Cmpltu, _, Constant(0)) | (Shl | Shr | Shru, Constant(0), _) => {
                Word::ZERO
            }
            (Or, _, Constant(-1)) => b,
            (And | Or, ..) if a == b => a,
            (Sub | Xor, ..) if a == b => Word::ZERO,
            (Sub, _, Constant(b)) => self.add(a, b.wrapping_neg()),
            (Shl | Shru, _, Constant(count)) if count & 32 != 0 => Word::ZERO,
            (Mpy32, _, Constant(b)) if b.count_ones() == 1 => {
                self.binary(Shl, a, b.trailing_zeros())
            }
            (And, _, Constant(mask)) if mask.trailing_ones() >= self.range(a).unsigned_bits() => a,
            (Cmpeq, _, Constant(0)) if is_boolean(a) => self.not(a),
            (Cmpeq, _, Constant(1)) if is_boolean(a) => a,
            (Add | Xor | And, _, Constant(_)) => match inner? {
                (same, x, first @ Constant(_)) if same == mnemonic => {
                    let both = self.binary(mnemonic, first, b);
                    self.binary(mnemonic, x, both)
                }
                _ => return None,
            },
            (And, ..) if is_boolean(a) && is_boolean(b) => match (self.negated(a), self.negated(b))
            {
                (_, Some(b)) => self.binary(Andn, a, b),
                (Some(a), _) => self.binary(Andn, b, a),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// What a Boolean is the negation of.
    fn negated(&self, word: Word) -> Option<Word> {
        match self.binary_definition(word)? {
            (Xor, inner, Word::Constant(1)) if self.fits(inner, Range::BOOLEAN) => Some(inner),
            _ => None,
        }
    }

    pub fn add(&mut self, a: impl Into<Word>, b: impl Into<Word>) -> Word {
        self.binary(Add, a, b)
    }

    /// Of a Boolean.
    pub fn not(&mut self, word: Word) -> Word {
        self.binary(Xor, word, 1)
    }

    /// Whether a word is not zero.
    pub fn test(&self, word: Word) -> Test {
        let zero_of = match self.binary_definition(word) {
            Some((Cmpeq, inner, Word::ZERO)) => Some(inner),
            _ => self.negated(word),
        };
        match (self.look_through(word), zero_of.map(|it| self.test(it))) {
            (Word::Constant(constant), _) => Test::Known(constant != 0),
            (_, Some(Test::Known(holds))) => Test::Known(!holds),
            (_, Some(Test::Guard(guard))) if guard.value.is_virtual() => {
                Test::Guard(guard.inverse())
            }
            (Word::Value(value), _) => Test::Guard(Guard::unless_zero(value)),
        }
    }

    /// A guard that holds if the value is not zero, even if that is known.
    pub fn guard(&self, value: Value) -> Guard {
        match self.test(value.into()) {
            Test::Guard(guard) => guard,
            Test::Known(_) => Guard::unless_zero(value),
        }
    }

    /// 1 if the guard holds, and otherwise 0.
    pub fn truth(&mut self, guard: Guard) -> Word {
        let is_zero = self.binary(Cmpeq, guard.value, 0);
        if guard.if_zero {
            is_zero
        } else {
            self.not(is_zero)
        }
    }

    pub fn select(&mut self, condition: Word, yes: impl Into<Word>, no: impl Into<Word>) -> Word {
        let (yes, no) = (yes.into(), no.into());
        match self.test(condition) {
            Test::Known(true) => yes,
            Test::Known(false) => no,
            Test::Guard(guard) => self.choose(guard, yes, no),
        }
    }

    pub fn choose(&mut self, guard: Guard, yes: Word, no: Word) -> Word {
        let (yes, no) = (self.look_through(yes), self.look_through(no));
        // Logic needs no predicate register, of which there are few.
        let is_logic = [guard.value.into(), yes, no]
            .iter()
            .all(|&it| self.fits(it, Range::BOOLEAN));
        let (mnemonic, guard, other) = match (yes, no) {
            _ if yes == no => return yes,
            (_, Word::ZERO) if is_logic => (And, guard, yes),
            (Word::ZERO, _) if is_logic => (And, guard.inverse(), no),
            (Word::Constant(1), _) if is_logic => (Or, guard, no),
            (_, Word::Constant(1)) if is_logic => (Or, guard.inverse(), yes),
            _ => {
                let mut op = Op::new(Kind::Copy, [tuple(&[yes])]).guarded(Some(guard));
                op.otherwise.push(no);
                return self.emit(op, 1)[0];
            }
        };
        let holds = self.truth(guard);
        self.binary(mnemonic, holds, other)
    }

    pub fn swapped_bytes(&mut self, word: Word) -> Word {
        let within_halves = self.word(Swap4, &[word]);
        self.word(Packlh2, &[within_halves, within_halves])
    }

    /// Widens the low `bits` bits to a word.
    pub fn extend(&mut self, word: Word, bits: u32, is_signed: bool) -> Word {
        let spare = 32 - bits;
        match self.look_through(word) {
            _ if self.fits(word, Range::of_width(bits, is_signed)) => word,
            _ if !is_signed => self.binary(And, word, u32::MAX >> spare),
            Word::Constant(constant) => (constant << spare >> spare).into(),
            _ if bits == 1 && self.fits(word, Range::BOOLEAN) => self.binary(Sub, 0, word),
            _ => self.word(Ext, &[word, spare.into(), spare.into()]),
        }
    }
}

/// The instruction that gives the same result with its two sources swapped.
pub fn mirrored(mnemonic: Mnemonic) -> Option<Mnemonic> {
    const OPPOSITES: [(Mnemonic, Mnemonic); 7] = [
        (Cmpgt, Cmplt),
        (Cmpgtu, Cmpltu),
        (Cmpgtsp, Cmpltsp),
        (Cmpgtdp, Cmpltdp),
        (Mpysu, Mpyus),
        (Mpyhl, Mpylh),
        (Mpy32su, Mpy32us),
    ];
    #[rustfmt::skip]
    let commutes = matches!(
        mnemonic,
        Add | Addu | Sadd | And | Or | Xor | Cmpeq | Cmpeqsp | Cmpeqdp | Dadd
            | Mpy | Mpyu | Mpyh | Mpy32 | Mpy32u | Mpy2 | Mpyu4 | Dotp2 | Dotp4h | Dotpu4
            | Faddsp | Daddsp | Fadddp | Mpysp | Dmpysp | Fmpydp
            | Add2 | Add4 | Dadd2 | Sadd2 | Saddu4 | Max2 | Min2 | Maxu4 | Minu4 | Subabs4 | Avgu4
    );
    let mut both_ways = OPPOSITES.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    let opposite = both_ways.find(|it| it.0 == mnemonic).map(|it| it.1);
    opposite.or(commutes.then_some(mnemonic))
}

fn evaluate(mnemonic: Mnemonic, a: i32, b: i32) -> Option<i32> {
    let (ua, ub) = (a.cast_unsigned(), b.cast_unsigned());
    Some(match mnemonic {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mpy32 => a.wrapping_mul(b),
        And => a & b,
        Andn => a & !b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a.unbounded_shl(ub % 64),
        Shr => a.unbounded_shr(ub % 64),
        Shru => ua.unbounded_shr(ub % 64).cast_signed(),
        Pack2 => a << 16 | b & 0xffff,
        Cmpeq => (a == b).into(),
        Cmpgt => (a > b).into(),
        Cmplt => (a < b).into(),
        Cmpgtu => (ua > ub).into(),
        Cmpltu => (ua < ub).into(),
        _ => return None,
    })
}
