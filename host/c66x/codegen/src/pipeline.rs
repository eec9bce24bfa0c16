//! The passes, in order.

use crate::code::Schedule;
use crate::error::{Error, Unsupported};
use crate::machine::Machine;
use crate::mir::{Form, Function, Kind, verify};
use crate::registers::{allocate, coalesce, forward, frame, sides};
use crate::schedule::{layout, order, pipelining, region};
use crate::transform::{
    addresses, alignment, counting, loops, lower, predicate, rotate, simd, streams, tidy,
};
use crate::{Compiled, Options};

pub struct Pipeline<'a> {
    pub function: &'a mut Function,
    pub machine: &'a Machine,
    pub options: Options,
    pub compiled: &'a mut Compiled,
}

impl Pipeline<'_> {
    pub fn run(mut self) -> Result<Schedule, Error> {
        use Form::*;
        let machine = self.machine;
        self.pass("select", Ssa, tidy::run)?;
        self.settled("predicate", |it| predicate::run(it, machine))?;
        self.settled("addresses", addresses::run)?;
        if !self.options.is_plain {
            self.settled("simd", simd::run)?;
            self.settled("alignment", alignment::run)?;
        }
        self.pass("count", Ssa, counting::run)?;
        self.settled("streams", streams::run)?;
        self.settled("chain", |it| predicate::chain(it, machine))?;
        let lowered = self.settled("lower", |it| lower::run(it, machine))?;
        lowered.map_err(|kind| self.refuse(kind))?;
        self.pass("rotate", Ssa, |it| rotate::run(it, machine))?;
        self.pass("arrange", Ssa, layout::arrange)?;
        self.pass("coalesce", Coalesced, coalesce::run)?;
        self.pass("sides", Coalesced, |it| sides::run(it, machine))?;
        if !self.options.is_plain {
            let reports = self.pass("pipeline", Coalesced, |it| pipelining::run(it, machine))?;
            self.compiled
                .loops
                .extend(reports.iter().map(ToString::to_string));
        }
        self.pass("order", Coalesced, |it| order::run(it, machine))?;
        let allocated = self.pass("allocate", Allocated, allocate::run)?;
        allocated
            .map_err(|_| self.blame("allocate", "an op needs more registers than there are"))?;
        self.pass("forward", Allocated, forward::run)?;
        let framed = self.pass("frame", Allocated, frame::run)?;
        framed.map_err(|_| Unsupported("128 KiB of spilled values".into()).within(self.name()))?;
        self.pass("straighten", Allocated, layout::straighten)?;
        region::run(self.function, machine).map_err(|kind| self.refuse(kind))
    }

    fn pass<T>(
        &mut self,
        name: &str,
        form: Form,
        run: impl FnOnce(&mut Function) -> T,
    ) -> Result<T, Error> {
        let outcome = run(self.function);
        if self.options.dumps {
            self.compiled.dump += &format!("; after {name}\n{}\n", self.function);
        }
        if self.options.verifies {
            verify(self.function, form).map_err(|it| self.blame(name, &it))?;
        }
        Ok(outcome)
    }

    /// A pass after which the function is tidied, and whatever can leaves its loops.
    fn settled<T>(&mut self, name: &str, run: impl FnOnce(&mut Function) -> T) -> Result<T, Error> {
        self.pass(name, Form::Ssa, |function| {
            let outcome = run(function);
            tidy::join_blocks(function);
            loops::prepare(function);
            loops::hoist(function);
            tidy::run(function);
            outcome
        })
    }

    fn name(&self) -> String {
        self.function.name.clone()
    }

    fn blame(&self, pass: &str, cause: &str) -> Error {
        Error::Internal(format!("after `{pass}` in `{}`, {cause}", self.name()))
    }

    fn refuse(&self, kind: Kind) -> Error {
        Unsupported(format!("`{kind}` with these operands")).within(self.name())
    }
}
