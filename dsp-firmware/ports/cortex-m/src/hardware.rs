//! The registers that the firmware touches: the Armv8-M system block, a CMSDK UART and a counter.

use core::arch::asm;
use core::ptr;

use sidecore_abi::{Address, Span};

use crate::memory::{CODE, COUNTER, DATA, L1D, PRIVATE, SHARED, UART};

/// The rate of [`ticks`].
pub const TICKS_PER_MICROSECOND: u64 = 32;

#[derive(Clone, Copy)]
struct Register(u32);

const TICK_CONTROL: Register = Register(0xe000_e010);
const TICK_PERIOD: Register = Register(0xe000_e014);
const TICK_COUNT: Register = Register(0xe000_e018);
const NVIC_DISABLE: [Register; 2] = [Register(0xe000_e180), Register(0xe000_e184)];
const NVIC_ENABLE: [Register; 2] = [Register(0xe000_e100), Register(0xe000_e104)];
const NVIC_CLEAR_PENDING: [Register; 2] = [Register(0xe000_e280), Register(0xe000_e284)];
const EXCEPTION_STATE: Register = Register(0xe000_ed04);
const RESET_CONTROL: Register = Register(0xe000_ed0c);
const FAULT_STATUS: Register = Register(0xe000_ed28);
const FAULT_ADDRESS: Register = Register(0xe000_ed34);
const MPU_CONTROL: Register = Register(0xe000_ed94);
const MPU_REGION: Register = Register(0xe000_ed98);
const MPU_BASE: Register = Register(0xe000_ed9c);
const MPU_LIMIT: Register = Register(0xe000_eda0);
const MPU_ATTRIBUTES: Register = Register(0xe000_edc0);

const UART_DATA: Register = Register(UART.start.0);
const UART_STATE: Register = Register(UART.start.0 + 0x04);
const UART_CONTROL: Register = Register(UART.start.0 + 0x08);
const UART_INTERRUPTS: Register = Register(UART.start.0 + 0x0c);
const UART_DIVIDER: Register = Register(UART.start.0 + 0x10);
const TICKS: Register = Register(COUNTER.start.0 + 0x18);

impl Register {
    fn read(self) -> u32 {
        // SAFETY: only this module makes registers, each at an address that the machine decodes.
        unsafe { ptr::with_exposed_provenance::<u32>(self.0 as usize).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as in `read`.
        unsafe { ptr::with_exposed_provenance_mut::<u32>(self.0 as usize).write_volatile(value) }
    }
}

/// Makes a stray access by a kernel fault, and keeps it off the firmware's code.
pub fn protect_memory() {
    const NO_EXECUTE: u32 = 1;
    const READ_ONLY: u32 = 0b10 << 1;
    // A region names one of these attributes by its index.
    const MEMORY: u32 = 0 << 1;
    const DEVICE: u32 = 1 << 1;
    MPU_ATTRIBUTES.write(u32::from_le_bytes([0xff, 0x00, 0, 0]));
    let regions: [(Span, u32, u32); _] = [
        (CODE, READ_ONLY, MEMORY),
        (DATA, NO_EXECUTE, MEMORY),
        (L1D, NO_EXECUTE, MEMORY),
        (PRIVATE, NO_EXECUTE, MEMORY),
        (SHARED, 0, MEMORY),
        (UART, NO_EXECUTE, DEVICE),
        (COUNTER, NO_EXECUTE, DEVICE),
    ];
    for (number, (span, access, kind)) in (0..).zip(regions) {
        MPU_REGION.write(number);
        MPU_BASE.write(span.start.0 | access);
        MPU_LIMIT.write((span.end().0 - 32) | kind | 1);
    }
    MPU_CONTROL.write(1);
}

pub fn open_doorbell() {
    const TRANSMIT_RECEIVE_AND_INTERRUPT: u32 = 0b1011;
    UART_DIVIDER.write(16);
    UART_CONTROL.write(TRANSMIT_RECEIVE_AND_INTERRUPT);
    // Nothing but the UART is set to interrupt, so its line need not be singled out.
    NVIC_ENABLE.iter().for_each(|lines| lines.write(!0));
    // QEMU offers input again only after a read.
    UART_DATA.read();
}

pub fn ring_host() {
    // If the last byte is still waiting this one is lost, but that one rings just as well.
    UART_DATA.write(0);
}

/// Forgets earlier rings, so that only a new one ends [`sleep`].
pub fn clear_doorbell() {
    const RECEIVED: u32 = 0b10;
    loop {
        UART_INTERRUPTS.write(!0);
        NVIC_CLEAR_PENDING.iter().for_each(|lines| lines.write(!0));
        if UART_STATE.read() & RECEIVED == 0 {
            return;
        }
        UART_DATA.read();
    }
}

pub fn sleep() {
    // SAFETY: it only waits.
    unsafe { asm!("wfi") }
}

pub fn ticks() -> u32 {
    TICKS.read()
}

/// Takes an interrupt after every so many [`ticks`]. Meanwhile the doorbell raises none.
pub fn tick_every(period: u32) {
    const COUNT_CYCLES_AND_INTERRUPT: u32 = 0b111;
    NVIC_DISABLE.iter().for_each(|lines| lines.write(!0));
    TICK_PERIOD.write(period - 1);
    TICK_COUNT.write(0);
    TICK_CONTROL.write(COUNT_CYCLES_AND_INTERRUPT);
    // SAFETY: the one interrupt that can come has a handler.
    unsafe { asm!("cpsie i") }
}

pub fn stop_ticking() {
    const FORGET_TICK: u32 = 1 << 25;
    // SAFETY: it only masks interrupts.
    unsafe { asm!("cpsid i") }
    TICK_CONTROL.write(0);
    EXCEPTION_STATE.write(FORGET_TICK);
    NVIC_ENABLE.iter().for_each(|lines| lines.write(!0));
}

#[derive(Clone, Copy, Debug)]
pub enum Exception {
    Tick,
    Access(Address),
    /// The stack had no room for the exception's own frame.
    NoRoomForFrame,
    Undefined,
    Other,
}

/// For a handler: why it runs. This readies the fault status for the next time.
pub fn take_exception() -> Exception {
    const TICK: u32 = 15;
    const STACKING: u32 = 1 << 4;
    const ADDRESS_VALID: u32 = 1 << 7;
    const UNDEFINED: u32 = 1 << 16;
    let (status, address) = (FAULT_STATUS.read(), Address(FAULT_ADDRESS.read()));
    FAULT_STATUS.write(status);
    match EXCEPTION_STATE.read() & 0x1ff {
        TICK => Exception::Tick,
        _ if status & STACKING != 0 => Exception::NoRoomForFrame,
        _ if status & ADDRESS_VALID != 0 => Exception::Access(address),
        _ if status & UNDEFINED != 0 => Exception::Undefined,
        _ => Exception::Other,
    }
}

/// Asks for a reset, which QEMU is told to take as the end.
pub fn stop() -> ! {
    const KEY_AND_REQUEST: u32 = 0x05fa_0004;
    RESET_CONTROL.write(KEY_AND_REQUEST);
    loop {
        sleep();
    }
}
