//! One process's connection to running cores, and the two threads that watch it.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};

use sidecore_abi::CoreId;
use sidecore_abi::futex::Bell;
use sidecore_abi::mailbox::{ClientId, Generation};

use super::Commons;
use super::rpmsg::Endpoints;
use crate::client::OVERDUE;
use crate::transport::Transport;
use crate::watch::{TICK, Watch};
use crate::{Error, Memory, host, host_bell, system};

struct Board {
    connection: Arc<Connection>,
    threads: Vec<JoinHandle<()>>,
    /// Shutting it down wakes the relay.
    hang_up: UnixStream,
    process: u32,
}

struct Connection {
    memory: Arc<Memory>,
    commons: Arc<Commons>,
    client: ClientId,
    endpoints: Endpoints,
    bell: &'static Bell,
    is_closing: AtomicBool,
    end: OnceLock<String>,
}

pub fn join(
    memory: &Arc<Memory>,
    commons: &Arc<Commons>,
) -> Result<(ClientId, Box<dyn Transport>), Error> {
    let (client, endpoints) = commons.join(memory.window())?;
    let (hang_up, hung_up) = UnixStream::pair().map_err(system("watch the cores"))?;
    let mut board = Board {
        connection: Arc::new(Connection {
            memory: memory.clone(),
            commons: commons.clone(),
            client,
            endpoints,
            bell: host_bell()?,
            is_closing: AtomicBool::new(false),
            end: OnceLock::new(),
        }),
        threads: Vec::new(),
        hang_up,
        process: std::process::id(),
    };
    let [relay, warden] = [(); 2].map(|()| board.connection.clone());
    let (relay, warden) = (move || relay.relay(&hung_up), move || warden.patrol());
    board.threads.push(host::spawn("sidecore-relay", relay)?);
    board.threads.push(host::spawn("sidecore-warden", warden)?);
    Ok((client, Box::new(board)))
}

impl Connection {
    fn is_open(&self) -> bool {
        self.end.get().is_none() && !self.is_closing.load(Ordering::Acquire)
    }

    /// Passes the cores' rings on to the host's bell.
    fn relay(&self, hung_up: &UnixStream) {
        sidecore_wake::ask_to_run_promptly();
        while self.is_open() {
            match self.endpoints.listen(Some(hung_up.as_fd()), None).first() {
                Some(core) => self.fail(format!("core {} crashed or was reset", core.0)),
                None => self.bell.ring(),
            }
        }
    }

    /// Looks for what nobody announces: a hung core, one that Linux leaves crashed, a dead process.
    fn patrol(&self) {
        let (window, device) = (self.memory.window(), &self.commons.device);
        let mut watch = Watch::new(device.mailbox());
        while self.is_open() {
            if self.commons.is_any_off_duty(window) {
                self.fail("a core crashed or was reset".into());
            } else if let Some(reason) = watch.overrun(window, device.timeout) {
                self.fail(reason);
            } else if (watch.turns()).any(|it| it.is_overdue() && it.client == Some(self.client)) {
                // Linux has no way to interrupt a core but to reset it.
                self.fail(OVERDUE.into());
            } else if let Err(error) = self.commons.reap(window) {
                log::warn!("cannot cancel the work of a process that has ended: {error}");
            }
            thread::park_timeout(TICK);
        }
    }

    /// Commands fail, and their buffers can be freed, only once no core can be running them.
    fn fail(&self, reason: String) {
        self.end
            .get_or_init(|| match self.commons.halt(&self.endpoints) {
                Ok(()) => reason,
                Err(error) => format!("{reason}; then {error}"),
            });
        self.bell.ring();
    }

    fn has_finished(&self) -> bool {
        let (window, mailbox) = (self.memory.window(), self.commons.device.mailbox());
        let mut channels = mailbox
            .cores()
            .map(|core| mailbox.channel(self.client, core));
        channels.all(|it| window.load(it.completed()) == window.load(it.submitted()))
    }
}

impl Transport for Board {
    fn ring(&self, core: CoreId) {
        self.connection.endpoints.call(core, false);
    }

    fn stopped(&self) -> Option<&str> {
        self.connection.end.get().map(String::as_str)
    }

    fn naps_are_visible(&self) -> bool {
        true
    }

    fn worth_spinning(&self, _: CoreId) -> bool {
        true
    }

    fn halt(&self, reason: &str) {
        self.connection.fail(reason.into());
    }
}

/// The cores run on, for other processes and for the next.
impl Drop for Board {
    fn drop(&mut self) {
        // A forked copy of the application has no threads, and the slot is not its to leave.
        if std::process::id() != self.process {
            return std::mem::forget(std::mem::take(&mut self.threads));
        }
        let connection = &self.connection;
        connection.is_closing.store(true, Ordering::Release);
        let _ = self.hang_up.shutdown(std::net::Shutdown::Both);
        for thread in self.threads.drain(..) {
            thread.thread().unpark();
            let _ = thread.join();
        }
        if connection.end.get().is_none() && connection.has_finished() {
            // So that nobody has to cancel anything.
            let generation = connection
                .commons
                .device
                .mailbox()
                .generation(connection.client);
            connection
                .memory
                .window()
                .store(generation, Generation::default());
        }
    }
}
