//! The threads that run the application's own functions as commands. Those may take any time, so
//! neither a waiting thread nor the one that runs callbacks can be spared for them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parking_lot::{Condvar, Mutex};
use sidecore_device::host;

use super::{NodeId, lock};
use crate::Result;

static DUE: Mutex<VecDeque<NodeId>> = Mutex::new(VecDeque::new());
static NEWS: Condvar = Condvar::new();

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
    DUE.lock().push_back(id);
    NEWS.notify_one();
}

fn next() -> NodeId {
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
        state.carry_on();
    }
}
