//! Picks the machine's special instructions for what two or three plain ops do.

use sidecore_c66x_isa::Mnemonic::{self, *};

use crate::machine::Machine;
use crate::mir::Word::Constant;
use crate::mir::{Editor, Kind, Op, Range, ReadCounts, Word};

pub struct Peephole<'a> {
    pub machine: &'a Machine,
    pub reads: &'a ReadCounts,
    /// There throughput counts for more than latency, and a constant in a register is free.
    pub in_loop: bool,
}

/// A factor of a 16-bit multiply.
#[derive(Clone, Copy)]
struct Half {
    word: Word,
    is_high: bool,
    is_signed: bool,
}

/// The lowest and highest of a run of ones, if those are all that a word has.
fn run_of_ones(bits: i32) -> Option<(i32, i32)> {
    let (low, length) = (bits.trailing_zeros(), bits.count_ones());
    let is_run = bits != 0 && (bits >> low).trailing_ones().min(32 - low) == length;
    is_run.then(|| (low as i32, (low + length - 1) as i32))
}

impl Editor<'_> {
    fn half(&self, word: Word) -> Option<Half> {
        let half = |word, is_high, is_signed| {
            Some(Half {
                word,
                is_high,
                is_signed,
            })
        };
        let sixteen = Constant(16);
        match (self.binary_definition(word), self.definition(word)) {
            (Some((Shr, whole, Constant(16))), _) => half(whole, true, true),
            (Some((Shru, whole, Constant(16))), _) => half(whole, true, false),
            (Some((And, whole, Constant(0xffff))), _) => half(whole, false, false),
            (_, Some(op))
                if op.mnemonic() == Some(Ext)
                    && op.guard.is_none()
                    && op.sources.len() == 3
                    && [op.source(1), op.source(2)] == [sixteen; 2] =>
            {
                half(op.source(0), false, true)
            }
            _ if self.fits(word, Range::signed(16)) => half(word, false, true),
            _ if self.fits(word, Range::unsigned(16)) => half(word, false, false),
            _ => None,
        }
    }
}

fn half_product(a: Half, b: Half) -> Mnemonic {
    // By the halves, and then by which of them are signed: neither, the first, the second, both.
    const PRODUCTS: [[Mnemonic; 4]; 4] = [
        [Mpyu, Mpysu, Mpyus, Mpy],
        [Mpyhlu, Mpyhslu, Mpyhuls, Mpyhl],
        [Mpylhu, Mpylshu, Mpyluhs, Mpylh],
        [Mpyhu, Mpyhsu, Mpyhus, Mpyh],
    ];
    let index = |first, second| usize::from(first) + 2 * usize::from(second);
    PRODUCTS[index(a.is_high, b.is_high)][index(a.is_signed, b.is_signed)]
}

impl Peephole<'_> {
    pub fn improve(&self, editor: &mut Editor, op: &mut Op) {
        if op.kind == Kind::Copy && op.guard.is_some() && !op.otherwise.is_empty() {
            return self.improve_choice(editor, op);
        }
        let is_words = op.results.len() == 1 && op.sources.iter().all(|it| it.len() == 1);
        let sources = Vec::from_iter(op.sources.iter().map(|it| editor.look_through(it[0])));
        if let (Some(mnemonic), true) = (op.mnemonic(), is_words) {
            let better = self.better(editor, mnemonic, &sources);
            let better = better.unwrap_or_else(|| Op::machine(mnemonic, &sources));
            (op.kind, op.sources) = (better.kind, better.sources);
        }
    }

    /// Whether only one op reads it, in the block that computes it.
    fn is_private(&self, editor: &Editor, word: Word) -> bool {
        self.reads.is_single(word) && editor.is_local(word)
    }

    fn better(&self, editor: &mut Editor, mnemonic: Mnemonic, sources: &[Word]) -> Option<Op> {
        let inner = |word| editor.local_definition(word);
        let field = |mnemonic, word, first: i32, second: i32| {
            let fits = (0..32).contains(&first) && (0..32).contains(&second);
            fits.then(|| Op::machine(mnemonic, &[word, first.into(), second.into()]))
        };
        let is_small = |constant: i32| (-16..16).contains(&constant);
        match (mnemonic, sources) {
            (Mpy32, &[a, b]) => self.product(editor, a, b),
            (Shr | Shru, &[a, Constant(right)]) => match inner(a)? {
                (Shl, word, Constant(left)) => {
                    field(if mnemonic == Shr { Ext } else { Extu }, word, left, right)
                }
                _ => None,
            },
            (Ext, &[a, Constant(left), Constant(right)]) => match inner(a)? {
                (Shr | Shru, word, Constant(count)) => field(Ext, word, left - count, right),
                _ => None,
            },
            (And, &[a, Constant(mask)]) => match (run_of_ones(mask), inner(a)) {
                (Some((0, high)), Some((Shr | Shru, word, Constant(count))))
                    if high + count < 32 =>
                {
                    field(Extu, word, 31 - high - count, 31 - high)
                }
                _ if self.in_loop || is_small(mask) => None,
                _ => run_of_ones(!mask).and_then(|(low, high)| field(Clr, a, low, high)),
            },
            (Or, &[a, Constant(bits)]) if !self.in_loop && !is_small(bits) => {
                run_of_ones(bits).and_then(|(low, high)| field(Set, a, low, high))
            }
            (And, &[a, b]) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(a, b)| match inner(b)? {
                    (Xor, b, Constant(-1)) => Some(Op::machine(Andn, &[a, b])),
                    _ => None,
                }),
            (Add, &[a, Constant(offset)]) => match editor.definition(a)?.kind {
                Kind::Address(location) => Some(Op::new(Kind::Address(location.plus(offset)), [])),
                _ => None,
            },
            (Add, &[a, b]) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(a, b)| match inner(b)? {
                    (Shl, index, Constant(count @ 1..=3)) if self.is_private(editor, b) => Some(
                        Op::machine([Addah, Addaw, Addad][count as usize - 1], &[a, index]),
                    ),
                    _ => None,
                }),
            _ => None,
        }
    }

    fn product(&self, editor: &mut Editor, a: Word, b: Word) -> Option<Op> {
        let halves = editor.half(a).zip(editor.half(b));
        if let Some(factor) = b.constant().filter(|_| !self.in_loop || halves.is_none()) {
            let scaled = [(3, Addah), (5, Addaw), (9, Addad)]
                .into_iter()
                .find(|it| it.0 == factor);
            if let Some((_, mnemonic)) = scaled {
                return Some(Op::machine(mnemonic, &[a, a]));
            }
            for (power, mnemonic) in [(factor.wrapping_sub(1), Add), (factor.wrapping_add(1), Sub)]
            {
                if power.count_ones() == 1 && !self.in_loop {
                    let shifted = editor.binary(Shl, a, power.trailing_zeros());
                    return Some(Op::machine(mnemonic, &[shifted, a]));
                }
            }
        }
        let (a, b) = halves?;
        Some(Op::machine(half_product(a, b), &[a.word, b.word]))
    }

    /// Of the two words of a choice, one is overwritten by the other, or by the op that computes it.
    fn improve_choice(&self, editor: &mut Editor, op: &mut Op) {
        let computing = |word: Word, kept: Word| {
            let definition = editor
                .definition(word)
                .filter(|_| self.is_private(editor, word))?;
            let is_single =
                definition.is_pure() && definition.guard.is_none() && definition.results.len() == 1;
            let accumulates = definition.operands().any(|it| kept == it.into());
            let mut guarded = definition.clone().guarded(op.guard);
            guarded.rename_reads(|it| editor.current(it));
            let is_quick = is_single && (accumulates || self.machine.latency(definition) == 1);
            (is_quick && definition.mnemonic().is_some() && self.machine.accepts(&guarded))
                .then_some(guarded)
        };
        // What is overwritten must be copied first, unless this is its last use.
        let cost = |(new, kept): (Word, Word)| {
            let parameters = &editor.function[editor.block].parameters;
            let is_carried = parameters.iter().any(|&it| kept == it.into());
            let is_last_use = editor.is_local(kept) && kept.value().is_some();
            let copy = match () {
                _ if is_carried || self.is_private(editor, kept) => 0,
                _ if is_last_use => 1,
                _ => 2,
            };
            copy + if computing(new, kept).is_some() { 0 } else { 2 }
        };
        let (yes, no) = (op.source(0), op.otherwise[0]);
        let swaps = cost((no, yes)) < cost((yes, no));
        let (new, kept) = if swaps { (no, yes) } else { (yes, no) };
        match computing(new, kept) {
            Some(computing) => (op.kind, op.sources) = (computing.kind, computing.sources),
            None => op.set_source(0, new),
        }
        op.otherwise[0] = kept;
        op.guard = op.guard.map(|it| if swaps { it.inverse() } else { it });
    }
}
