//! Appends ops to a function in SSA form. It never repeats a pure op in a block.

use std::rc::Rc;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic;

use super::{BlockId, Function, Kind, Op, Range, Tuple, Value, Word, tuple};
use crate::line::Line;
use crate::symbols::Location;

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
    for value in op.outputs().filter(|it| it.is_virtual()) {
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
            for parameter in &function[block].parameters {
                origins[parameter.index()].block = Some(block);
            }
            for op in &function[block].ops {
                record(&mut origins, block, op);
            }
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

    /// Whether the block that is being edited defines it.
    pub fn is_local(&self, word: Word) -> bool {
        self.home(word) == self.block
    }

    /// [`Self::binary_definition`], if that is in the block that is being edited.
    pub fn local_definition(&self, word: Word) -> Option<(Mnemonic, Word, Word)> {
        self.binary_definition(word).filter(|_| self.is_local(word))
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
        word.value().unwrap_or_else(|| self.copy(word))
    }

    pub fn copy(&mut self, word: impl Into<Word>) -> Value {
        let copy = self.emit(Op::new(Kind::Copy, [tuple(&[word.into()])]), 1);
        copy[0].value().expect("a result is a value")
    }

    pub fn address(&mut self, location: Location) -> Word {
        self.emit(Op::new(Kind::Address(location), []), 1)[0]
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
}
