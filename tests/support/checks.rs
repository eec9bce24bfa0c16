//! Assertions.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use opencl_client::sys::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
use opencl_client::{Error, Event, Result};

/// How long to wait for what must happen. Only a hang takes this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);

#[track_caller]
pub fn fails<T>(result: Result<T>, code: i32) {
    assert_eq!(result.err(), Some(Error(code)));
}

#[track_caller]
pub fn check_failed(event: &Event) {
    fails(event.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(event.status().is_ok_and(i32::is_negative));
}

#[track_caller]
pub fn holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from:\n{text}");
}

/// Compares long lists, and shows only the first difference.
#[track_caller]
pub fn same<T: PartialEq + Debug>(actual: &[T], expected: impl IntoIterator<Item = T>) {
    let expected: Vec<T> = expected.into_iter().collect();
    assert_eq!(actual.len(), expected.len(), "the number of elements");
    for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        assert_eq!(actual, expected, "element {index}");
    }
}

#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(within(PATIENCE, condition), "gave up waiting until {what}");
}

pub(crate) fn within(limit: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(5));
    }
    true
}

/// Counts the calls of a callback.
#[derive(Default)]
pub struct Tally(Arc<AtomicUsize>);

impl Tally {
    pub fn callback(&self) -> impl Fn() + Send + Sync + use<> {
        let count = self.0.clone();
        move || _ = count.fetch_add(1, SeqCst)
    }

    pub fn count(&self) -> usize {
        self.0.load(SeqCst)
    }

    #[track_caller]
    pub fn reaches(&self, count: usize) {
        eventually("the callback is called", || self.count() >= count);
        assert_eq!(self.count(), count, "the number of calls");
    }
}
