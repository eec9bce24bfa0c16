//! The `cpu` device: the firmware built for the host, with a thread for each core.
//!
//! Kernels are x32 code in a 64-bit process, so all that they touch lies below 2 GiB: shared
//! memory, each core's stack, and a page of jumps to the firmware's services.

#![cfg(target_arch = "x86_64")]

mod escape;
mod exports;
mod memory;
mod placement;
mod port;
mod services;
mod signals;
mod thread;

use std::convert::Infallible;
use std::io;
use std::os::fd::BorrowedFd;
use std::sync::OnceLock;

use sidecore_abi::{Address, CoreId, Size, Span};
use sidecore_board::Machine;
use sidecore_monitor::{Arena, Monitor};

use crate::port::Hosted;

const MONITOR_STACK: Size = Size(256 << 10);
const STACK: Size = Size(3 << 20);
const LOCAL_MEMORY: Size = Size(1 << 20);
const CONTEXT: Size = Size(7 << 19);
/// Left unmapped before each part of a core's memory, so that an overrun faults.
const GUARD: Size = Size(64 << 10);
/// The part of a kernel's stack that the services may take.
const OUR_STACK: Size = Size(128 << 10);

static MONITOR: OnceLock<Monitor<Hosted>> = OnceLock::new();

/// Turns this process into the device. `memory` is the shared memory with its mailbox set up, and
/// `host` the file of the host's bell.
pub fn run(memory: BorrowedFd<'_>, host: BorrowedFd<'_>) -> io::Result<Infallible> {
    let machine = Machine::hosted();
    let region = |name: &str| {
        let region = machine.memory[name];
        Span::new(Address(region.base), Size(region.size))
    };
    let port = Hosted::new(
        memory::share(memory, region("shared"))?,
        memory::share_bell(host)?,
    );
    let monitor = MONITOR.get_or_init(|| Monitor::new(port));
    monitor.install_logger();

    let (l1d, core_data) = (region("l1d"), region("core_data"));
    services::Places { l1d, core_data }.install()?;

    let mut private = region("private");
    for core in monitor.mailbox().cores() {
        let mut take = |size| {
            let part;
            (part, private) = private.split(GUARD).1.split(size);
            memory::reserve(part).map(|()| part)
        };
        let (monitor_stack, stack) = (take(MONITOR_STACK)?, take(STACK)?);
        let arena = Arena {
            stack: STACK - OUR_STACK,
            local_memory: take(LOCAL_MEMORY)?,
            context: take(CONTEXT)?,
        };
        if core == CoreId(0) {
            monitor.greet(arena, exports::install(region("services"))?);
        }
        thread::spawn_on(monitor_stack, move || {
            port::become_core(core, stack).expect("a core can catch its faults");
            monitor.serve(arena)
        })?;
    }
    loop {
        std::thread::park();
    }
}
