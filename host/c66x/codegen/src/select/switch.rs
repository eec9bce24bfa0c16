//! A `switch` is a table of addresses if its cases are many and dense, and else a tree of tests.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{B, Ldw, Shl};
use sidecore_llvm as llvm;

use super::integer::Int;
use super::{Result, Selector};
use crate::mir::{Access, Block, BlockId, Edge, MOST_CASES, Object, Op, Table, Word};
use crate::shape::constant_bits;

/// A table may have this many entries for each case.
const SPARSEST: i128 = 4;

/// Neighbouring values that go to the same place.
struct Span {
    first: i128,
    last: i128,
    to: llvm::Block,
}

impl Selector<'_> {
    pub(super) fn switch(&mut self, switch: llvm::Value) -> Result {
        let chosen = self.lanes(switch.operand(0))?.remove(0);
        let case = |(index, to)| Ok((constant_bits(switch.case_value(index))?, to));
        let cases = (0..).zip(switch.targets()).skip(1).map(case);
        let mut cases = cases.collect::<Result<Vec<_>>>()?;
        let is_signed = chosen.bits >= 32;
        if !is_signed {
            cases
                .iter_mut()
                .for_each(|it| it.0 &= (1 << chosen.bits) - 1);
        }
        let chosen = self
            .editor
            .resize(&chosen, chosen.bits.next_multiple_of(32), is_signed);
        cases.sort_by_key(|it| it.0);
        let runs = cases.chunk_by(|a, b| a.0 + 1 == b.0 && a.1 == b.1);
        let spans = runs.map(|run| Span {
            first: run[0].0,
            last: run[run.len() - 1].0,
            to: run[0].1,
        });
        self.decide(switch, &chosen, &Vec::from_iter(spans))
    }

    fn is_between(&mut self, chosen: &Int, first: i128, last: i128) -> Word {
        let range = self.editor.range(chosen.low());
        if first == last {
            return self.editor.equal(chosen, &chosen.like(first));
        } else if chosen.bits == 32 && first <= range.least.into() && last >= range.most.into() {
            return 1.into();
        }
        let beyond = self.editor.difference(chosen, &chosen.like(first));
        let is_outside = self
            .editor
            .less(&chosen.like(last.wrapping_sub(first)), &beyond, false);
        self.editor.not(is_outside)
    }

    fn decide(&mut self, switch: llvm::Value, chosen: &Int, spans: &[Span]) -> Result {
        let is_dense = |it: &[Span]| {
            it.len() > MOST_CASES
                && chosen.bits == 32
                && it[it.len() - 1].last - it[0].first < SPARSEST * it.len() as i128
        };
        let parts = if is_dense(spans) { 1 } else { MOST_CASES };
        let mut cases = Vec::new();
        for part in spans.chunks(spans.len().div_ceil(parts).max(1)) {
            let edge = match part {
                [only] => self.edge(switch.block(), only.to)?,
                _ => {
                    let inner = self.editor.function.add_block(Block::default());
                    let outer = std::mem::replace(&mut self.editor.block, inner);
                    match is_dense(part) {
                        true => self.dispatch(switch, chosen.low(), part)?,
                        false => self.decide(switch, chosen, part)?,
                    }
                    self.editor.block = outer;
                    inner.into()
                }
            };
            cases.push((
                self.is_between(chosen, part[0].first, part[part.len() - 1].last),
                edge,
            ));
        }
        let default = self.edge(switch.block(), switch.operand(1).as_block())?;
        self.branch(cases, default);
        Ok(())
    }

    /// `chosen` is between the first span and the last.
    fn dispatch(&mut self, switch: llvm::Value, chosen: Word, spans: &[Span]) -> Result {
        let (first, last) = (spans[0].first, spans[spans.len() - 1].last);
        // The edges of a table have no arguments, so each target has a block that passes those.
        let mut landings = FxHashMap::<llvm::Block, BlockId>::default();
        let mut entries = Vec::new();
        for value in first..=last {
            let span = &spans[spans.partition_point(|it| it.last < value)];
            let to = if span.first <= value {
                span.to
            } else {
                switch.operand(1).as_block()
            };
            if let Entry::Vacant(landing) = landings.entry(to) {
                let next = Some(self.edge(switch.block(), to)?);
                landing.insert(self.editor.function.add_block(Block {
                    next,
                    ..Block::default()
                }));
            }
            entries.push(Edge::from(landings[&to]));
        }
        let location = self.symbols.anonymous();
        let table = self.editor.address(location);
        let offset = self.editor.binary(Shl, chosen, 2);
        let entry = self.editor.add(table, offset);
        let access = Access {
            object: Object::ReadOnly,
            ..Access::aligned(4)
        };
        let target = self.editor.emit(
            Op::load(Ldw, entry, (first as i32).wrapping_mul(-4), access),
            1,
        );
        self.editor.keep(Op::machine(B, &target));
        self.editor.function[self.editor.block].table = Some(Table {
            symbol: location.symbol,
            entries,
        });
        Ok(())
    }
}
