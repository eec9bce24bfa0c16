use std::fmt;
use std::ops::Add;

use crate::{ControlRegister, FETCH_PACKET_BYTES, Register, UnitSet};

/// An address as the DSP sees it. Sums wrap around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Address(pub u32);

impl Address {
    /// The start of the fetch packet that holds this address. Branches count from there.
    pub const fn fetch_packet(self) -> Self {
        Self(self.0 & !(FETCH_PACKET_BYTES - 1))
    }
}

impl Add<u32> for Address {
    type Output = Self;

    fn add(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Register(Register),
    /// 40 or 64 bits, named by the even register, which holds the low word.
    Pair(Register),
    /// 128 bits, named by the lowest register, whose number divides by four.
    Quad(Register),
    /// For `mvkh`, the value with its low half cleared.
    Constant(i32),
    Target(Address),
    Memory(MemoryOperand),
    Control(ControlRegister),
    Units(UnitSet),
    FetchDelay(FetchDelay),
}

impl Operand {
    /// The lowest register of a register operand, and how many it covers.
    pub const fn registers(self) -> Option<(Register, u8)> {
        match self {
            Self::Register(first) => Some((first, 1)),
            Self::Pair(first) => Some((first, 2)),
            Self::Quad(first) => Some((first, 4)),
            _ => None,
        }
    }

    pub(crate) const fn group(first: Register, words: u8) -> Option<Self> {
        match words {
            _ if !first.number().is_multiple_of(words) => None,
            1 => Some(Self::Register(first)),
            2 => Some(Self::Pair(first)),
            4 => Some(Self::Quad(first)),
            _ => None,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

/// The address of a load or store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOperand {
    pub base: Register,
    pub offset: Offset,
    /// Whether the offset counts elements, as in `[2]`, and not bytes, as in `(8)`.
    pub scaled: bool,
    pub subtracts: bool,
    pub indexing: Indexing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Offset {
    Constant(u32),
    Register(Register),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indexing {
    /// `*+a4(8)`: the base stays as it is.
    Offset,
    /// `*++a4(8)`: the base changes before the access.
    Pre,
    /// `*a4++(8)`: the base changes after it.
    Post,
}

impl MemoryOperand {
    /// The same constant offset, in bytes if it was in elements and the other way round.
    pub(crate) fn respelt(self, element_bytes: u32) -> Option<Self> {
        let offset = match self.offset {
            Offset::Constant(count) if self.scaled => count.checked_mul(element_bytes)?,
            Offset::Constant(bytes) if bytes % element_bytes == 0 => bytes / element_bytes,
            _ => return None,
        };
        Some(Self {
            offset: Offset::Constant(offset),
            scaled: !self.scaled,
            ..self
        })
    }
}

/// `spkernel`'s operand: how far into a loop's epilog the code after the loop starts.
///
/// Its six bits divide between stages and cycles according to the loop's initiation interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FetchDelay(pub(crate) u8);

impl FetchDelay {
    pub fn new(stages: u32, cycles: u32, interval: u32) -> Option<Self> {
        let delay = Self(Self::mirrored(stages as u8) | cycles as u8 & 0x3f);
        (cycles < interval && delay.split(interval) == (stages, cycles)).then_some(delay)
    }

    /// Whole stages, and further cycles.
    pub fn split(self, interval: u32) -> (u32, u32) {
        let cycle_bits = interval.next_power_of_two().min(16) as u8 - 1;
        let stages = Self::mirrored(self.0 & !cycle_bits);
        (stages.into(), (self.0 & cycle_bits).into())
    }

    /// The stage count fills the field from the top down.
    fn mirrored(bits: u8) -> u8 {
        bits.reverse_bits() >> 2
    }
}
