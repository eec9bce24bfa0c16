use core::sync::atomic::{Ordering, fence};

use sidecore_abi::fault::Fault;
use sidecore_abi::services::Ticket;
use sidecore_abi::{Address, Span};
use sidecore_monitor::{Monitor, Port};

use crate::{CacheSizes, Rectangle, State};

/// What the services need from a machine. The defaults suit one with a single core, coherent caches
/// and no DMA controller. Every function acts for the core that calls it.
pub trait Machine: Port + Sized + 'static {
    fn monitor() -> &'static Monitor<Self>;
    fn state() -> &'static State;
    /// Ends the kernel that is running.
    fn leave(fault: Fault) -> !;

    /// Where L1D's scratch memory starts, if there is any.
    fn l1d() -> Option<Address>;
    /// Where a program's `.mem_l2` lies while it runs.
    fn core_data() -> Address;

    /// A core may lock L1D again while it has it, and unlock what it does not have.
    fn lock(_: Lock) {}
    fn unlock(_: Lock) {}

    fn cycles() -> u64 {
        let monitor = Self::monitor();
        let (nanos, megahertz) = (monitor.port().now().0, u64::from(monitor.setup().clock_mhz));
        nanos / 1000 * megahertz + nanos % 1000 * megahertz / 1000
    }

    /// Lets a few cycles pass.
    fn pause() {
        core::hint::spin_loop();
    }

    /// Waits until every store has landed.
    fn fence() {
        fence(Ordering::SeqCst);
    }
    /// Makes loads from `span` see what others have stored.
    fn refresh(_span: Span) {}
    /// Brings `span` into the caches.
    fn touch(_span: Span) {}
    fn resize_caches(_: CacheSizes) {}

    /// Starts copies that are made in their order.
    fn start_copies(copies: &mut dyn Iterator<Item = Rectangle>) -> Ticket {
        copies.for_each(Rectangle::copy);
        Ticket::NONE
    }
    fn await_copies(_: Ticket) {}
}

/// What cores take turns at, in the order in which they may take them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    /// These two have one address on every core. So cores that share an address space share them.
    CoreData,
    L1d,
    Heaps,
}
