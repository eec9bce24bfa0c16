//! The `qemu` device: the firmware on a bare Cortex-M55, in QEMU's `mps3-an547`.

#![no_std]
#![no_main]

mod escape;
mod exports;
mod hardware;
mod port;
mod services;
mod start;

mod memory {
    use sidecore_abi::{Address, Size, Span};

    include!(concat!(env!("OUT_DIR"), "/memory.rs"));

    /// A kernel's. First in private memory, so that it overflows into a hole.
    pub const STACK: Span = Span::new(PRIVATE.start, Size(3 << 20));
    pub const LOCAL_MEMORY: Size = Size(1 << 20);
}

use sidecore_abi::Size;
use sidecore_monitor::{Arena, Monitor};

use crate::port::CortexM;

/// The part of a kernel's stack that the services may take.
const OUR_STACK: Size = Size(32 << 10);

static MONITOR: spin::Once<Monitor<CortexM>> = spin::Once::new();

extern "C" fn main() -> ! {
    hardware::protect_memory();
    hardware::open_doorbell();
    let monitor = MONITOR.call_once(|| Monitor::new(CortexM::new()));
    monitor.install_logger();

    let (stack, rest) = memory::PRIVATE.split(memory::STACK.size);
    let (local_memory, context) = rest.split(memory::LOCAL_MEMORY);
    let arena = Arena {
        stack: stack.size - OUR_STACK,
        local_memory,
        context,
    };
    monitor.greet(arena, exports::all());
    monitor.serve(arena)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    log::error!("{info}");
    hardware::stop()
}
