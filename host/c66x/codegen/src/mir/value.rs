//! What ops read and write.

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sidecore_c66x_isa::{Register, RegisterSet};

use crate::abi;

/// One word. The first 64 are the machine's own registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    pub const PHYSICAL: u32 = 64;
    pub const STACK_POINTER: Self = Self(abi::STACK_POINTER.index() as u32);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn register(self) -> Option<Register> {
        RegisterSet(1u64.unbounded_shl(self.0)).first()
    }

    pub fn is_virtual(self) -> bool {
        self.0 >= Self::PHYSICAL
    }

    /// Whether it is a register that only calls, and the copies around them, mention.
    pub fn is_pinned(self) -> bool {
        !self.is_virtual() && self != Self::STACK_POINTER
    }

    /// Of some values, those that are registers.
    pub fn registers(values: impl Iterator<Item = Self>) -> RegisterSet {
        values.filter_map(Self::register).collect()
    }

    /// Another word of the pair or quad that starts here.
    pub fn word(self, word: usize) -> Self {
        Self(self.0 + word as u32)
    }
}

impl From<Register> for Value {
    fn from(register: Register) -> Self {
        Self(register.index().into())
    }
}

/// Gives each value its new name, if it has one.
pub fn renaming(names: &FxHashMap<Value, Value>) -> impl Fn(Value) -> Value {
    |it| names.get(&it).copied().unwrap_or(it)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Word {
    Value(Value),
    Constant(i32),
}

impl Word {
    pub const ZERO: Self = Self::Constant(0);
    pub const STACK_POINTER: Self = Self::Value(Value::STACK_POINTER);

    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Constant(_) => None,
        }
    }

    pub fn constant(self) -> Option<i32> {
        match self {
            Self::Value(_) => None,
            Self::Constant(constant) => Some(constant),
        }
    }

    /// Whether it is a constant that takes two instructions to make.
    pub fn is_wide_constant(self) -> bool {
        self.constant().is_some_and(|it| i16::try_from(it).is_err())
    }
}

impl From<Value> for Word {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<i32> for Word {
    fn from(constant: i32) -> Self {
        Self::Constant(constant)
    }
}

impl From<u32> for Word {
    fn from(constant: u32) -> Self {
        Self::Constant(constant.cast_signed())
    }
}

/// One, two or four words, the least significant first.
pub type Tuple = ArrayVec<Word, 4>;

pub fn tuple<T: Into<Word> + Copy>(words: &[T]) -> Tuple {
    words.iter().map(|&it| it.into()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub value: Value,
    pub if_zero: bool,
}

impl Guard {
    pub fn unless_zero(value: Value) -> Self {
        let if_zero = false;
        Self { value, if_zero }
    }

    pub fn inverse(self) -> Self {
        let if_zero = !self.if_zero;
        Self { if_zero, ..self }
    }
}
