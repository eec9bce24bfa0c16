//! Keeps the threads of a stream of small blocks on the CPU of the one that sends them.
//!
//! That CPU is ours at that moment, and about to be free. A thread that is woken on another may
//! have to wait for the rest of some other program's time slice.

use std::time::{Duration, Instant};

use nix::sched::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use nix::unistd::Pid;
use sidecore_abi::futex::Whereabouts;

/// A stream has sleeps that are longer than this, and work that is shorter.
const BRIEF: Duration = Duration::from_micros(250);
const MOST_EVIDENCE: u32 = 64;
const THIS_THREAD: Pid = Pid::from_raw(0);

/// One thread's view of whether it serves such a stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Huddle {
    woke: Option<Instant>,
    evidence: u32,
}

impl Huddle {
    /// Calls `sleep`. In a stream, the thread can meanwhile be woken only where `sender` last was.
    pub fn sleep(&mut self, sender: &Whereabouts, sleep: impl FnOnce()) {
        let began = Instant::now();
        if self.woke.is_some_and(|it| began - it > BRIEF) {
            self.evidence = self.evidence.saturating_sub(MOST_EVIDENCE / 4);
        }
        let allowed = (self.evidence > MOST_EVIDENCE / 2)
            .then(|| join(sender))
            .flatten();
        sleep();
        if let Some(allowed) = allowed {
            // This fails only if those CPUs have gone, and Linux then chooses others.
            let _ = sched_setaffinity(THIS_THREAD, &allowed);
        }
        let woke = *self.woke.insert(Instant::now());
        self.evidence = match woke - began > BRIEF {
            true => MOST_EVIDENCE.min(self.evidence + 4),
            false => self.evidence.saturating_sub(1),
        };
    }
}

/// Binds the calling thread to the sender's CPU, and returns those that it was allowed.
fn join(sender: &Whereabouts) -> Option<CpuSet> {
    let allowed = sched_getaffinity(THIS_THREAD).ok()?;
    let is_senders = |&cpu: &usize| !Whereabouts::default().is_apart(cpu as u32, sender);
    let cpu = (0..CpuSet::count())
        .filter(|&it| allowed.is_set(it) == Ok(true))
        .find(is_senders)?;
    let mut only = CpuSet::new();
    only.set(cpu).ok()?;
    sched_setaffinity(THIS_THREAD, &only).ok().map(|()| allowed)
}

/// Notes where the calling thread is, and returns that CPU. A real-time thread is said to be
/// nowhere, as it might never let others run on its CPU.
pub fn note_waker(whereabouts: &Whereabouts) -> Option<u32> {
    const NOWHERE: u32 = u32::MAX - 1;
    thread_local! {
        static IS_ORDINARY: bool = crate::ordinary_settings().is_some();
    }
    let cpu = sched_getcpu().ok()? as u32;
    whereabouts.note(if IS_ORDINARY.with(|it| *it) {
        cpu
    } else {
        NOWHERE
    });
    Some(cpu)
}
