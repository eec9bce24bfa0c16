//! The caller's side of the C6000 EABI.

use sidecore_c66x_isa::Mnemonic::Nop;
use sidecore_c66x_isa::{Register, RegisterSet};
use sidecore_llvm::{self as llvm, Opcode, Place, Type};

use super::convention::{Argument, FIRST_STACK_ARGUMENT, Home, Passing, arrange, passing_of};
use super::instructions::INSTRUCTION_PREFIX;
use super::integer::Int;
use super::pointer::Pointer;
use super::{Result, Selector, unsupported};
use crate::abi;
use crate::mir::{Call, Kind, Op, Value, Word, tuple};
use crate::symbols::{Link, Location};

pub(super) fn is_real_call(call: llvm::Value) -> bool {
    let is_inline =
        |it: llvm::Value| it.is_intrinsic() || it.name().starts_with(INSTRUCTION_PREFIX);
    call.is(Opcode::LLVMCall) && !call.callee().is_some_and(is_inline)
}

/// Where a call or a return goes.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Symbol(Location),
    Address(Word),
}

impl Target {
    /// Has an address go in a register that neither a reload nor the epilog will touch.
    pub fn pinned(self, register: Register, registers: &mut Vec<(Register, Word)>) -> Self {
        let Self::Address(address) = self else {
            return self;
        };
        registers.push((register, address));
        Self::Address(Value::from(register).into())
    }
}

/// Whether it is assembly with no instructions and no results.
fn is_optimisation_barrier(call: llvm::Value) -> bool {
    call.called().is_assembly()
        && call.called().assembly().trim().is_empty()
        && call.ty() == Type::void()
}

pub(super) fn whole_words(address: Word) -> Pointer {
    Pointer::aligned(address, 8)
}

impl Selector<'_> {
    pub(super) fn take(&mut self, first: Register, bits: u32) -> Int {
        let take = |word| Word::from(self.editor.copy(Value::from(first.word(word as u8))));
        let words = (0..bits.div_ceil(32)).map(take).collect();
        Int { words, bits }
    }

    /// Other compilers may leave anything above a `bool`.
    pub(super) fn received(&mut self, int: Int) -> Vec<Word> {
        match int.bits {
            1 => vec![self.editor.extend(int.low(), 1, false)],
            _ => int.words,
        }
    }

    pub(super) fn read_words(&mut self, address: Word, words: usize) -> Vec<Word> {
        let int = self.editor.read(whole_words(address), 32 * words as u32);
        int.words
    }

    pub(super) fn write_words(&mut self, address: Word, words: &[Word]) {
        let int = Int::new(words, 32 * words.len() as u32);
        self.editor.write(whole_words(address), &int);
    }

    /// The words of an argument or a result, widened if `site` says how.
    pub(super) fn outgoing(
        &mut self,
        value: llvm::Value,
        site: llvm::Value,
        place: Place,
    ) -> Result<Vec<Word>> {
        let mut words = self.words(value)?;
        for (attribute, is_signed) in [("signext", true), ("zeroext", false)] {
            if site.attribute(place, attribute).is_some() && value.ty().lanes().is_none() {
                words = self
                    .editor
                    .filled(&Int::new(&words, value.ty().bits()), is_signed);
            }
        }
        Ok(words)
    }

    /// Fills registers and branches.
    pub(super) fn transfer(
        &mut self,
        target: Target,
        registers: Vec<(Register, Word)>,
        comes_back: bool,
    ) {
        let (callee, address) = match target {
            Target::Symbol(location) => (Some(location), None),
            Target::Address(address) => (None, Some(tuple(&[self.editor.materialise(address)]))),
        };
        let read = registers.iter().map(|it| it.0).chain([abi::STACK_POINTER]);
        let reads = RegisterSet::from_iter(read);
        for (register, word) in registers {
            self.editor.keep(Op::copy(register, word));
        }
        let call = Call {
            callee,
            reads,
            comes_back,
        };
        self.editor.keep(Op::new(Kind::Call(call), address));
    }

    /// The stack pointer that a callee gets, below `outgoing` bytes of arguments.
    fn callee_stack(&mut self, outgoing: u32) -> Word {
        let top = self.stack_top();
        let room = if self.has_variables_below() {
            outgoing.next_multiple_of(8)
        } else {
            0
        };
        self.editor.add(top, room.wrapping_neg())
    }

    fn invoke(&mut self, target: Target, mut registers: Vec<(Register, Word)>, stack: Word) {
        if !self.has_variables_below() {
            return self.transfer(target, registers, true);
        }
        // While the stack pointer is away, nothing may need to be reloaded from the frame.
        let target = target.pinned(abi::SCRATCH, &mut registers);
        registers.push((abi::FRAME_POINTER, Word::STACK_POINTER));
        registers.push((abi::STACK_POINTER, stack));
        self.transfer(target, registers, true);
        self.editor.keep(Op::copy(
            abi::STACK_POINTER,
            Value::from(abi::FRAME_POINTER),
        ));
    }

    /// Calls a function that takes words and gives nothing.
    pub(super) fn call_by_name(&mut self, name: &str, arguments: &[Word]) -> Vec<Word> {
        let target = Target::Symbol(self.symbols.named(name));
        let stack = self.callee_stack(FIRST_STACK_ARGUMENT);
        let registers = abi::ARGUMENTS.into_iter().zip(arguments.iter().copied());
        self.invoke(target, registers.collect(), stack);
        Vec::new()
    }

    pub(super) fn target(&mut self, call: llvm::Value) -> Result<Target> {
        if call.called().is_assembly() {
            return unsupported("inline assembly");
        }
        Ok(match self.symbols.link(call.called(), self.layout) {
            Some(Link::Address(location)) => Target::Symbol(location),
            _ => Target::Address(self.word(call.called())?),
        })
    }

    /// Stores the arguments that go on the stack, and gives the others with their registers.
    pub(super) fn pass(
        &mut self,
        call: llvm::Value,
        arguments: &[Argument],
        stack: Word,
    ) -> Result<Vec<(Register, Word)>> {
        let mut registers = Vec::new();
        for (index, argument) in (0..).zip(arguments) {
            let mut words = self.outgoing(call.operand(index), call, Place::Parameter(index))?;
            match argument.passing {
                Passing::Spread(count) => {
                    let buffer = self.frame_slot(4 * count as u32, 8);
                    self.write_words(buffer, &std::mem::replace(&mut words, vec![buffer]));
                }
                Passing::Structure(1..=8) => {
                    let from = Pointer::aligned(words[0], argument.alignment);
                    words = self.editor.read(from, argument.bits).words;
                }
                _ => {}
            }
            match argument.home {
                Home::Register(first) => {
                    registers.extend((0..).map(|it| first.word(it)).zip(words))
                }
                Home::Stack(offset) => {
                    let int = Int::new(&words, argument.bits);
                    self.editor.write(whole_words(stack).at(offset), &int);
                }
                Home::Nowhere => {}
            }
        }
        Ok(registers)
    }

    pub(super) fn call(&mut self, call: llvm::Value) -> Result<Vec<Word>> {
        if is_optimisation_barrier(call) {
            return Ok(self
                .editor
                .emit(Op::machine(Nop, &[Word::ZERO]), 0)
                .to_vec());
        }
        if !is_real_call(call) {
            let name = call.called().name();
            return match name.strip_prefix(INSTRUCTION_PREFIX) {
                Some(instruction) => self.named_instruction(call, instruction),
                None => self.intrinsic(call, &name),
            };
        }
        let target = self.target(call)?;
        let (arguments, outgoing) = arrange(call, self.layout)?;
        let stack = self.callee_stack(outgoing);
        let mut registers = self.pass(call, &arguments, stack)?;
        let bits = match passing_of(call.ty(), self.layout)? {
            Passing::Spread(words) => {
                let buffer = self.frame_slot(4 * words as u32, 8);
                registers.push((abi::RESULT_ADDRESS, buffer));
                self.invoke(target, registers, stack);
                return Ok(self.read_words(buffer, words));
            }
            Passing::Direct(bits) => bits,
            _ => 0,
        };
        self.invoke(target, registers, stack);
        for (index, argument) in (0..).zip(&arguments) {
            if let Passing::Result(bytes @ 1..=8) = argument.passing {
                let int = self.take(abi::RESULT, 8 * bytes);
                let to = self.word(call.operand(index))?;
                self.editor
                    .write(Pointer::aligned(to, argument.alignment), &int);
            }
        }
        let int = self.take(abi::RESULT, bits);
        Ok(self.received(int))
    }
}
