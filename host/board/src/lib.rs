//! Board files: what Sidecore knows about each SoC, and about the machines that stand in for one.

#![forbid(unsafe_code)]

mod board;
mod edma;
mod linux;
mod machine;
mod region;
mod soc;

pub use board::{Board, Dsp, Error};
pub use edma::{Edma, Share};
pub use linux::Linux;
pub use machine::Machine;
pub use region::Region;
pub use soc::{CorePac, Ipc, LockKind, Locks, Mailbox, MemoryMap, SharedMemory};
