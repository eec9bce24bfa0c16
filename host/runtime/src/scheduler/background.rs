//! The thread that keeps commands moving when the application does not wait, and runs callbacks.
//!
//! Waking a thread costs more than a small command takes. So while commands keep coming this one
//! looks in on a timer, and is called only for what cannot wait. When they stop it sleeps for good.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, Thread};
use std::time::Duration;

use sidecore_device::{host, host_party};
use sidecore_wake::Huddle;

use super::graph::Graph;
use super::{bell, lock};
use crate::Result;

const TICK: Duration = Duration::from_millis(2);
/// How many ticks go by without a new command before the timer stops.
const TICKS_UNTIL_QUIET: u32 = 10;

#[derive(Default)]
pub struct Background {
    thread: Option<Thread>,
    mode: Mode,
    ticks_left: u32,
    /// The application has flushed, so deferred commands must not wait for a tick.
    hurried: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    /// It will look at everything before it next sleeps.
    #[default]
    Awake,
    Ticking,
    /// Asleep on the bell, with the cores' alarms set.
    Listening,
    Parked,
}

/// A wake-up, to be delivered once the scheduler is unlocked.
pub enum Summons {
    Unpark(Thread),
    Ring,
}

impl Summons {
    pub fn deliver(self) {
        match self {
            Self::Unpark(thread) => thread.unpark(),
            Self::Ring => bell().ring(),
        }
    }
}

impl Background {
    pub fn start(&mut self) -> Result<()> {
        if self.thread.is_none() {
            self.thread = Some(host::spawn("sidecore", run)?.thread().clone());
        }
        Ok(())
    }

    #[inline]
    pub fn note_activity(&mut self) {
        self.ticks_left = TICKS_UNTIL_QUIET;
    }

    pub fn hurry(&mut self) {
        self.hurried = true;
    }

    /// Whether the thread must be woken, now that a caller is leaving the scheduler.
    #[inline]
    pub fn summons(&mut self, graph: &Graph, waiters: usize) -> Option<Summons> {
        let alone = waiters == 0;
        let urgent = alone && (mem::take(&mut self.hurried) || graph.callbacks > 0);
        let has_work = !graph.calls.is_empty() || (alone && !graph.ready.is_empty());
        let summons = match self.mode {
            Mode::Listening if has_work => Summons::Ring,
            Mode::Ticking if has_work || (urgent && graph.is_watched()) => self.unpark()?,
            Mode::Parked if has_work || (alone && graph.is_busy()) => self.unpark()?,
            _ => return None,
        };
        self.mode = Mode::Awake;
        Some(summons)
    }

    fn unpark(&self) -> Option<Summons> {
        self.thread.clone().map(Summons::Unpark)
    }
}

/// Calls `sleep`, through the huddle if there is one.
pub fn sleep_in(huddle: &mut Option<Huddle>, sleep: impl FnOnce()) {
    match (huddle, host_party()) {
        (Some(huddle), Ok(host)) => {
            huddle.sleep(&host.whereabouts, sleep);
            // Threads that a callback starts would inherit the bond.
            sidecore_wake::unbind();
        }
        _ => sleep(),
    }
}

fn run() {
    sidecore_wake::ask_to_run_promptly();
    // There is one while callbacks keep coming.
    let mut huddle = None;
    let mut state = lock();
    loop {
        state.background.mode = Mode::Awake;
        let ticket = bell().ticket();
        state.graph.poll();
        if let Some(call) = state.graph.calls.pop_front() {
            huddle.get_or_insert_default();
            // The panic has been reported, and other callbacks are still owed.
            state = state.unlocked(|| drop(catch_unwind(AssertUnwindSafe(call))));
            continue;
        }
        let alone = state.waiters == 0;
        if alone && let Some(work) = state.graph.take_host_work(|_| true) {
            state = state.run(work);
            continue;
        }
        let quiet = state.background.ticks_left == 0;
        if alone && state.graph.is_busy() && (quiet || state.graph.is_watched()) {
            state.background.mode = Mode::Listening;
            state = state.sleep(ticket, &mut huddle);
        } else if quiet {
            state.background.mode = Mode::Parked;
            huddle = None;
            state = state.unlocked(thread::park);
        } else {
            state.background.mode = Mode::Ticking;
            state.background.ticks_left -= 1;
            state = state.unlocked(|| sleep_in(&mut huddle, || thread::park_timeout(TICK)));
        }
    }
}
