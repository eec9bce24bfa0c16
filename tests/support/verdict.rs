//! How a test ends.

use std::error::Error;
use std::panic::Location;

pub type Verdict<T = ()> = Result<T, Stop>;

/// Why a test did not reach its end.
#[derive(Debug)]
pub enum Stop {
    Failed(String),
    Skipped(&'static str),
}

/// Lets `?` fail a test, and remembers the line that it was on.
impl<E: Error> From<E> for Stop {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::Failed(format!("{}: {error}", Location::caller()))
    }
}

pub fn skip_unless(possible: bool, reason: &'static str) -> Verdict {
    possible.then_some(()).ok_or(Stop::Skipped(reason))
}
