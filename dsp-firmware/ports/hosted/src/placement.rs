//! Keeps a busy core off the host's CPU.
//!
//! Two threads that wake each other in turn look like one to Linux, which leaves them on one CPU.
//! Each command then costs two switches of process, ten times what it does on separate CPUs.

use std::cell::Cell;

use nix::sched::{CpuSet, sched_getaffinity, sched_setaffinity};
use nix::unistd::Pid;
use sidecore_abi::command::Nanos;

/// Commands that come more slowly than this find the core asleep wherever it is.
const BACK_TO_BACK: Nanos = Nanos::micros(50);
/// So many in a row make a move worth its cost.
const STREAK: u32 = 8;
/// Bounds what moving costs when there is no better CPU to be had.
const BETWEEN_MOVES: Nanos = Nanos::micros(2000);

#[derive(Clone, Copy, Default)]
struct Crowding {
    last_seen: Nanos,
    last_move: Nanos,
    streak: u32,
}

thread_local! {
    static CROWDING: Cell<Crowding> = Cell::default();
}

/// Notes that the calling core shares `cpu` with the host. Returns whether it has moved away.
pub fn make_way(cpu: usize, now: Nanos) -> bool {
    let mut it = CROWDING.get();
    let in_streak = now.since(it.last_seen) < BACK_TO_BACK;
    it.streak = if in_streak {
        it.streak.saturating_add(1)
    } else {
        0
    };
    it.last_seen = now;
    let moves = it.streak >= STREAK && now.since(it.last_move) > BETWEEN_MOVES;
    if moves {
        (it.streak, it.last_move) = (0, now);
    }
    CROWDING.set(it);
    moves && leave(cpu).is_ok()
}

/// Forbids `cpu` just long enough to be moved. It fails if that is the only one allowed.
fn leave(cpu: usize) -> nix::Result<()> {
    sidecore_wake::unbind();
    let this_thread = Pid::from_raw(0);
    let allowed = sched_getaffinity(this_thread)?;
    let mut others: CpuSet = allowed;
    others.unset(cpu)?;
    sched_setaffinity(this_thread, &others)?;
    sched_setaffinity(this_thread, &allowed)
}
