//! What the host and the firmware agree on: the mailbox, its messages and the kernel ABI.
//!
//! The mailbox assumes the worst hardware, with no coherent caches and no atomic instructions.
//! Every ring has one producer, every [`LINE`] has one writer, and all access goes through a
//! [`Window`], which writes back and invalidates. Everything is little-endian.

#![no_std]

mod address;
pub mod command;
mod cores;
pub mod fault;
#[cfg(feature = "futex")]
pub mod futex;
pub mod kernel;
pub mod mailbox;
pub mod output;
pub mod platform;
pub mod remoteproc;
mod ring;
pub mod services;
mod window;

pub use address::{Address, Size, Span};
pub use cores::{CoreId, CoreSet};
pub use ring::{Position, Ring};
pub use window::{Caches, Coherent, Slot, Window, Word};

/// The longest cache line of any device, and the alignment of every buffer.
pub const LINE: Size = Size(128);
