//! The [services](sidecore_abi::services) of every firmware: TI's functions for kernels, and the
//! parts of the C library that need the device.
//!
//! They take no context, as code from any compiler calls them. A [`Machine`] finds the calling
//! core's state, and supplies whatever hardware it has.

#![no_std]

mod allocator;
mod caches;
mod copies;
mod core_data;
mod edma_manager;
mod exports;
mod heaps;
mod machine;
mod memory;
mod print;
mod state;
mod time;

pub use caches::CacheSizes;
pub use copies::{Rectangle, Shape};
pub use core_data::CoreData;
pub use exports::exports_of;
pub use machine::{Lock, Machine};
pub use state::{State, run, scratch_in};
