use core::ptr::{self, NonNull};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use sidecore_abi::command::{Launch, Nanos};
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::{Coherent, CoreId, Span, Window, Word};
use sidecore_monitor::Port;
use sidecore_services as services;

use crate::memory::{LOCAL_MEMORY, SHARED};
use crate::{escape, hardware};

pub struct CortexM {
    shared: Window,
    /// The counter as last read, and how often it has been seen to wrap.
    ticks: AtomicU32,
    wraps: AtomicU32,
}

impl CortexM {
    pub fn new() -> Self {
        let base = ptr::with_exposed_provenance_mut(SHARED.start.0 as usize);
        let base = NonNull::new(base).expect("shared memory is not at 0");
        Self {
            // SAFETY: this range is RAM, and the firmware keeps nothing of its own there.
            shared: unsafe { Window::new(base, SHARED, Coherent) },
            ticks: AtomicU32::new(0),
            wraps: AtomicU32::new(0),
        }
    }
}

impl Port for CortexM {
    type Caches = Coherent;
    type CoreData = services::CoreData<Self>;

    const CLIENTS: u32 = 1;
    /// The host rings for every command anyway.
    const SPIN: Nanos = Nanos(0);
    const WORTH_SHARING: Nanos = Nanos(u64::MAX);
    /// QEMU 7.2 drops `dmb` on a machine with one processor.
    const HAS_FENCE: bool = false;

    fn shared(&self) -> &Window {
        &self.shared
    }

    fn core(&self) -> CoreId {
        CoreId(0)
    }

    fn now(&self) -> Nanos {
        let ticks = hardware::ticks();
        if ticks < self.ticks.swap(ticks, Relaxed) {
            self.wraps.fetch_add(1, Relaxed);
        }
        let ticks = u64::from(self.wraps.load(Relaxed)) << 32 | u64::from(ticks);
        Nanos(ticks * 1000 / hardware::TICKS_PER_MICROSECOND)
    }

    fn update(&self, word: Word, change: impl FnMut(u32) -> Option<u32>) -> Option<u32> {
        self.shared
            .atomic(word)
            .try_update(Relaxed, Relaxed, change)
            .ok()
    }

    /// There is no other.
    fn ring_core(&self, _: CoreId) {}

    fn ring_host(&self, _: ClientId) {
        hardware::ring_host();
    }

    fn sleep_unless(&self, has_work: impl FnOnce() -> bool) {
        hardware::clear_doorbell();
        if !has_work() {
            hardware::sleep();
        }
    }

    /// QEMU drops its translations only when the guest itself stores to them.
    fn invalidate_code(&self, code: Span) {
        let halves = self.shared.pointer(code).cast::<u16>();
        for index in 0..code.size.bytes() / 2 {
            // SAFETY: inside `code`, which is aligned and which nobody else writes while loaded.
            unsafe {
                halves
                    .add(index)
                    .write_volatile(halves.add(index).read_volatile())
            }
        }
    }

    fn call(
        &self,
        launch: &Launch,
        arguments: &[u8],
        groups: Groups,
        allowance: Option<Nanos>,
    ) -> Result<(), Fault> {
        // SAFETY: running the client's code is what this machine is for.
        let enter = || unsafe { escape::call(launch.entry, arguments, &groups, allowance) };
        let scratch = services::scratch_in::<Self>(LOCAL_MEMORY, launch, &groups);
        services::run::<Self, _>(launch, &groups, scratch, enter)
    }
}
