//! How each kind of device starts its cores and rings their doorbells.

mod cpu;
pub mod process;
pub mod socket;

use std::sync::Arc;

use sidecore_abi::CoreId;

use crate::{Description, Error, Kind, Memory};

/// Running cores. Simulated ones stop when this is dropped. A transport rings the
/// [host's bell](crate::host_bell) when a core asks it to, and when the cores stop by themselves.
pub trait Transport: Send {
    fn ring(&self, core: CoreId);

    /// Why the cores no longer run.
    fn stopped(&self) -> Option<&str>;

    /// Whether a core that goes to sleep is sure to be seen doing so. If not, it is always rung.
    fn naps_are_visible(&self) -> bool;

    /// Whether spinning is likely to see `core` answer sooner than sleeping would.
    fn worth_spinning(&self, core: CoreId) -> bool;

    /// Stops cores that dropping this would leave running.
    fn halt(&self, _reason: &str) {}
}

/// Starts simulated cores.
pub fn start(device: &Description, memory: &Arc<Memory>) -> Result<Box<dyn Transport>, Error> {
    Ok(match device.kind {
        Kind::Cpu => Box::new(cpu::Cpu::start(device, memory)?),
        _ => Box::new(socket::Socket::start(device, memory)?),
    })
}
