//! What a queue's next command waits for without being told.

use smallvec::SmallVec;

use crate::Event;

pub type Events = SmallVec<[Event; 2]>;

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
