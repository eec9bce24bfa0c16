//! Calls, parameters and results, by the C6000 EABI.

use sidecore_c66x_isa::Mnemonic::Nop;
use sidecore_c66x_isa::{Register, RegisterSet};
use sidecore_llvm::{self as llvm, Linkage, Opcode, Place, Type};

use super::convention::{Argument, FIRST_STACK_ARGUMENT, Home, Passing, arrange, passing_of};
use super::integer::Int;
use super::intrinsics::INSTRUCTION_PREFIX;
use super::memory::Pointer;
use super::{Result, Selector, unsupported};
use crate::abi;
use crate::mir::{Access, Call, Kind, Op, Value, Word, tuple};
use crate::symbols::{Link, Location};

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

fn is_real_call(call: llvm::Value) -> bool {
    let is_inline =
        |it: llvm::Value| it.is_intrinsic() || it.name().starts_with(INSTRUCTION_PREFIX);
    call.is(Opcode::LLVMCall) && !call.callee().is_some_and(is_inline)
}

/// Has an address go in a register that neither a reload nor the epilog will touch.
fn pin(
    address: Option<Word>,
    register: Register,
    registers: &mut Vec<(Register, Word)>,
) -> Option<Word> {
    registers.push((register, address?));
    Some(Value::from(register).into())
}

/// Whether it is assembly with no instructions and no results.
fn is_optimisation_barrier(call: llvm::Value) -> bool {
    call.called().is_assembly()
        && call.called().assembly().trim().is_empty()
        && call.ty() == Type::void()
}

fn whole_words(address: Word) -> Pointer {
    Pointer::new(address, Access::aligned(8))
}

impl Selector<'_> {
    pub(super) fn take(&mut self, first: Register, bits: u32) -> Int {
        let take = |word| {
            let register = Value::from(first.word(word as u8));
            self.editor
                .emit(Op::new(Kind::Copy, [tuple(&[register])]), 1)[0]
        };
        let words = (0..bits.div_ceil(32)).map(take).collect();
        Int { words, bits }
    }

    /// Other compilers may leave anything above a `bool`.
    fn received(&mut self, int: Int) -> Vec<Word> {
        match int.bits {
            1 => vec![self.editor.extend(int.low(), 1, false)],
            _ => int.words,
        }
    }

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
                int = self.editor.read(from, argument.bits, false, None);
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
                let original = Pointer::new(int.low(), Access::aligned(alignment));
                self.editor.copy_memory(whole_words(copy), original, bytes);
            }
        }
        Ok(vec![copy])
    }

    fn read_words(&mut self, address: Word, words: usize) -> Vec<Word> {
        let int = self
            .editor
            .read(whole_words(address), 32 * words as u32, false, None);
        int.words
    }

    fn write_words(&mut self, address: Word, words: &[Word]) {
        let int = Int::new(words, 32 * words.len() as u32);
        self.editor.write(whole_words(address), &int);
    }

    /// `va_start` or `va_copy`.
    pub(super) fn start_arguments(&mut self, call: llvm::Value) -> Result<Vec<Word>> {
        let list = |this: &mut Self, index| {
            Ok(Pointer::new(
                this.word(call.operand(index))?,
                Access::aligned(4),
            ))
        };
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

    /// The words of an argument or a result, widened if `site` says how.
    fn outgoing(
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

    pub(super) fn leave(&mut self, ret: llvm::Value) -> Result {
        let mut words = match ret.operands().next() {
            Some(result) => self.outgoing(result, ret.block().function(), Place::Result)?,
            None => Vec::new(),
        };
        match self.leaving.result {
            Some(Outcome::Stored(address)) => {
                self.write_words(address, &std::mem::take(&mut words))
            }
            Some(Outcome::Small(from, bits)) => {
                words = self.editor.read(from, bits, false, None).words
            }
            None => {}
        }
        let registers = (0..).map(|word| abi::RESULT.word(word)).zip(words);
        let mut registers = Vec::from_iter(registers);
        let address = pin(self.leaving.address, abi::RETURN_ADDRESS, &mut registers);
        self.transfer(None, address, registers, false);
        Ok(())
    }

    /// Fills registers and branches, to a symbol or else to `address`.
    fn transfer(
        &mut self,
        callee: Option<Location>,
        address: Option<Word>,
        registers: Vec<(Register, Word)>,
        comes_back: bool,
    ) {
        let address = address.map(|it| tuple(&[self.editor.materialise(it)]));
        let read = registers.iter().map(|it| it.0).chain([abi::STACK_POINTER]);
        let reads = RegisterSet::from_iter(read);
        for (register, word) in registers {
            self.editor.keep(Op::copy(register, word));
        }
        self.editor.keep(Op::new(
            Kind::Call(Call {
                callee,
                reads,
                comes_back,
            }),
            address,
        ));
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

    fn invoke(
        &mut self,
        callee: Option<Location>,
        address: Option<Word>,
        mut registers: Vec<(Register, Word)>,
        stack: Word,
    ) {
        if !self.has_variables_below() {
            return self.transfer(callee, address, registers, true);
        }
        // While the stack pointer is away, nothing may need to be reloaded from the frame.
        let address = pin(address, abi::SCRATCH, &mut registers);
        registers.push((abi::FRAME_POINTER, Word::STACK_POINTER));
        registers.push((abi::STACK_POINTER, stack));
        self.transfer(callee, address, registers, true);
        self.editor.keep(Op::copy(
            abi::STACK_POINTER,
            Value::from(abi::FRAME_POINTER),
        ));
    }

    /// Calls a function that takes words and gives nothing.
    pub(super) fn call_by_name(&mut self, name: &str, arguments: &[Word]) -> Vec<Word> {
        let (callee, stack) = (
            self.symbols.named(name),
            self.callee_stack(FIRST_STACK_ARGUMENT),
        );
        let registers = abi::ARGUMENTS.into_iter().zip(arguments.iter().copied());
        self.invoke(Some(callee), None, registers.collect(), stack);
        Vec::new()
    }

    fn target(&mut self, call: llvm::Value) -> Result<(Option<Location>, Option<Word>)> {
        if call.called().is_assembly() {
            return unsupported("inline assembly");
        }
        Ok(match self.symbols.link(call.called(), self.layout) {
            Some(Link::Address(location)) => (Some(location), None),
            _ => (None, Some(self.word(call.called())?)),
        })
    }

    /// Stores the arguments that go on the stack, and gives the others with their registers.
    fn pass(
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
                    let from = Pointer::new(words[0], Access::aligned(argument.alignment));
                    words = self.editor.read(from, argument.bits, false, None).words;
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
        let (callee, address) = self.target(call)?;
        let (arguments, outgoing) = arrange(call, self.layout)?;
        let stack = self.callee_stack(outgoing);
        let mut registers = self.pass(call, &arguments, stack)?;
        let result = passing_of(call.ty(), self.layout)?;
        if let Passing::Spread(words) = result {
            let buffer = self.frame_slot(4 * words as u32, 8);
            registers.push((abi::RESULT_ADDRESS, buffer));
            self.invoke(callee, address, registers, stack);
            return Ok(self.read_words(buffer, words));
        }
        self.invoke(callee, address, registers, stack);
        for (index, argument) in (0..).zip(&arguments) {
            if let Passing::Result(bytes @ 1..=8) = argument.passing {
                let int = self.take(abi::RESULT, 8 * bytes);
                let to = self.word(call.operand(index))?;
                self.editor
                    .write(Pointer::new(to, Access::aligned(argument.alignment)), &int);
            }
        }
        let int = self.take(
            abi::RESULT,
            if let Passing::Direct(bits) = result {
                bits
            } else {
                0
            },
        );
        Ok(self.received(int))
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
        let (callee, address) = self.target(call)?;
        let mut registers = self.pass(call, &arrange(call, self.layout)?.0, Word::STACK_POINTER)?;
        pin(self.leaving.address, abi::RETURN_ADDRESS, &mut registers);
        let address = pin(address, abi::SCRATCH, &mut registers);
        self.transfer(callee, address, registers, false);
        Ok(())
    }
}
