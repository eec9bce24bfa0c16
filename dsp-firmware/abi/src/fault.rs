//! Why a command ends before its time.
//!
//! A core leaves a kernel that has gone wrong and carries on. The rest of that launch is dropped.
//! The ring then stands still until its host has taken back the commands behind the failed one, as
//! only the host knows which of them depend on it.

use core::fmt;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::Address;

/// A kernel that is out of time is stopped in its own code, so that no service is left half done.
/// After so many tries that find it in a service, it is stopped there.
pub const TRIES_TO_STOP: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Fault {
    pub cause: Cause,
    /// Within the instruction that is to blame, or 0 if that is not known.
    pub place: Address,
    /// Within the call that led there, which helps if `place` is in a service. It may be stale.
    pub caller: Address,
    /// What an [access](Cause::ACCESS) was to, or the code of an [exit](Self::exit).
    pub address: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Cause(pub u32);

impl Cause {
    /// Nothing went wrong.
    pub const NONE: Self = Self(0);
    /// The command was malformed or named memory that is not shared, and did nothing.
    pub const REFUSED: Self = Self(1);
    pub const ACCESS: Self = Self(2);
    pub const STACK: Self = Self(3);
    pub const TRAP: Self = Self(4);
    /// Whatever else the processor would not run.
    pub const INSTRUCTION: Self = Self(5);
    pub const TIME_LIMIT: Self = Self(6);
    pub const ABORT: Self = Self(7);
    pub const EXIT: Self = Self(8);
}

impl Fault {
    pub const fn new(cause: Cause) -> Self {
        Self {
            cause,
            place: Address(0),
            caller: Address(0),
            address: Address(0),
        }
    }

    pub const fn access(address: Address) -> Self {
        Self {
            address,
            ..Self::new(Cause::ACCESS)
        }
    }

    pub const fn exit(code: i32) -> Self {
        Self {
            address: Address(code.cast_unsigned()),
            ..Self::new(Cause::EXIT)
        }
    }

    pub const fn at(self, place: Address, caller: Address) -> Self {
        Self {
            place,
            caller,
            ..self
        }
    }
}

/// Says what the command did.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.cause {
            Cause::ACCESS => {
                return write!(f, "reached outside device memory, to {:?}", self.address);
            }
            Cause::REFUSED => "was refused by the firmware",
            Cause::STACK => "overflowed its stack",
            Cause::TRAP => "ran into a trap",
            Cause::INSTRUCTION => "ran an illegal or misaligned instruction",
            Cause::TIME_LIMIT => "passed its time limit",
            Cause::ABORT => "called abort",
            Cause::EXIT => return write!(f, "called exit({})", self.address.0.cast_signed()),
            Cause(other) => return write!(f, "failed with the unknown cause {other}"),
        })
    }
}
