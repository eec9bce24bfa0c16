//! What pieces of work have cost, and so how many to take at once.

use heapless::LinearMap;
use sidecore_abi::command::Nanos;

use crate::job::Likeness;

/// How long a core stays with one client before it looks at the others and for cancellation.
pub const TURN: Nanos = Nanos::micros(500);

/// A lone core looks at the clock this often in a command, in case it has turned out long.
const CHECKS: u32 = 4;

/// The time that one piece last took, in nanoseconds and never 0.
#[derive(Clone, Copy)]
pub struct Cost(u32);

impl Cost {
    /// Work that has never run is taken to be long.
    const UNKNOWN: Self = Self(u32::MAX);

    #[inline]
    pub fn measured(elapsed: Nanos, pieces: u32) -> Self {
        let elapsed = u32::try_from(elapsed.0).unwrap_or(u32::MAX);
        Self((elapsed / pieces).max(1))
    }

    #[inline]
    pub fn of(self, pieces: u32) -> Nanos {
        Nanos(u64::from(self.0) * u64::from(pieces))
    }

    /// The share for a core that works alone on a command of `pieces`.
    #[inline]
    pub fn alone(self, pieces: u32) -> u32 {
        self.within_turn(pieces.div_ceil(CHECKS))
    }

    /// The share for one of `cores`. It shrinks towards the end, so that all finish together.
    #[inline]
    pub fn among(self, cores: u32, left: u32) -> u32 {
        self.within_turn(left / (2 * cores))
    }

    #[inline]
    fn within_turn(self, pieces: u32) -> u32 {
        match self.of(pieces) <= TURN {
            true => pieces,
            false => TURN.0 as u32 / self.0,
        }
    }
}

#[derive(Default)]
pub struct Costs(LinearMap<Likeness, Cost, 32>);

impl Costs {
    #[inline]
    pub fn recall(&self, work: Likeness) -> Cost {
        self.0.get(&work).copied().unwrap_or(Cost::UNKNOWN)
    }

    #[inline]
    pub fn remember(&mut self, work: Likeness, cost: Cost) {
        while self.0.insert(work, cost).is_err() {
            self.0.clear();
        }
    }
}
