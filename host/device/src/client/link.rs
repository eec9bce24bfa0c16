//! The host's end of the rings to one core. Whatever it reads from them it first checks.

use std::collections::VecDeque;

use sidecore_abi::command::{Command, Nanos, Terms};
use sidecore_abi::fault::Fault;
use sidecore_abi::mailbox::Channel;
use sidecore_abi::output::{Header, Topic};
use sidecore_abi::{Position, Size};
use zerocopy::{FromZeros, IntoBytes};

use crate::Window;
use crate::clock::{CoreClock, now};

/// The core, or a stray kernel, has written something impossible.
pub struct Corrupt;

/// How a command ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Completion {
    /// If it failed, the commands behind it have been taken back out of the ring, and none has run.
    pub fault: Option<Fault>,
    /// When a timed command started and ended, by the host's clock.
    pub times: Option<[Nanos; 2]>,
}

pub struct Link {
    channel: Channel,
    /// Commands whose outcomes have not been taken, oldest first.
    pending: VecDeque<Pending>,
    submitted: Position,
    /// As far as the core was last seen to have come.
    completed: Position,
    taken: Position,
    failures_heard: u32,
    /// As last seen.
    failures: u32,
    alarm: Position,
    output_read: Position,
    clock: CoreClock,
}

struct Pending {
    end: Position,
    /// Set if the command is timed.
    submitted_at: Option<Nanos>,
}

impl Link {
    /// For a channel whose core has just answered a new generation.
    pub fn new(window: &Window, channel: Channel) -> Self {
        let (start, output) = (
            window.load(channel.submitted()),
            window.load(channel.output_written()),
        );
        let failures = window.load(channel.failures_heard());
        window.store(channel.alarm(), start);
        window.store(channel.output_read(), output);
        Self {
            channel,
            pending: VecDeque::new(),
            submitted: start,
            completed: start,
            taken: start,
            failures_heard: failures,
            failures,
            alarm: start,
            output_read: output,
            clock: CoreClock::default(),
        }
    }

    /// Where the next command will start.
    pub fn submitted(&self) -> Position {
        self.submitted
    }

    /// Returns false if the ring has no room.
    #[inline]
    pub fn submit(&mut self, window: &Window, command: &Command<'_>, terms: Terms) -> bool {
        let (ring, end) = (self.channel.commands(), self.submitted + command.size());
        if end - self.taken > ring.0.size {
            return false;
        }
        let submitted_at = terms.timed.then(now);
        command.write(terms, window, ring, self.submitted);
        window.store(self.channel.submitted(), end);
        self.submitted = end;
        self.pending.push_back(Pending { end, submitted_at });
        true
    }

    /// The outcome of the oldest command, if it has one.
    #[inline]
    pub fn take(&mut self, window: &Window) -> Result<Option<Completion>, Corrupt> {
        let Some(&Pending { end, submitted_at }) = self.pending.front() else {
            return Ok(None);
        };
        if self.completed == self.taken {
            self.completed = window.load(self.channel.completed());
            self.failures = window.load(self.channel.failures());
        }
        let done = self.completed - self.taken;
        if done == Size(0) {
            return Ok(None);
        }
        if done < end - self.taken || done > self.submitted - self.taken {
            return Err(Corrupt);
        }
        let slot = self.channel.outcome(self.taken);
        self.pending.pop_front();
        self.taken = end;
        let failed =
            self.failures != self.failures_heard && window.load(self.channel.failed()) == end;
        if !failed && submitted_at.is_none() {
            return Ok(Some(Completion::default()));
        }
        let outcome = window.get(slot);
        if failed {
            self.take_back(window)?;
        }
        let run = [outcome.started, outcome.ended];
        Ok(Some(Completion {
            fault: failed.then_some(outcome.fault),
            times: submitted_at.map(|at| self.clock.convert(run, at, now())),
        }))
    }

    /// Empties the ring, which stands still after a failure, and lets it go on.
    #[cold]
    fn take_back(&mut self, window: &Window) -> Result<(), Corrupt> {
        if self.completed != self.taken || !self.is_intact(window) {
            return Err(Corrupt);
        }
        self.pending.clear();
        (self.submitted, self.failures_heard) = (self.taken, self.failures);
        window.store(self.channel.submitted(), self.submitted);
        window.store(self.channel.failures_heard(), self.failures_heard);
        Ok(())
    }

    /// Whether the words that only the host writes are as it left them.
    pub fn is_intact(&self, window: &Window) -> bool {
        window.load(self.channel.submitted()) == self.submitted
            && window.load(self.channel.alarm()) == self.alarm
            && window.load(self.channel.output_read()) == self.output_read
            && window.load(self.channel.failures_heard()) == self.failures_heard
    }

    /// Asks to be rung when the `index`-th of the pending commands is done.
    pub fn set_alarm(&mut self, window: &Window, index: usize) {
        let end = self.pending[index].end;
        if self.alarm != end {
            self.alarm = end;
            window.store(self.channel.alarm(), end);
        }
    }

    /// Hands over every record of output, and returns whether there was any.
    #[inline]
    pub fn drain(
        &mut self,
        window: &Window,
        mut sink: impl FnMut(Topic, &[u8]),
    ) -> Result<bool, Corrupt> {
        let (ring, written) = (
            self.channel.output(),
            window.load(self.channel.output_written()),
        );
        if written == self.output_read {
            return Ok(false);
        }
        let mut bytes = Vec::new();
        while self.output_read != written {
            let mut header = Header::new_zeroed();
            ring.read(window, self.output_read, header.as_mut_bytes());
            let start = self.output_read + Size::of::<Header>();
            if written - start > ring.0.size || header.size > written - start {
                return Err(Corrupt);
            }
            bytes.resize(header.size.bytes(), 0);
            ring.read(window, start, &mut bytes);
            sink(header.topic, &bytes);
            self.output_read = start + header.size;
        }
        window.store(self.channel.output_read(), written);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use sidecore_abi::mailbox::{ClientId, Mailbox};
    use sidecore_abi::{Address, CoreId, CoreSet, Span, Word};
    use sidecore_fuzz::{awkward, fuzz};

    use super::*;
    use crate::mapping::Mapping;

    /// No more outcomes come than there were commands, and no more output than the ring holds.
    #[test]
    fn fuzz_answers_of_the_firmware() {
        let mailbox = Mailbox::new(Address(0xa000_0000), 1);
        let mapping = Mapping::new(c"test", mailbox.span().size, mailbox.span()).unwrap();
        let (window, channel) = (mapping.window(), mailbox.channel(ClientId(0), CoreId(0)));
        fuzz("answers of the firmware", 20_000, |random| {
            let start = Position(awkward(random, 0) & !127);
            let words = Span::new(channel.span().start, Size(512));
            window.fill(words, &[0; _]);
            window.store(channel.submitted(), start);
            window.store(channel.output_written(), Position(awkward(random, 0)));
            let mut link = Link::new(window, channel);
            for _ in 0..8 {
                let (cores, timed) = (CoreSet::first(1), random.bool());
                assert!(link.submit(
                    window,
                    &Command::Marker,
                    Terms {
                        cores,
                        timed,
                        traced: false
                    }
                ));
            }
            let (ring, output) = (channel.output(), link.output_read);
            let end = ring.write(window, output, [0_u32, 4, 7, 1, 0].as_bytes());
            window.store(channel.output_written(), end);
            let done = start + Size(128 * random.u32(..=8));
            window.store(channel.completed(), done);
            window.store(channel.failed(), done);
            window.store(channel.failures(), random.u32(..2));

            for _ in 0..random.u32(..4) {
                let places = [
                    channel.completed().0 + Size(4 * random.u32(..6)),
                    channel.outcome(start).0 + Size(4 * random.u32(..8)),
                    ring.0.start + ring.offset(Position(output.0 & !3) + Size(4 * random.u32(..6))),
                ];
                let at = random.choice(places).unwrap();
                window.store(Word::at(at), awkward(random, window.load(Word::at(at))));
            }
            let mut printed = 0;
            let drained = link.drain(window, |_, bytes| {
                printed += bytes.len() + size_of::<Header>()
            });
            assert!(printed <= ring.0.size.bytes() + size_of::<Header>());
            let outcomes = Vec::from_iter(std::iter::from_fn(|| link.take(window).ok()?).take(9));
            assert!(outcomes.len() <= 8);
            let mut times = outcomes.iter().filter_map(|it| it.times);
            assert!(times.all(|[started, ended]| started <= ended));
            drained.is_ok() && !outcomes.is_empty()
        });
    }
}
