//! What a core sends besides outcomes: kernels' `printf` messages and the firmware's log.
//!
//! In an output ring, a record is a [`Header`] and then its bytes.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::Size;

#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    pub topic: Topic,
    pub size: Size,
}

/// [`Topic::PRINT`], or for a line of the log its level, numbered as the `log` crate does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Topic(pub u32);

impl Topic {
    /// A message of the [print service](crate::kernel::PRINT).
    pub const PRINT: Self = Self(0);
}
