//! How cores divide one command among themselves.

use core::ops::Range;

use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::mailbox::{Channel, ClientId};
use sidecore_abi::{Address, CoreId, CoreSet};

use crate::{Monitor, Port};

/// The cores at work on the current command of one channel.
pub struct Crew<'p, P> {
    pub port: &'p P,
    pub channel: Channel,
}

impl<'p, P: Port> Crew<'p, P> {
    pub fn of(monitor: &'p Monitor<P>, client: ClientId, lead: CoreId) -> Self {
        Self {
            port: &monitor.port,
            channel: monitor.mailbox.channel(client, lead),
        }
    }

    /// Starts a command, which for now only its lead works on.
    pub fn begin(&self, pieces: u32) {
        self.port.shared().store(self.channel.unclaimed(), pieces);
    }

    pub fn open(&self, invited: CoreSet) {
        self.port.shared().put(self.channel.invited(), &invited);
        self.port.shared().store(self.channel.crew(), 1);
    }

    /// Ends the invitation, unless a helper is still at work.
    pub fn close(&self) -> bool {
        let alone = |members| (members == 1).then_some(0);
        self.port.update(self.channel.crew(), alone).is_some()
    }

    pub fn members(&self) -> u32 {
        self.port.shared().load(self.channel.crew())
    }

    pub fn unclaimed(&self) -> u32 {
        self.port.shared().load(self.channel.unclaimed())
    }

    pub fn wants(&self, helper: CoreId) -> bool {
        let invited = || self.port.shared().get(self.channel.invited());
        self.members() != 0 && self.unclaimed() != 0 && invited().contains(helper)
    }

    /// If this succeeds, the command stays current until the helper leaves.
    pub fn join(&self) -> bool {
        let if_open = |members: u32| members.checked_add(1).filter(|_| members != 0);
        self.port.update(self.channel.crew(), if_open).is_some()
    }

    /// Returns whether the lead is now alone.
    pub fn leave(&self) -> bool {
        let fewer = |members: u32| members.checked_sub(1);
        self.port.update(self.channel.crew(), fewer) == Some(2)
    }

    /// Takes the next few of a command's `pieces`. `share` says how many, given what is left.
    pub fn claim(&self, pieces: u32, share: impl Fn(u32) -> u32) -> Option<Range<u32>> {
        let mut taken = 0;
        let rest = |left| {
            taken = (1..=pieces)
                .contains(&left)
                .then(|| share(left).clamp(1, left))?;
            Some(left - taken)
        };
        let first = pieces - self.port.update(self.channel.unclaimed(), rest)?;
        Some(first..first + taken)
    }

    /// Ends the command for a fault. The first one counts.
    #[cold]
    pub fn fail(&self, fault: Fault) {
        let if_first = |cause| (Cause(cause) == Cause::NONE).then_some(fault.cause.0);
        if self
            .port
            .update(self.channel.crew_cause(), if_first)
            .is_some()
        {
            for (word, Address(value)) in [
                (self.channel.crew_place(), fault.place),
                (self.channel.crew_caller(), fault.caller),
                (self.channel.crew_address(), fault.address),
            ] {
                self.port.update(word, |_| Some(value));
            }
        }
        self.abandon();
    }

    /// For the lead, once it is alone: how the command went. This readies the crew for the next.
    pub fn take_outcome(&self) -> Result<(), Fault> {
        let shared = self.port.shared();
        let cause = Cause(shared.load(self.channel.crew_cause()));
        if cause == Cause::NONE {
            return Ok(());
        }
        shared.store(self.channel.crew_cause(), Cause::NONE.0);
        Err(Fault {
            cause,
            place: Address(shared.load(self.channel.crew_place())),
            caller: Address(shared.load(self.channel.crew_caller())),
            address: Address(shared.load(self.channel.crew_address())),
        })
    }

    /// Drops the pieces that no core has started.
    pub fn abandon(&self) {
        self.port.update(self.channel.unclaimed(), |_| Some(0));
    }
}
