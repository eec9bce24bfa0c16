//! Sends kernels' `printf` messages and the firmware's log to the hosts.

use core::fmt::Write;

use log::{LevelFilter, Log, Metadata, Record};
use sidecore_abi::Size;
use sidecore_abi::command::Nanos;
use sidecore_abi::mailbox::{Channel, ClientId, Generation};
use sidecore_abi::output::{Header, Topic};
use zerocopy::IntoBytes;

use crate::{Monitor, Port};

const LONGEST_LOG_LINE: usize = 200;
/// How long other clients may be kept waiting for one that does not read its output.
const PATIENCE: Nanos = Nanos::micros(500_000);

/// Hands over each piece of a message in turn, as often as it is called.
pub type Parts<'a> = &'a dyn Fn(&mut dyn FnMut(&[u8]));

impl<P: Port> Monitor<P> {
    /// Sends a message of the [print service](sidecore_abi::kernel::PRINT).
    pub fn print(&self, client: ClientId, parts: Parts) -> i32 {
        self.deliver(client, Topic::PRINT, parts)
    }

    /// Waits for room, so nothing is lost unless the client has stopped reading while others need
    /// the core. Then it gives -1, and otherwise 0.
    pub(crate) fn deliver(&self, client: ClientId, topic: Topic, parts: Parts) -> i32 {
        let channel = self.mailbox.channel(client, self.port.core());
        let mut size = Size(0);
        parts(&mut |part| size.0 = size.0.saturating_add(Size::of_val(part).0));
        if size > channel.output().0.size - Size::of::<Header>() {
            return -1;
        }
        while !self.send_parts(channel, topic, size, parts) {
            if !self.serves(client) {
                return -1;
            }
            self.port.ring_host(client);
            let can_go_on = || self.has_room(channel, size) || !self.serves(client);
            if !self.is_wanted_besides(client) {
                self.wait_for(|| can_go_on() || self.is_wanted_besides(client));
                continue;
            }
            let shared = self.port.shared();
            let written = shared.load(channel.output_written());
            let is_new = || shared.load(channel.output_abandoned()) != written;
            if !self.spin(PATIENCE, is_new, can_go_on) {
                shared.store(channel.output_abandoned(), written);
                return -1;
            }
        }
        0
    }

    /// Whether another client waits for this core.
    fn is_wanted_besides(&self, client: ClientId) -> bool {
        let shared = self.port.shared();
        self.clients()
            .filter(|&other| other != client)
            .any(|other| {
                let channel = self.mailbox.channel(other, self.port.core());
                let generation = shared.load(self.mailbox.generation(other));
                generation != Generation::default()
                    && (generation != shared.load(channel.acknowledged())
                        || shared.load(channel.submitted()) != shared.load(channel.completed()))
            })
    }

    /// Whether the client's slot is still held by the one whose work this core has.
    fn serves(&self, client: ClientId) -> bool {
        let (shared, core) = (self.port.shared(), self.port.core());
        let served = shared.load(self.mailbox.channel(client, core).acknowledged());
        served != Generation::default() && served == shared.load(self.mailbox.generation(client))
    }

    pub(crate) fn unread(&self, channel: Channel) -> Size {
        let shared = self.port.shared();
        shared.load(channel.output_written()) - shared.load(channel.output_read())
    }

    fn has_room(&self, channel: Channel, size: Size) -> bool {
        self.unread(channel) <= channel.output().0.size - Size::of::<Header>() - size
    }

    fn send(&self, channel: Channel, topic: Topic, bytes: &[u8]) -> bool {
        self.send_parts(channel, topic, Size::of_val(bytes), &|out| out(bytes))
    }

    fn send_parts(&self, channel: Channel, topic: Topic, size: Size, parts: Parts) -> bool {
        if !self.has_room(channel, size) {
            return false;
        }
        let shared = self.port.shared();
        let at = shared.load(channel.output_written());
        let mut at = (channel.output()).write(shared, at, Header { topic, size }.as_bytes());
        let end = at + size;
        // Another core may have lengthened a string since it was measured.
        parts(&mut |part| {
            let part = &part[..part.len().min((end - at).bytes())];
            at = channel.output().write(shared, at, part);
        });
        shared.store(channel.output_written(), end);
        true
    }

    /// Makes this the firmware's logger, at the level that the host asked for.
    pub fn install_logger(&'static self)
    where
        P: Send + Sync,
    {
        if log::set_logger(self).is_ok() {
            log::set_max_level(self.log_level());
        }
    }

    pub fn log_level(&self) -> LevelFilter {
        let level = LevelFilter::iter().nth(self.setup.log_level as usize);
        level.unwrap_or(LevelFilter::Trace)
    }
}

impl<P: Port + Send + Sync> Log for Monitor<P> {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    /// Never waits: a line is cut if it is long, and dropped for a client whose ring is full.
    fn log(&self, record: &Record<'_>) {
        let mut line = heapless::String::<LONGEST_LOG_LINE>::new();
        let _ = line.write_fmt(*record.args());
        for client in self.clients().filter(|&client| self.serves(client)) {
            let channel = self.mailbox.channel(client, self.port.core());
            self.send(channel, Topic(record.level() as u32), line.as_bytes());
        }
    }

    fn flush(&self) {}
}
