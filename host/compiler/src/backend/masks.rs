//! Keeps masked stores for the vectors that need them.
//!
//! Under a guard such as `if (i < n)`, nearly every mask is full or empty. AVX2's masked store
//! takes many cycles on AMD's processors whatever its mask, so those two cases branch around it.

use sidecore_llvm::{Builder, Linkage, Module, Opcode, Type, Value};

use crate::passes::inlining;

/// Tells whether there were any. What replaces them has yet to be inlined.
pub fn bypass(module: &Module) -> bool {
    let mut intrinsics = module.functions();
    intrinsics.retain(|it| it.name().starts_with("llvm.masked.store"));
    for &intrinsic in &intrinsics {
        let stores = intrinsic.calls();
        let replacement = guarded_store(module, intrinsic);
        for store in stores {
            Builder::before(store).call(replacement, &Vec::from_iter(store.arguments()));
            store.erase();
        }
    }
    !intrinsics.is_empty()
}

/// A function, since inlining is the C API's one way to split a block.
fn guarded_store(module: &Module, intrinsic: Value) -> Value {
    let function = module.add_function("store", intrinsic.value_type());
    function.set_linkage(Linkage::LLVMInternalLinkage);
    inlining::always(function);
    let [value, address, mask] = [0, 1, 2].map(|it| function.parameter(it));
    let [start, some, all, mixed, done] = [(); 5].map(|()| function.append_block());
    let bits = Type::int(mask.ty().lanes().expect("a mask is a vector"));

    let builder = Builder::at_end(start);
    let lanes = builder.cast(Opcode::LLVMBitCast, mask, bits);
    builder.branch(builder.equal(lanes, bits.zero()), done, some);
    builder.move_to(some);
    builder.branch(builder.equal(lanes, bits.constant(u64::MAX)), all, mixed);
    builder.move_to(all);
    builder.store(value, address).aligned(1);
    builder.jump(done);
    builder.move_to(mixed);
    builder.call(intrinsic, &[value, address, mask]);
    builder.continue_in(done);
    builder.ret();
    function
}
