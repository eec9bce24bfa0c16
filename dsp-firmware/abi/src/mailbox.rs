//! Where everything lies in the mailbox, which fills the start of shared memory.
//!
//! | Part | How many | Written by |
//! |---|---|---|
//! | [`Setup`] | one | the host that starts the cores |
//! | [`Greeting`] and [`Export`]s | one | core 0, at boot |
//! | nap counter | one a core | that core |
//! | [`Activity`] and allowance | one a core | that core |
//! | generation | one a client | the host that holds the slot |
//! | [`Channel`] | one for each client and core | see there |

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::command::{Millis, Outcome};
use crate::{Address, CoreId, CoreSet, LINE, Position, Ring, Size, Slot, Span, Word};

/// Changes with any change to the mailbox or its messages. Both sides must have the same.
pub const VERSION: u32 = 3;
/// How many processes can use a device at once.
pub const CLIENTS: u32 = 8;
pub const MAX_EXPORTS: u32 = 256;

const COMMANDS: Size = Size(64 << 10);
const OUTCOMES: Size = Size(COMMANDS.0 / LINE.0 * Size::of::<Outcome>().0);
const OUTPUT: Size = Size(16 << 10);

/// What the cores are told before they start.
#[derive(Clone, Copy, Debug, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Setup {
    pub cores: u32,
    /// The most detailed level that the firmware should log, numbered as the `log` crate does.
    pub log_level: u32,
    /// These two are the board's, also where the cores only stand in for it.
    pub clock_mhz: u32,
    pub local_memory: Size,
}

/// What the firmware offers to kernels on each core.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Greeting {
    pub stack: Size,
    pub context: Size,
    pub local_memory: Size,
    pub exports: u32,
}

/// A function that loaded code may call. A name never changes its meaning.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Export {
    name: [u8; 44],
    pub address: Address,
}

impl Export {
    pub fn new(name: &str, address: Address) -> Self {
        let mut padded = [0; _];
        padded[..name.len()].copy_from_slice(name.as_bytes());
        Self {
            name: padded,
            address,
        }
    }

    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or(&[])
    }
}

/// A slot that one host process holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientId(pub u32);

impl ClientId {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..CLIENTS).map(Self)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Counts the claims of a slot; 0 if there has been none. Raising it cancels all of the slot's
/// work, and each core answers once it has let go of that.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(transparent)]
pub struct Generation(pub u32);

impl Generation {
    pub fn next(self) -> Self {
        Self(self.0.checked_add(1).unwrap_or(1))
    }
}

/// Counts a core's falling asleep and waking up, so that a host rings once for each nap.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(transparent)]
pub struct Nap(u32);

impl Nap {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }

    pub fn is_asleep(self) -> bool {
        self.0 % 2 == 1
    }
}

/// What a core is doing. It changes with every turn, so one that stays the same has hung.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(transparent)]
pub struct Activity(u32);

impl Activity {
    pub const BETWEEN_TURNS: Self = Self(0);
    /// It has crashed, or Linux has booted it and no host has started it yet.
    pub const OFF_DUTY: Self = Self(u32::MAX);

    #[inline]
    pub fn turn(number: u32, client: ClientId) -> Self {
        Self(number << 8 | (client.0 + 1))
    }

    /// Whose turn it is.
    pub fn client(self) -> Option<ClientId> {
        ClientId::all().find(|client| client.0 + 1 == self.0 & 0xff)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mailbox {
    start: Address,
    cores: u32,
}

impl Mailbox {
    const EXPORTS: Size = Size(2 * LINE.0);
    const GENERATIONS: Size = Size(Self::EXPORTS.0 + MAX_EXPORTS * Size::of::<Export>().0);
    const NAPS: Size = Size(Self::GENERATIONS.0 + CLIENTS * LINE.0);
    const ACTIVITIES: Size = Size(Self::NAPS.0 + CoreSet::CAPACITY * LINE.0);
    const CHANNELS: Size = Size(Self::ACTIVITIES.0 + CoreSet::CAPACITY * LINE.0);

    pub fn new(start: Address, cores: u32) -> Self {
        assert!((1..=CoreSet::CAPACITY).contains(&cores));
        Self { start, cores }
    }

    pub fn setup(start: Address) -> Slot<Setup> {
        Slot::at(start)
    }

    pub fn span(self) -> Span {
        let channels = Channel::SIZE * (CLIENTS * self.cores);
        Span::new(self.start, Self::CHANNELS + channels)
    }

    /// All that comes before the channels.
    pub fn head(self) -> Span {
        Span::new(self.start, Self::CHANNELS)
    }

    #[inline]
    pub fn cores(self) -> impl Iterator<Item = CoreId> {
        (0..self.cores).map(CoreId)
    }

    /// The firmware's [`VERSION`], which it writes last of all at boot. This word never moves.
    pub fn version(self) -> Word {
        Word::at(self.start + LINE)
    }

    pub fn greeting(self) -> Slot<Greeting> {
        Slot::at(self.version().span().end())
    }

    pub fn export(self, index: u32) -> Slot<Export> {
        assert!(index < MAX_EXPORTS);
        Slot::at(self.start + Self::EXPORTS + Size::of::<Export>() * index)
    }

    #[inline]
    pub fn generation(self, client: ClientId) -> Word<Generation> {
        Word::at(self.start + Self::GENERATIONS + LINE * client.0)
    }

    #[inline]
    pub fn nap(self, core: CoreId) -> Word<Nap> {
        Word::at(self.start + Self::NAPS + LINE * core.0)
    }

    #[inline]
    pub fn activity(self, core: CoreId) -> Word<Activity> {
        Word::at(self.start + Self::ACTIVITIES + LINE * core.0)
    }

    /// A core with no timer of its own says here how long the kernel that it is in may yet run.
    #[inline]
    pub fn allowance(self, core: CoreId) -> Word<Millis> {
        Word::at(self.activity(core).span().end())
    }

    #[inline]
    pub fn channel(self, client: ClientId, core: CoreId) -> Channel {
        let index = client.0 * self.cores + core.0;
        Channel(self.start + Self::CHANNELS + Channel::SIZE * index)
    }
}

/// The rings between one client and one core.
#[derive(Clone, Copy, Debug)]
pub struct Channel(Address);

/// Declares words by their line and their place in it.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $line:ident[$index:literal];)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(self) -> Word<$type> {
            Word::at(self.0 + LINE * Self::$line + Size::of::<u32>() * $index)
        }
    )*};
}

impl Channel {
    // Words that change with every command have lines apart from those that seldom do.
    const HOST_BUSY: u32 = 0;
    const HOST_QUIET: u32 = 1;
    const CORE_BUSY: u32 = 2;
    /// The one line with several writers: cores, each through its port's `update`.
    const CREW: u32 = 3;
    const WORDS: Size = Size(4 * LINE.0);
    const SIZE: Size = Size(Self::WORDS.0 + COMMANDS.0 + OUTCOMES.0 + OUTPUT.0);

    words! {
        /// The end of the last command that the host has written.
        submitted: Position = HOST_BUSY[0];
        /// The core rings the host when `completed` becomes exactly this.
        alarm: Position = HOST_QUIET[0];
        output_read: Position = HOST_QUIET[1];
        /// The ring stands still while this differs from `failures`.
        failures_heard: u32 = HOST_QUIET[2];
        /// The end of the last command that is over.
        completed: Position = CORE_BUSY[0];
        output_written: Position = CORE_BUSY[1];
        /// The generation that the core now serves.
        acknowledged: Generation = CORE_BUSY[2];
        /// How many commands have failed. Only those and timed ones get an [`Outcome`], which
        /// saves both sides a cache miss.
        failures: u32 = CORE_BUSY[3];
        /// Where the core last gave up waiting for room to print.
        output_abandoned: Position = CORE_BUSY[4];
        /// The end of the last command that failed.
        failed: Position = CORE_BUSY[5];
        /// How many cores are in the current command, or 0 while it is not open to helpers.
        crew: u32 = CREW[0];
        /// How many pieces of the open command no core has taken yet.
        unclaimed: u32 = CREW[1];
        /// The parts of the first [fault](crate::fault::Fault) that any of the crew has met.
        crew_cause: u32 = CREW[4];
        crew_place: u32 = CREW[5];
        crew_caller: u32 = CREW[6];
        crew_address: u32 = CREW[7];
    }

    pub fn span(self) -> Span {
        Span::new(self.0, Self::SIZE)
    }

    /// The cores that may join the crew. It changes only while there is none.
    #[inline]
    pub fn invited(self) -> Slot<CoreSet> {
        Slot::at(self.unclaimed().span().end())
    }

    #[inline]
    pub fn commands(self) -> Ring {
        Ring(Span::new(self.0 + Self::WORDS, COMMANDS))
    }

    /// The outcome of the command that starts at `command`.
    #[inline]
    pub fn outcome(self, command: Position) -> Slot<Outcome> {
        let line = self.commands().offset(command).0 / LINE.0;
        Slot::at(self.commands().0.end() + Size::of::<Outcome>() * line)
    }

    pub fn output(self) -> Ring {
        Ring(Span::new(self.commands().0.end() + OUTCOMES, OUTPUT))
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use std::collections::BTreeMap;
    use std::format;
    use std::string::String;

    use super::*;

    #[test]
    fn every_line_has_one_writer() {
        let mailbox = Mailbox::new(Address(0xa000_0000), 3);
        let mut writers = BTreeMap::<u32, String>::new();
        let mut writes = |writer: &str, start: Address, size: Size| {
            assert!(mailbox.span().contains(Span::new(start, size)));
            for line in start.0 / LINE.0..=(start.0 + size.0 - 1) / LINE.0 {
                assert_eq!(writers.entry(line).or_insert_with(|| writer.into()), writer);
            }
        };
        let word = Size(4);
        writes("boot", Mailbox::setup(mailbox.start).0, Size::of::<Setup>());
        writes("core 0", mailbox.version().0, word);
        writes("core 0", mailbox.greeting().0, Size::of::<Greeting>());
        writes(
            "core 0",
            mailbox.export(0).0,
            Size::of::<Export>() * MAX_EXPORTS,
        );
        for (client, core) in ClientId::all().flat_map(|c| mailbox.cores().map(move |k| (c, k))) {
            let (host, firmware) = (format!("host {}", client.0), format!("core {}", core.0));
            let channel = mailbox.channel(client, core);
            writes(&host, mailbox.generation(client).0, word);
            for position in [channel.submitted(), channel.alarm(), channel.output_read()] {
                writes(&host, position.0, word);
            }
            writes(&host, channel.commands().0.start, COMMANDS);
            writes(&firmware, mailbox.nap(core).0, word);
            writes(&firmware, mailbox.activity(core).0, word);
            writes(&firmware, channel.output_abandoned().0, word);
            writes(&firmware, channel.completed().0, word);
            writes(&firmware, channel.output_written().0, word);
            writes(&firmware, channel.acknowledged().0, word);
            writes(&firmware, channel.failures().0, word);
            writes(&firmware, channel.failed().0, word);
            writes(&firmware, mailbox.allowance(core).0, word);
            writes(&host, channel.failures_heard().0, word);
            writes("the lock", channel.crew_cause().0, word * 4);
            writes(&firmware, channel.outcome(Position(0)).0, OUTCOMES);
            writes(&firmware, channel.output().0.start, OUTPUT);
            writes("the lock", channel.crew().0, word);
            writes("the lock", channel.unclaimed().0, word);
            writes("the lock", channel.invited().0, Size::of::<CoreSet>());
        }
    }
}
