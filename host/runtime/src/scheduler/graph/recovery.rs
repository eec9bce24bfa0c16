//! What becomes of commands when one of them fails, or their device stops. None ever runs twice.

use sidecore_abi::CoreId;
use sidecore_abi::command::Nanos;
use sidecore_abi::fault::{Cause, Fault};
use sidecore_device::now;
use sidecore_device::trace::{Category, Slice};

use super::{DriverId, Graph, NodeId};
use crate::event::Failure;
use crate::{Error, Result};

/// How long a sleeper may go without looking whether the cores can still answer.
pub const BETWEEN_AUDITS: Nanos = Nanos::micros(1_000_000);

impl Graph {
    /// Ends a command that its core has given up. The core has not started those behind it.
    #[cold]
    pub(super) fn fail_on(&mut self, driver: DriverId, core: CoreId, id: NodeId, fault: Fault) {
        self.fail(id, self.nodes[id.0].work.blame(fault));
        self.take_back(driver, core);
    }

    /// Fails what a stopped device may have been in the middle of. The rest goes to its next life.
    #[cold]
    pub(super) fn fail_started(&mut self, driver: DriverId, reason: String) {
        self.drivers[driver.0].drain();
        for core in self.drivers[driver.0].busy().iter() {
            self.collect(driver, core);
            let client = &self.drivers[driver.0].client;
            let (is_overdue, is_corrupt) = (client.stopped_for_time_limit(), client.is_corrupt());
            while let Some(id) = self.unseat(driver, core) {
                let work = &self.nodes[id.0].work;
                let error = match is_overdue && work.has_time_limit() {
                    true => work.blame(Fault::new(Cause::TIME_LIMIT)),
                    false => Error::Lost {
                        command: work.describe(),
                        cause: sidecore_device::Error::Stopped(reason.clone()),
                    },
                };
                self.fail(id, error);
                if !is_corrupt {
                    break;
                }
            }
            self.take_back(driver, core);
        }
    }

    #[cold]
    pub(super) fn restart(&mut self, driver: DriverId) -> Result<()> {
        self.poll_driver(driver);
        Ok(self.drivers[driver.0].client.restart()?)
    }

    /// Tells the log, the trace and the context's listener what has gone wrong with a command.
    #[cold]
    pub(super) fn report(&mut self, id: NodeId, error: &Error) {
        log::error!(target: "sidecore_runtime", "{error}");
        drop(Slice::begin(Category::Error, "error").with("message", error.to_string()));
        if let Some(listener) = self.nodes[id.0].route().context.listener() {
            let error = error.clone();
            self.calls.push_back(Box::new(move || listener(&error)));
        }
    }

    /// Ends a command, and announces why.
    #[cold]
    pub(super) fn fail(&mut self, id: NodeId, error: Error) {
        let node = &self.nodes[id.0];
        let failure = match node.waits_for.events.iter().find_map(|it| it.failure()) {
            Some(earlier) => earlier.inherited(),
            None => {
                self.report(id, &error);
                Failure::new(error)
            }
        };
        self.end(id, Some(failure));
    }

    /// Empties a lane. Each command then fails with what it depends on, or is seated afresh.
    fn take_back(&mut self, driver: DriverId, core: CoreId) {
        while let Some(id) = self.unseat(driver, core) {
            self.unsettled.push_back(id);
        }
    }

    fn unseat(&mut self, driver: DriverId, core: CoreId) -> Option<NodeId> {
        let driver = &mut self.drivers[driver.0];
        let id = driver.unseat(core)?;
        let node = &mut self.nodes[id.0];
        node.seat = None;
        node.work.hand_back(node.route().site);
        driver.printers -= usize::from(node.work.prints());
        Some(id)
    }

    /// For a thread that has slept: now and then checks that no kernel has spoilt a mailbox.
    pub fn audit(&mut self) {
        let time = now();
        if time.since(self.audited).0 > BETWEEN_AUDITS.0 / 2 {
            self.audited = time;
            let drivers = self.drivers.iter_mut().map(|(_, it)| it);
            let busy = drivers.filter(|it| !it.busy().is_empty());
            busy.for_each(|it| it.client.audit());
        }
    }
}
