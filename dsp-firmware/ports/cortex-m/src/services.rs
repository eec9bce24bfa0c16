//! What TI's services use of this machine.

use sidecore_abi::Address;
use sidecore_abi::fault::Fault;
use sidecore_monitor::Monitor;
use sidecore_services::{Machine, State};

use crate::port::CortexM;
use crate::{MONITOR, escape, memory};

struct OneCore(State);

// SAFETY: there is one core, and its exception handlers leave this alone.
unsafe impl Sync for OneCore {}

static STATE: OneCore = OneCore(State::new());

impl Machine for CortexM {
    fn monitor() -> &'static Monitor<Self> {
        MONITOR.get().expect("kernels run under the monitor")
    }

    fn state() -> &'static State {
        &STATE.0
    }

    fn leave(fault: Fault) -> ! {
        escape::leave(fault)
    }

    fn l1d() -> Option<Address> {
        Some(memory::L1D.start)
    }

    /// The start of local memory.
    fn core_data() -> Address {
        memory::STACK.end()
    }

    /// QEMU leaves its translated code for each `yield`.
    fn pause() {}
}
