//! The threads that run the application's own functions as commands. Those may take any time, so
//! neither a waiting thread nor the one that runs callbacks can be spared for them.
//!
//! As with a core, each side spins for a bounded time, unless the other was last on its own CPU.

use std::collections::VecDeque;
use std::hint::spin_loop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use parking_lot::{Condvar, Mutex};
use sidecore_abi::command::Nanos;
use sidecore_abi::futex::Whereabouts;
use sidecore_device::{host, now};
use sidecore_wake::is_apart;

use super::{NodeId, lock};
use crate::{Event, Result};

const SPIN: Nanos = Nanos::micros(50);

static DUE: Mutex<VecDeque<NodeId>> = Mutex::new(VecDeque::new());
static NEWS: Condvar = Condvar::new();
/// Functions that have been handed over and have not ended.
static UNFINISHED: AtomicUsize = AtomicUsize::new(0);
/// Set while one thread spins for work. Whoever clears it need wake no other.
static IS_SOUGHT: AtomicBool = AtomicBool::new(false);
static SENDER: LazyLock<Whereabouts> = LazyLock::new(Whereabouts::default);
static RUNNER: LazyLock<Whereabouts> = LazyLock::new(Whereabouts::default);

/// Starts those that are not yet running, of one for each of the host's cores.
pub fn start() -> Result<()> {
    static RUNNING: Mutex<u32> = Mutex::new(0);
    let mut running = RUNNING.lock();
    while *running < host::cores() {
        host::spawn("sidecore-native", serve)?;
        *running += 1;
    }
    Ok(())
}

/// Has a command that nothing holds back any more run.
pub fn hand_over(id: NodeId) {
    UNFINISHED.fetch_add(1, Relaxed);
    DUE.lock().push_back(id);
    if !IS_SOUGHT.swap(false, SeqCst) {
        NEWS.notify_one();
    }
}

/// Whether a function is under way that a spinning thread is likely to see end.
#[inline]
pub fn worth_spinning() -> bool {
    UNFINISHED.load(Relaxed) > 0 && is_apart(&SENDER, &RUNNER)
}

/// Leaves the scheduler's lock to the threads that need it to end their functions.
pub fn spin_for(event: &Event, until: Nanos) {
    while !event.is_over() && worth_spinning() && now() < until {
        spin_loop();
    }
}

fn seek_work() {
    if !DUE.lock().is_empty() || IS_SOUGHT.swap(true, SeqCst) {
        return;
    }
    let began = now();
    while IS_SOUGHT.load(Relaxed) && is_apart(&RUNNER, &SENDER) && now().since(began) < SPIN {
        spin_loop();
    }
    IS_SOUGHT.store(false, SeqCst);
}

fn next() -> NodeId {
    seek_work();
    let mut due = DUE.lock();
    NEWS.wait_while(&mut due, |it| it.is_empty());
    due.pop_front().expect("it is not empty")
}

fn serve() {
    loop {
        let id = next();
        let mut state = lock();
        let work = state.graph.begin_host_work(id);
        // The panic has been reported, and later commands wait for this one's end.
        state = state.unlocked(|| drop(catch_unwind(AssertUnwindSafe(work.run))));
        state.graph.end_host_work(id);
        UNFINISHED.fetch_sub(1, Relaxed);
        state.carry_on();
    }
}
