//! A thin client of the system's OpenCL loader, which knows nothing of Sidecore.
//!
//! Outside [`Session`], a method makes one OpenCL call and checks none of its arguments, so that
//! tests can pass wrong ones and benchmarks time only the implementation.

#[macro_use]
mod call;

mod buffer;
mod callback;
mod context;
mod device;
mod event;
mod kernel;
pub mod processes;
mod program;
mod query;
mod queue;
mod range;
mod session;
pub mod ti;

pub use buffer::{Buffer, HostMemory};
pub use call::{Error, Result, api};
pub use context::Context;
pub use device::{Device, Platform};
pub use event::Event;
pub use kernel::{Argument, Kernel, Local, NoBuffer};
pub use opencl_sys as sys;
pub use program::{Build, Program};
pub use query::{Plain, Query};
pub use queue::{Commands, Mapping, Outcome, Queue};
pub use range::{Range, Window};
pub use session::Session;
