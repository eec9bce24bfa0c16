//! The registers of the C6000 EABI (TI's SPRAB89).

use sidecore_c66x_isa::{Register, RegisterSet};

const fn a(number: u8) -> Register {
    Register::a(number)
}

const fn b(number: u8) -> Register {
    Register::b(number)
}

const fn set(mut registers: &[Register]) -> RegisterSet {
    let mut bits = 0;
    while let [first, rest @ ..] = registers {
        bits |= 1 << first.index();
        registers = rest;
    }
    RegisterSet(bits)
}

pub const STACK_POINTER: Register = b(15);
pub const RETURN_ADDRESS: Register = b(3);
pub const RESULT: Register = a(4);
/// Where a result that no pair can hold is to be stored.
pub const RESULT_ADDRESS: Register = a(3);
/// Keeps the stack pointer while a call runs below variables that lie outside the frame.
pub const FRAME_POINTER: Register = a(15);
/// No argument or result is ever in it.
pub const SCRATCH: Register = b(31);

/// A 64-bit argument also takes the register after its own.
#[rustfmt::skip]
pub const ARGUMENTS: [Register; 10] =
    [a(4), b(4), a(6), b(6), a(8), b(8), a(10), b(10), a(12), b(12)];

/// B14 is other compilers' data pointer.
pub const RESERVED: RegisterSet = set(&[b(14), STACK_POINTER]);
pub const CALLEE_SAVED: RegisterSet = RegisterSet(0xfc00 << 32 | 0xfc00);
pub const CALLER_SAVED: RegisterSet = RegisterSet(!CALLEE_SAVED.0);

/// What a function must leave as it found it. Other compilers count on the division helpers to
/// change only a few registers.
#[rustfmt::skip]
pub fn preserved_by(function: &str) -> RegisterSet {
    let changed = match function.strip_prefix("__c6xabi_") {
        Some("divi") => set(&[a(0), a(1), a(2), a(6), b(5)]),
        Some("divu") => set(&[a(0), a(1), a(2), a(6)]),
        Some("divremu") => set(&[a(0), a(1), a(2), a(5), a(6)]),
        Some("remi" | "divremi") => set(&[a(1), a(2), a(5), a(6)]),
        Some("remu") => set(&[a(1), a(5), a(7)]),
        Some("strasgi" | "strasgi_64plus") => return !set(&[a(30), a(31), b(30), b(31)]),
        _ => return CALLEE_SAVED,
    };
    let always = set(&[RESULT, b(0), b(1), b(2), RETURN_ADDRESS, b(4), b(30), b(31)]);
    !(changed | always)
}
