//! Fences and atomic updates.

use sidecore_c66x_isa::Mnemonic::{And, Mfence, Or, Xor};
use sidecore_llvm::AtomicUpdate::*;
use sidecore_llvm::{self as llvm, Opcode};

use super::integer::{Extreme::*, Int};
use super::{Result, Selector, float, unsupported};
use crate::mir::{Editor, Op, Word};

const ATOMIC_BEGIN: &str = "__sidecore_atomic_begin";
const ATOMIC_END: &str = "__sidecore_atomic_end";

impl Selector<'_> {
    pub(super) fn fence(&mut self) -> Vec<Word> {
        self.editor.emit(Op::machine(Mfence, &[]), 0).to_vec()
    }

    /// The machine has no atomic instructions, so the firmware holds a lock around plain ones.
    pub(super) fn atomic(&mut self, atomic: llvm::Value) -> Result<Vec<Word>> {
        let target = self.pointer(atomic, 0)?;
        let operand = self.lanes(atomic.operand(1))?.remove(0);
        self.call_by_name(ATOMIC_BEGIN, &[target.base]);
        let old = self.editor.read(target, operand.bits);
        let mut results = old.words.clone();
        let new = if atomic.is(Opcode::LLVMAtomicCmpXchg) {
            let wanted = self.lanes(atomic.operand(2))?.remove(0);
            let matches = self.editor.equal(&old, &operand);
            results.push(matches);
            self.editor.pick(matches, &wanted, &old)
        } else {
            updated(&mut self.editor, atomic.atomic_update(), old, operand)?
        };
        self.editor.write(target, &new);
        self.call_by_name(ATOMIC_END, &[target.base]);
        Ok(results)
    }
}

fn updated(editor: &mut Editor, update: llvm::AtomicUpdate, old: Int, operand: Int) -> Result<Int> {
    Ok(match update {
        LLVMAtomicRMWBinOpXchg => operand,
        LLVMAtomicRMWBinOpAdd => editor.sum(&old, &operand),
        LLVMAtomicRMWBinOpSub => editor.difference(&old, &operand),
        LLVMAtomicRMWBinOpAnd => editor.bitwise(And, &old, &operand),
        LLVMAtomicRMWBinOpOr => editor.bitwise(Or, &old, &operand),
        LLVMAtomicRMWBinOpXor => editor.bitwise(Xor, &old, &operand),
        LLVMAtomicRMWBinOpNand => {
            let both = editor.bitwise(And, &old, &operand);
            editor.bitwise(Xor, &both, &both.like(-1))
        }
        LLVMAtomicRMWBinOpMax => editor.extreme(&old, &operand, true, Greater),
        LLVMAtomicRMWBinOpMin => editor.extreme(&old, &operand, true, Lesser),
        LLVMAtomicRMWBinOpUMax => editor.extreme(&old, &operand, false, Greater),
        LLVMAtomicRMWBinOpUMin => editor.extreme(&old, &operand, false, Lesser),
        LLVMAtomicRMWBinOpFAdd if old.bits >= 32 => {
            editor.arithmetic(float::ADD, &[old], &[operand]).remove(0)
        }
        _ => return unsupported("this kind of atomic update"),
    })
}
