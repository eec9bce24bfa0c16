//! Whatever a host writes to the mailbox, the monitor stays within shared memory and starts kernels
//! only as their ABI says. The other direction is fuzzed in `sidecore-device`.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::NonNull;

use sidecore_abi::command::{Command, Launch, Millis, Nanos, Terms, Transfer};
use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::kernel::{Groups, Range};
use sidecore_abi::mailbox::{ClientId, Generation, Mailbox, Setup};
use sidecore_abi::*;
use sidecore_fuzz::{awkward, fuzz};
use sidecore_monitor::{Arena, Monitor, Port};
use zerocopy::FromZeros;

const SHARED: Span = Span::new(Address(0xa000_0000), Size(2 << 20));
const FREE: Span = Span::new(Address(0xa01f_0000), Size(64 << 10));
const CORES: u32 = 2;
/// How often the monitor may look at the clock or end a turn in one case.
const FUEL: u64 = 400;

/// Unwinds a monitor that has nothing more to do.
struct Enough;

struct Core<'w> {
    window: &'w Window,
    clock: Cell<u64>,
    /// What the host does when the core first has nothing to do.
    host: Cell<Option<&'w mut dyn FnMut()>>,
}

impl Port for Core<'_> {
    type Caches = Coherent;
    type CoreData = ();

    const SPIN: Nanos = Nanos(0);
    const WORTH_SHARING: Nanos = Nanos(0);

    fn shared(&self) -> &Window {
        self.window
    }

    fn core(&self) -> CoreId {
        CoreId(0)
    }

    fn now(&self) -> Nanos {
        self.attend();
        Nanos::micros(100 * self.clock.get())
    }

    fn update(&self, word: Word, mut change: impl FnMut(u32) -> Option<u32>) -> Option<u32> {
        let old = self.window.load(Word::at(word.0));
        self.window.store(word, change(old)?);
        Some(old)
    }

    fn ring_core(&self, core: CoreId) {
        assert!(core.0 < CORES);
    }

    fn ring_host(&self, _: ClientId) {}

    fn sleep_unless(&self, _: impl FnOnce() -> bool) {
        self.host.take().unwrap_or_else(|| resume_unwind(Box::new(Enough)))();
    }

    fn attend(&self) {
        if self.clock.replace(self.clock.get() + 1) > FUEL {
            resume_unwind(Box::new(Enough));
        }
    }

    fn invalidate_code(&self, code: Span) {
        assert!(SHARED.contains(code));
    }

    fn call(
        &self,
        launch: &Launch,
        _: &[u8],
        groups: Groups,
        _: Option<Nanos>,
    ) -> Result<(), Fault> {
        self.attend();
        assert!(SHARED.contains(Span::new(launch.entry, Size(1))));
        assert!((1..=groups.num_groups[0] - groups.first[0]).contains(&groups.count));
        for d in 0..3 {
            let start = u64::from(groups.first[d]) * u64::from(launch.range.local_size[d]);
            let end = start + u64::from(groups.local_size[d]);
            assert!(start < end && end <= launch.range.global_size[d].into());
        }
        match self.clock.get() % 97 {
            0 => Err(Fault::new(Cause::TRAP)),
            _ => Ok(()),
        }
    }
}

#[test]
fn fuzz_commands_to_the_firmware() {
    let memory = NonNull::from(vec![0_u64; SHARED.size.bytes() / 8].leak()).cast();
    // SAFETY: the memory is large enough and never freed.
    let window = &unsafe { Window::new(memory, SHARED, Coherent) };
    let (mailbox, client) = (Mailbox::new(SHARED.start, CORES), ClientId(0));
    let launch = Launch {
        entry: FREE.start,
        code: FREE,
        range: Range {
            dimensions: 2,
            offset: [0; 3],
            global_size: [10, 3, 1],
            local_size: [4, 2, 1],
        },
        limit: Millis(5),
        ..Launch::new_zeroed()
    };
    let (from, rest) = FREE.split(Size(256));
    let commands = [
        Command::Launch(launch, &[7; 100]),
        Command::Copy(Transfer { from, to: rest.start }),
        Command::Fill(from, &[1, 2]),
        Command::Marker,
    ];
    fuzz("commands to the firmware", 20_000, |random| {
        let clear = |span| window.fill(span, &[0; _]);
        clear(mailbox.head());
        window.put(Mailbox::setup(SHARED.start), &Setup { cores: CORES, ..Setup::new_zeroed() });
        window.store(mailbox.generation(client), Generation(1));
        let channels = [0, 1].map(|core| mailbox.channel(client, CoreId(core)));
        // The words, and as much of the ring as the commands take.
        let used = channels.map(|it| it.span().split(LINE * 12).0);
        used.into_iter().for_each(clear);

        // The first thing that a core does for a client is to drop what its ring holds. So the
        // commands come once it has done that, and would go to sleep.
        let mut host = || {
            for (channel, used) in channels.into_iter().zip(used) {
                let mut at = Position(0);
                for _ in 0..4 {
                    let command = random.choice(commands).unwrap();
                    let terms =
                        Terms { cores: CoreSet::first(CORES), timed: random.bool(), traced: false };
                    command.write(terms, window, channel.commands(), at);
                    at = at + command.size();
                }
                window.store(channel.submitted(), at);
                for _ in 0..1 << random.u32(..6) {
                    let line = used.start + LINE * random.u32(..12);
                    let at = line + Size(4 * random.u32(..24));
                    window.store(Word::at(at), awkward(random, window.load(Word::at(at))));
                }
            }
        };
        let monitor =
            Monitor::new(Core { window, clock: Cell::new(0), host: Cell::new(Some(&mut host)) });
        let (stack, local_memory, context) = Default::default();
        let serve = || monitor.serve(Arena { stack, local_memory, context });
        let Err(end) = catch_unwind(AssertUnwindSafe(serve));
        assert!(end.is::<Enough>());
        window.load(channels[0].completed()) != Position(0)
    });
}
