//! What a command waits for: the events that it names, and its place in its queue.

use std::mem;

use smallvec::SmallVec;

use crate::Event;
use crate::event::Failure;

pub type Events = SmallVec<[Event; 2]>;

/// What a command waits for.
#[derive(Default)]
pub struct Dependencies {
    pub events: Events,
    /// How many of them the application named. The rest come before the command in its queue.
    named: usize,
    /// Set when one has failed. The command fails once the others are over too.
    pub doom: Option<Box<Failure>>,
}

impl Dependencies {
    #[inline]
    pub fn named(events: &[Event]) -> Self {
        Self {
            events: events.into(),
            named: events.len(),
            doom: None,
        }
    }

    /// Drops those that are over, and keeps the first failure that they pass on.
    #[inline]
    pub fn update(&mut self) {
        let mut unseen_named = 0..mem::take(&mut self.named);
        self.events.retain(|event| {
            let (is_named, is_over) = (unseen_named.next().is_some(), event.is_over());
            if let Some(failure) = event.failure().filter(|it| is_named || it.spreads()) {
                (self.doom).get_or_insert_with(|| Box::new(failure.inherited()));
            }
            self.named += usize::from(is_named && !is_over);
            !is_over
        });
    }
}

/// A command's place among the others of its queue.
#[derive(Clone, Copy)]
pub struct Fence {
    /// It waits for all earlier commands.
    pub gathers: bool,
    /// All later commands wait for it.
    pub blocks: bool,
}

#[derive(Default)]
pub struct Order {
    /// The last command that blocks later ones.
    barrier: Option<Event>,
    /// Other commands that `barrier` does not cover.
    loose: Vec<Event>,
}

impl Order {
    /// Adds `event`, and puts what it must follow into `waits_for`.
    #[inline]
    pub fn admit(&mut self, event: &Event, fence: Fence, waits_for: &mut Events) {
        if fence.gathers && !self.loose.is_empty() {
            waits_for.extend(self.loose.drain(..).filter(still_matters));
        }
        if fence.blocks {
            waits_for.extend(self.barrier.replace(event.clone()).filter(still_matters));
            return;
        }
        waits_for.extend(
            self.barrier
                .as_ref()
                .filter(|it| still_matters(it))
                .cloned(),
        );
        if self.loose.len() == self.loose.capacity() {
            self.loose.retain(still_matters);
            self.loose.reserve(self.loose.len());
        }
        self.loose.push(event.clone());
    }

    /// Once these are over, so is every command so far.
    pub fn outstanding(&mut self) -> Events {
        self.loose.retain(still_matters);
        let barrier = self.barrier.iter().filter(|it| still_matters(it));
        barrier.chain(&self.loose).cloned().collect()
    }
}

/// A failed command takes its successors down until the application has heard of it, so that a
/// later read never passes off a lost result as good.
#[inline]
fn still_matters(event: &Event) -> bool {
    !event.is_over() || event.failure().is_some_and(|failure| !failure.is_known())
}
