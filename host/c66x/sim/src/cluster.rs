//! All of a SoC's cores on one thread, in step.
//!
//! They share one clock, so a launch on several cores takes the same simulated time whatever the
//! host is doing, and no core waits for a lock whose holder the host has descheduled.

use std::sync::Arc;
use std::time::Duration;

use sidecore_c66x_isa::{Address, Symbols};

use crate::{Core, CoreId, Error, Fault, MemoryCounters, Soc, Stop};

pub struct Cluster {
    soc: Arc<Soc>,
    members: Vec<Member>,
    now: u64,
}

struct Member {
    core: Core,
    state: State,
    /// When it last left reset.
    epoch: u64,
    /// What last went wrong, whether or not its handler took over.
    fault: Option<Fault>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    InReset,
    Running,
    Idle,
    /// At a fault that no handler took.
    Stuck,
}

impl Cluster {
    /// The most cycles by which one core should be ahead of another.
    pub const STEP: u64 = 512;

    /// Every core is held in reset.
    pub fn new(soc: Soc) -> Result<Self, Error> {
        let soc = Arc::new(soc);
        let member = |id| {
            Ok(Member {
                core: Core::new(soc.clone(), CoreId(id as u8))?,
                state: State::InReset,
                epoch: 0,
                fault: None,
            })
        };
        let members = (0..soc.l2.len())
            .map(member)
            .collect::<Result<_, Error>>()?;
        Ok(Self {
            soc,
            members,
            now: 0,
        })
    }

    pub fn soc(&self) -> &Soc {
        &self.soc
    }

    pub fn ids(&self) -> impl Iterator<Item = CoreId> + use<> {
        (0..self.members.len() as u8).map(CoreId)
    }

    pub fn core(&self, id: CoreId) -> &Core {
        &self.members[usize::from(id.0)].core
    }

    pub fn core_mut(&mut self, id: CoreId) -> &mut Core {
        &mut self.members[usize::from(id.0)].core
    }

    /// Cycles since the cluster was made.
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Holds a core in reset, where all its L2 is SRAM.
    pub fn stop(&mut self, id: CoreId) {
        let member = &mut self.members[usize::from(id.0)];
        member.core.reset(Address(0));
        (member.state, member.fault) = (State::InReset, None);
    }

    pub fn start(&mut self, id: CoreId, entry: Address, symbols: Symbols) {
        let member = &mut self.members[usize::from(id.0)];
        member.core.reset(entry);
        *member.core.symbols() = symbols;
        (member.state, member.epoch, member.fault) = (State::Running, self.now, None);
    }

    pub fn request_nmi(&mut self, id: CoreId) {
        self.members[usize::from(id.0)].core.request_nmi();
    }

    pub fn fault(&self, id: CoreId) -> Option<&Fault> {
        self.members[usize::from(id.0)].fault.as_ref()
    }

    /// Whether a core has stopped at a fault that silicon would not have noticed.
    pub fn is_stuck(&self, id: CoreId) -> bool {
        self.members[usize::from(id.0)].state == State::Stuck
    }

    /// Of all the cores together.
    pub fn memory_counters(&self) -> MemoryCounters {
        let each = self.members.iter().map(|it| it.core.counters().memory);
        each.fold(MemoryCounters::default(), |sum, one| MemoryCounters {
            l1p_misses: sum.l1p_misses + one.l1p_misses,
            l1d_misses: sum.l1d_misses + one.l1d_misses,
            l2_misses: sum.l2_misses + one.l2_misses,
            uncached_accesses: sum.uncached_accesses + one.uncached_accesses,
        })
    }

    /// Lets `cycles` pass, unless every core is asleep. Returns whether they did.
    pub fn run(&mut self, cycles: u64) -> bool {
        let (start, end) = (self.now, self.now + cycles);
        let mut is_awake = false;
        for member in &mut self.members {
            is_awake |= member.run(start, end);
        }
        if is_awake {
            self.now = end;
        }
        is_awake
    }
}

impl Member {
    fn now(&self) -> u64 {
        self.epoch + self.core.counters().cycles
    }

    fn run(&mut self, start: u64, end: u64) -> bool {
        if self.state == State::Idle && self.core.wait_for_event(Duration::ZERO) {
            self.core.sleep(start.saturating_sub(self.now()));
            self.state = State::Running;
        }
        if self.state != State::Running {
            return false;
        }
        match self.core.run(end.saturating_sub(self.now())) {
            Ok(Stop::Paused) => {}
            Ok(Stop::Idle) => self.state = State::Idle,
            Ok(Stop::Returned) => self.state = State::Stuck,
            Err(fault) => {
                self.fault = Some(fault);
                if !self.core.raise_exception() {
                    self.state = State::Stuck;
                }
            }
        }
        true
    }
}
