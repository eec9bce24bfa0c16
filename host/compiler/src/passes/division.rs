//! In OpenCL C, dividing by zero or overflowing a quotient gives an unspecified value. In LLVM it
//! is undefined, and x86 traps.

use sidecore_llvm::{Builder, Module, Opcode, Value};

pub fn guard(module: &Module) {
    for division in module.instructions().filter(|it| may_trap(*it)) {
        let builder = Builder::before(division);
        // An uninitialised operand must be the same in the test as in the division.
        let [dividend, divisor] = [0, 1].map(|it| builder.freeze(division.operand(it)));
        let ty = divisor.ty();
        let mut traps = builder.equal(divisor, ty.zero());
        if is_signed(division) {
            let least = builder.equal(dividend, ty.constant(1 << (ty.scalar().bits() - 1)));
            let negates = builder.equal(divisor, ty.constant(u64::MAX));
            traps = builder.or(traps, builder.and(least, negates));
        }
        division.set_operand(0, dividend);
        division.set_operand(1, builder.select(traps, ty.constant(1), divisor));
    }
}

/// Whether this is an integer division, or a remainder, by anything but a harmless constant.
pub fn may_trap(instruction: Value) -> bool {
    let unsigned = matches!(instruction.opcode(), Opcode::LLVMUDiv | Opcode::LLVMURem);
    let harmless = |divisor: i64| divisor != 0 && divisor != -1;
    (unsigned || is_signed(instruction)) && !instruction.operand(1).integer().is_some_and(harmless)
}

fn is_signed(instruction: Value) -> bool {
    matches!(instruction.opcode(), Opcode::LLVMSDiv | Opcode::LLVMSRem)
}
