use core::sync::atomic::{Ordering, fence};

use sidecore_abi::CoreId;
use sidecore_abi::command::Nanos;
use sidecore_abi::mailbox::{self, Activity, ClientId, Export, Greeting, Mailbox, Setup};

use crate::worker::Worker;
use crate::{Arena, Port};

/// How often a spinning core looks for work between two looks at the clock, which cost more.
const LOOKS: u32 = 8;

/// What all the cores of a device have in common.
pub struct Monitor<P> {
    pub(crate) port: P,
    pub(crate) mailbox: Mailbox,
    pub(crate) setup: Setup,
}

impl<P: Port> Monitor<P> {
    pub fn new(port: P) -> Self {
        let start = port.shared().span().start;
        let setup = port.shared().get(Mailbox::setup(start));
        Self {
            port,
            mailbox: Mailbox::new(start, setup.cores),
            setup,
        }
    }

    pub fn port(&self) -> &P {
        &self.port
    }

    #[inline]
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn mailbox(&self) -> Mailbox {
        self.mailbox
    }

    /// Tells hosts what this firmware offers. One core does so, before it serves.
    pub fn greet(&self, arena: Arena, exports: impl IntoIterator<Item = Export>) {
        let shared = self.port.shared();
        let mut greeting = Greeting {
            stack: arena.stack,
            context: arena.context.size,
            local_memory: arena.local_memory.size,
            exports: 0,
        };
        for export in exports {
            shared.put(self.mailbox.export(greeting.exports), &export);
            greeting.exports += 1;
        }
        shared.put(self.mailbox.greeting(), &greeting);
        shared.store(self.mailbox.version(), mailbox::VERSION);
    }

    /// Runs the calling core's command loop.
    pub fn serve(&self, arena: Arena) -> ! {
        let mut worker = Worker::new(self, arena);
        self.declare(Activity::BETWEEN_TURNS);
        loop {
            if !worker.take_turns() {
                self.wait_for(|| worker.has_work());
            }
        }
    }

    #[inline]
    pub(crate) fn clients(&self) -> impl Iterator<Item = ClientId> + use<P> {
        (0..P::CLIENTS).map(ClientId)
    }

    #[inline]
    pub(crate) fn declare(&self, activity: Activity) {
        let word = self.mailbox.activity(self.port.core());
        self.port.shared().store(word, activity);
    }

    /// Returns whether `ready` came to hold while `go_on` did and the time lasted.
    #[inline]
    pub(crate) fn spin(
        &self,
        time: Nanos,
        go_on: impl Fn() -> bool,
        ready: impl Fn() -> bool,
    ) -> bool {
        let since = self.port.now();
        while go_on() && self.port.now().since(since) < time {
            for _ in 0..LOOKS {
                if ready() {
                    return true;
                }
                self.port.relax();
            }
        }
        false
    }

    /// Spins for a bounded time and then sleeps. It may return before `ready` holds.
    pub(crate) fn wait_for(&self, ready: impl Fn() -> bool) {
        if self.spin(P::SPIN, || self.port.worth_spinning(), &ready) {
            return;
        }
        self.port.sleep_unless(|| {
            self.toggle_nap();
            // Either we see the work, or whoever brings it sees that we sleep.
            fence(Ordering::SeqCst);
            ready()
        });
        self.toggle_nap();
    }

    #[inline(always)]
    fn toggle_nap(&self) {
        let (shared, nap) = (self.port.shared(), self.mailbox.nap(self.port.core()));
        shared.store(nap, shared.load(nap).next());
    }

    fn is_asleep(&self, core: CoreId) -> bool {
        self.port.shared().load(self.mailbox.nap(core)).is_asleep()
    }

    /// Sets right what a kernel that was stopped inside a service may have left.
    #[cold]
    pub(crate) fn wake_up(&self) {
        if self.is_asleep(self.port.core()) {
            self.toggle_nap();
        }
    }

    /// Rings those of `cores` that would otherwise sleep through what was just written.
    pub(crate) fn wake(&self, cores: impl IntoIterator<Item = CoreId>) {
        fence(Ordering::SeqCst);
        for core in cores {
            if self.is_asleep(core) {
                self.port.ring_core(core);
            }
        }
    }
}
