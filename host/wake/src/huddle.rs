//! Keeps the threads of a stream of small blocks on the CPU of the one that sends them.
//!
//! That CPU is ours at that moment, and about to be free. A thread that is woken on another may
//! have to wait for the rest of some other program's time slice.

use std::time::{Duration, Instant};

use nix::sched::sched_getcpu;
use sidecore_abi::futex::Whereabouts;

use crate::bond::{bind, is_bound, unbind};

/// A stream has sleeps that are longer than this, and work that is shorter.
const BRIEF: Duration = Duration::from_micros(250);
const MOST_EVIDENCE: u32 = 64;

/// One thread's view of whether it serves such a stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Huddle {
    woke: Option<Instant>,
    evidence: u32,
}

impl Huddle {
    /// Calls `sleep`. In a stream, the thread is first bound to where `sender` last was. It stays
    /// so, as binding it for each sleep would cost nearly as much as the wake-up.
    pub fn sleep(&mut self, sender: &Whereabouts, sleep: impl FnOnce()) {
        let began = Instant::now();
        if self.has_worked_long(began) {
            self.evidence = self.evidence.saturating_sub(MOST_EVIDENCE / 4);
        }
        let cpu = sender.cpu().filter(|_| self.evidence > MOST_EVIDENCE / 2);
        if cpu.and_then(|it| bind(it as usize)).is_none() {
            unbind();
        }
        sleep();
        let woke = *self.woke.insert(Instant::now());
        self.evidence = match woke - began > BRIEF {
            true => MOST_EVIDENCE.min(self.evidence + 4),
            false => self.evidence.saturating_sub(1),
        };
    }

    /// Frees the thread if it has worked for longer than a small block takes.
    #[inline]
    pub fn leave_if_busy(&self) {
        if is_bound() && self.has_worked_long(Instant::now()) {
            unbind();
        }
    }

    fn has_worked_long(&self, now: Instant) -> bool {
        self.woke.is_some_and(|it| now - it > BRIEF)
    }
}

/// Notes in `ours` where the calling thread is, and says whether `peer` was last elsewhere.
#[inline]
pub fn is_apart(ours: &Whereabouts, peer: &Whereabouts) -> bool {
    note_waker(ours).is_some_and(|cpu| peer.cpu() != Some(cpu))
}

/// Notes where the calling thread is, and returns that CPU. A real-time thread is said to be
/// nowhere, as it might never let others run on its CPU.
pub fn note_waker(whereabouts: &Whereabouts) -> Option<u32> {
    thread_local! {
        static IS_ORDINARY: bool = crate::ordinary_settings().is_some();
    }
    let cpu = sched_getcpu().ok()? as u32;
    whereabouts.note(IS_ORDINARY.with(|it| *it).then_some(cpu));
    Some(cpu)
}
