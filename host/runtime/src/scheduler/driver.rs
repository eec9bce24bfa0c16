//! The commands that one device has been given, by core.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use sidecore_abi::command::{Command, Terms};
use sidecore_abi::{CoreId, CoreSet};
use sidecore_device::{Client, Completion, trace};

use super::NodeId;
use crate::printf;

pub struct Driver {
    pub client: Client,
    lanes: Vec<Lane>,
    /// The cores whose lanes are not empty.
    busy: CoreSet,
    /// How many seated commands may print.
    pub printers: usize,
}

/// The commands that one core will run, in order.
#[derive(Default)]
struct Lane {
    seated: VecDeque<NodeId>,
    /// How many of them are in the core's ring. The rest wait for room.
    sent: usize,
    retired: u64,
    /// The numbers of the commands whose end the host must not sleep through.
    watched: BinaryHeap<Reverse<u64>>,
}

/// A command's place in a lane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Seat {
    pub core: CoreId,
    number: u64,
}

impl Driver {
    pub fn new(client: Client, cores: u32) -> Self {
        Self {
            client,
            lanes: (0..cores).map(|_| Lane::default()).collect(),
            busy: CoreSet::default(),
            printers: 0,
        }
    }

    #[inline]
    pub fn busy(&self) -> CoreSet {
        self.busy
    }

    /// The first of the cores with least to do. Favouring one core keeps that one awake.
    #[inline]
    pub fn least_busy(&self, cores: CoreSet) -> CoreId {
        let idle = cores.iter().find(|&core| !self.busy.contains(core));
        let load = |core: &CoreId| self.lanes[core.index()].seated.len();
        idle.or_else(|| cores.iter().min_by_key(load))
            .expect("a device has a core")
    }

    /// Whether a command may as well follow `seat` in its lane: nothing else has been put behind
    /// it, or no other core is free either.
    #[inline]
    pub fn is_good_to_follow(&self, seat: Seat, cores: CoreSet) -> bool {
        let lane = &self.lanes[seat.core.index()];
        let is_last = seat.number + 1 == lane.retired + lane.seated.len() as u64;
        cores.contains(seat.core) && (is_last || self.busy.contains(self.least_busy(cores)))
    }

    #[inline]
    pub fn seat(&mut self, core: CoreId, node: NodeId) -> Seat {
        let lane = &mut self.lanes[core.index()];
        let number = lane.retired + lane.seated.len() as u64;
        lane.seated.push_back(node);
        self.busy.insert(core);
        Seat { core, number }
    }

    /// Moves commands into the ring of `core` while it has room.
    #[inline]
    pub fn send<'a>(&mut self, core: CoreId, command_of: impl Fn(NodeId) -> (Command<'a>, Terms)) {
        let lane = &mut self.lanes[core.index()];
        while let Some((command, terms)) = lane.seated.get(lane.sent).map(|&it| command_of(it))
            && self.client.submit(core, &command, terms)
        {
            lane.sent += 1;
        }
    }

    /// Whether commands of `core` wait for room.
    #[inline]
    pub fn is_backed_up(&self, core: CoreId) -> bool {
        let lane = &self.lanes[core.index()];
        lane.sent < lane.seated.len()
    }

    #[inline]
    pub fn first(&self, core: CoreId) -> Option<NodeId> {
        self.lanes[core.index()].seated.front().copied()
    }

    pub fn last(&self, core: CoreId) -> Option<NodeId> {
        self.lanes[core.index()].seated.back().copied()
    }

    /// The first command of `core`, if it is done.
    #[inline]
    pub fn take(&mut self, core: CoreId) -> Option<(NodeId, Completion)> {
        let completion = self.client.take(core)?;
        Some((self.unseat(core)?, completion))
    }

    /// Removes the first command of `core`.
    #[inline]
    pub fn unseat(&mut self, core: CoreId) -> Option<NodeId> {
        let lane = &mut self.lanes[core.index()];
        let node = lane.seated.pop_front()?;
        lane.sent = lane.sent.saturating_sub(1);
        lane.retired += 1;
        while lane.watched.peek().is_some_and(|it| it.0 < lane.retired) {
            lane.watched.pop();
        }
        if lane.seated.is_empty() {
            self.busy.remove(core);
        }
        Some(node)
    }

    /// Prints and logs what the cores have sent. Helpers print too, whether or not they are busy.
    #[inline]
    pub fn drain(&mut self) {
        let everyone = || CoreSet::first(self.lanes.len() as u32);
        let cores = if self.printers > 0 || trace::is_on() {
            everyone()
        } else {
            self.busy
        };
        let mut text = Vec::new();
        for core in cores.iter() {
            let print = |memory: &_, message: &[u8]| {
                if crate::ti::names_cores() {
                    text.extend(format!("[core {}] ", core.0).bytes());
                }
                printf::format(memory, message, &mut text);
            };
            self.client.drain(core, print);
        }
        if !text.is_empty() {
            printf::emit(&text);
        }
    }

    pub fn watch(&mut self, seat: Seat) {
        self.lanes[seat.core.index()]
            .watched
            .push(Reverse(seat.number));
    }

    /// Whether something on the host depends on hearing from a core soon.
    #[inline]
    pub fn is_watched(&self) -> bool {
        let watched = |core: CoreId| !self.lanes[core.index()].watched.is_empty();
        self.busy
            .iter()
            .any(|core| watched(core) || self.is_backed_up(core))
    }

    /// Has each busy core ring at the next point where the host has something to do.
    pub fn set_alarms(&mut self) {
        for core in self.busy.iter() {
            let lane = &self.lanes[core.index()];
            // A full ring is topped up while the core still has the other half to work on.
            let latest = match self.is_backed_up(core) {
                true => lane.sent / 2,
                false => lane.sent - 1,
            };
            let watched = lane.watched.peek().map(|it| it.0 - lane.retired);
            let index = watched.map_or(latest, |it| it.min(latest as u64) as usize);
            self.client.set_alarm(core, index);
        }
    }
}
