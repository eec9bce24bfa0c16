//! OpenCL C's arithmetic types.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: usize,
}

pub const INT: Type = Type { kind: Kind::Signed, bits: 32, lanes: 1 };
pub const UINT: Type = INT.of(Kind::Unsigned);

impl Type {
    pub const fn of(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn times(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub fn scalar(self) -> Self {
        self.times(1)
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    /// With the padding of a vector of three.
    pub fn bytes(self) -> usize {
        self.bits as usize / 8 * self.lanes.next_power_of_two()
    }

    /// The bits of a float's significand.
    pub fn digits(self) -> i32 {
        if self.bits == 32 { 24 } else { 53 }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.kind == Kind::Unsigned { "u" } else { "" };
        let name = match (self.is_float(), self.bits) {
            (true, 32) => "float",
            (true, _) => "double",
            (_, 8) => "char",
            (_, 16) => "short",
            (_, 32) => "int",
            _ => "long",
        };
        match self.lanes {
            1 => write!(f, "{sign}{name}"),
            lanes => write!(f, "{sign}{name}{lanes}"),
        }
    }
}
