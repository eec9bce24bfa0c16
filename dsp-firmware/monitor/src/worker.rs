//! One core's command loop.

use core::sync::atomic::{Ordering, fence};

use sidecore_abi::command::{Command, LoadId, Nanos, Outcome, Payload, Status, Terms};
use sidecore_abi::mailbox::{Activity, CLIENTS, Channel, ClientId, Generation};
use sidecore_abi::{CoreId, CoreSet, LINE, Position, Size, Window};

use crate::crew::Crew;
use crate::job::Job;
use crate::pace::{Cost, Costs, TURN};
use crate::{Arena, Monitor, Port};

pub struct Worker<'m, P> {
    state: State<'m, P>,
    payload: Payload,
    turns: u32,
}

struct State<'m, P> {
    monitor: &'m Monitor<P>,
    core: CoreId,
    arena: Arena,
    clients: [Client; CLIENTS as usize],
    costs: Costs,
    /// Programs whose code this core has not seen change since it last invalidated it.
    fresh_code: heapless::Vec<(ClientId, LoadId), 32>,
}

/// How far this core has come with one client's ring.
#[derive(Clone, Copy, Default)]
struct Client {
    generation: Generation,
    next: Position,
    /// Set while the command at `next` is under way.
    running: Option<Running>,
    troubled: bool,
}

#[derive(Clone, Copy)]
struct Running {
    started: Nanos,
    open: bool,
}

enum Task {
    Lead,
    Help(CoreId),
    /// The client's slot has changed hands.
    Cancel(Generation),
}

impl<'m, P: Port> Worker<'m, P> {
    pub fn new(monitor: &'m Monitor<P>, arena: Arena) -> Self {
        let state = State {
            monitor,
            core: monitor.port.core(),
            arena,
            clients: Default::default(),
            costs: Costs::default(),
            fresh_code: heapless::Vec::new(),
        };
        let payload = Payload::default();
        Self {
            state,
            payload,
            turns: 0,
        }
    }

    pub fn has_work(&self) -> bool {
        ClientId::all().any(|client| self.state.task(client).is_some())
    }

    /// Gives each client one turn. Returns whether any had work.
    pub fn take_turns(&mut self) -> bool {
        let mut worked = false;
        for client in ClientId::all() {
            let Some(task) = self.state.task(client) else {
                continue;
            };
            let monitor = self.state.monitor;
            self.turns = self.turns.wrapping_add(1);
            monitor.declare(Activity::turn(self.turns, client));
            match task {
                Task::Lead => self.state.lead(client, &mut self.payload),
                Task::Help(lead) => self.state.help(client, lead, &mut self.payload),
                Task::Cancel(generation) => self.state.cancel(client, generation),
            }
            monitor.declare(Activity::BETWEEN_TURNS);
            monitor.port.attend();
            worked = true;
        }
        worked
    }
}

impl<'m, P: Port> State<'m, P> {
    fn port(&self) -> &'m P {
        &self.monitor.port
    }

    fn shared(&self) -> &'m Window<P::Caches> {
        self.port().shared()
    }

    fn crew(&self, client: ClientId, lead: CoreId) -> Crew<'m, P> {
        Crew {
            port: self.port(),
            channel: self.monitor.mailbox.channel(client, lead),
        }
    }

    fn client(&mut self, client: ClientId) -> &mut Client {
        &mut self.clients[client.0 as usize]
    }

    #[inline]
    fn task(&self, client: ClientId) -> Option<Task> {
        let generation = self.shared().load(self.monitor.mailbox.generation(client));
        if generation == Generation::default() {
            return None;
        }
        let (known, own) = (
            &self.clients[client.0 as usize],
            self.crew(client, self.core),
        );
        if known.running.is_some() && own.unclaimed() == 0 && own.members() > 1 {
            // Only helpers are left. The last of them wakes us.
            None
        } else if generation != known.generation {
            Some(Task::Cancel(generation))
        } else if self.shared().load(own.channel.submitted()) != known.next {
            Some(Task::Lead)
        } else {
            let wanted_by = |&lead: &CoreId| self.crew(client, lead).wants(self.core);
            self.monitor.mailbox.cores().find(wanted_by).map(Task::Help)
        }
    }

    fn read<'p>(
        &self,
        client: ClientId,
        channel: Channel,
        at: Position,
        payload: &'p mut Payload,
    ) -> Result<(Job<'p>, Terms), Size> {
        let command = Command::read(self.shared(), channel.commands(), at, payload);
        let (command, terms) = command.ok_or(LINE)?;
        let job = Job::new(command, client, self.shared().span());
        Ok((job.ok_or_else(|| command.size())?, terms))
    }

    /// Works on the command at the head of this core's ring for one turn.
    fn lead(&mut self, client: ClientId, payload: &mut Payload) {
        let crew = self.crew(client, self.core);
        let Client { next, running, .. } = *self.client(client);
        let (job, terms) = match self.read(client, crew.channel, next, payload) {
            Ok(read) => read,
            Err(size) => {
                log::error!("refused the command at {next:?}");
                return self.finish(client, size, Status::REFUSED, None);
            }
        };
        let mut running = running.unwrap_or_else(|| {
            self.prepare(&job);
            if job.pieces > 1 {
                crew.begin(job.pieces);
            }
            let started = terms.timed.then(|| self.port().now());
            Running {
                started: started.unwrap_or_default(),
                open: false,
            }
        });
        if job.pieces > 1 {
            self.take_pieces(&job, &crew, terms.cores, &mut running.open);
            if crew.unclaimed() != 0 || (running.open && !crew.close()) {
                self.client(client).running = Some(running);
                return;
            }
        } else {
            job.run(self.port(), &self.arena, 0..job.pieces);
        }
        let started = terms.timed.then_some(running.started);
        self.finish(client, job.command.size(), Status::DONE, started);
    }

    /// Works on another core's command for one turn.
    fn help(&mut self, client: ClientId, lead: CoreId, payload: &mut Payload) {
        let crew = self.crew(client, lead);
        if !crew.join() {
            return;
        }
        let current = self.shared().load(crew.channel.completed());
        // The command that we joined may be a later one than the one that invited us.
        if let Ok((job, terms)) = self.read(client, crew.channel, current, payload)
            && terms.cores.contains(self.core)
        {
            self.prepare(&job);
            self.take_pieces(&job, &crew, terms.cores, &mut true);
        }
        if crew.leave() {
            self.monitor.wake([lead]);
        }
    }

    /// Makes this core see the job's code, and all that earlier commands wrote.
    fn prepare(&mut self, job: &Job<'_>) {
        self.port().invalidate_data();
        if let Command::Launch(launch, _) = job.command
            && !self.fresh_code.contains(&(job.client, launch.load))
        {
            log::debug!("new code at {:?}", launch.code.start);
            self.port().invalidate_code(launch.code);
            while self.fresh_code.push((job.client, launch.load)).is_err() {
                self.fresh_code.remove(0);
            }
        }
    }

    /// Runs pieces until none is left or the turn is over, and opens the job once it looks long.
    fn take_pieces(&mut self, job: &Job<'_>, crew: &Crew<'_, P>, cores: CoreSet, open: &mut bool) {
        let mut cost = self.costs.recall(job.likeness());
        let began = self.port().now();
        let (mut now, mut done) = (began, 0);
        while now.since(began) < TURN {
            if !*open && cores.count() > 1 && cost.of(crew.unclaimed()) > P::WORTH_SHARING {
                crew.open(cores);
                *open = true;
                let exists = |core: &CoreId| core.0 < self.monitor.setup.cores;
                let helpers = cores
                    .iter()
                    .filter(|&core| core != self.core)
                    .filter(exists);
                self.monitor.wake(helpers.take(job.pieces as usize - 1));
                now = self.port().now();
            }
            let share = |left| match *open {
                true => cost.among(cores.count(), left),
                false => cost.alone(job.pieces),
            };
            let Some(pieces) = crew.claim(job.pieces, share) else {
                break;
            };
            let (before, count) = (now, pieces.end - pieces.start);
            job.run(self.port(), &self.arena, pieces);
            now = self.port().now();
            cost = Cost::measured(now.since(before), count);
            done += count;
        }
        if done != 0 {
            self.costs.remember(job.likeness(), cost);
        }
    }

    fn finish(&mut self, client: ClientId, size: Size, status: Status, started: Option<Nanos>) {
        let channel = self.monitor.mailbox.channel(client, self.core);
        let known = self.client(client);
        let (command, next) = (known.next, known.next + size);
        (known.next, known.running) = (next, None);
        known.troubled |= status != Status::DONE;
        let troubled = known.troubled;
        if troubled || started.is_some() {
            let outcome = Outcome {
                status,
                reserved: [0; _],
                started: started.unwrap_or_default(),
                ended: self.port().now(),
            };
            self.shared().put(channel.outcome(command), &outcome);
            self.shared().store(channel.troubled(), troubled.into());
        }
        self.shared().store(channel.completed(), next);
        // Either we see the host's alarm, or the host sees that it is already due.
        fence(Ordering::SeqCst);
        if !P::HAS_FENCE || self.shared().load(channel.alarm()) == next {
            self.port().ring_host(client);
        }
    }

    /// Drops a client's commands, and answers once no core works on any of this ring.
    fn cancel(&mut self, client: ClientId, generation: Generation) {
        let crew = self.crew(client, self.core);
        if let Some(running) = self.client(client).running {
            crew.abandon();
            if running.open && !crew.close() {
                return;
            }
        }
        let next = self.shared().load(crew.channel.submitted());
        *self.client(client) = Client {
            generation,
            next,
            ..Client::default()
        };
        self.fresh_code.retain(|&(owner, _)| owner != client);
        self.shared().store(crew.channel.troubled(), 0);
        self.shared().store(crew.channel.completed(), next);
        self.shared().store(crew.channel.acknowledged(), generation);
        self.port().ring_host(client);
    }
}
