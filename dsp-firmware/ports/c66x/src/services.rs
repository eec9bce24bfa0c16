//! What TI's services use of a C66x.

use sidecore_abi::fault::Fault;
use sidecore_abi::services::Ticket;
use sidecore_abi::{Address, Span};
use sidecore_monitor::Monitor;
use sidecore_services::{CacheSizes, Lock, Machine, Rectangle, State};

use crate::cpu::{self, OneCore};
use crate::image::platform;
use crate::port::C66x;
use crate::{MONITOR, caches, edma, escape, lock};

static STATE: OneCore<State> = OneCore(State::new());

impl Machine for C66x {
    fn monitor() -> &'static Monitor<Self> {
        MONITOR.0.get().expect("kernels run under the monitor")
    }

    fn state() -> &'static State {
        &STATE.0
    }

    fn leave(fault: Fault) -> ! {
        escape::leave(fault)
    }

    fn l1d() -> Option<Address> {
        Some(platform().l1d).filter(|&it| it != Address(0))
    }

    fn core_data() -> Address {
        platform().sram.start
    }

    fn lock(which: Lock) {
        if which == Lock::Heaps {
            lock::acquire();
        }
    }

    fn unlock(which: Lock) {
        if which == Lock::Heaps {
            lock::release_if_held();
        }
    }

    fn cycles() -> u64 {
        cpu::cycles()
    }

    fn pause() {}

    fn fence() {
        cpu::fence();
    }

    fn refresh(span: Span) {
        caches::invalidate(span);
    }

    fn touch(span: Span) {
        caches::touch(span);
    }

    fn resize_caches(sizes: CacheSizes) {
        caches::invalidate_data();
        caches::resize(sizes);
    }

    fn start_copies(copies: &mut dyn Iterator<Item = Rectangle>) -> Ticket {
        edma::start(copies)
    }

    fn await_copies(ticket: Ticket) {
        edma::wait(ticket);
    }
}
