//! Stack variables.
//!
//! The stack pointer stays put within a function, so that short offsets reach the whole frame.
//! Variables that are large, or whose size is not constant, lie below it. Interrupts are off, so
//! only a call could harm them, and each call runs below them in turn.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_llvm::{self as llvm, Layout, Opcode};

use super::integer::Int;
use super::pointer::Pointer;
use super::{Result, Selector, unsupported};
use crate::mir::Word;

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
    pub(super) fn plan_stack(&mut self, function: llvm::Value, parameter_bytes: u64) {
        let variables = function
            .instructions()
            .filter(|it| it.is(Opcode::LLVMAlloca));
        let room = |it: llvm::Value| Some(fixed_size(it, self.layout)? + u64::from(it.alignment()));
        let total = variables
            .map(room)
            .chain([Some(parameter_bytes)])
            .sum::<Option<u64>>();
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
        let slot = self.stack.top.map(|it| Pointer::aligned(it, 4));
        slot.map_or(Word::STACK_POINTER, |it| self.editor.read_word(it))
    }

    pub(super) fn set_stack_top(&mut self, top: Word) {
        if let Some(slot) = self.stack.top {
            let slot = Pointer::aligned(slot, 4);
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
        if let Some(bytes) = fixed_size(variable, self.layout) {
            return self.fixed_room(bytes, variable.alignment());
        }
        let count = self.lanes(variable.operand(0))?;
        let count = self.editor.resize(&count[0], 32, false).low();
        let element = self.layout.size(variable.allocated_type()) as u32;
        let bytes = self.editor.binary(Mpy32, count, element);
        Ok(self.room_below(bytes, variable.alignment()))
    }

    /// In the frame if it fits there.
    pub(super) fn fixed_room(&mut self, bytes: u64, alignment: u32) -> Result<Word> {
        let frame = &mut self.editor.function.frame;
        let room = bytes + u64::from(alignment.max(ALIGNMENT));
        if self.stack.top.is_none() || u64::from(frame.bytes) + room <= MOST_FRAME_BYTES {
            return Ok(self.frame_slot(bytes as u32, alignment));
        }
        match i32::try_from(u64::from(frame.bytes_below) + room) {
            Ok(total) => frame.bytes_below = total.cast_unsigned(),
            Err(_) => return unsupported("2 GiB of variables on the stack"),
        }
        Ok(self.room_below((bytes as u32).into(), alignment))
    }

    fn room_below(&mut self, bytes: Word, alignment: u32) -> Word {
        let top = self.stack_top();
        let start = self.editor.binary(Sub, top, bytes);
        let start = self
            .editor
            .binary(And, start, alignment.max(ALIGNMENT).wrapping_neg());
        self.set_stack_top(start);
        start
    }
}
