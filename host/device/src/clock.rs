use std::time::Duration;

use nix::time::ClockId;
use sidecore_abi::command::Nanos;

/// The host's time, in which all profiling is reported.
#[inline]
pub fn now() -> Nanos {
    let now = ClockId::CLOCK_MONOTONIC
        .now()
        .expect("Linux has this clock");
    Nanos(Duration::from(now).as_nanos() as u64)
}

/// How far the host's clock is ahead of a core's.
///
/// Work ran between its submission and the moment that we saw it done. The offset is moved only as
/// far as that demands, so it settles quickly and follows any drift.
#[derive(Default)]
pub struct Offset(i64);

impl Offset {
    /// Gives a run's start and end by the host's clock.
    pub fn fit(&mut self, [start, end]: [Nanos; 2], earliest: Nanos, seen: Nanos) -> [Nanos; 2] {
        let gap = |host: Nanos, core: Nanos| host.0.wrapping_sub(core.0) as i64;
        self.0 = self.0.min(gap(seen, end)).max(gap(earliest, start));
        let start_here = Nanos(start.0.wrapping_add_signed(self.0));
        let end_here = Nanos(start_here.0.saturating_add(end.since(start).0));
        [start_here, end_here.min(seen).max(start_here)]
    }
}

/// Turns the times of one core's commands, which follow each other, into the host's.
#[derive(Default)]
pub struct CoreClock {
    offset: Offset,
    last_end: Nanos,
}

impl CoreClock {
    pub fn convert(&mut self, run: [Nanos; 2], submitted: Nanos, seen: Nanos) -> [Nanos; 2] {
        let converted = self.offset.fit(run, submitted.max(self.last_end), seen);
        self.last_end = converted[1];
        converted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn convert(clock: &mut CoreClock, run: [u64; 2], submitted: u64, seen: u64) -> [u64; 2] {
        let times = clock.convert(run.map(Nanos), Nanos(submitted), Nanos(seen));
        times.map(|it| it.0)
    }

    #[test]
    fn the_hosts_own_clock_passes_unchanged() {
        let mut clock = CoreClock::default();
        assert_eq!(convert(&mut clock, [110, 150], 100, 200), [110, 150]);
        assert_eq!(convert(&mut clock, [160, 170], 105, 200), [160, 170]);
    }

    #[test]
    fn another_clock_keeps_durations_and_order() {
        let mut clock = CoreClock::default();
        assert_eq!(convert(&mut clock, [5, 45], 1000, 1100), [1000, 1040]);
        assert_eq!(convert(&mut clock, [50, 60], 1001, 1100), [1045, 1055]);
        // The core's counter wrapped unseen while it slept.
        assert_eq!(convert(&mut clock, [61, 71], 9000, 9100), [9000, 9010]);
    }
}
