//! What a core sends besides outcomes: kernels' `printf` messages, the firmware's log and traces.
//!
//! In an output ring, a record is a [`Header`] and then its bytes.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::command::Nanos;
use crate::{Position, Size};

#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    pub topic: Topic,
    pub size: Size,
}

/// One of the constants, or for a line of the log its level, numbered as the `log` crate does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Topic(pub u32);

impl Topic {
    /// A message of the [print service](crate::kernel::PRINT).
    pub const PRINT: Self = Self(0);
    /// A [`Stint`].
    pub const STINT: Self = Self(0x100);
}

/// Time that a core has spent on a [traced](crate::command::Terms::traced) command.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Stint {
    /// By the core's own clock.
    pub began: Nanos,
    pub ended: Nanos,
    /// The core whose ring holds the command, and where it starts there.
    pub lead: u32,
    pub command: Position,
    pub occupation: Occupation,
    pub pieces: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Occupation(u32);

impl Occupation {
    /// Invalidating caches beforehand.
    pub const CACHES: Self = Self(0);
    /// Running work-groups, or blocks of a copy or a fill.
    pub const PIECES: Self = Self(1);
}
