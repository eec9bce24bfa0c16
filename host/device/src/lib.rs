//! A device as the host sees it.
//!
//! A [`Description`] says what a device is without starting it. [`open`] starts its cores and gives
//! its [`Memory`], where buffers and programs go, and a [`Client`], which sends them commands. Only
//! the transport, the way to start a core and ring its doorbell, differs between devices.

mod bell;
pub mod board;
mod caches;
mod client;
mod clock;
mod description;
mod heap;
pub mod host;
pub mod installation;
mod kernel_heaps;
mod loader;
mod mapping;
mod memory;
mod shadow;
pub mod trace;
mod transport;
mod watch;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub use bell::{host_bell, host_party};
pub use caches::{HostCaches, Window};
pub use client::{Client, Completion, Firmware};
pub use clock::now;
pub use description::{Description, Kind};
pub use kernel_heaps::KernelHeaps;
pub use loader::Loaded;
pub use memory::{Block, Memory};
use sidecore_abi::Size;
pub use transport::process::{DEBUG_PREFIX, SERVE, bind_to_application};
pub use transport::socket::emulator;
pub use watch::Watch;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("SIDECORE_DEVICE names `{0}`; the devices are `board`, `c66x`, `cpu` and `qemu`")]
    UnknownDevice(String),
    #[error("SIDECORE_DEVICE lists more than {0} devices")]
    TooManyDevices(usize),
    #[error("SIDECORE_BOARD: {0}")]
    Board(Arc<sidecore_board::Error>),
    #[error("the `{device}` device is not available: {reason}")]
    Unavailable {
        device: &'static str,
        reason: &'static str,
    },
    #[error("board `{0}` has no `[linux]`, which the `board` and `c66x` devices need")]
    NoLinux(String),
    #[error("SIDECORE_TIMEOUT is `{0}`, not a positive number of seconds")]
    Timeout(String),
    #[error("TI_OCL_KERNEL_TIMEOUT_COMPUTE_UNIT is `{0}`, not a whole number of milliseconds")]
    TimeLimit(String),
    #[error("{name} is `{value}`, not {expected}")]
    Variable {
        name: &'static str,
        value: String,
        expected: &'static str,
    },
    /// Something that the machine lacks, and how to supply it.
    #[error("{problem}; {fix}")]
    Setup { problem: String, fix: String },
    #[error(
        "`{0}` is not installed; install it, or name the prefix that holds it in SIDECORE_PREFIX"
    )]
    NotInstalled(PathBuf),
    #[error("cannot {action}: {cause}")]
    System {
        action: &'static str,
        cause: Arc<io::Error>,
    },
    #[error("no room for {wanted} bytes of device memory; the largest free block has {}", largest.0)]
    OutOfMemory { wanted: usize, largest: Size },
    #[error(
        "all {} client slots of the device are taken",
        sidecore_abi::mailbox::CLIENTS
    )]
    NoSlot,
    #[error("the firmware speaks mailbox version {0}, which is not this library's")]
    FirmwareVersion(u32),
    #[error("the device stopped: {0}")]
    Stopped(String),
    #[error(transparent)]
    Image(#[from] sidecore_image::Error),
}

/// For `map_err`: says what a failed system call was for.
fn system<E: Into<io::Error>>(action: &'static str) -> impl Fn(E) -> Error {
    move |cause| Error::System {
        action,
        cause: Arc::new(cause.into()),
    }
}

/// Starts a device. Simulated cores stop when the client is dropped.
pub fn open(description: &Description) -> Result<(Arc<Memory>, Client), Error> {
    let memory = Arc::new(Memory::new(description)?);
    memory.window().caches().trace_within(description.heap());
    let client = Client::connect(description.clone(), memory.clone())?;
    Ok((memory, client))
}
