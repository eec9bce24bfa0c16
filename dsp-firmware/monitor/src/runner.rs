//! Runs pieces of jobs on one core, whether it leads them or helps.

use core::ops::Range;

use sidecore_abi::command::{Command, Launch, LoadId, Nanos};
use sidecore_abi::fault::Fault;
use sidecore_abi::mailbox::{CLIENTS, ClientId};
use sidecore_abi::output::Occupation;

use crate::crew::Crew;
use crate::job::{Job, Place};
use crate::pace::{Cost, Costs, TURN};
use crate::stopwatch::Stopwatch;
use crate::{Arena, Monitor, Port};

pub struct Runner<'m, P> {
    monitor: &'m Monitor<P>,
    arena: Arena,
    costs: Costs,
    /// Programs whose code this core has not seen change since it last invalidated it.
    fresh_code: heapless::Vec<(ClientId, LoadId), 32>,
    /// Each client's last command with a time limit that this core worked on, and for how long.
    spent: [Option<(Place, Nanos)>; CLIENTS as usize],
}

impl<'m, P: Port> Runner<'m, P> {
    pub fn new(monitor: &'m Monitor<P>, arena: Arena) -> Self {
        Self {
            monitor,
            arena,
            costs: Costs::default(),
            fresh_code: heapless::Vec::new(),
            spent: [None; _],
        }
    }

    /// For a client whose slot has changed hands.
    pub fn forget(&mut self, client: ClientId) {
        self.fresh_code.retain(|&(owner, _)| owner != client);
        self.spent[client.index()] = None;
    }

    /// Makes this core see the job's code, and all that earlier commands wrote.
    #[inline(always)]
    pub fn prepare(&mut self, job: &Job<'_>) {
        let watch = Stopwatch::start(self.monitor, job);
        self.monitor.port.invalidate_data();
        if let Command::Launch(launch, _) = &job.command
            && !self.fresh_code.contains(&(job.place.client, launch.load))
        {
            self.refresh_code(job.place.client, launch);
        }
        watch.stop(Occupation::CACHES, 0);
    }

    #[cold]
    #[inline(never)]
    fn refresh_code(&mut self, client: ClientId, launch: &Launch) {
        log::debug!("new code at {:?}", launch.code.start);
        self.monitor.port.invalidate_code(launch.code);
        while self.fresh_code.push((client, launch.load)).is_err() {
            self.fresh_code.remove(0);
        }
    }

    /// For a job that is too small to share.
    #[inline(always)]
    pub fn run_whole(&mut self, job: &Job<'_>) -> Result<(), Fault> {
        let watch = Stopwatch::start(self.monitor, job);
        let outcome = self.run(job, 0..job.pieces);
        watch.stop(Occupation::PIECES, job.pieces);
        outcome
    }

    /// Runs pieces until none is left or the turn is over, and opens the job once it looks long.
    #[inline(never)]
    pub fn take_pieces(&mut self, job: &Job<'_>, crew: &Crew<'_, P>, open: &mut bool) {
        let (port, watch) = (&self.monitor.port, Stopwatch::start(self.monitor, job));
        let (cores, likeness) = (job.terms.cores.count(), job.likeness());
        let mut cost = self.costs.recall(likeness);
        let began = port.now();
        let (mut now, mut done) = (began, 0);
        while now.since(began) < TURN {
            if !*open && cores > 1 && cost.of(crew.unclaimed()) > P::WORTH_SHARING {
                self.invite(job, crew);
                (*open, now) = (true, port.now());
            }
            let share = |left| match *open {
                true => cost.among(cores, left),
                false => cost.alone(job.pieces),
            };
            let Some(pieces) = crew.claim(job.pieces, share) else {
                break;
            };
            let (before, count) = (now, pieces.end - pieces.start);
            done += count;
            if let Err(fault) = self.run(job, pieces) {
                crew.fail(fault);
                return watch.stop(Occupation::PIECES, done);
            }
            now = port.now();
            cost = Cost::measured(now.since(before), count);
        }
        if done != 0 {
            self.costs.remember(likeness, cost);
        }
        watch.stop(Occupation::PIECES, done);
    }

    #[inline(never)]
    fn invite(&self, job: &Job<'_>, crew: &Crew<'_, P>) {
        crew.open(job.terms.cores);
        let can_help = |&core: &_| core != job.place.lead && job.terms.cores.contains(core);
        let helpers = self.monitor.mailbox.cores().filter(can_help);
        self.monitor.wake(helpers.take(job.pieces as usize - 1));
    }

    #[inline(always)]
    fn run(&mut self, job: &Job<'_>, pieces: Range<u32>) -> Result<(), Fault> {
        let outcome = match job.limit() {
            None => job.run(&self.monitor.port, &self.arena, pieces, None),
            Some(limit) => self.run_within(limit, job, pieces),
        };
        outcome.inspect_err(|_| self.monitor.wake_up())
    }

    /// Runs pieces in what is left of this core's time for the job.
    #[inline(never)]
    fn run_within(&mut self, limit: Nanos, job: &Job<'_>, pieces: Range<u32>) -> Result<(), Fault> {
        let (port, spent) = (
            &self.monitor.port,
            &mut self.spent[job.place.client.index()],
        );
        let so_far = match *spent {
            Some((place, time)) if place == job.place => time,
            _ => Nanos(0),
        };
        // When the core would have begun, had it done nothing else since.
        let began = port.now().since(so_far);
        let outcome = job.run(port, &self.arena, pieces, Some(Nanos(began.0 + limit.0)));
        *spent = Some((job.place, port.now().since(began)));
        outcome
    }
}
