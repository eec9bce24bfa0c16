//! The vector table and the first instructions.

use crate::memory::DATA;

/// The end of `DATA` is the handlers' stack, and the monitor's lies below it.
const HANDLER_STACK: u32 = 16 << 10;

core::arch::global_asm!(
    ".section .vectors, \"a\"",
    ".word fault_stack_top",
    ".word reset",
    // Faults, and the tick that limits a kernel's time. No other interrupt is ever taken.
    ".rept 14",
    ".word exception",
    ".endr",
    "",
    ".text",
    ".global reset",
    ".thumb_func",
    "reset:",
    // A masked interrupt still ends WFI, which is all that the doorbell needs.
    "    cpsid i",
    // CPACR: full access to the floating-point unit.
    "    ldr r0, =0xe000ed88",
    "    mov r1, #0xf00000",
    "    str r1, [r0]",
    // FPCCR: save its registers at once, as a lazy save to a spoilt stack would lock the core up.
    "    ldr r0, =0xe000ef34",
    "    mov r1, #0x80000000",
    "    str r1, [r0]",
    // Move to the process stack, leaving the main one to faults.
    "    ldr r0, ={stack_top}",
    "    msr psp, r0",
    "    movs r0, #2",
    "    msr control, r0",
    "    isb",
    "    b {main}",
    ".ltorg",
    stack_top = const DATA.start.0 + DATA.size.0 - HANDLER_STACK,
    main = sym crate::main,
);
