//! One core's command loop.

use core::ops::Range;
use core::sync::atomic::{Ordering, fence};

use sidecore_abi::command::{Command, LoadId, Nanos, Outcome, Payload, Terms};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::mailbox::{Activity, CLIENTS, Channel, ClientId, Generation};
use sidecore_abi::output::Occupation;
use sidecore_abi::{CoreId, CoreSet, LINE, Position, Size, Span, Window};

use crate::crew::Crew;
use crate::job::Job;
use crate::pace::{Cost, Costs, TURN};
use crate::stopwatch::Stopwatch;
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
    failures: u32,
    /// The last command with a time limit that this core worked on, and for how long.
    spent: Option<(Place, Nanos)>,
}

/// A command, by its lead and its place in that core's ring.
type Place = (CoreId, Position);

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
        } else if self.shared().load(own.channel.failures_heard()) == known.failures
            && self.shared().load(own.channel.submitted()) != known.next
        {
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
        let job = Job::new(command, client, terms.cores, self.shared().span());
        Ok((job.ok_or_else(|| command.size())?, terms))
    }

    /// Works on the command at the head of this core's ring for one turn.
    fn lead(&mut self, client: ClientId, payload: &mut Payload) {
        let crew = self.crew(client, self.core);
        let Client { next, running, .. } = *self.client(client);
        // A job is too large to be moved cheaply.
        let read = self.read(client, crew.channel, next, payload);
        let (job, terms) = match read {
            Ok((ref job, terms)) => (job, terms),
            Err(size) => {
                return self.finish(client, size, Err(Fault::new(Cause::REFUSED)), None);
            }
        };
        let (mut watch, place) = (Stopwatch::start(self.port(), terms), (self.core, next));
        let mut running = running.unwrap_or_else(|| {
            self.prepare(job);
            watch.lap(self.monitor, (client, place), Occupation::CACHES, 0);
            if job.pieces > 1 {
                crew.begin(job.pieces);
            }
            let started = terms.timed.then(|| self.port().now());
            Running {
                started: started.unwrap_or_default(),
                open: false,
            }
        });
        let outcome = if job.pieces > 1 {
            let done = self.take_pieces(job, place, terms.cores, &mut running.open);
            watch.lap(self.monitor, (client, place), Occupation::PIECES, done);
            if crew.unclaimed() != 0 || (running.open && !crew.close()) {
                self.client(client).running = Some(running);
                return;
            }
            crew.take_outcome()
        } else {
            let outcome = self.run(job, place, 0..job.pieces);
            watch.lap(
                self.monitor,
                (client, place),
                Occupation::PIECES,
                job.pieces,
            );
            outcome
        };
        let started = terms.timed.then_some(running.started);
        self.finish(client, job.command.size(), outcome, started);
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
            let (mut watch, place) = (Stopwatch::start(self.port(), terms), (lead, current));
            self.prepare(&job);
            watch.lap(self.monitor, (client, place), Occupation::CACHES, 0);
            let done = self.take_pieces(&job, place, terms.cores, &mut true);
            watch.lap(self.monitor, (client, place), Occupation::PIECES, done);
        }
        if crew.leave() {
            self.monitor.wake([lead]);
        }
    }

    /// Makes this core see the job's code, and all that earlier commands wrote.
    #[inline(always)]
    fn prepare(&mut self, job: &Job<'_>) {
        self.port().invalidate_data();
        if let Command::Launch(launch, _) = job.command
            && !self.fresh_code.contains(&(job.client, launch.load))
        {
            self.refresh_code(job.client, launch.load, launch.code);
        }
    }

    #[cold]
    #[inline(never)]
    fn refresh_code(&mut self, client: ClientId, load: LoadId, code: Span) {
        log::debug!("new code at {:?}", code.start);
        self.port().invalidate_code(code);
        while self.fresh_code.push((client, load)).is_err() {
            self.fresh_code.remove(0);
        }
    }

    /// Runs pieces in what is left of this core's time for the job.
    #[inline]
    fn run(&mut self, job: &Job<'_>, place: Place, pieces: Range<u32>) -> Result<(), Fault> {
        let port = self.port();
        // When the core would have begun, had it done nothing else since.
        let began = job.limit().map(|limit| {
            let spent = self.client(job.client).spent.filter(|it| it.0 == place);
            (port.now().since(spent.map_or(Nanos(0), |it| it.1)), limit)
        });
        let deadline = began.map(|(began, limit)| Nanos(began.0 + limit.0));
        let outcome = job.run(port, &self.arena, pieces, deadline);
        if let Some((began, _)) = began {
            self.client(job.client).spent = Some((place, port.now().since(began)));
        }
        outcome.inspect_err(|_| self.monitor.wake_up())
    }

    /// Runs pieces until none is left or the turn is over, and opens the job once it looks long.
    /// Gives their number.
    fn take_pieces(&mut self, job: &Job<'_>, place: Place, cores: CoreSet, open: &mut bool) -> u32 {
        let crew = self.crew(job.client, place.0);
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
            if let Err(fault) = self.run(job, place, pieces) {
                crew.fail(fault);
                return done + count;
            }
            now = self.port().now();
            cost = Cost::measured(now.since(before), count);
            done += count;
        }
        if done != 0 {
            self.costs.remember(job.likeness(), cost);
        }
        done
    }

    #[inline(always)]
    fn finish(
        &mut self,
        client: ClientId,
        size: Size,
        outcome: Result<(), Fault>,
        started: Option<Nanos>,
    ) {
        let (shared, channel) = (
            self.shared(),
            self.monitor.mailbox.channel(client, self.core),
        );
        let known = self.client(client);
        let (command, next) = (known.next, known.next + size);
        (known.next, known.running) = (next, None);
        if outcome.is_err() {
            known.failures = known.failures.wrapping_add(1);
            shared.store(channel.failed(), next);
            shared.store(channel.failures(), known.failures);
        }
        if outcome.is_err() || started.is_some() {
            let outcome = Outcome {
                fault: outcome.err().unwrap_or(Fault::new(Cause::NONE)),
                started: started.unwrap_or_default(),
                ended: self.port().now(),
            };
            shared.put(channel.outcome(command), &outcome);
        }
        shared.store(channel.completed(), next);
        // Either we see the host's alarm, or the host sees that it is already due.
        fence(Ordering::SeqCst);
        if !P::HAS_FENCE || shared.load(channel.alarm()) == next || outcome.is_err() {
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
        let failures = self.shared().load(crew.channel.failures_heard());
        let _ = crew.take_outcome();
        *self.client(client) = Client {
            generation,
            next,
            failures,
            ..Client::default()
        };
        self.fresh_code.retain(|&(owner, _)| owner != client);
        self.shared().store(crew.channel.failures(), failures);
        self.shared().store(crew.channel.completed(), next);
        self.shared().store(crew.channel.acknowledged(), generation);
        self.port().ring_host(client);
    }
}
