//! Tells a client how this core's time goes, for a command that is traced.

use sidecore_abi::command::Nanos;
use sidecore_abi::output::{Occupation, Stint, Topic};
use zerocopy::IntoBytes;

use crate::job::{Job, Place};
use crate::{Monitor, Port};

pub struct Stopwatch<'a, P> {
    monitor: &'a Monitor<P>,
    place: &'a Place,
    /// If the command is traced.
    began: Option<Nanos>,
}

impl<'a, P: Port> Stopwatch<'a, P> {
    #[inline(always)]
    pub fn start(monitor: &'a Monitor<P>, job: &'a Job<'_>) -> Self {
        Self {
            monitor,
            place: &job.place,
            began: job.terms.traced.then(|| monitor.port.now()),
        }
    }

    #[inline(always)]
    pub fn stop(self, occupation: Occupation, pieces: u32) {
        if let Some(began) = self.began {
            report(self.monitor, self.place, occupation, pieces, began);
        }
    }
}

#[cold]
#[inline(never)]
fn report<P: Port>(
    monitor: &Monitor<P>,
    place: &Place,
    occupation: Occupation,
    pieces: u32,
    began: Nanos,
) {
    let stint = Stint {
        began,
        ended: monitor.port.now(),
        lead: place.lead.0,
        command: place.position,
        occupation,
        pieces,
    };
    if occupation == Occupation::CACHES || pieces != 0 {
        monitor.deliver(place.client, Topic::STINT, &|out| out(stint.as_bytes()));
    }
    // The host is called early, so that it makes room before this core has to wait for any.
    let channel = monitor.mailbox.channel(place.client, monitor.port.core());
    if monitor.unread(channel).0 > channel.output().0.size.0 / 2 {
        monitor.port.ring_host(place.client);
    }
}
