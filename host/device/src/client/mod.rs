//! One process's use of a device's mailbox.

pub mod boot;
mod link;

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

pub use boot::Firmware;
pub use link::Completion;
use link::{Corrupt, Link};
use log::Level;
use sidecore_abi::CoreId;
use sidecore_abi::command::{Command, Terms};
use sidecore_abi::mailbox::{self, ClientId, Generation, Mailbox, Nap};
use sidecore_abi::output::Topic;

use crate::trace::Timeline;
use crate::transport::Transport;
use crate::{Description, Error, Memory, board, now};

const CORRUPT: &str = "its mailbox was overwritten";
pub const OVERDUE: &str = "a kernel passed its time limit";

/// Sends commands to a device's cores and collects their outcomes. Only booting ever blocks.
pub struct Client {
    device: Description,
    memory: Arc<Memory>,
    mailbox: Mailbox,
    slot: (ClientId, Generation),
    firmware: Firmware,
    /// Or why it has been given up.
    transport: Result<Box<dyn Transport>, String>,
    links: Vec<Link>,
    /// For each core, the nap that it has already been rung out of.
    rung: Vec<Nap>,
    timeline: Option<Box<Timeline>>,
}

impl Client {
    pub(crate) fn connect(device: Description, memory: Arc<Memory>) -> Result<Self, Error> {
        let (id, transport) = match memory.commons() {
            Some(commons) => board::join(&memory, commons)?,
            None => boot::boot(&device, &memory)?,
        };
        let (window, mailbox) = (memory.window(), device.mailbox());
        let link = |core| Link::new(window, mailbox.channel(id, core));
        Ok(Self {
            links: mailbox.cores().map(link).collect(),
            rung: mailbox.cores().map(|_| Nap::default()).collect(),
            slot: (id, window.load(mailbox.generation(id))),
            transport: Ok(transport),
            firmware: Firmware::read(window, mailbox),
            timeline: Timeline::new(&device, &memory),
            device,
            memory,
            mailbox,
        })
    }

    /// Boots stopped cores again. Pending commands are forgotten; buffers and programs stay.
    pub fn restart(&mut self) -> Result<(), Error> {
        // The old connection must be gone before a new one can have its endpoints.
        self.transport = Err(self.stopped().expect("the cores have stopped").into());
        *self = Self::connect(self.device.clone(), self.memory.clone())?;
        Ok(())
    }

    pub fn firmware(&self) -> &Firmware {
        &self.firmware
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Why the cores no longer run. What they had finished can still be taken.
    #[inline]
    pub fn stopped(&self) -> Option<&str> {
        (self.transport.as_ref()).map_or_else(|reason| Some(&**reason), |it| it.stopped())
    }

    /// Whether they were stopped because a kernel would not stop at its time limit.
    pub fn stopped_for_time_limit(&self) -> bool {
        self.stopped().is_some_and(|it| it.starts_with(OVERDUE))
    }

    /// Whether the mailbox has been spoilt, so that nobody can say how far the cores came.
    pub fn is_corrupt(&self) -> bool {
        self.stopped() == Some(CORRUPT)
    }

    /// Stops the cores if a kernel has strayed into the mailbox, as they might never answer again.
    #[cold]
    pub fn audit(&mut self) {
        let (window, (client, generation)) = (self.memory.window(), self.slot);
        let is_intact = window.load(self.mailbox.version()) == mailbox::VERSION
            && window.load(self.device.tripwire()) == boot::TRIPWIRE
            && window.load(self.mailbox.generation(client)) == generation
            && self.links.iter().all(|it| it.is_intact(window));
        if self.stopped().is_none() && !is_intact {
            self.checked::<()>(Err(Corrupt));
        }
    }

    /// Puts a command in the ring of `core`. Returns false if there is no room.
    #[inline]
    pub fn submit(&mut self, core: CoreId, command: &Command<'_>, terms: Terms) -> bool {
        let link = &mut self.links[core.index()];
        let traced = terms.traced.then(|| (link.submitted(), now()));
        let submitted = link.submit(self.memory.window(), command, terms);
        if submitted {
            self.wake(core);
            if let Some(((position, time), timeline)) = traced.zip(self.timeline.as_mut()) {
                timeline.submitted(core, position, time, command);
            }
        }
        submitted
    }

    /// The outcome of the oldest command of `core`, if it has one.
    #[inline]
    pub fn take(&mut self, core: CoreId) -> Option<Completion> {
        // What a corrupt mailbox says is done may never have run.
        if self.transport.is_err() && self.is_corrupt() {
            return None;
        }
        let taken = self.links[core.index()].take(self.memory.window());
        let taken = self.checked(taken)?;
        if taken.fault.is_some() {
            self.audit();
        }
        Some(taken)
    }

    /// Has the host's bell rung when the `index`-th untaken command of `core` is done. That may
    /// have happened already, so the caller looks again before it sleeps.
    pub fn set_alarm(&mut self, core: CoreId, index: usize) {
        self.links[core.index()].set_alarm(self.memory.window(), index);
        fence(Ordering::SeqCst);
    }

    /// Logs what `core` has logged, and gives `print` each of its `printf` messages.
    #[inline]
    pub fn drain(&mut self, core: CoreId, mut print: impl FnMut(&Memory, &[u8])) {
        let sink = |topic, bytes: &[u8]| match topic {
            Topic::PRINT => print(&self.memory, bytes),
            Topic::STINT => (self.timeline.iter_mut()).for_each(|it| it.receive(core, bytes)),
            Topic(level) => {
                let level = Level::iter().find(|&it| it as u32 == level);
                let (level, text) = (
                    level.unwrap_or(Level::Error),
                    String::from_utf8_lossy(bytes),
                );
                log::log!(target: "sidecore_firmware", level, "core {}: {text}", core.0);
            }
        };
        let drained = self.links[core.index()].drain(self.memory.window(), sink);
        if self.checked(drained) {
            // It may be waiting for room.
            self.wake(core);
            self.timeline.iter_mut().for_each(|it| it.flush(core));
        }
    }

    /// Whether spinning is likely to see `core` answer sooner than sleeping would.
    #[inline]
    pub fn worth_spinning(&self, core: CoreId) -> bool {
        self.transport
            .as_ref()
            .is_ok_and(|it| it.worth_spinning(core))
    }

    #[inline]
    fn wake(&mut self, core: CoreId) {
        let Ok(transport) = &self.transport else {
            return;
        };
        // Either the core sees what we wrote, or we see that it sleeps.
        fence(Ordering::SeqCst);
        let nap = self.memory.window().load(self.mailbox.nap(core));
        let rung = &mut self.rung[core.index()];
        if (nap.is_asleep() && nap != *rung) || !transport.naps_are_visible() {
            *rung = nap;
            transport.ring(core);
        }
    }

    /// Stops the cores if the mailbox cannot be trusted.
    #[inline]
    fn checked<T: Default>(&mut self, read: Result<T, Corrupt>) -> T {
        read.unwrap_or_else(|Corrupt| {
            if let Ok(transport) = std::mem::replace(&mut self.transport, Err(CORRUPT.into())) {
                transport.halt(CORRUPT);
            }
            T::default()
        })
    }
}
