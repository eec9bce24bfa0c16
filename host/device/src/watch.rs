//! Notices a core that stays in one work-group.

use std::time::Duration;

use sidecore_abi::command::Millis;
use sidecore_abi::mailbox::{Activity, ClientId, Mailbox};
use sidecore_abi::{CoreId, Word};
use zerocopy::transmute;

use crate::{Window, now};

/// How often a watcher looks.
pub const TICK: Duration = Duration::from_millis(250);

pub struct Watch {
    mailbox: Mailbox,
    /// What each core was last seen doing, and since when.
    seen: Vec<((Activity, Millis), Duration)>,
    now: Duration,
}

/// What a core has been doing for a while.
#[derive(Clone, Copy)]
pub struct Turn {
    pub core: CoreId,
    /// There is none between turns.
    pub client: Option<ClientId>,
    pub lasted: Duration,
    allowance: Millis,
}

impl Turn {
    /// Whether a kernel has passed its time limit on a core that cannot stop it by itself.
    pub fn is_overdue(&self) -> bool {
        (self.allowance.time()).is_some_and(|it| self.lasted > Duration::from_nanos(it.0))
    }
}

impl Watch {
    pub fn new(mailbox: Mailbox) -> Self {
        let unseen = ((Activity::BETWEEN_TURNS, Millis::UNLIMITED), Duration::ZERO);
        Self {
            mailbox,
            seen: mailbox.cores().map(|_| unseen).collect(),
            now: Duration::ZERO,
        }
    }

    /// Looks at the cores, at `now` by any one clock. `load` reads a word of the mailbox.
    pub fn look_through(&mut self, load: impl Fn(Word) -> u32, now: Duration) {
        self.now = now;
        for (core, seen) in self.mailbox.cores().zip(&mut self.seen) {
            let words = [
                self.mailbox.activity(core).0,
                self.mailbox.allowance(core).0,
            ];
            let [activity, allowance] = words.map(|it| load(Word::at(it)));
            let state = (transmute!(activity), Millis(allowance));
            if state != seen.0 {
                *seen = (state, now);
            }
        }
    }

    /// Each core's, as last seen.
    pub fn turns(&self) -> impl Iterator<Item = Turn> {
        let cores = self.mailbox.cores().zip(&self.seen);
        cores.map(|(core, &((activity, allowance), since))| Turn {
            core,
            client: activity.client(),
            lasted: self.now - since,
            allowance,
        })
    }

    /// Looks by the host's clock, and gives the longest turn of any client.
    pub(crate) fn longest_turn(&mut self, window: &Window) -> Option<Turn> {
        self.look_through(|word| window.load(word), Duration::from_nanos(now().0));
        let turns = self.turns().filter(|it| it.client.is_some());
        turns.max_by_key(|it| it.lasted)
    }

    /// Looks, and says why the cores must be reset if a work-group has outlasted `limit`.
    pub(crate) fn overrun(&mut self, window: &Window, limit: Option<Duration>) -> Option<String> {
        let (turn, limit) = (self.longest_turn(window)?, limit?);
        let core = turn.core.0;
        (turn.lasted > limit).then(|| {
            format!("core {core} spent more than SIDECORE_TIMEOUT, {limit:?}, in one work-group")
        })
    }
}
