//! Timing an operation within one process.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Error, Result};

/// Lets lazy compilation, page faults and thread pools settle.
const WARM_UP: Duration = Duration::from_millis(50);
const MEASURING: Duration = Duration::from_millis(250);
const FEWEST_SAMPLES: usize = 3;
/// A batch of calls takes long enough that reading the clock does not count.
const BATCH: Duration = Duration::from_micros(10);
/// In a hurry, an operation that takes this long may be timed only once in each round.
const SLOW: Duration = Duration::from_millis(150);

static IS_HURRIED: AtomicBool = AtomicBool::new(false);

/// For a process that has many things to time.
pub fn hurry() {
    IS_HURRIED.store(true, Relaxed);
}

pub struct Samples {
    times: Vec<Duration>,
    /// How often the operation ran, warming up included.
    pub runs: u32,
}

impl Samples {
    pub fn median(&self) -> Duration {
        median(self.times.clone())
    }

    pub fn fastest(&self) -> Duration {
        self.times.iter().copied().min().unwrap_or_default()
    }

    pub fn mean(&self) -> Duration {
        self.times.iter().sum::<Duration>() / self.times.len() as u32
    }
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

pub fn timed<T, E>(operation: impl FnOnce() -> Result<T, E>) -> Result<Duration, E> {
    let start = Instant::now();
    let outcome = operation();
    let time = start.elapsed();
    outcome.map(|_| time)
}

/// Times an operation over and over, back to back.
pub fn repeat<E: Into<Error>>(mut operation: impl FnMut() -> Result<(), E>) -> Result<Samples> {
    collect(|| timed(&mut operation).map_err(Into::into))
}

/// The time of a call that may be too short for the clock, and of dropping what it gives.
pub fn each<T, E: Into<Error>>(mut call: impl FnMut() -> Result<T, E>) -> Result<Duration> {
    let mut calls = 1;
    let samples = collect(|| {
        let batch = || (0..calls).try_for_each(|_| call().map(drop));
        let time = timed(batch).map_err(Into::into)?;
        let each = time / calls;
        calls *= if time < BATCH { 2 } else { 1 };
        Ok(each)
    })?;
    Ok(samples.median())
}

/// Like [`repeat`], for an operation that times only a part of itself.
pub fn collect(mut operation: impl FnMut() -> Result<Duration>) -> Result<Samples> {
    let mut run_for = |span, fewest| -> Result<Vec<Duration>> {
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < fewest || start.elapsed() < span {
            times.push(operation()?);
        }
        Ok(times)
    };
    // The first run alone may outlast the warm-up.
    let first = run_for(Duration::ZERO, 1)?;
    let (warm_up, times) = match IS_HURRIED.load(Relaxed) {
        false => (run_for(WARM_UP, 1)?, run_for(MEASURING, FEWEST_SAMPLES)?),
        true => {
            let fewest = if first[0] > SLOW { 1 } else { FEWEST_SAMPLES };
            let warm_up = run_for((WARM_UP / 5).saturating_sub(first[0]), 0)?;
            (warm_up, run_for(MEASURING / 5, fewest)?)
        }
    };
    let discarded = first.len() + warm_up.len();
    let runs = (discarded + times.len()).try_into()?;
    Ok(Samples { times, runs })
}
