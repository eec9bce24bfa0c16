use core::ptr::{self, NonNull};

use sidecore_abi::command::{Launch, Millis, Nanos};
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::{ClientId, Mailbox};
use sidecore_abi::platform::{CLOCK_SHIFT, Division};
use sidecore_abi::{CoreId, LINE, Size, Span, Window, Word};
use sidecore_monitor::{Arena, Port};

use crate::caches::{self, WriteThrough};
use crate::image::{division, platform};
use crate::{cpu, doorbell, escape, lock, rpmsg};

/// The part of a kernel's stack that the services may take.
const SERVICES: Size = Size(1 << 10);

pub struct C66x {
    shared: Window<WriteThrough>,
}

impl C66x {
    pub fn new() -> Self {
        Self { shared: shared() }
    }

    #[cold]
    #[inline(never)]
    fn publish(&self, allowance: Millis) {
        let mailbox = Mailbox::new(platform().shared.start, platform().cores);
        self.shared.store(mailbox.allowance(cpu::core()), allowance);
    }
}

pub fn shared() -> Window<WriteThrough> {
    let span = platform().shared;
    let base = NonNull::new(ptr::with_exposed_provenance_mut(span.start.0 as usize));
    let base = base.expect("the image is configured for a board");
    // SAFETY: this range is RAM, and no Rust value lives there.
    unsafe { Window::new(base, span, WriteThrough) }
}

/// The most that a kernel can have. What it needs of the stack and context is in L2 if it fits.
pub fn arena() -> Arena {
    Arena {
        stack: Division::STACK - Division::STACK_GUARD - SERVICES,
        local_memory: platform().sram.split(platform().local_memory).0,
        context: division().context(cpu::core()),
    }
}

impl Port for C66x {
    type Caches = WriteThrough;

    const SPIN: Nanos = Nanos::micros(20);
    const WORTH_SHARING: Nanos = Nanos::micros(10);

    fn shared(&self) -> &Window<WriteThrough> {
        &self.shared
    }

    fn core(&self) -> CoreId {
        cpu::core()
    }

    fn now(&self) -> Nanos {
        let scale = |half: u64| u64::from(half as u32) * u64::from(platform().nanos_per_cycle);
        let cycles = cpu::cycles();
        let [low, high] = [cycles, cycles >> 32].map(scale);
        Nanos((high << (32 - CLOCK_SHIFT)) + (low >> CLOCK_SHIFT))
    }

    fn update(&self, word: Word, mut change: impl FnMut(u32) -> Option<u32>) -> Option<u32> {
        let word = || Word::at(word.0);
        lock::acquire();
        let old = self.shared.load(word());
        let new = change(old).map(|new| self.shared.store(word(), new));
        lock::release();
        new.map(|()| old)
    }

    fn ring_core(&self, core: CoreId) {
        doorbell::ring_core(core);
    }

    fn ring_host(&self, client: ClientId) {
        rpmsg::ring(client);
    }

    fn sleep_unless(&self, has_work: impl FnOnce() -> bool) {
        // A ring from now on stays flagged, and ends the sleep at once.
        if !has_work() {
            rpmsg::sleep();
        }
    }

    fn attend(&self) {
        rpmsg::attend();
    }

    fn relax(&self) {
        rpmsg::attend();
    }

    fn invalidate_code(&self, _: Span) {
        caches::invalidate_code();
    }

    fn invalidate_data(&self) {
        caches::invalidate_data();
    }

    fn call(
        &self,
        launch: &Launch,
        arguments: &[u8],
        mut groups: Groups,
        allowance: Option<Nanos>,
    ) -> Result<(), Fault> {
        let (needs, sram) = (launch.needs, platform().sram);
        let after_locals = needs.local_memory.round_up(LINE).min(sram.size);
        let mut room = sram.size - after_locals;
        // The stack comes first, as spilled registers are used the most.
        let stack = Size(needs.stack.0.saturating_add(SERVICES.0));
        let stack_top = if stack <= room {
            room = room - stack;
            sram.end()
        } else {
            division().stack(cpu::core()).end()
        };
        if needs.context <= room {
            groups.context = sram.start + after_locals;
        }
        if let Some(time) = allowance {
            self.publish(Millis::covering(time));
        }
        // SAFETY: running the client's code is what this core is for.
        let outcome = unsafe { escape::call(launch.entry, arguments, &groups, stack_top) };
        if allowance.is_some() {
            self.publish(Millis::UNLIMITED);
        }
        outcome
    }
}
