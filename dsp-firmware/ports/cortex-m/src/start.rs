//! The vector table and the first instructions.

use crate::memory::STACK;

core::arch::global_asm!(
    ".section .vectors, \"a\"",
    ".word fault_stack_top",
    ".word reset",
    // No interrupt is ever taken, so every other exception is a fault.
    ".rept 14",
    ".word {fault}",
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
    // Move to the process stack, leaving the main one to faults.
    "    ldr r0, ={stack_top}",
    "    msr psp, r0",
    "    movs r0, #2",
    "    msr control, r0",
    "    isb",
    "    b {main}",
    ".ltorg",
    stack_top = const STACK.start.0 + STACK.size.0,
    main = sym crate::main,
    fault = sym crate::fault,
);
