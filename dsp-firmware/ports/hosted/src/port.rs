use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use nix::sched::sched_getcpu;
use nix::time::ClockId;
use sidecore_abi::command::{Launch, Nanos};
use sidecore_abi::fault::Fault;
use sidecore_abi::futex::Party;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::{ClientId, Mailbox};
use sidecore_abi::{Coherent, CoreId, Span, Window, Word};
use sidecore_monitor::Port;
use sidecore_services as services;
use sidecore_wake::Huddle;

use crate::{escape, placement, signals};

thread_local! {
    static HUDDLE: Cell<Huddle> = Cell::default();
    static CORE: Cell<CoreId> = const { Cell::new(CoreId(0)) };
}

pub fn become_core(core: CoreId, kernel_stack: Span) -> io::Result<()> {
    CORE.set(core);
    escape::KERNEL_STACK.set(kernel_stack);
    signals::catch()
}

pub struct Hosted {
    shared: Window,
    mailbox: Mailbox,
    host: Window,
}

impl Hosted {
    pub fn new(shared: Window, host: Window) -> Self {
        let start = shared.span().start;
        let mailbox = Mailbox::new(start, shared.get(Mailbox::setup(start)).cores);
        Self {
            shared,
            mailbox,
            host,
        }
    }

    fn party(&self, core: CoreId) -> &Party {
        Party::of_core(&self.shared, self.mailbox, core)
    }
}

impl Port for Hosted {
    type Caches = Coherent;
    type CoreData = services::CoreData<Self>;

    const CLIENTS: u32 = 1;
    const SPIN: Nanos = Nanos::micros(50);
    const WORTH_SHARING: Nanos = Nanos::micros(40);

    #[inline]
    fn shared(&self) -> &Window {
        &self.shared
    }

    #[inline]
    fn core(&self) -> CoreId {
        CORE.get()
    }

    /// The host's own clock, so its times need no conversion.
    #[inline]
    fn now(&self) -> Nanos {
        let now = ClockId::CLOCK_MONOTONIC
            .now()
            .expect("Linux has this clock");
        Nanos(Duration::from(now).as_nanos() as u64)
    }

    #[inline]
    fn update(&self, word: Word, change: impl FnMut(u32) -> Option<u32>) -> Option<u32> {
        self.shared
            .atomic(word)
            .try_update(SeqCst, SeqCst, change)
            .ok()
    }

    fn ring_core(&self, core: CoreId) {
        self.party(core).bell.ring();
    }

    fn ring_host(&self, _: ClientId) {
        Party::of_host(&self.host).bell.ring();
    }

    fn sleep_unless(&self, has_work: impl FnOnce() -> bool) {
        let bell = &self.party(self.core()).bell;
        let ticket = bell.ticket();
        if !has_work() {
            let host = &Party::of_host(&self.host).whereabouts;
            // A copy, as a kernel that waits here may be stopped and never come back.
            let mut huddle = HUDDLE.get();
            huddle.sleep(host, || bell.sleep(ticket, None));
            HUDDLE.set(huddle);
        }
    }

    #[inline]
    fn worth_spinning(&self) -> bool {
        let (ours, host) = (self.party(self.core()), Party::of_host(&self.host));
        sched_getcpu().is_ok_and(|cpu| {
            let here = Some(cpu as u32);
            ours.whereabouts.note(here);
            host.whereabouts.cpu() != here || placement::make_way(cpu, self.now())
        })
    }

    #[inline]
    fn attend(&self) {
        HUDDLE.get().leave_if_busy();
    }

    /// x86 keeps its instruction caches coherent.
    fn invalidate_code(&self, _: Span) {}

    #[inline]
    fn call(
        &self,
        launch: &Launch,
        arguments: &[u8],
        groups: Groups,
        allowance: Option<Nanos>,
    ) -> Result<(), Fault> {
        if allowance.is_some() {
            signals::stop_after(allowance);
        }
        // SAFETY: running the client's code is what this process is for, and all that it can harm
        // is this process. Both records are on the monitor's stack, so 32 bits reach them.
        let enter = || unsafe { escape::call(launch.entry, arguments, &groups) };
        let scratch = services::scratch_in::<Self>(crate::LOCAL_MEMORY, launch, &groups);
        let outcome = services::run::<Self, _>(launch, &groups, scratch, enter);
        if allowance.is_some() {
            signals::stop_after(None);
        }
        outcome
    }
}
