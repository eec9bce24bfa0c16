//! How far a core has come with the commands that one client has given it, and what it answers.

use core::sync::atomic::{Ordering, fence};

use sidecore_abi::command::{Nanos, Outcome};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::mailbox::{ClientId, Generation};
use sidecore_abi::{Position, Size};

use crate::crew::Crew;
use crate::{Monitor, Port};

pub struct Queue<'m, P> {
    pub crew: Crew<'m, P>,
    client: ClientId,
    pub generation: Generation,
    pub next: Position,
    /// Set between turns while the command at `next` is under way.
    pub running: Option<Running>,
    failures: u32,
}

#[derive(Clone, Copy)]
pub struct Running {
    /// If the command is timed.
    pub started: Option<Nanos>,
    /// Whether other cores have been invited.
    pub open: bool,
}

impl<'m, P: Port> Queue<'m, P> {
    pub fn new(monitor: &'m Monitor<P>, client: ClientId) -> Self {
        Self {
            crew: Crew::of(monitor, client, monitor.port.core()),
            client,
            generation: Generation::default(),
            next: Position::default(),
            running: None,
            failures: 0,
        }
    }

    /// Whether only helpers are left in the current command. The last of them wakes the lead.
    #[inline(always)]
    pub fn awaits_helpers(&self) -> bool {
        self.running.is_some() && self.crew.unclaimed() == 0 && self.crew.members() > 1
    }

    /// A ring stands still until its host has heard of every failure.
    #[inline(always)]
    pub fn has_command(&self) -> bool {
        let (shared, channel) = (self.crew.port.shared(), self.crew.channel);
        shared.load(channel.failures_heard()) == self.failures
            && shared.load(channel.submitted()) != self.next
    }

    /// Ends the current command, which takes `size` of the ring.
    #[inline(always)]
    pub fn finish(&mut self, size: Size, outcome: Result<(), Fault>, started: Option<Nanos>) {
        let Crew { port, channel } = self.crew;
        let end = self.next + size;
        if outcome.is_err() || started.is_some() {
            self.record(end, outcome, started.unwrap_or_default());
        }
        (self.next, self.running) = (end, None);
        port.shared().store(channel.completed(), end);
        // Either we see the host's alarm, or the host sees that it is already due.
        fence(Ordering::SeqCst);
        if !P::HAS_FENCE || port.shared().load(channel.alarm()) == end || outcome.is_err() {
            port.ring_host(self.client);
        }
    }

    #[inline(never)]
    fn record(&mut self, end: Position, outcome: Result<(), Fault>, started: Nanos) {
        let Crew { port, channel } = self.crew;
        if outcome.is_err() {
            self.failures = self.failures.wrapping_add(1);
            port.shared().store(channel.failed(), end);
            port.shared().store(channel.failures(), self.failures);
        }
        let outcome = Outcome {
            fault: outcome.err().unwrap_or(Fault::new(Cause::NONE)),
            started,
            ended: port.now(),
        };
        port.shared().put(channel.outcome(self.next), &outcome);
    }

    /// Drops what is left of the current command. Returns whether no core works on it any more.
    pub fn try_abandon(&self) -> bool {
        self.running.is_none_or(|running| {
            self.crew.abandon();
            !running.open || self.crew.close()
        })
    }

    /// Skips all that the slot's last holder has left, and answers the new one.
    pub fn begin(&mut self, generation: Generation) {
        let Crew { port, channel } = self.crew;
        let shared = port.shared();
        (self.generation, self.running) = (generation, None);
        self.next = shared.load(channel.submitted());
        self.failures = shared.load(channel.failures_heard());
        let _ = self.crew.take_outcome();
        shared.store(channel.failures(), self.failures);
        shared.store(channel.completed(), self.next);
        shared.store(channel.acknowledged(), generation);
        port.ring_host(self.client);
    }
}
