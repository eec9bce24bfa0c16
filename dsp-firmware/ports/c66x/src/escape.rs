//! Calls a kernel on a stack of its own, so that the core can leave it at any point.

use core::cell::Cell;

use sidecore_abi::Address;
use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;

use crate::cpu::{self, OneCore};
use crate::lock;

/// Where the monitor's registers lie while a kernel runs, or else 0. `start.s` keeps it.
#[unsafe(no_mangle)]
static WAY_BACK: OneCore<Cell<u32>> = OneCore(Cell::new(0));
static FAULT: OneCore<Cell<Option<Fault>>> = OneCore(Cell::new(None));

// These are in `start.s`.
unsafe extern "C" {
    fn call_on_stack(arguments: *const u8, groups: &Groups, entry: Address, stack_top: Address);
    fn resume() -> !;
    fn resume_from_exception() -> !;
}

/// # Safety
/// `entry` must be a kernel's, and the stack must be free.
#[inline]
pub unsafe fn call(
    entry: Address,
    arguments: &[u8],
    groups: &Groups,
    stack_top: Address,
) -> Result<(), Fault> {
    // SAFETY: as the caller promises.
    unsafe { call_on_stack(arguments.as_ptr(), groups, entry, stack_top) };
    FAULT.0.take().map_or(Ok(()), Err)
}

pub fn is_in_kernel() -> bool {
    WAY_BACK.0.get() != 0
}

/// For a service: ends the kernel that called it. Nothing on the way is dropped.
pub fn leave(fault: Fault) -> ! {
    give_up(fault);
    // SAFETY: only frames of the kernel and its services are skipped.
    unsafe { resume() }
}

/// The same, for the handler of an exception that a kernel has met.
pub fn leave_exception(fault: Fault) -> ! {
    give_up(fault);
    // SAFETY: as in `leave`.
    unsafe { resume_from_exception() }
}

fn give_up(fault: Fault) {
    FAULT.0.set(Some(fault));
    cpu::fence();
    lock::release_if_held();
}
