//! Blocks and branches.

use rustc_hash::FxHashSet;
use sidecore_c66x_isa::Mnemonic::*;
use sidecore_llvm::{self as llvm, Metadata, Opcode};

use super::integer::Int;
use super::shape::scalars;
use super::{Result, Selector};
use crate::mir::{Block, Case, Edge, Range, Test, Word};

/// The branches of one block can issue in successive cycles, but each takes a predicate register.
const MOST_CASES: usize = 4;

pub fn reverse_post_order(function: llvm::Value) -> Vec<llvm::Block> {
    let visit = |block: llvm::Block| (block, block.successors());
    let mut seen = FxHashSet::from_iter([function.entry_block()]);
    let (mut order, mut path) = (Vec::new(), vec![visit(function.entry_block())]);
    while let Some((_, pending)) = path.last_mut() {
        match pending.find(|&it| seen.insert(it)) {
            Some(next) => path.push(visit(next)),
            None => order.extend(path.pop().map(|it| it.0)),
        }
    }
    order.reverse();
    order
}

fn phis(block: llvm::Block) -> impl Iterator<Item = llvm::Value> {
    std::iter::successors(block.first(), |it| it.next()).take_while(|it| it.is(Opcode::LLVMPHI))
}

/// Neighbouring values of a switch that go to the same place.
struct Span {
    first: i128,
    last: i128,
    to: llvm::Block,
}

impl Selector<'_> {
    pub(super) fn declare(&mut self, block: llvm::Block) -> Result {
        let line = block
            .instructions()
            .into_iter()
            .find_map(|it| Some(it.source_line()?.1));
        let id = self.editor.function.add_block(Block {
            line,
            ..Block::default()
        });
        self.blocks.insert(block, id);
        for phi in phis(block) {
            let mut words = Vec::new();
            for scalar in scalars(phi.ty(), self.layout)? {
                let range = if scalar.bits == 1 {
                    Range::BOOLEAN
                } else {
                    Range::ANY
                };
                for _ in 0..scalar.width() {
                    let parameter = self.editor.add_parameter(id);
                    words.push(self.editor.bound(parameter.into(), range));
                }
            }
            self.words.insert(phi, words);
        }
        Ok(())
    }

    pub(super) fn jump(&mut self, edge: Edge) {
        self.editor.function[self.editor.block].next = Some(edge);
    }

    fn edge(&mut self, from: llvm::Block, to: llvm::Block) -> Result<Edge> {
        let mut arguments = Vec::new();
        for phi in phis(to) {
            let incoming = phi.incoming().find(|it| it.1 == from);
            arguments.extend(self.words(incoming.expect("a phi names each predecessor").0)?);
        }
        let to = self.blocks[&to];
        Ok(Edge { to, arguments })
    }

    /// At most one of the conditions holds.
    fn branch(&mut self, cases: Vec<(Word, Edge)>, mut otherwise: Edge) {
        let mut tested = Vec::new();
        for (condition, edge) in cases {
            match self.editor.test(condition) {
                Test::Guard(guard) => tested.push(Case { guard, edge }),
                Test::Known(true) => otherwise = edge,
                Test::Known(false) => {}
            }
        }
        self.editor.function[self.editor.block].cases = tested;
        self.jump(otherwise);
    }

    pub(super) fn terminate(&mut self, end: llvm::Value) -> Result {
        let targets = Vec::from_iter(end.targets());
        let edge = |this: &mut Self, index: usize| this.edge(end.block(), targets[index]);
        match end.opcode() {
            Opcode::LLVMRet => self.leave(end)?,
            Opcode::LLVMUnreachable => {}
            _ if targets.len() == 1 => {
                let next = edge(self, 0)?;
                self.jump(next);
            }
            Opcode::LLVMBr => {
                let condition = self.word(end.operand(0))?;
                let (yes, no) = (edge(self, 0)?, edge(self, 1)?);
                self.branch(vec![(condition, yes)], no);
            }
            _ => self.switch(end)?,
        }
        Ok(())
    }

    fn switch(&mut self, switch: llvm::Value) -> Result {
        let chosen = self.lanes(switch.operand(0))?.remove(0);
        let chosen = self
            .editor
            .resize(&chosen, chosen.bits.next_multiple_of(32), true);
        let case = |(index, to)| Ok((super::constant_bits(switch.case_value(index))?, to));
        let cases = (0..).zip(switch.targets()).skip(1).map(case);
        let mut cases = cases.collect::<Result<Vec<_>>>()?;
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
        if first == last {
            return self.editor.equal(chosen, &chosen.like(first));
        }
        let beyond = self.editor.difference(chosen, &chosen.like(first));
        let is_outside = self
            .editor
            .less(&chosen.like(last.wrapping_sub(first)), &beyond, false);
        self.editor.binary(Xor, is_outside, 1)
    }

    /// A tree of comparisons. It is as quick as a table, whose load and branch take eleven cycles.
    fn decide(&mut self, switch: llvm::Value, chosen: &Int, spans: &[Span]) -> Result {
        let mut cases = Vec::new();
        for part in spans.chunks(spans.len().div_ceil(MOST_CASES).max(1)) {
            let edge = match part {
                [only] => self.edge(switch.block(), only.to)?,
                _ => {
                    let inner = self.editor.function.add_block(Block::default());
                    let outer = std::mem::replace(&mut self.editor.block, inner);
                    self.decide(switch, chosen, part)?;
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

    /// A loop is parallel if every branch back to its header says so.
    pub(super) fn mark_parallel_loops(&mut self, order: &[llvm::Block]) {
        let names_accesses = |hint: &llvm::Value| {
            let name = Metadata::of(*hint)
                .items()
                .first()
                .map(|it| it.metadata_text());
            name.is_some_and(|it| it == "llvm.loop.parallel_accesses")
        };
        let mut verdicts = Vec::new();
        for &from in order {
            let hints = from.terminator().attached("llvm.loop").map(Metadata::items);
            let is_parallel = hints.unwrap_or_default().iter().any(names_accesses);
            let headers = from.successors().map(|it| self.blocks[&it]);
            verdicts.extend(
                headers
                    .filter(|&it| it <= self.blocks[&from])
                    .map(|it| (it, is_parallel)),
            );
        }
        verdicts.sort_by_key(|it| !it.1);
        for (header, is_parallel) in verdicts {
            self.editor.function[header].is_parallel = is_parallel;
        }
    }
}
