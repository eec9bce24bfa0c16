//! A strict simulator of TI's C66x DSPs.
//!
//! A [`Soc`] holds what the cores share: memories, doorbells and locks. Each [`Core`] has its own
//! pipeline and caches, and can run on a thread of its own.
//!
//! ```
//! use std::sync::Arc;
//!
//! use sidecore_board::Board;
//! use sidecore_c66x_isa::{Address, Register, assemble};
//! use sidecore_c66x_sim::{Core, CoreId, Soc, Stop};
//!
//! let soc = Arc::new(Soc::new(&Board::default())?);
//! let mut core = Core::new(soc, CoreId(0))?;
//! let program = assemble("mpy32 .M1X a4,b4,a4\n bnop .S2 b3,5", Address(0x80_0000))?;
//! core.write_memory(program.origin, &program.bytes())?;
//! core.prepare_call(program.origin, Address(0x81_0000), &[6, 7])?;
//! assert_eq!(core.run(1000)?, Stop::Returned);
//! assert_eq!(core.register(Register::a(4)), 42);
//! assert_eq!(core.counters().cycles, 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cluster;
mod code;
mod core;
mod corepac;
mod cpu;
mod executable;
mod fault;
pub mod linux;
mod loop_buffer;
mod packet;
mod semantics;
mod soc;

pub use crate::core::{Core, Counters, Issued, Stop};
pub use cluster::Cluster;
pub use corepac::MemoryCounters;
pub use executable::{CodeSection, Executable};
pub use fault::{BusError, Cause, Error, Fault};
pub use soc::{CoreId, Event, Ram, Soc};
