//! Timing an operation within one process.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Lets lazy compilation, page faults and thread pools settle.
const WARM_UP: Duration = Duration::from_millis(50);
const MEASURING: Duration = Duration::from_millis(250);
const FEWEST_SAMPLES: usize = 3;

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
pub fn repeat(mut operation: impl FnMut() -> opencl_client::Result) -> Result<Samples> {
    collect(|| Ok(timed(&mut operation)?))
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
    let discarded = run_for(Duration::ZERO, 1)?.len() + run_for(WARM_UP, 1)?.len();
    let times = run_for(MEASURING, FEWEST_SAMPLES)?;
    let runs = (discarded + times.len()).try_into()?;
    Ok(Samples { times, runs })
}
