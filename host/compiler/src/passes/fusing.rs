//! Clang leaves it to the target whether `a * b + c` is rounded once or twice.

use sidecore_llvm::{Builder, Module, Opcode};

pub fn forbid(module: &Module) {
    for fusible in (module.instructions()).filter(|it| it.calls_intrinsic("llvm.fmuladd")) {
        let (builder, [a, b, c]) = (
            Builder::before(fusible),
            [0, 1, 2].map(|it| fusible.operand(it)),
        );
        let product = builder.binary(Opcode::LLVMFMul, a, b);
        fusible.replace_and_erase(builder.binary(Opcode::LLVMFAdd, product, c));
    }
}
