//! Seats commands in the cores' lanes, and collects them when they are done.

use sidecore_abi::CoreId;
use sidecore_abi::command::Terms;
use sidecore_device::{Completion, trace};

use super::{DriverId, Graph, NodeId};
use crate::scheduler::driver::Driver;
use crate::scheduler::work::{Route, Work};
use crate::{Event, Status};

impl Graph {
    #[inline]
    pub(super) fn lane_to_join(&self, id: NodeId) -> Option<CoreId> {
        let node = &self.nodes[id.0];
        if node.waits_for.doom.is_some() || !node.work.streams(node.route().site) {
            return None;
        }
        let route = node.route();
        let driver = &self.drivers[route.driver.0];
        let (mut lane, mut good) = (None, false);
        for dependency in node
            .waits_for
            .events
            .iter()
            .map(|it| &self.nodes[it.node().0])
        {
            let seat = dependency.seat?;
            let elsewhere = dependency.route().driver != route.driver
                || *lane.get_or_insert(seat.core) != seat.core;
            // Output must be collected from all cores before the next kernel adds to it.
            if elsewhere || dependency.work.prints() {
                return None;
            }
            good |= driver.is_good_to_follow(seat, route.cores);
        }
        lane.filter(|_| good)
    }

    #[inline]
    pub(super) fn seat(&mut self, id: NodeId, core: CoreId) {
        self.reach(id, Status::Submitted);
        let node = &mut self.nodes[id.0];
        let Route { driver, site, .. } = *node.route();
        if let Work::Device(work) = &node.work {
            work.uses.iter().for_each(|it| it.bring_to(site));
        }
        node.seat = Some(self.drivers[driver.0].seat(core, id));
        if !node.dependents.is_empty() {
            self.unsettled.extend(node.dependents.drain(..));
        }
        let prints = node.work.prints();
        self.drivers[driver.0].printers += usize::from(prints);
        if prints || trace::is_on() || node.awaited || !node.callbacks.is_empty() {
            self.watch(id);
        }
        self.feed(driver, core);
        if self.drivers[driver.0].is_backed_up(core) {
            self.poll_driver(driver);
        }
    }

    #[inline]
    fn feed(&mut self, driver: DriverId, core: CoreId) {
        let driver = &mut self.drivers[driver.0];
        driver.send(core, |id| {
            let node = &self.nodes[id.0];
            let Work::Device(work) = &node.work else {
                unreachable!("only device work is seated")
            };
            let (cores, timed) = (node.route().cores, node.event.is_profiled());
            let traced = trace::is_on();
            (
                work.command(),
                Terms {
                    cores,
                    timed,
                    traced,
                },
            )
        });
        if let Some(first) = driver.first(core) {
            self.reach(first, Status::Running);
        }
    }

    pub(super) fn watch(&mut self, id: NodeId) {
        let node = &self.nodes[id.0];
        if let Some(seat) = node.seat {
            self.drivers[node.route().driver.0].watch(seat);
        }
    }

    /// Collects what the cores have done, and starts what that frees. Returns whether any had.
    #[inline]
    pub fn poll(&mut self) -> bool {
        let mut progress = false;
        for driver in 0..self.drivers.capacity() {
            if self
                .drivers
                .get(driver)
                .is_some_and(|it| !it.busy().is_empty())
            {
                progress |= self.poll_driver(DriverId(driver));
            }
        }
        self.settle();
        progress
    }

    pub(super) fn poll_driver(&mut self, id: DriverId) -> bool {
        let mut progress = false;
        self.drivers[id.0].drain();
        for core in self.drivers[id.0].busy().iter() {
            if self.collect(id, core) {
                self.feed(id, core);
                progress = true;
            }
        }
        let driver = &self.drivers[id.0];
        if let Some(reason) = (driver.client.stopped()).filter(|_| !driver.busy().is_empty()) {
            self.fail_started(id, reason.into());
            return true;
        }
        progress
    }

    /// Ends the commands that `core` is done with. Returns whether there were any.
    #[inline]
    pub(super) fn collect(&mut self, driver: DriverId, core: CoreId) -> bool {
        let mut any = false;
        while let Some((node, completion)) = self.drivers[driver.0].take(core) {
            self.retire(driver, core, node, completion);
            any = true;
        }
        any
    }

    #[inline]
    fn retire(&mut self, driver: DriverId, core: CoreId, id: NodeId, completion: Completion) {
        let node = &self.nodes[id.0];
        if node.work.prints() {
            self.drivers[driver.0].drain();
            self.drivers[driver.0].printers -= 1;
        } else if trace::is_on() {
            self.drivers[driver.0].drain();
        }
        if let Some([started, ended]) = completion.times {
            node.event.stamp(Status::Running, || started);
            node.event.stamp(Status::Complete, || ended);
        }
        match completion.fault {
            None => self.end(id, None),
            Some(fault) => self.fail_on(driver, core, id, fault),
        }
    }

    /// Makes sure that the bell rings when there is next something to do.
    pub fn set_alarms(&mut self) {
        loop {
            self.drivers.iter_mut().for_each(|(_, it)| it.set_alarms());
            if !self.poll() {
                return;
            }
        }
    }

    /// The last command in each of a device's lanes.
    pub fn tails(&self, driver: DriverId) -> Vec<Event> {
        let driver = &self.drivers[driver.0];
        let tails = driver.busy().iter().filter_map(|core| driver.last(core));
        tails.map(|id| self.nodes[id.0].event.clone()).collect()
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        !self.unsettled.is_empty()
    }

    #[inline]
    pub fn is_busy(&self) -> bool {
        self.drivers.iter().any(|(_, it)| !it.busy().is_empty())
    }

    #[inline]
    pub fn is_watched(&self) -> bool {
        self.drivers.iter().any(|(_, it)| it.is_watched())
    }

    /// Whether a core is at work, and none is likely to be kept from it by a spinning host.
    #[inline]
    pub fn worth_spinning(&self) -> bool {
        let apart = |it: &Driver| it.busy().iter().all(|core| it.client.worth_spinning(core));
        self.is_busy() && self.drivers.iter().all(|(_, it)| apart(it))
    }
}
