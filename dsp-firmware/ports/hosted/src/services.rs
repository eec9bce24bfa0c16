//! What TI's services use of a Linux process.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;
use std::{io, thread};

use sidecore_abi::fault::Fault;
use sidecore_abi::{Address, Span};
use sidecore_monitor::{Monitor, Port};
use sidecore_services::{Lock, Machine, State};

use crate::port::Hosted;
use crate::{MONITOR, escape, memory};

const NOBODY: u32 = u32::MAX;
/// A heap is held for less than this many spins take, and the rest for as long as a kernel runs.
const SPINS: u32 = 1000;
const NAP: Duration = Duration::from_micros(50);

/// The core that has each [`Lock`]. A kernel may be stopped anywhere, which no mutex would survive.
static HOLDERS: [AtomicU32; 3] = [const { AtomicU32::new(NOBODY) }; _];
static PLACES: OnceLock<Places> = OnceLock::new();

thread_local! {
    static STATE: &'static State = Box::leak(Box::new(State::new()));
}

/// The memories that every core sees at one address.
pub struct Places {
    pub l1d: Span,
    pub core_data: Span,
}

impl Places {
    pub fn install(self) -> io::Result<()> {
        memory::reserve(self.l1d)?;
        memory::reserve(self.core_data)?;
        PLACES.get_or_init(|| self);
        Ok(())
    }
}

fn places() -> &'static Places {
    PLACES.get().expect("they come before the cores")
}

fn this_core() -> u32 {
    Hosted::monitor().port().core().0
}

impl Machine for Hosted {
    #[inline]
    fn monitor() -> &'static Monitor<Self> {
        MONITOR.get().expect("kernels run under the monitor")
    }

    #[inline]
    fn state() -> &'static State {
        STATE.with(|it| *it)
    }

    fn leave(fault: Fault) -> ! {
        escape::leave(fault)
    }

    fn l1d() -> Option<Address> {
        Some(places().l1d.start)
    }

    fn core_data() -> Address {
        places().core_data.start
    }

    fn lock(lock: Lock) {
        let (holder, core) = (&HOLDERS[lock as usize], this_core());
        let mut spins = 0..SPINS;
        while (holder.compare_exchange(NOBODY, core, SeqCst, SeqCst)).is_err_and(|it| it != core) {
            match spins.next() {
                Some(_) => std::hint::spin_loop(),
                None => thread::sleep(NAP),
            }
        }
    }

    fn unlock(lock: Lock) {
        let _ = HOLDERS[lock as usize].compare_exchange(this_core(), NOBODY, SeqCst, SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_compiler_knows_just_the_services_that_there_are() {
        let exports = sidecore_services::exports_of::<Hosted>();
        let exported = exports.iter().map(|it| it.0);
        let known = sidecore_abi::services::all().map(|it| it.0);
        let known = known.chain([sidecore_abi::kernel::PRINT]);
        assert_eq!(BTreeSet::from_iter(exported), BTreeSet::from_iter(known));
    }
}
