//! Exceptions and panics. A core reports them, and then waits for Linux to reset it.

use core::fmt::Arguments;
use core::panic::PanicInfo;

use sidecore_abi::Address;

use crate::cpu::{self, Volatile};
use crate::doorbell::{self, Notice};
use crate::image::{self, platform};

// The interrupt controller's words for events 96 to 127.
const CLEAR_EVENTS: u32 = 0x4c;
const MASK_EXCEPTIONS: u32 = 0xcc;
/// An access that the extended memory controller, L1P, L1D, L2 or the configuration bus refuses.
const REFUSALS: [u32; 5] = [110, 120, 122, 124, 126];

const REFUSED_ADDRESS: u32 = 0x200;
const REFUSED_STATUS: u32 = 0x204;

const EXTERNAL: u32 = 1 << 30;
/// By the bits of IERR.
const INTERNAL: [&str; 9] = [
    "a failed fetch",
    "a bad fetch packet",
    "a bad execute packet",
    "an unknown opcode",
    "a resource conflict",
    "a refused resource",
    "a privileged instruction",
    "a misused loop buffer",
    "a missed stall",
];

pub fn enable() {
    let events: u32 = REFUSALS.iter().map(|event| 1 << (event % 32)).sum();
    Volatile::at(platform().interrupts, CLEAR_EVENTS).write(events);
    Volatile::at(platform().interrupts, MASK_EXCEPTIONS).write(!events);
}

/// `start.s` passes NRP, EFR and IERR.
#[unsafe(no_mangle)]
extern "C" fn exception(place: Address, flags: u32, internal: u32) -> ! {
    let xmc = |offset| Volatile::<u32>::at(platform().xmc, offset).read();
    match INTERNAL.get(internal.trailing_zeros() as usize) {
        Some(cause) => crash(format_args!("{cause} at {place:?}")),
        None if flags & EXTERNAL == 0 => crash(format_args!("exception {flags:#x} at {place:?}")),
        None if xmc(REFUSED_STATUS) == 0 => crash(format_args!("a refused access near {place:?}")),
        None => {
            let address = Address(xmc(REFUSED_ADDRESS));
            crash(format_args!(
                "a refused access to {address:?} near {place:?}"
            ))
        }
    }
}

/// What a trap in compiled code calls.
#[unsafe(no_mangle)]
pub extern "C" fn abort() -> ! {
    crash(format_args!("a trap"))
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    crash(format_args!("{info}"))
}

fn crash(cause: Arguments) -> ! {
    image::trace(cause);
    log::error!("{cause}");
    crate::declare_off_duty();
    doorbell::tell_linux(Notice::Crash);
    loop {
        cpu::sleep();
    }
}
