//! Tells a client how this core's time goes, for a command that is traced.

use sidecore_abi::command::{Nanos, Terms};
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::output::{Occupation, Stint, Topic};
use sidecore_abi::{CoreId, Position};
use zerocopy::IntoBytes;

use crate::{Monitor, Port};

/// Which command is meant: whose it is, and where it lies in which core's ring.
pub type Whereabouts = (ClientId, (CoreId, Position));

/// When the current lap began, if the command is traced.
pub struct Stopwatch(Option<Nanos>);

impl Stopwatch {
    #[inline(always)]
    pub fn start(port: &impl Port, terms: Terms) -> Self {
        Self(terms.traced.then(|| port.now()))
    }

    #[inline(always)]
    pub fn lap<P: Port>(
        &mut self,
        monitor: &Monitor<P>,
        command: Whereabouts,
        occupation: Occupation,
        pieces: u32,
    ) {
        if let Some(began) = self.0 {
            self.0 = Some(report(monitor, command, occupation, pieces, began));
        }
    }
}

/// Gives the time afterwards.
#[cold]
#[inline(never)]
fn report<P: Port>(
    monitor: &Monitor<P>,
    (client, (lead, command)): Whereabouts,
    occupation: Occupation,
    pieces: u32,
    began: Nanos,
) -> Nanos {
    let stint = Stint {
        began,
        ended: monitor.port.now(),
        lead: lead.0,
        command,
        occupation,
        pieces,
    };
    if occupation == Occupation::CACHES || pieces != 0 {
        monitor.deliver(client, Topic::STINT, &|out| out(stint.as_bytes()));
    }
    // The host is called early, so that it makes room before this core has to wait for any.
    let channel = monitor.mailbox.channel(client, monitor.port.core());
    if monitor.unread(channel).0 > channel.output().0.size.0 / 2 {
        monitor.port.ring_host(client);
    }
    monitor.port.now()
}
