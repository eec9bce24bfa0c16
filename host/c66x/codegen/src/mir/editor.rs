//! Appends ops to a function in SSA form. It folds constants, and never repeats a pure op in a block.

use std::rc::Rc;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{self, *};

use super::{BlockId, Function, Guard, Kind, Op, Range, Tuple, Value, Word, tuple};
use crate::line::Line;

/// A condition that may be known already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Known(bool),
    Guard(Guard),
}

#[derive(Clone, Default)]
struct Origin {
    block: Option<BlockId>,
    op: Option<Rc<Op>>,
}

pub struct Editor<'a> {
    pub function: &'a mut Function,
    /// Where ops are appended.
    pub block: BlockId,
    /// For the ops that are appended with none.
    pub line: Line,
    origins: Vec<Origin>,
    /// A result of each pure op that has been appended, by its block and its fingerprint.
    known: FxHashMap<(BlockId, u64), Value>,
    /// How often each block has been rewritten. What was known of it before no longer counts.
    versions: FxHashMap<BlockId, u64>,
    replacements: FxHashMap<Value, Value>,
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !self.replacements.is_empty() {
            for block in &mut self.function.blocks {
                block.rename_reads(|it| resolve(&self.replacements, it));
            }
        }
    }
}

fn resolve(replacements: &FxHashMap<Value, Value>, value: Value) -> Value {
    let chain = std::iter::successors(Some(value), |it| replacements.get(it).copied());
    chain.last().unwrap_or(value)
}

fn record(origins: &mut [Origin], block: BlockId, op: &Op) {
    let mut shared = None;
    for value in op
        .results
        .iter()
        .chain(&op.stepped)
        .filter(|it| it.is_virtual())
    {
        let origin = &mut origins[value.index()];
        origin.block = Some(block);
        if origin.op.as_deref() != Some(op) {
            origin.op = Some(shared.get_or_insert_with(|| Rc::new(op.clone())).clone());
        }
    }
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        let mut origins = function.per_value(Origin::default());
        for block in function.block_ids() {
            function[block]
                .parameters
                .iter()
                .for_each(|it| origins[it.index()].block = Some(block));
            function[block]
                .ops
                .iter()
                .for_each(|op| record(&mut origins, block, op));
        }
        Self {
            function,
            block: Function::ENTRY,
            line: Line::default(),
            origins,
            known: FxHashMap::default(),
            versions: FxHashMap::default(),
            replacements: FxHashMap::default(),
        }
    }

    /// Hands each op of a block to `edit`, which keeps it or appends others in its place.
    pub fn rewrite(&mut self, block: BlockId, mut edit: impl FnMut(&mut Self, Op)) {
        *self.versions.entry(block).or_default() += 1;
        for mut op in self.function[block].take_ops() {
            (self.block, self.line) = (block, op.line);
            op.rename_reads(|it| self.current(it));
            edit(self, op);
        }
        (self.block, self.line) = (block, Line::default());
    }

    /// Runs `edit` at the end of another block.
    pub fn within<T>(&mut self, block: BlockId, edit: impl FnOnce(&mut Self) -> T) -> T {
        let here = std::mem::replace(&mut self.block, block);
        let outcome = edit(self);
        self.block = here;
        outcome
    }

    pub fn add_parameter(&mut self, block: BlockId) -> Value {
        let parameter = self.function.new_value();
        self.function[block].parameters.push(parameter);
        self.origins
            .resize(self.function.facts.len(), Origin::default());
        self.origins[parameter.index()].block = Some(block);
        parameter
    }

    /// Makes every read of `old` one of `new`, by the time that the editor is dropped.
    pub fn replace(&mut self, old: Value, new: Word) {
        let new = self.materialise(new);
        if new != old {
            self.replacements.insert(old, new);
        }
    }

    /// What has replaced a value, if anything has.
    pub fn current(&self, value: Value) -> Value {
        resolve(&self.replacements, value)
    }

    pub fn definition(&self, word: Word) -> Option<&Op> {
        self.origin(word)?.op.as_deref()
    }

    fn origin(&self, word: Word) -> Option<&Origin> {
        self.origins.get(self.current(word.value()?).index())
    }

    /// The instruction and the first two sources, if an unconditional one defines the word alone.
    pub fn binary_definition(&self, word: Word) -> Option<(Mnemonic, Word, Word)> {
        let op = self.definition(word)?;
        let is_plain = op.guard.is_none() && op.access.is_none() && op.results.len() == 1;
        match &op.sources[..] {
            [a, b] if is_plain && a.len() + b.len() == 2 => Some((op.mnemonic()?, a[0], b[0])),
            _ => None,
        }
    }

    /// The block that defines a word. Constants and the stack pointer belong to the entry.
    pub fn home(&self, word: Word) -> BlockId {
        self.origin(word)
            .and_then(|it| it.block)
            .unwrap_or(Function::ENTRY)
    }

    pub fn range(&self, word: Word) -> Range {
        match word {
            Word::Value(value) => self.function[value].range,
            Word::Constant(constant) => Range::exactly(constant),
        }
    }

    pub fn fits(&self, word: Word, range: Range) -> bool {
        self.range(word).is_within(range)
    }

    /// Records a bound that holds wherever the word is used.
    pub fn bound(&mut self, word: Word, range: Range) -> Word {
        if let Some(value) = word.value().filter(|_| range.is_within(self.range(word))) {
            self.function[value].range = range;
        }
        word
    }

    fn key(&self, op: &Op) -> (BlockId, u64) {
        let version = self.versions.get(&self.block).unwrap_or(&0);
        (self.block, op.fingerprint().wrapping_add(*version))
    }

    /// The results of an op of this block that does the same.
    fn earlier(&self, op: &Op, width: usize) -> Option<ArrayVec<Value, 4>> {
        let earlier = self.origins[self.known.get(&self.key(op))?.index()]
            .op
            .as_deref()?;
        (earlier.serves_for(op, width) && op.is_pure()).then(|| earlier.results.clone())
    }

    /// Appends an op as it is, unless the block has its results already.
    pub fn keep(&mut self, mut op: Op) {
        op.line = op.line.or(self.line);
        if let Some(&first) = op.results.first().filter(|_| op.is_pure()) {
            if let Some(earlier) = self
                .earlier(&op, op.results.len())
                .filter(|it| it[0] != first)
            {
                return self
                    .replacements
                    .extend(op.results.into_iter().zip(earlier));
            }
            self.known.insert(self.key(&op), first);
        }
        self.adopt(&op);
        self.function[self.block].ops.push(op);
    }

    /// Takes note of an op that will be in the block.
    pub fn adopt(&mut self, op: &Op) {
        self.origins
            .resize(self.function.facts.len(), Origin::default());
        record(&mut self.origins, self.block, op);
    }

    /// Appends an op, with new values for this many words of results.
    pub fn emit(&mut self, op: Op, width: usize) -> Tuple {
        if let Some(earlier) = self.earlier(&op, width) {
            return tuple(&earlier);
        }
        let op = op.giving((0..width).map(|_| self.function.new_value()));
        let results = tuple(&op.results);
        self.assess(&op);
        self.keep(op);
        results
    }

    /// Works out the range of an op's result from those of its operands.
    pub fn assess(&mut self, op: &Op) {
        if let [result] = op.results[..]
            && result.is_virtual()
        {
            self.function[result].range = self.result_range(op);
        }
    }

    fn result_range(&self, op: &Op) -> Range {
        let source = |it: &Tuple| match it[..] {
            [word] => self.range(word),
            _ => Range::ANY,
        };
        let sources = ArrayVec::<_, 3>::from_iter(op.sources.iter().map(source));
        let range = match op.kind {
            Kind::Machine(mnemonic) => Range::of_result(mnemonic, &sources),
            Kind::Copy => sources[0],
            _ => Range::ANY,
        };
        match (op.guard, op.otherwise.first()) {
            (None, _) => range,
            (_, Some(&kept)) => range.union(self.range(kept)),
            (_, None) => Range::ANY,
        }
    }

    pub fn materialise(&mut self, word: Word) -> Value {
        word.value().unwrap_or_else(|| {
            let copy = self.emit(Op::new(Kind::Copy, [tuple(&[word])]), 1);
            copy[0].value().expect("a result is a value")
        })
    }

    /// An instruction on words that gives one.
    pub fn word(&mut self, mnemonic: Mnemonic, sources: &[Word]) -> Word {
        self.emit(Op::machine(mnemonic, sources), 1)[0]
    }

    /// An instruction on tuples that gives `width` words.
    pub fn wide(&mut self, mnemonic: Mnemonic, sources: &[&[Word]], width: usize) -> Tuple {
        let sources = sources.iter().map(|it| tuple(it));
        self.emit(Op::new(Kind::Machine(mnemonic), sources), width)
    }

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
            (Word::Value(value), _) => Test::Guard(Guard {
                value,
                if_zero: false,
            }),
        }
    }

    /// A guard that holds if the value is not zero, even if that is known.
    pub fn guard(&self, value: Value) -> Guard {
        match self.test(value.into()) {
            Test::Guard(guard) => guard,
            Test::Known(_) => Guard {
                value,
                if_zero: false,
            },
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
