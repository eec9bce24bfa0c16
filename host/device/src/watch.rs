//! Notices a core that stays in one work-group.

use std::time::{Duration, Instant};

use sidecore_abi::CoreId;
use sidecore_abi::mailbox::{Activity, ClientId, Mailbox};

use crate::Window;

/// How often a watcher looks.
pub const TICK: Duration = Duration::from_millis(250);

pub struct Watch {
    mailbox: Mailbox,
    /// What each core was last seen doing, and since when.
    seen: Vec<(Activity, Instant)>,
}

/// A turn that has not ended.
#[derive(Clone, Copy)]
pub struct Turn {
    pub core: CoreId,
    pub client: ClientId,
    pub lasted: Duration,
}

impl Watch {
    pub fn new(mailbox: Mailbox) -> Self {
        let unseen = |_| (Activity::BETWEEN_TURNS, Instant::now());
        let seen = mailbox.cores().map(unseen).collect();
        Self { mailbox, seen }
    }

    pub fn longest_turn(&mut self, window: &Window) -> Option<Turn> {
        let cores = self.mailbox.cores().zip(&mut self.seen);
        let turns = cores.filter_map(|(core, seen)| {
            let activity = window.load(self.mailbox.activity(core));
            if activity != seen.0 {
                *seen = (activity, Instant::now());
            }
            let (client, lasted) = (activity.client()?, seen.1.elapsed());
            Some(Turn {
                core,
                client,
                lasted,
            })
        });
        turns.max_by_key(|it| it.lasted)
    }

    /// Why the cores must be reset, if a work-group has run for longer than `limit`.
    pub fn overrun(&mut self, window: &Window, limit: Duration) -> Option<String> {
        let Turn { core, .. } = self.longest_turn(window).filter(|it| it.lasted > limit)?;
        Some(format!(
            "core {} spent more than SIDECORE_TIMEOUT, {limit:?}, in one work-group",
            core.0
        ))
    }
}
