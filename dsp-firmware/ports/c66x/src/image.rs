//! The parts of the image that the host or Linux reads and writes.

use core::cell::{Cell, UnsafeCell};
use core::fmt::{self, Write};
use core::mem::{MaybeUninit, zeroed};

use sidecore_abi::mailbox::VERSION;
use sidecore_abi::platform::{Division, Platform};
use sidecore_abi::remoteproc::{ResourceTable, VirtioDevice};

use crate::cpu::OneCore;

const TRACE_BYTES: usize = 512;
const STACK_BYTES: usize = 12 << 10;

/// The host fills in these two. They are exported so that the compiler assumes nothing of them.
#[unsafe(no_mangle)]
#[unsafe(link_section = ".platform")]
static PLATFORM: OneCore<UnsafeCell<Platform>> = OneCore(UnsafeCell::new(Platform {
    version: VERSION,
    // SAFETY: it is plain data.
    ..unsafe { zeroed() }
}));

#[unsafe(no_mangle)]
#[unsafe(link_section = ".resource_table")]
static RESOURCE_TABLE: OneCore<UnsafeCell<ResourceTable>> =
    OneCore(UnsafeCell::new(ResourceTable {
        version: 1,
        // SAFETY: it is plain data.
        ..unsafe { zeroed() }
    }));

/// What Linux shows as `trace0`.
#[unsafe(no_mangle)]
#[unsafe(link_section = ".trace")]
static TRACE: OneCore<[Cell<u8>; TRACE_BYTES]> = OneCore([const { Cell::new(0) }; _]);

#[unsafe(no_mangle)]
#[unsafe(link_section = ".stack")]
static mut STACK: MaybeUninit<[u64; STACK_BYTES / 8]> = MaybeUninit::uninit();

pub fn platform() -> &'static Platform {
    // SAFETY: it is written only in the file.
    unsafe { &*PLATFORM.0.get() }
}

pub fn division() -> Division {
    let Platform { shared, cores, .. } = *platform();
    Division { shared, cores }
}

/// The rpmsg device's entry as Linux has last written it. The hardware keeps L1D coherent with such
/// writes to L2.
pub fn rpmsg_device() -> VirtioDevice {
    // SAFETY: it is plain data, and nothing holds a reference to it.
    unsafe { (&raw const (*RESOURCE_TABLE.0.get()).rpmsg).read_volatile() }
}

/// Adds a line to the trace, as far as there is room.
pub fn trace(line: fmt::Arguments) {
    struct Appender;

    impl Write for Appender {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let free = TRACE.0[..TRACE_BYTES - 1]
                .iter()
                .skip_while(|it| it.get() != 0);
            free.zip(text.bytes())
                .for_each(|(cell, byte)| cell.set(byte));
            Ok(())
        }
    }
    let _ = writeln!(Appender, "{line}");
}
