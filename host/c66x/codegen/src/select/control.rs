//! Blocks and branches.

use rustc_hash::FxHashSet;
use sidecore_llvm::{self as llvm, Metadata, Opcode};

use super::{Result, Selector};
use crate::mir::{self, Block, Case, Edge, Range, Test, Word};
use crate::shape::scalars;

pub fn reverse_post_order(function: llvm::Value) -> Vec<llvm::Block> {
    let (entry, mut seen) = (function.entry_block(), FxHashSet::default());
    mir::reverse_post_order(entry, llvm::Block::successors, |it| seen.insert(it))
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
        for phi in block.phis() {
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

    pub(super) fn edge(&mut self, from: llvm::Block, to: llvm::Block) -> Result<Edge> {
        let mut arguments = Vec::new();
        for phi in to.phis() {
            let incoming = phi.incoming().find(|it| it.1 == from);
            arguments.extend(self.words(incoming.expect("a phi names each predecessor").0)?);
        }
        let to = self.blocks[&to];
        Ok(Edge { to, arguments })
    }

    /// At most one of the conditions holds.
    pub(super) fn branch(&mut self, cases: Vec<(Word, Edge)>, mut otherwise: Edge) {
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
