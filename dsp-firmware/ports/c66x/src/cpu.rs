//! The processor's own instructions, and accesses that must happen exactly as written.

use core::marker::PhantomData;
use core::ptr;

use sidecore_abi::{Address, CoreId, Size};

// The code generator turns a call of `c66x.NAME` into that instruction.
unsafe extern "C" {
    #[link_name = "c66x.mfence"]
    safe fn mfence();
    #[link_name = "c66x.nop"]
    safe fn nop(cycles: u32);
    #[link_name = "c66x.mvc.dnum"]
    safe fn core_number() -> u32;
}

// These are in `start.s`.
unsafe extern "C" {
    #[link_name = "await_doorbell"]
    pub safe fn sleep();
    pub safe fn cycles() -> u64;
    safe fn take_interrupt() -> u32;
}

pub fn core() -> CoreId {
    CoreId(core_number())
}

/// Waits until every store has landed. By TI's errata, one `mfence` may not.
pub fn fence() {
    mfence();
    mfence();
}

/// What TI's errata ask for after every cache operation.
pub fn settle() {
    fence();
    nop(8);
    nop(8);
}

/// Whether the doorbell has rung since the last call, or since [`sleep`].
pub fn take_doorbell() -> bool {
    take_interrupt() != 0
}

/// A hardware register, or uncached memory that Linux shares.
#[derive(Clone, Copy)]
pub struct Volatile<T = u32>(Address, PhantomData<T>);

impl<T: Copy> Volatile<T> {
    /// `base` comes from the board file or from Linux, which the firmware has no way but to trust.
    pub fn at(base: Address, offset: u32) -> Self {
        Self(base + Size(offset), PhantomData)
    }

    pub fn read(self) -> T {
        // SAFETY: no Rust value lives there, and every `T` in use is plain data.
        unsafe { ptr::with_exposed_provenance::<T>(self.0.0 as usize).read_volatile() }
    }

    pub fn write(self, value: T) {
        // SAFETY: as in `read`.
        unsafe { ptr::with_exposed_provenance_mut::<T>(self.0.0 as usize).write_volatile(value) }
    }
}

impl Volatile {
    #[inline(always)]
    pub fn wait_for(self, value: u32) {
        while self.read() != value {
            // Keeps the loop from being unrolled, which would slow a wait that is over at once.
            nop(1);
        }
    }
}

/// A static that needs no lock.
pub struct OneCore<T>(pub T);

// SAFETY: statics lie in each core's own L2, and a core runs one thread. Its interrupt handler
// touches no memory, and what its exception handler interrupts never goes on.
unsafe impl<T> Sync for OneCore<T> {}
