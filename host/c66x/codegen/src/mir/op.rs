use std::hash::BuildHasher;
use std::rc::Rc;

use arrayvec::ArrayVec;
use rustc_hash::FxBuildHasher;
use sidecore_c66x_isa::{ControlRegister, Mnemonic, RegisterSet};

use super::{Access, Guard, Tuple, Value, Word, tuple};
use crate::abi;
use crate::code::Code;
use crate::line::Line;
use crate::symbols::Location;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Its sources are in the assembler's order. Those of a load or store are the base, a number of
    /// bytes or an index, and the data.
    Machine(Mnemonic),
    Copy,
    Address(Location),
    /// The two instructions that an address comes to.
    AddressLow(Location),
    AddressHigh(Location),
    /// The stack pointer as the caller left it.
    CallerStack,
    /// Reads the register if it has a result, and otherwise writes it.
    Control(ControlRegister),
    Call(Call),
    /// A pipelined loop, with its registers chosen.
    Loop(Rc<Code>),
}

/// A call, a tail call or a return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// With none, it goes to the address in its source.
    pub callee: Option<Location>,
    pub reads: RegisterSet,
    pub comes_back: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub kind: Kind,
    pub results: ArrayVec<Value, 4>,
    pub sources: ArrayVec<Tuple, 3>,
    pub guard: Option<Guard>,
    /// The results when the guard fails. If this is empty they are then undefined.
    pub otherwise: Tuple,
    /// The base of a load or store, once the offset has been added to it after the access.
    pub stepped: Option<Value>,
    pub access: Option<Access>,
    pub line: Line,
}

impl Op {
    pub fn new(kind: Kind, sources: impl IntoIterator<Item = Tuple>) -> Self {
        Self {
            kind,
            results: ArrayVec::new(),
            sources: sources.into_iter().collect(),
            guard: None,
            otherwise: Tuple::new(),
            stepped: None,
            access: None,
            line: Line::default(),
        }
    }

    /// An instruction whose sources are one word each.
    pub fn machine(mnemonic: Mnemonic, sources: &[Word]) -> Self {
        let sources = sources.iter().map(|&it| tuple(&[it]));
        Self::new(Kind::Machine(mnemonic), sources)
    }

    pub fn copy(to: impl Into<Value>, from: impl Into<Word>) -> Self {
        Self::new(Kind::Copy, [tuple(&[from.into()])]).giving([to.into()])
    }

    pub fn load(mnemonic: Mnemonic, base: Word, offset: i32, access: Access) -> Self {
        Self {
            access: Some(access),
            ..Self::machine(mnemonic, &[base, offset.into()])
        }
    }

    pub fn store(mnemonic: Mnemonic, base: Word, offset: i32, data: Tuple, access: Access) -> Self {
        let mut op = Self::load(mnemonic, base, offset, access);
        op.sources.push(data);
        op
    }

    pub fn giving(mut self, results: impl IntoIterator<Item = Value>) -> Self {
        self.results = results.into_iter().collect();
        self
    }

    pub fn guarded(mut self, guard: Option<Guard>) -> Self {
        self.guard = guard;
        self
    }

    pub fn mnemonic(&self) -> Option<Mnemonic> {
        match self.kind {
            Kind::Machine(mnemonic) => Some(mnemonic),
            _ => None,
        }
    }

    /// The first word of a source.
    pub fn source(&self, position: usize) -> Word {
        self.sources[position][0]
    }

    pub fn set_source(&mut self, position: usize, word: impl Into<Word>) {
        self.sources[position] = tuple(&[word.into()]);
    }

    /// What it moves, if it is an unconditional copy of one word.
    pub fn copied(&self) -> Option<Word> {
        let is_plain = self.kind == Kind::Copy && self.guard.is_none() && self.results.len() == 1;
        is_plain.then(|| self.source(0))
    }

    /// All that decides the results of a pure op.
    fn work(&self) -> (&Kind, &[Tuple], Option<Guard>, &Tuple) {
        (&self.kind, &self.sources, self.guard, &self.otherwise)
    }

    pub fn fingerprint(&self) -> u64 {
        FxBuildHasher.hash_one(self.work())
    }

    /// Of two pure ops, whether one's `width` results serve for the other's.
    pub fn serves_for(&self, other: &Self, width: usize) -> bool {
        self.results.len() == width && self.work() == other.work()
    }

    /// Whether it copies a value to itself.
    pub fn is_idle_copy(&self) -> bool {
        self.kind == Kind::Copy && self.sources[0] == tuple(&self.results)
    }

    pub fn is_load(&self) -> bool {
        self.mnemonic().is_some_and(Mnemonic::is_load)
    }

    pub fn is_store(&self) -> bool {
        self.mnemonic().is_some_and(Mnemonic::is_store)
    }

    pub fn access_bytes(&self) -> Option<u32> {
        self.mnemonic()?.access_bytes()
    }

    /// Whether it runs by itself, once everything before it has finished.
    pub fn is_solitary(&self) -> bool {
        use Mnemonic::*;
        match self.kind {
            Kind::Machine(mnemonic) => matches!(mnemonic, Nop | Idle | Swe | Dint | Rint | Mfence),
            Kind::Control(register) => register != ControlRegister::Ilc,
            Kind::Loop(_) => true,
            _ => false,
        }
    }

    /// Whether it is a call, a return or a branch through a table.
    pub fn is_transfer(&self) -> bool {
        matches!(self.kind, Kind::Call(_) | Kind::Machine(Mnemonic::B))
    }

    pub fn is_returning_call(&self) -> bool {
        matches!(self.kind, Kind::Call(call) if call.comes_back)
    }

    /// Whether nothing may move across it.
    pub fn is_barrier(&self) -> bool {
        self.is_transfer() || self.is_solitary()
    }

    /// Whether it must run even if nothing uses its results.
    pub fn has_effect(&self) -> bool {
        self.is_barrier()
            || self.is_store()
            || matches!(self.kind, Kind::Control(_))
            || self.access.is_some_and(|it| it.is_ordered)
            || self.results.iter().any(|it| !it.is_virtual())
    }

    /// Whether it has an effect, or a result that is marked.
    pub fn is_needed(&self, is_live: &[bool]) -> bool {
        self.outputs().any(|it| is_live[it.index()]) || self.has_effect()
    }

    /// Whether its results follow from its operands alone, so that it can run anywhere.
    pub fn is_pure(&self) -> bool {
        self.access.is_none() && !self.has_effect() && !self.leading_values().any(Value::is_pinned)
    }

    /// Whether it needs no operand, so that running it again is as good as keeping its result.
    pub fn is_rematerialisable(&self) -> bool {
        self.guard.is_none()
            && self.results.len() == 1
            && self.is_pure()
            && self.operands().next().is_none()
    }

    /// The first value of each source, which tells its side.
    pub fn leading_values(&self) -> impl Iterator<Item = Value> {
        self.sources.iter().filter_map(|it| it[0].value())
    }

    /// The values that it reads as it issues.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let implied = match &self.kind {
            Kind::Call(call) => call.reads,
            Kind::Loop(code) => code.reads,
            _ => RegisterSet::default(),
        };
        (self.sources.iter().flatten().filter_map(|it| it.value()))
            .chain(self.guard.map(|it| it.value))
            .chain(implied.iter().map(Value::from))
    }

    /// Its operands, and the results that it may keep.
    pub fn reads(&self) -> impl Iterator<Item = Value> {
        let kept = self.otherwise.iter().filter_map(|it| it.value());
        self.operands().chain(kept)
    }

    /// Its results, and the base that it steps.
    pub fn outputs(&self) -> impl Iterator<Item = Value> {
        self.results.iter().copied().chain(self.stepped)
    }

    pub fn writes(&self) -> impl Iterator<Item = Value> {
        let implied = match &self.kind {
            Kind::Call(call) if call.comes_back => abi::CALLER_SAVED,
            Kind::Loop(code) => code.writes,
            _ => RegisterSet::default(),
        };
        self.outputs().chain(implied.iter().map(Value::from))
    }

    pub fn rename_reads(&mut self, mut name: impl FnMut(Value) -> Value) {
        for word in self.sources.iter_mut().flatten().chain(&mut self.otherwise) {
            if let Word::Value(value) = word {
                *value = name(*value);
            }
        }
        if let Some(guard) = &mut self.guard {
            guard.value = name(guard.value);
        }
    }

    pub fn rename_writes(&mut self, mut name: impl FnMut(Value) -> Value) {
        for value in self.results.iter_mut().chain(&mut self.stepped) {
            *value = name(*value);
        }
    }

    pub fn rename(&mut self, mut name: impl FnMut(Value) -> Value) {
        self.rename_reads(&mut name);
        self.rename_writes(name);
    }
}
