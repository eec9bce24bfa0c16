//! Every command that is not over, and what each waits for.
//!
//! A command whose dependencies all lie in one lane is seated behind them at once, so a queue
//! streams through the firmware with no round trip. Any other waits here, on one dependency at a
//! time.

mod lanes;
mod recovery;

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

pub use recovery::BETWEEN_AUDITS;
use sidecore_abi::command::Nanos;
use sidecore_device::now;
use slab::Slab;
use smallvec::SmallVec;

use super::driver::{Driver, Seat};
use super::order::Dependencies;
use super::work::{Garbage, HostWork, Route, Work};
use crate::event::Failure;
use crate::{Event, Result, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NodeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DriverId(pub(super) usize);

pub type Callback = Box<dyn FnOnce(Result<()>) + Send>;
pub type Call = Box<dyn FnOnce() + Send>;

struct Node {
    event: Event,
    work: Work,
    /// A user event has none.
    route: Option<Arc<Route>>,
    /// Kept while it is seated, in case it has to be taken back.
    waits_for: Dependencies,
    /// Commands to look at again when this one is seated or over.
    dependents: SmallVec<[NodeId; 2]>,
    seat: Option<Seat>,
    callbacks: Vec<(Status, Callback)>,
    /// A thread may be asleep until this is over.
    awaited: bool,
}

impl Node {
    fn route(&self) -> &Route {
        self.route.as_ref().expect("only a user event has no route")
    }
}

#[derive(Default)]
pub struct Graph {
    nodes: Slab<Node>,
    pub drivers: Slab<Driver>,
    /// Commands whose dependencies have changed.
    unsettled: VecDeque<NodeId>,
    /// Host work that nothing holds back.
    pub ready: VecDeque<NodeId>,
    /// The application's callbacks that are due.
    pub calls: VecDeque<Call>,
    /// How many callbacks are not yet due.
    pub callbacks: usize,
    /// Set when an awaited command ends.
    pub wake_waiters: bool,
    pub garbage: Garbage,
    audited: Nanos,
}

impl Graph {
    /// The event of the command that is added next.
    #[inline]
    pub fn next_event(&self, profiled: bool) -> Event {
        Event::new(NodeId(self.nodes.vacant_key()), profiled)
    }

    #[inline]
    pub fn add(
        &mut self,
        event: Event,
        work: Work,
        route: Option<Arc<Route>>,
        waits_for: Dependencies,
    ) {
        let id = self.insert(event, work, route, waits_for);
        self.consider(id);
        self.settle();
    }

    #[inline]
    fn insert(
        &mut self,
        event: Event,
        work: Work,
        route: Option<Arc<Route>>,
        waits_for: Dependencies,
    ) -> NodeId {
        NodeId(self.nodes.insert(Node {
            event,
            work,
            route,
            waits_for,
            dependents: SmallVec::new(),
            seat: None,
            callbacks: Vec::new(),
            awaited: false,
        }))
    }

    #[inline]
    fn settle(&mut self) {
        while let Some(id) = self.unsettled.pop_front() {
            self.consider(id);
        }
    }

    /// Starts a command, seats it behind its dependencies, or leaves it waiting for one of them.
    fn consider(&mut self, id: NodeId) {
        let waits_for = &mut self.nodes[id.0].waits_for;
        waits_for.update();
        let Some(latest) = waits_for.events.last().map(Event::node) else {
            return match waits_for.doom.take() {
                Some(failure) => self.end(id, Some(*failure)),
                None => self.start(id),
            };
        };
        if let Some(core) = self.lane_to_join(id) {
            return self.seat(id, core);
        }
        // Being seated is news only from a dependency that is not seated yet.
        let dependencies = self.nodes[id.0].waits_for.events.iter().map(Event::node);
        let unseated = dependencies
            .rev()
            .find(|it| self.nodes[it.0].seat.is_none());
        let blocker = unseated.unwrap_or(latest);
        self.nodes[blocker.0].dependents.push(id);
        self.watch(blocker);
    }

    fn start(&mut self, id: NodeId) {
        let node = &self.nodes[id.0];
        match &node.work {
            Work::Elsewhere => self.reach(id, Status::Submitted),
            Work::Host(_) => {
                self.reach(id, Status::Submitted);
                self.ready.push_back(id);
            }
            Work::Native(_) => {
                self.reach(id, Status::Submitted);
                super::native::hand_over(id);
            }
            Work::Device(_) if node.work.is_marker() => {
                self.reach(id, Status::Submitted);
                self.reach(id, Status::Running);
                self.end_host_work(id);
            }
            Work::Device(work) if work.awaits_migration(node.route().site) => {
                let migration = HostWork::migrating(work.uses.to_vec(), node.route().site);
                self.precede(id, migration);
            }
            Work::Device(_) => {
                let Route { driver, cores, .. } = *node.route();
                if !self.drivers[driver.0].busy().is_empty() {
                    self.poll_driver(driver);
                }
                let client = &mut self.drivers[driver.0].client;
                if client.stopped().is_some()
                    && let Err(error) = self.restart(driver)
                {
                    return self.fail(id, error);
                }
                self.seat(id, self.drivers[driver.0].least_busy(cores));
            }
        }
    }

    /// Has a command that was about to start wait for `work`.
    #[cold]
    fn precede(&mut self, id: NodeId, work: HostWork) {
        let (event, route) = (self.next_event(false), self.nodes[id.0].route.clone());
        let first = self.insert(
            event.clone(),
            Work::Host(work),
            route,
            Dependencies::default(),
        );
        self.nodes[first.0].dependents.push(id);
        self.nodes[id.0].waits_for.events.push(event);
        self.start(first);
    }

    /// Takes ready host work that `wanted` accepts. Its taker then calls [`Self::end_host_work`].
    #[inline]
    pub fn take_host_work(&mut self, wanted: fn(&HostWork) -> bool) -> Option<(NodeId, HostWork)> {
        let is_wanted =
            |id: &NodeId| matches!(&self.nodes[id.0].work, Work::Host(it) if wanted(it));
        let id = self.ready.remove(self.ready.iter().position(is_wanted)?)?;
        Some((id, self.begin_host_work(id)))
    }

    #[inline]
    pub fn begin_host_work(&mut self, id: NodeId) -> HostWork {
        self.reach(id, Status::Running);
        match mem::replace(&mut self.nodes[id.0].work, Work::Elsewhere) {
            Work::Host(work) | Work::Native(work) => work,
            _ => unreachable!("only the host's work is handed to its threads"),
        }
    }

    #[inline]
    pub fn end_host_work(&mut self, id: NodeId) {
        self.nodes[id.0].event.stamp(Status::Complete, now);
        self.end(id, None);
    }

    /// Sets a user event's status, but frees no command yet. Gives the callbacks that fall due.
    pub fn announce(&mut self, event: &Event, failure: Option<Failure>) -> VecDeque<Call> {
        let earlier = self.calls.len();
        failure.into_iter().for_each(|it| event.set_failure(it));
        self.reach(event.node(), Status::Complete);
        self.calls.split_off(earlier)
    }

    pub fn end_user_event(&mut self, event: &Event, failure: Option<Failure>) {
        self.end(event.node(), failure);
    }

    #[inline]
    fn reach(&mut self, id: NodeId, status: Status) {
        let node = &mut self.nodes[id.0];
        if node.event.reached() >= status {
            return;
        }
        if status != Status::Complete {
            node.event.stamp(status, now);
        }
        node.event.set(status);
        if node.callbacks.is_empty() {
            return;
        }
        node.callbacks.sort_by_key(|(trigger, _)| *trigger);
        for (_, callback) in node
            .callbacks
            .extract_if(.., |(trigger, _)| *trigger <= status)
        {
            let outcome = node.event.report();
            self.calls.push_back(Box::new(move || callback(outcome)));
            self.callbacks -= 1;
        }
    }

    #[inline]
    fn end(&mut self, id: NodeId, failure: Option<Failure>) {
        let node = &self.nodes[id.0];
        if let Work::Device(_) = node.work {
            let site = node.route().site;
            if node.seat.is_some() {
                node.work.hand_back(site);
            }
            if let Some(mistakes) = node.work.mistakes(site) {
                mistakes.iter().for_each(|it| self.report(id, it));
            }
        }
        if let Some(failure) = failure {
            self.nodes[id.0].event.set_failure(failure);
        }
        self.reach(id, Status::Complete);
        let node = self.nodes.remove(id.0);
        self.wake_waiters |= node.awaited;
        node.dependents
            .iter()
            .for_each(|&it| self.unsettled.push_back(it));
        node.work.discard(node.route, &mut self.garbage);
    }

    pub fn call_back(&mut self, event: &Event, trigger: Status, callback: Callback) {
        if event.reached() >= trigger {
            let outcome = event.report();
            return self.calls.push_back(Box::new(move || callback(outcome)));
        }
        self.nodes[event.node().0]
            .callbacks
            .push((trigger, callback));
        self.callbacks += 1;
        self.watch(event.node());
    }

    /// Notes that a thread is about to sleep until `event`, which is not over, is.
    pub fn await_end(&mut self, event: &Event) {
        if !mem::replace(&mut self.nodes[event.node().0].awaited, true) {
            self.watch(event.node());
        }
    }
}
