//! Stack variables.
//!
//! The stack pointer stays put within a function, so that short offsets reach the whole frame.
//! Variables that are large, or whose size is not constant, lie below it. Interrupts are off, so
//! only a call could harm them, and each call runs below them in turn.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_llvm::{self as llvm, Layout, Opcode};

use super::integer::Int;
use super::memory::Pointer;
use super::{Result, Selector, unsupported};
use crate::mir::{Access, Word};

/// Leaves three quarters of the reach of an offset to spills.
const MOST_FRAME_BYTES: u64 = 24 << 10;
const ALIGNMENT: u32 = 8;

#[derive(Default)]
pub struct Stack {
    /// The word of the frame that holds the lowest address in use, if anything lies below the frame.
    top: Option<Word>,
    /// Whether the program can have an address in this call's part of the stack.
    pub is_addressed: bool,
}

fn fixed_size(variable: llvm::Value, layout: Layout) -> Option<u64> {
    let is_once = variable.block() == variable.block().function().entry_block();
    (is_once && variable.operand(0).integer().is_some()).then(|| variable.allocated_size(layout))
}

impl Selector<'_> {
    /// Called at the entry, once the arguments of calls have their room.
    pub(super) fn plan_stack(&mut self, function: llvm::Value) {
        let variables = function
            .instructions()
            .filter(|it| it.is(Opcode::LLVMAlloca));
        let room = |it: llvm::Value| Some(fixed_size(it, self.layout)? + u64::from(it.alignment()));
        let total = variables.map(room).sum::<Option<u64>>();
        self.stack.is_addressed = total != Some(0);
        if total.is_none_or(|it| it > MOST_FRAME_BYTES) {
            self.stack.top = Some(self.frame_slot(4, 4));
            self.set_stack_top(Word::STACK_POINTER);
        }
    }

    pub(super) fn has_variables_below(&self) -> bool {
        self.stack.top.is_some()
    }

    pub(super) fn stack_top(&mut self) -> Word {
        let slot = self
            .stack
            .top
            .map(|it| Pointer::new(it, Access::aligned(4)));
        slot.map_or(Word::STACK_POINTER, |it| self.editor.read_word(it))
    }

    pub(super) fn set_stack_top(&mut self, top: Word) {
        if let Some(slot) = self.stack.top {
            let slot = Pointer::new(slot, Access::aligned(4));
            self.editor.write(slot, &Int::word(top));
        }
    }

    /// Gives the address of new room in the frame.
    pub(super) fn frame_slot(&mut self, bytes: u32, alignment: u32) -> Word {
        let slack = alignment.saturating_sub(ALIGNMENT);
        let offset = self
            .editor
            .function
            .frame
            .reserve(bytes + slack, alignment.min(ALIGNMENT));
        let address = self.editor.add(Word::STACK_POINTER, offset + slack);
        match slack {
            0 => address,
            _ => self.editor.binary(And, address, alignment.wrapping_neg()),
        }
    }

    pub(super) fn variable(&mut self, variable: llvm::Value) -> Result<Word> {
        let (size, alignment) = (fixed_size(variable, self.layout), variable.alignment());
        let frame = &mut self.editor.function.frame;
        let room = size.map_or(0, |it| it + u64::from(alignment));
        let fits = u64::from(frame.bytes) + room <= MOST_FRAME_BYTES;
        if let Some(size) = size.filter(|_| fits || self.stack.top.is_none()) {
            return Ok(self.frame_slot(size as u32, alignment));
        }
        match i32::try_from(u64::from(frame.bytes_below) + room + u64::from(ALIGNMENT)) {
            Ok(bytes) => frame.bytes_below = bytes.cast_unsigned(),
            Err(_) => return unsupported("2 GiB of variables on the stack"),
        }
        let count = self.lanes(variable.operand(0))?;
        let count = self.editor.resize(&count[0], 32, false).low();
        let element = self.layout.size(variable.allocated_type()) as u32;
        let (bytes, top) = (self.editor.binary(Mpy32, count, element), self.stack_top());
        let start = self.editor.binary(Sub, top, bytes);
        let start = self
            .editor
            .binary(And, start, alignment.max(ALIGNMENT).wrapping_neg());
        self.set_stack_top(start);
        Ok(start)
    }
}
