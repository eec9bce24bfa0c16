//! The firmware on a C66x, as Linux's remoteproc loads it.
//!
//! rustc has no such target. It builds this crate for a 32-bit Arm core, whose types are laid out
//! alike, and `clocl --bare` translates the bitcode. `start.s` has the vectors.

#![no_std]
#![cfg(target_os = "none")]

mod caches;
mod cpu;
mod doorbell;
mod edma;
mod escape;
mod exports;
mod faults;
mod image;
mod lock;
mod port;
mod rpmsg;
mod services;

use core::cell::OnceCell;

use sidecore_abi::CoreId;
use sidecore_abi::mailbox::{Activity, Mailbox};
use sidecore_monitor::Monitor;

use crate::cpu::OneCore;
use crate::image::platform;
use crate::port::C66x;

static MONITOR: OneCore<OnceCell<Monitor<C66x>>> = OneCore(OnceCell::new());

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    caches::configure();
    faults::enable();
    declare_off_duty();
    edma::reset();
    doorbell::open();
    rpmsg::connect();
    image::trace(format_args!(
        "Sidecore {} is ready",
        env!("CARGO_PKG_VERSION")
    ));
    while !rpmsg::has_been_started() {
        rpmsg::sleep();
    }

    // A core that was reset may have held it. No other takes it until all have answered the host.
    lock::release();
    let monitor = MONITOR.0.get_or_init(|| Monitor::new(C66x::new()));
    // SAFETY: a core has one thread. The safe call would bring in a spin that only Arm cores have.
    if unsafe { log::set_logger_racy(monitor) }.is_ok() {
        log::set_max_level(monitor.log_level());
    }
    if cpu::core() == CoreId(0) {
        monitor.greet(port::arena(), exports::all());
    }
    monitor.serve(port::arena())
}

/// Tells hosts that this core must be started before it serves them.
fn declare_off_duty() {
    let mailbox = Mailbox::new(platform().shared.start, platform().cores);
    let activity = mailbox.activity(cpu::core());
    port::shared().store(activity, Activity::OFF_DUTY);
}
