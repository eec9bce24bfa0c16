//! How plain functions become instructions.

use sidecore_c66x_isa::{Instruction, Operand};

use crate::cpu::{Cpu, Value};
use crate::packet::Op;

/// How many words an instruction's first two sources and its result have.
fn shape(instruction: &Instruction) -> [usize; 3] {
    let words = |operand: Option<Operand>| {
        operand.map_or(0, |one| {
            one.registers().map_or(1, |(_, words)| words.into())
        })
    };
    let mut sources = instruction.sources();
    [sources.next(), sources.next(), instruction.destination()].map(words)
}

/// A function of one or two operands. It may take a [`Status`] before them.
pub(super) trait Operation<Signature> {
    fn suits(self, instruction: &Instruction) -> bool;

    fn run(self, cpu: &mut Cpu, op: &Op);
}

/// State that an operation reports to.
pub(super) trait Status: Sized {
    fn lend<R>(cpu: &mut Cpu, op: &Op, to: impl FnOnce(&mut Self) -> R) -> R;
}

impl<A: Value, R: Value, F: Fn(A) -> R> Operation<fn(A) -> R> for F {
    fn suits(self, instruction: &Instruction) -> bool {
        shape(instruction) == [A::WORDS, 0, R::WORDS]
    }

    #[inline(always)]
    fn run(self, cpu: &mut Cpu, op: &Op) {
        cpu.produce(op, self(cpu.source(op, 0)));
    }
}

impl<A: Value, B: Value, R: Value, F: Fn(A, B) -> R> Operation<fn(A, B) -> R> for F {
    fn suits(self, instruction: &Instruction) -> bool {
        shape(instruction) == [A::WORDS, B::WORDS, R::WORDS]
    }

    #[inline(always)]
    fn run(self, cpu: &mut Cpu, op: &Op) {
        cpu.produce(op, self(cpu.source(op, 0), cpu.source(op, 1)));
    }
}

impl<S: Status, A: Value, R: Value, F: Fn(&mut S, A) -> R> Operation<(S, fn(A) -> R)> for F {
    fn suits(self, instruction: &Instruction) -> bool {
        shape(instruction) == [A::WORDS, 0, R::WORDS]
    }

    #[inline(always)]
    fn run(self, cpu: &mut Cpu, op: &Op) {
        let a = cpu.source(op, 0);
        let result = S::lend(cpu, op, |status| self(status, a));
        cpu.produce(op, result);
    }
}

impl<S: Status, A: Value, B: Value, R: Value, F> Operation<(S, fn(A, B) -> R)> for F
where
    F: Fn(&mut S, A, B) -> R,
{
    fn suits(self, instruction: &Instruction) -> bool {
        shape(instruction) == [A::WORDS, B::WORDS, R::WORDS]
    }

    #[inline(always)]
    fn run(self, cpu: &mut Cpu, op: &Op) {
        let (a, b) = (cpu.source(op, 0), cpu.source(op, 1));
        let result = S::lend(
            cpu,
            op,
            #[inline(always)]
            |status| self(status, a, b),
        );
        cpu.produce(op, result);
    }
}

/// An instruction that is no function of its operands.
pub(super) struct Custom {
    suits: fn(&Instruction) -> bool,
    run: fn(&mut Cpu, &Op),
}

#[inline(always)]
pub(super) fn custom(run: fn(&mut Cpu, &Op)) -> Custom {
    custom_if(|_| true, run)
}

#[inline(always)]
pub(super) fn custom_if(suits: fn(&Instruction) -> bool, run: fn(&mut Cpu, &Op)) -> Custom {
    Custom { suits, run }
}

impl Operation<()> for Custom {
    fn suits(self, instruction: &Instruction) -> bool {
        (self.suits)(instruction)
    }

    #[inline(always)]
    fn run(self, cpu: &mut Cpu, op: &Op) {
        (self.run)(cpu, op);
    }
}
