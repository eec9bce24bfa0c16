//! One core's command loop.

use sidecore_abi::CoreId;
use sidecore_abi::command::Payload;
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::mailbox::{Activity, CLIENTS, ClientId, Generation};

use crate::crew::Crew;
use crate::job::{Job, Place};
use crate::queue::{Queue, Running};
use crate::runner::Runner;
use crate::{Arena, Monitor, Port};

pub struct Worker<'m, P> {
    monitor: &'m Monitor<P>,
    core: CoreId,
    turns: u32,
    queues: [Queue<'m, P>; CLIENTS as usize],
    runner: Runner<'m, P>,
    payload: Payload,
}

enum Task {
    Lead,
    Help(CoreId),
    /// The client's slot has changed hands.
    Cancel(Generation),
}

impl<'m, P: Port> Worker<'m, P> {
    pub fn new(monitor: &'m Monitor<P>, arena: Arena) -> Self {
        let core = monitor.port.core();
        Self {
            monitor,
            core,
            turns: 0,
            queues: core::array::from_fn(|it| Queue::new(monitor, ClientId(it as u32))),
            runner: Runner::new(monitor, arena),
            payload: Payload::default(),
        }
    }

    pub fn has_work(&self) -> bool {
        self.monitor
            .clients()
            .any(|client| self.task(client).is_some())
    }

    /// Gives each client one turn. Returns whether any had work.
    pub fn take_turns(&mut self) -> bool {
        let mut worked = false;
        for client in self.monitor.clients() {
            let Some(task) = self.task(client) else {
                continue;
            };
            self.turns = self.turns.wrapping_add(1);
            self.monitor.declare(Activity::turn(self.turns, client));
            match task {
                Task::Lead => self.lead(client),
                Task::Help(lead) => self.help(client, lead),
                Task::Cancel(generation) => self.cancel(client, generation),
            }
            self.monitor.declare(Activity::BETWEEN_TURNS);
            self.monitor.port.attend();
            worked = true;
        }
        worked
    }

    #[inline(always)]
    fn task(&self, client: ClientId) -> Option<Task> {
        let (shared, mailbox) = (self.monitor.port.shared(), self.monitor.mailbox);
        let generation = shared.load(mailbox.generation(client));
        let queue = &self.queues[client.index()];
        if generation == Generation::default() || queue.awaits_helpers() {
            None
        } else if generation != queue.generation {
            Some(Task::Cancel(generation))
        } else if queue.has_command() {
            Some(Task::Lead)
        } else {
            self.invitation(client).map(Task::Help)
        }
    }

    /// A core that wants this one's help with a command of the client's.
    #[inline(never)]
    fn invitation(&self, client: ClientId) -> Option<CoreId> {
        let wanted_by = |&lead: &CoreId| Crew::of(self.monitor, client, lead).wants(self.core);
        self.monitor.mailbox.cores().find(wanted_by)
    }

    /// Works on the command at the head of this core's ring for one turn.
    #[inline(always)]
    fn lead(&mut self, client: ClientId) {
        let (queue, runner) = (&mut self.queues[client.index()], &mut self.runner);
        let place = Place {
            client,
            lead: self.core,
            position: queue.next,
        };
        // A job is too large to be moved cheaply.
        let read = Job::read(&queue.crew, place, &mut self.payload);
        let job = match &read {
            Ok(job) => job,
            Err(size) => return queue.finish(*size, Err(Fault::new(Cause::REFUSED)), None),
        };
        let mut running = queue.running.unwrap_or_else(|| {
            runner.prepare(job);
            if job.pieces > 1 {
                queue.crew.begin(job.pieces);
            }
            Running {
                started: job.terms.timed.then(|| self.monitor.port.now()),
                open: false,
            }
        });
        let outcome = if job.pieces > 1 {
            let crew = &queue.crew;
            runner.take_pieces(job, crew, &mut running.open);
            if crew.unclaimed() != 0 || (running.open && !crew.close()) {
                queue.running = Some(running);
                return;
            }
            crew.take_outcome()
        } else {
            runner.run_whole(job)
        };
        queue.finish(job.size, outcome, running.started);
    }

    /// Works on another core's command for one turn.
    #[inline(never)]
    fn help(&mut self, client: ClientId, lead: CoreId) {
        let crew = Crew::of(self.monitor, client, lead);
        if !crew.join() {
            return;
        }
        let place = Place {
            client,
            lead,
            position: self.monitor.port.shared().load(crew.channel.completed()),
        };
        // The command that we joined may be a later one than the one that invited us.
        if let Ok(job) = &Job::read(&crew, place, &mut self.payload)
            && job.terms.cores.contains(self.core)
        {
            self.runner.prepare(job);
            self.runner.take_pieces(job, &crew, &mut true);
        }
        if crew.leave() {
            self.monitor.wake([lead]);
        }
    }

    #[cold]
    #[inline(never)]
    fn cancel(&mut self, client: ClientId, generation: Generation) {
        let queue = &mut self.queues[client.index()];
        if queue.try_abandon() {
            self.runner.forget(client);
            queue.begin(generation);
        }
    }
}
