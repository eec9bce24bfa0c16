//! Calls that stand for one instruction.

use sidecore_c66x_isa::{Mnemonic, forms_of};
use sidecore_llvm::{self as llvm, Opcode};

use super::integer::Int;
use super::operations::flatten;
use super::{Result, Selector, unsupported};
use crate::machine::Machine;
use crate::mir::{Kind, Op, Value, Word, tuple};
use crate::{abi, shape};

/// A call of a function whose name starts with this is the instruction that the rest names.
pub const INSTRUCTION_PREFIX: &str = "c66x.";

/// What follows a dot only tells apart functions of different types.
fn callable(name: &str) -> Option<Mnemonic> {
    let mnemonic: Mnemonic = name.split('.').next()?.parse().ok()?;
    let is_plain = mnemonic.access_bytes().is_none() && !mnemonic.is_loop_control();
    let is_quick = forms_of(mnemonic).iter().any(|it| it.timing.latency < 8);
    (is_plain && is_quick).then_some(mnemonic)
}

/// Whether a call can stand for this instruction, on registers of so many words each.
pub fn has_instruction(name: &str, sources: &[u32], result: u32) -> bool {
    let registers = |words| (Value::PHYSICAL..Value::PHYSICAL + words).map(Value);
    let sources = sources
        .iter()
        .map(|&it| registers(it).map(Word::from).collect());
    sources.len() <= 2
        && callable(name).is_some_and(|mnemonic| {
            let op = Op::new(Kind::Machine(mnemonic), sources).giving(registers(result));
            Machine::default().accepts(&op)
        })
}

impl Selector<'_> {
    pub(super) fn named_instruction(&mut self, call: llvm::Value, name: &str) -> Result<Vec<Word>> {
        let kind = match name.strip_prefix("mvc.") {
            Some(register) => register.parse().ok().map(Kind::Control),
            None => callable(name).map(Kind::Machine),
        };
        let words = self.layout_words(call.ty());
        let (Some(kind), 0..=3, 0..=2 | 4) = (kind, call.argument_count(), words) else {
            return unsupported(format!("`{INSTRUCTION_PREFIX}{name}`"));
        };
        let mut op = Op::new(kind, []);
        for argument in call.arguments() {
            let mut lanes = self.lanes(argument)?;
            if let [narrow @ Int { bits: ..32, .. }] = &mut lanes[..] {
                let is_signed = argument.is(Opcode::LLVMSExt);
                *narrow = self.editor.resize(narrow, 32, is_signed);
            }
            if !matches!(lanes.len() as u32 * lanes[0].bits, 32 | 64 | 128) {
                return unsupported(format!(
                    "`{}` as an operand of `{name}`",
                    argument.ty().spelling()
                ));
            }
            op.sources
                .push(tuple(&flatten(self.editor.repack(&lanes, 32))));
        }
        if matches!(op.kind, Kind::Control(_)) && words == 1 {
            // Only side B can read one.
            self.editor.keep(op.giving([abi::SCRATCH.into()]));
            return Ok(self.take(abi::SCRATCH, 32).words);
        }
        let results = Vec::from_iter(self.editor.emit(op, words).into_iter().map(Int::word));
        if results.is_empty() {
            return Ok(Vec::new());
        }
        let mut words = flatten(
            self.editor
                .repack(&results, shape::bits(call.ty().scalar())?),
        );
        words.truncate(shape::width(call.ty(), self.layout)?);
        Ok(words)
    }

    fn layout_words(&self, ty: llvm::Type) -> usize {
        match ty == llvm::Type::void() {
            true => 0,
            false => self.layout.size(ty).div_ceil(4) as usize,
        }
    }
}
