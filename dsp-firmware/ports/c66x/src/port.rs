use core::ptr::{self, NonNull};

use sidecore_abi::command::{Launch, Millis, Nanos, Needs};
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::{ClientId, Mailbox};
use sidecore_abi::platform::{CLOCK_SHIFT, Division};
use sidecore_abi::{Address, CoreId, LINE, Size, Span, Window, Word};
use sidecore_monitor::{Arena, Port};
use sidecore_services as services;

use crate::caches::{self, WriteThrough};
use crate::image::{division, platform};
use crate::{cpu, doorbell, escape, lock, rpmsg};

/// The part of a kernel's stack that the services may take.
const SERVICES: Size = Size(2 << 10);
/// What TI's firmware gives, and so what code of unknown needs may count on.
const USUAL_STACK: Size = Size(10 << 10);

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

/// Puts a launch's stack and context after its local memory, if they fit. Returns the top of the
/// stack, and what is left of L2. That borders on the cache, which can so grow into it.
#[inline]
fn lay_out(needs: Needs, groups: &mut Groups) -> (Address, Span) {
    let end = platform().sram.end();
    let mut free = (groups.local_memory + needs.local_memory.round_up(LINE)).min(end);
    // The stack has the first claim, as spilled registers are used the most.
    let least = (needs.stack.min(Division::STACK) + SERVICES).round_up(LINE);
    let stack = Some(least.max(USUAL_STACK).min(end - free)).filter(|&it| it >= least);
    if needs.context <= end - free - stack.unwrap_or_default() {
        groups.context = free;
        free = free + needs.context.round_up(LINE);
    }
    free = free + stack.unwrap_or_default();
    let stack_top = stack.map_or_else(|| division().stack(cpu::core()).end(), |_| free);
    (stack_top, Span::new(free, end - free))
}

impl Port for C66x {
    type Caches = WriteThrough;
    type CoreData = services::CoreData<Self>;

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
        lock::acquire();
        let old = self.shared.load(word);
        let new = change(old).map(|new| self.shared.store(word, new));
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
        let (stack_top, scratch) = lay_out(launch.needs, &mut groups);
        // The wait for leftover copies comes after this, as nothing may stop the core in it.
        let enter = || {
            if let Some(time) = allowance {
                self.publish(Millis::covering(time));
            }
            // SAFETY: running the client's code is what this core is for.
            let outcome = unsafe { escape::call(launch.entry, arguments, &groups, stack_top) };
            if allowance.is_some() {
                self.publish(Millis::UNLIMITED);
            }
            outcome
        };
        services::run::<Self, _>(launch, &groups, scratch, enter)
    }
}
