//! Sidecore's OpenCL ICD: handles, argument checks and queries over the safe runtime.
//!
//! An entry point is a plain function that returns a `Result`. [`dispatch`] turns each into its C
//! form, and [`ffi`] holds all that touches the application's pointers.

mod command;
mod context;
mod device;
mod device_info;
mod dispatch;
mod error;
mod event;
mod ffi;
mod host_device;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
mod ti;
mod time_limit;
mod transfer;

/// It serves only this library, not the application.
#[global_allocator]
static ALLOCATOR: sidecore_runtime::Recycler = sidecore_runtime::Recycler;
