use std::fmt;
use std::ops::{BitAnd, BitOr, Not};
use std::str::FromStr;

use strum::{Display, EnumCount, EnumIter, EnumString};

/// One of the two halves of the core, each with a register file and four units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    A,
    B,
}

impl Side {
    pub const fn other(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
        }
    }

    pub(crate) const fn from_bit(bit: u32) -> Self {
        if bit & 1 == 0 { Self::A } else { Self::B }
    }
}

/// A general register, A0 to B31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(u8);

impl Register {
    /// # Panics
    /// If `number` is above 31.
    pub const fn new(side: Side, number: u8) -> Self {
        assert!(number < 32, "a register file has 32 registers");
        Self(side as u8 * 32 + number)
    }

    pub const fn a(number: u8) -> Self {
        Self::new(Side::A, number)
    }

    pub const fn b(number: u8) -> Self {
        Self::new(Side::B, number)
    }

    pub const fn side(self) -> Side {
        Side::from_bit(self.0 as u32 / 32)
    }

    pub const fn number(self) -> u8 {
        self.0 % 32
    }

    /// Its position among all 64, the A file first.
    pub const fn index(self) -> u8 {
        self.0
    }

    /// The register that holds word `word` of the pair or quad that starts here.
    pub const fn word(self, word: u8) -> Self {
        Self::new(self.side(), (self.number() + word) % 32)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", ["a", "b"][self.side() as usize], self.number())
    }
}

impl FromStr for Register {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (side, number) = match text.split_at_checked(1).ok_or(())? {
            ("a" | "A", number) => (Side::A, number),
            ("b" | "B", number) => (Side::B, number),
            _ => return Err(()),
        };
        match number.parse() {
            Ok(value @ 0..32) if !number.starts_with('+') => Ok(Self::new(side, value)),
            _ => Err(()),
        }
    }
}

/// A bit for each general register, at its [`Register::index`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(pub u64);

impl RegisterSet {
    pub const ALL: Self = Self(u64::MAX);

    pub const fn on(self, side: Side) -> Self {
        Self(self.0 & (u32::MAX as u64) << (32 * side as u32))
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let without_first = |set: &Self| Some(Self(set.0 & set.0.wrapping_sub(1)));
        std::iter::successors(Some(self), without_first).map_while(Self::first)
    }

    pub const fn first(self) -> Option<Register> {
        match self.0 {
            0 => None,
            bits => Some(Register(bits.trailing_zeros() as u8)),
        }
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for RegisterSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<T: IntoIterator<Item = Register>>(registers: T) -> Self {
        Self(registers.into_iter().fold(0, |set, one| set | 1 << one.0))
    }
}

/// The test that makes an instruction conditional.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition {
    pub register: Register,
    /// Whether the instruction runs when the register is zero, as in `[!a0]`.
    pub if_zero: bool,
}

impl Condition {
    /// The registers that can be tested, in the order of their codes.
    pub const REGISTERS: [Register; 6] = [
        Register::b(0),
        Register::b(1),
        Register::b(2),
        Register::a(1),
        Register::a(2),
        Register::a(0),
    ];
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let not = if self.if_zero { "!" } else { "" };
        write!(f, "[{not}{}]", self.register)
    }
}

/// A register that `mvc` reaches.
#[derive(Clone, Copy, Debug, Display, EnumCount, EnumIter, EnumString, PartialEq, Eq, Hash)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[rustfmt::skip]
pub enum ControlRegister {
    Amr, Csr, Pce1, Dnum, Tscl, Tsch, Tsr, Ssr,
    Ifr, Isr, Icr, Ier, Istp, Irp, Itsr,
    Efr, Ecr, Ierr, Nrp, Ntsr, Rep,
    Ilc, Rilc,
    Fadcr, Faucr, Fmcr,
    Gplya, Gplyb, Gfpgfr,
}

impl ControlRegister {
    /// Two registers share an address where one is only read and the other only written.
    pub(crate) const fn address(self) -> u32 {
        match self {
            Self::Amr => 0,
            Self::Csr => 1,
            Self::Ifr | Self::Isr => 2,
            Self::Icr => 3,
            Self::Ier => 4,
            Self::Istp => 5,
            Self::Irp => 6,
            Self::Nrp => 7,
            Self::Tscl => 10,
            Self::Tsch => 11,
            Self::Ilc => 13,
            Self::Rilc => 14,
            Self::Rep => 15,
            Self::Pce1 => 16,
            Self::Dnum => 17,
            Self::Fadcr => 18,
            Self::Faucr => 19,
            Self::Fmcr => 20,
            Self::Ssr => 21,
            Self::Gplya => 22,
            Self::Gplyb => 23,
            Self::Gfpgfr => 24,
            Self::Tsr => 26,
            Self::Itsr => 27,
            Self::Ntsr => 28,
            Self::Efr | Self::Ecr => 29,
            Self::Ierr => 31,
        }
    }

    pub(crate) const fn is_readable(self) -> bool {
        !matches!(self, Self::Isr | Self::Icr | Self::Ecr)
    }

    pub(crate) const fn is_writable(self) -> bool {
        use ControlRegister::*;
        !matches!(self, Ifr | Efr | Tsch | Pce1 | Dnum)
    }

    /// Cycles from an `mvc` to this register until the new value has its effect.
    pub const fn write_latency(self) -> u8 {
        match self {
            Self::Ilc | Self::Rilc => 4,
            Self::Isr | Self::Icr => 2,
            _ => 1,
        }
    }
}
