//! Interrupt lines, which cross threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// One of the 128 inputs of a core's interrupt controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event(pub u8);

/// Events on their way to one receiver, a bit each.
#[derive(Default)]
pub(crate) struct Signal {
    events: Mutex<u128>,
    /// Lets a running core look without taking the lock.
    any: AtomicBool,
    arrived: Condvar,
}

impl Signal {
    pub fn raise(&self, event: Event) {
        let mut events = self.events.lock();
        *events |= 1 << (event.0 % 128);
        self.any.store(true, Ordering::Relaxed);
        self.arrived.notify_all();
    }

    pub fn take(&self) -> u128 {
        if !self.any.load(Ordering::Relaxed) {
            return 0;
        }
        let mut events = self.events.lock();
        self.any.store(false, Ordering::Relaxed);
        std::mem::take(&mut events)
    }

    /// Whether an event is there to take, before the time is up.
    pub fn wait(&self, timeout: Duration) -> bool {
        if timeout.is_zero() {
            return self.any.load(Ordering::Relaxed);
        }
        let mut events = self.events.lock();
        let is_quiet = |events: &mut u128| *events == 0;
        self.arrived.wait_while_for(&mut events, is_quiet, timeout);
        *events != 0
    }
}
