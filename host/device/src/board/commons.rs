//! The cores and their memory, as one of the processes that share them sees them.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use sidecore_abi::mailbox::{self, Activity, ClientId, Generation, Mailbox};
use sidecore_abi::{LINE, Size, Span};
use sidecore_board::Linux;

use super::Root;
use super::locks::{Helm, Locks};
use super::remoteproc::{Remoteproc, check_firmware};
use super::rpmsg::Endpoints;
use crate::client::boot::{PATIENCE, set_up};
use crate::watch::{TICK, Watch};
use crate::{Description, Error, Window};

/// The unit in which processes divide the memory.
pub const CHUNK: Size = Size(1 << 20);
/// How long a work-group may go on after its process has ended, before the cores are reset.
const GRACE: Duration = Duration::from_secs(3);

pub struct Commons {
    root: Root,
    pub(super) device: Description,
    linux: Linux,
    mailbox: Mailbox,
    cores: Vec<Remoteproc>,
    locks: Locks,
    /// Held for as long as the memory is, through any restarts.
    slot: OnceLock<ClientId>,
}

/// What the cores make of a slot's new generation.
enum Answer {
    Given(Endpoints),
    /// One is in a long work-group of a living process.
    Later,
    /// They must be reset.
    Never,
}

impl Commons {
    pub fn open(root: Root, device: &Description) -> Result<Self, Error> {
        let linux = device.linux().clone();
        let names = linux.remoteprocs.iter().take(device.cores as usize);
        let cores = names.map(|name| Remoteproc::find(&root, &linux, name));
        Ok(Self {
            cores: cores.collect::<Result<_, _>>()?,
            locks: Locks::open(&root)?,
            mailbox: device.mailbox(),
            device: device.clone(),
            slot: OnceLock::new(),
            linux,
            root,
        })
    }

    /// Claims a slot, and starts the cores unless they serve already.
    pub(super) fn join(&self, window: &Window) -> Result<(ClientId, Endpoints), Error> {
        loop {
            let helm = self.locks.helm()?;
            let free = || ClientId::all().find(|&it| !self.locks.is_held(it));
            let client = self
                .slot
                .get()
                .copied()
                .or_else(free)
                .ok_or(Error::NoSlot)?;
            let answer = match self.renew(window, client, &helm) {
                Answer::Never => self.boot(window, client, &helm)?,
                answer => answer,
            };
            match answer {
                Answer::Given(endpoints) if self.locks.hold(client, &helm) => {
                    return Ok((*self.slot.get_or_init(|| client), endpoints));
                }
                Answer::Never => return Err(Error::Stopped("its firmware never answered".into())),
                _ => drop(helm),
            }
            thread::sleep(TICK);
        }
    }

    fn boot(&self, window: &Window, client: ClientId, helm: &Helm) -> Result<Answer, Error> {
        check_firmware(&self.root, &self.device.board, &self.linux)?;
        self.cores.iter().try_for_each(Remoteproc::check_is_free)?;
        self.stop(helm)?;
        zero(window, self.mailbox.head());
        for (slot, core) in
            ClientId::all().flat_map(|it| self.mailbox.cores().map(move |core| (it, core)))
        {
            let channel = self.mailbox.channel(slot, core);
            // A living process may not yet have seen how far its commands came.
            if slot != client && self.locks.is_held(slot) {
                window.store(channel.crew(), 0);
            } else {
                zero(window, channel.span());
            }
        }
        set_up(window, &self.device);
        self.cores.iter().try_for_each(Remoteproc::start)?;
        let endpoints = Endpoints::open(&self.root, &self.cores, client)?;
        Ok(self.ask(window, client, endpoints, true))
    }

    fn stop(&self, _: &Helm) -> Result<(), Error> {
        self.cores.iter().try_for_each(Remoteproc::stop)
    }

    /// Cancels whatever work the slot has.
    fn renew(&self, window: &Window, client: ClientId, _: &Helm) -> Answer {
        let are_serving = self.cores.iter().all(Remoteproc::runs_our_firmware)
            && window.load(self.mailbox.version()) == mailbox::VERSION
            && !self.is_any_off_duty(window);
        match are_serving.then(|| Endpoints::open(&self.root, &self.cores, client)) {
            Some(Ok(endpoints)) => self.ask(window, client, endpoints, false),
            _ => Answer::Never,
        }
    }

    pub(super) fn is_any_off_duty(&self, window: &Window) -> bool {
        (self.mailbox.cores())
            .any(|core| window.load(self.mailbox.activity(core)) == Activity::OFF_DUTY)
    }

    fn ask(&self, window: &Window, client: ClientId, endpoints: Endpoints, start: bool) -> Answer {
        let mailbox = self.mailbox;
        let answers = || {
            (mailbox.cores()).map(|core| window.load(mailbox.channel(client, core).acknowledged()))
        };
        let latest = answers()
            .chain([window.load(mailbox.generation(client))])
            .max_by_key(|it| it.0);
        let generation = latest.unwrap_or_default().next();
        window.store(mailbox.generation(client), generation);
        mailbox.cores().for_each(|core| endpoints.call(core, start));

        let (mut watch, began) = (Watch::new(mailbox), Instant::now());
        while !answers().all(|it| it == generation) {
            let is_lost = !endpoints.listen(None, Some(TICK / 10)).is_empty();
            if is_lost || began.elapsed() > PATIENCE || (!start && self.is_any_off_duty(window)) {
                return Answer::Never;
            }
            match watch.longest_turn(window) {
                Some(turn)
                    if turn.lasted > TICK
                        && turn.client.is_some_and(|it| self.locks.is_held(it)) =>
                {
                    return Answer::Later;
                }
                Some(turn) if turn.lasted > GRACE => return Answer::Never,
                _ => {}
            }
        }
        Answer::Given(endpoints)
    }

    /// Cancels the work of processes that have ended. Returns whether no core has any left.
    pub(super) fn reap(&self, window: &Window) -> Result<bool, Error> {
        let is_abandoned = |client: &ClientId| {
            window.load(self.mailbox.generation(*client)) != Generation::default()
                && !self.locks.is_held(*client)
        };
        if !ClientId::all().any(|it| is_abandoned(&it)) {
            return Ok(true);
        }
        let helm = self.locks.helm()?;
        for client in ClientId::all().filter(is_abandoned) {
            match self.renew(window, client, &helm) {
                Answer::Given(_) => {}
                Answer::Later => return Ok(false),
                Answer::Never => self.stop(&helm)?,
            }
            window.store(self.mailbox.generation(client), Generation::default());
        }
        Ok(true)
    }

    /// Stops the cores that `endpoints` lead to. If all have been closed, that has been done, and
    /// any that run now have nothing of ours.
    pub(super) fn halt(&self, endpoints: &Endpoints) -> Result<(), Error> {
        let helm = self.locks.helm()?;
        match endpoints.listen(None, Some(Duration::ZERO)).len() == self.cores.len() {
            true => Ok(()),
            false => self.stop(&helm),
        }
    }

    /// Takes zeroed memory that no core has any reason to touch, in whole chunks.
    pub fn lease(&self, window: &Window, size: Size) -> Result<Option<Span>, Error> {
        let heap = self.device.heap();
        let Some(chunks) = self
            .locks
            .lease(size.0.div_ceil(CHUNK.0), heap.size.0 / CHUNK.0)
        else {
            return Ok(None);
        };
        let span = Span::new(
            heap.start + CHUNK * chunks.start,
            CHUNK * chunks.len() as u32,
        );
        let cleansed = self.cleanse(window, window, span);
        cleansed.inspect_err(|_| self.give_back(span))?;
        Ok(Some(span))
    }

    /// Zeroes a `span` of `memory` that was another process's, once no core can be at work on it.
    pub fn cleanse(&self, main: &Window, memory: &Window, span: Span) -> Result<(), Error> {
        while !self.reap(main)? {
            thread::sleep(TICK);
        }
        zero(memory, span);
        Ok(())
    }

    pub fn give_back(&self, span: Span) {
        let first = (span.start - self.device.heap().start).0 / CHUNK.0;
        self.locks.give_back(first..first + span.size.0 / CHUNK.0);
    }
}

fn zero(window: &Window, span: Span) {
    window.fill(span, &[0; LINE.bytes()]);
}
