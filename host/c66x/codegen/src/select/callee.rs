//! The callee's side of the C6000 EABI: parameters, and the ways of leaving.

use sidecore_c66x_isa::Register;
use sidecore_llvm::{self as llvm, Linkage, Opcode, Place};

use super::calls::{Target, is_real_call, whole_words};
use super::convention::{Argument, FIRST_STACK_ARGUMENT, Home, Passing, arrange, passing_of};
use super::integer::Int;
use super::pointer::Pointer;
use super::{Result, Selector};
use crate::abi;
use crate::mir::{Kind, Op, Word};

/// What a return needs from the entry.
#[derive(Default)]
pub struct Leaving {
    address: Option<Word>,
    result: Option<Outcome>,
    /// Where the variable arguments start, from the caller's stack pointer.
    variadic: u32,
}

/// How a result goes back, other than as the words of `ret`'s operand.
#[derive(Clone, Copy)]
enum Outcome {
    /// Those words, but through memory.
    Stored(Word),
    /// A structure of this many bits that the program has put in memory, but that goes in registers.
    Small(Pointer, u32),
}

impl Selector<'_> {
    pub(super) fn enter(&mut self, function: llvm::Value) -> Result {
        let (arguments, end) = arrange(function, self.layout)?;
        self.leaving.variadic = end.next_multiple_of(4);
        self.leaving.address = Some(self.take(abi::RETURN_ADDRESS, 32).low());
        if let Passing::Spread(_) = passing_of(function.value_type().result(), self.layout)? {
            let address = self.take(abi::RESULT_ADDRESS, 32).low();
            self.leaving.result = Some(Outcome::Stored(address));
        }
        let in_registers = Vec::from_iter(arguments.iter().map(|it| match it.home {
            Home::Register(register) => self.take(register, it.bits),
            _ => Int::constant(0, it.bits),
        }));
        let outgoing = self.outgoing_bytes(function);
        self.editor.function.frame.bytes = if outgoing > FIRST_STACK_ARGUMENT {
            outgoing
        } else {
            0
        };
        let copies = arguments.iter().map(|it| match it.passing {
            Passing::Structure(bytes) | Passing::Result(bytes) => {
                u64::from(bytes) + u64::from(it.alignment)
            }
            _ => 0,
        });
        self.plan_stack(function, copies.sum());
        let parameters = function.parameters().into_iter().zip(arguments);
        for ((parameter, argument), mut int) in parameters.zip(in_registers) {
            if let Home::Stack(offset) = argument.home {
                let from = whole_words(self.caller_stack()).at(offset);
                int = self.editor.read(from, argument.bits);
            }
            let words = self.parameter(function, &argument, int)?;
            self.words.insert(parameter, words);
        }
        Ok(())
    }

    /// A call that cannot be arranged is refused once it is reached.
    fn outgoing_bytes(&self, function: llvm::Value) -> u32 {
        let calls = function.instructions().filter(|&it| is_real_call(it));
        let ends = calls.filter_map(|it| Some(arrange(it, self.layout).ok()?.1));
        ends.max().unwrap_or(0)
    }

    fn caller_stack(&mut self) -> Word {
        self.editor.emit(Op::new(Kind::CallerStack, []), 1)[0]
    }

    fn parameter(
        &mut self,
        function: llvm::Value,
        argument: &Argument,
        int: Int,
    ) -> Result<Vec<Word>> {
        let alignment = argument.alignment;
        let (Passing::Structure(bytes) | Passing::Result(bytes)) = argument.passing else {
            return Ok(match argument.passing {
                Passing::Spread(words) => self.read_words(int.low(), words),
                _ => self.received(int),
            });
        };

        let is_result = argument.passing == Passing::Result(bytes);
        if is_result && bytes > 8 && function.linkage() == Linkage::LLVMInternalLinkage {
            return Ok(int.words);
        }
        let copy = self.fixed_room(bytes.into(), alignment.max(8))?;
        match bytes {
            0 => {}
            1..=8 if is_result => {
                self.leaving.result = Some(Outcome::Small(whole_words(copy), 8 * bytes))
            }
            // TI's compiler passes no address for a result that it ignores.
            _ if is_result => return Ok(vec![self.editor.select(int.low(), int.low(), copy)]),
            1..=8 => self.editor.write(whole_words(copy), &int),
            _ => {
                let original = Pointer::aligned(int.low(), alignment);
                self.editor.copy_memory(whole_words(copy), original, bytes);
            }
        }
        Ok(vec![copy])
    }

    /// `va_start` or `va_copy`.
    pub(super) fn start_arguments(&mut self, call: llvm::Value) -> Result<Vec<Word>> {
        let list =
            |this: &mut Self, index| Ok(Pointer::aligned(this.word(call.operand(index))?, 4));
        let next = if call.argument_count() == 2 {
            let other = list(self, 1)?;
            self.editor.read_word(other)
        } else {
            let stack = self.caller_stack();
            self.editor.add(stack, self.leaving.variadic)
        };
        let to = list(self, 0)?;
        self.editor.write(to, &Int::word(next));
        Ok(Vec::new())
    }

    pub(super) fn leave(&mut self, ret: llvm::Value) -> Result {
        let mut words = match ret.operands().next() {
            Some(result) => self.outgoing(result, ret.block().function(), Place::Result)?,
            None => Vec::new(),
        };
        match self.leaving.result {
            Some(Outcome::Stored(address)) => {
                self.write_words(address, &std::mem::take(&mut words))
            }
            Some(Outcome::Small(from, bits)) => words = self.editor.read(from, bits).words,
            None => {}
        }
        let registers = (0..).map(|word| abi::RESULT.word(word)).zip(words);
        let mut registers = Vec::from_iter(registers);
        let target = self.way_back(&mut registers);
        self.transfer(target, registers, false);
        Ok(())
    }

    /// Puts the return address back in its register.
    fn way_back(&self, registers: &mut Vec<(Register, Word)>) -> Target {
        let address = self.leaving.address.expect("the function was entered");
        Target::Address(address).pinned(abi::RETURN_ADDRESS, registers)
    }

    /// Whether a call can be the function's last branch, and return in its place.
    pub(super) fn can_leave_through(&self, call: llvm::Value) -> bool {
        let returns_it =
            |ret: llvm::Value| ret.is(Opcode::LLVMRet) && ret.operands().all(|it| it == call);
        let is_free = |it: &Argument| match (it.passing, it.home) {
            (Passing::Direct(_), Home::Register(register)) => abi::CALLER_SAVED.contains(register),
            _ => false,
        };
        is_real_call(call)
            && call.is_tail_call()
            && !call.called().is_assembly()
            && call.next().is_some_and(returns_it)
            && !self.stack.is_addressed
            && self.leaving.result.is_none()
            && self.editor.function.preserves == abi::CALLEE_SAVED
            && matches!(
                passing_of(call.ty(), self.layout),
                Ok(Passing::Direct(0 | 32 | 64))
            )
            && arrange(call, self.layout).is_ok_and(|it| it.0.iter().all(is_free))
    }

    pub(super) fn tail_call(&mut self, call: llvm::Value) -> Result {
        let target = self.target(call)?;
        let mut registers = self.pass(call, &arrange(call, self.layout)?.0, Word::STACK_POINTER)?;
        self.way_back(&mut registers);
        let target = target.pinned(abi::SCRATCH, &mut registers);
        self.transfer(target, registers, false);
        Ok(())
    }
}
