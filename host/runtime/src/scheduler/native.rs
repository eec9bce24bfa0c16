//! The threads that run the application's own functions as commands. Those may take any time, so
//! neither a waiting thread nor the one that runs callbacks can be spared for them.

use std::collections::VecDeque;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::thread;

use parking_lot::{Condvar, Mutex};

use super::{NodeId, lock};
use crate::{DeviceError, Result};

static DUE: Mutex<VecDeque<NodeId>> = Mutex::new(VecDeque::new());
static NEWS: Condvar = Condvar::new();

/// How many functions can run at once.
pub fn threads() -> u32 {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    *COUNT as u32
}

/// Starts the threads that are not yet running.
pub fn start() -> Result<()> {
    static RUNNING: Mutex<u32> = Mutex::new(0);
    let mut running = RUNNING.lock();
    while *running < threads() {
        let builder = thread::Builder::new().name("sidecore-native".into());
        builder.spawn(serve).map_err(|cause| DeviceError::System {
            action: "start a thread",
            cause: Arc::new(cause),
        })?;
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
        state.graph.poll();
        state.background.hurry();
        state.run_quick_work();
    }
}
