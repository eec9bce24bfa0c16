//! Makes a portable module of a binary from TI's `clocl`.
//!
//! TI's machine code is tied to one build of its firmware, so only its bitcode is used, and the C
//! functions that the bitcode lacks. Each kernel there has its loops over the work-items already.
//! It stays so, and is marked to run once for each group.

mod names;

use sidecore_abi::Size;
use sidecore_image::ti::Binary;
use sidecore_llvm::{Attribute, Builder, Convention, Metadata, Module, Opcode, Place, Type, Value};

use crate::error::Result;
use crate::graph::reach;
use crate::native;

/// A kernel's attribute. It holds the bytes that each item keeps across barriers.
const WHOLE_GROUP: &str = "sidecore-whole-group";
/// TI's record of the running work-group, and the function in `libc/` that stands for it.
const CONFIGURATION: &str = "kernel_config_l2";
const CONFIGURATION_WORD: &str = "__ti_configuration";

/// `module` is the binary's bitcode.
pub fn adopt(module: &Module, binary: &Binary) -> Result<()> {
    let kernels = module.metadata(c"opencl.kernels").into_iter();
    let kernels = kernels.filter_map(|it| Metadata::items(it).first().copied());
    for kernel in kernels.filter(|it| it.is_function()) {
        let kept = kernel.attribute(Place::Function, "_wi_alloca_size");
        let kept = kept.map_or("0".into(), Attribute::as_text);
        kernel.add_attribute(Place::Function, Attribute::text(WHOLE_GROUP, &kept));
        kernel.set_convention(Convention::LLVMSPIRKERNELCallConv as u32);
    }
    if let Some(record) = module.symbol(CONFIGURATION).filter(|it| it.is_variable()) {
        answer_configuration(module, record);
    }
    // TI's compiler leaves loads of this behind, with nothing that uses them.
    if let Some(flag) = module.symbol("__first_wi").filter(|it| it.is_variable()) {
        loads_of(flag)
            .into_iter()
            .filter(|it| !it.is_used())
            .for_each(Value::erase);
    }
    names::translate(module);
    (binary.executable).map_or(Ok(()), |it| native::attach(module, "TI's binary", it))
}

/// For a kernel that runs a whole group, the context that it needs for each item.
pub fn whole_group_context(kernel: Value) -> Option<Size> {
    let bytes = kernel.attribute(Place::Function, WHOLE_GROUP)?.as_text();
    // Each of its arrays starts at a multiple of 8.
    let bytes = bytes.parse().unwrap_or(0u32).checked_next_multiple_of(8);
    Some(Size(bytes.unwrap_or(u32::MAX)))
}

fn answer_configuration(module: &Module, record: Value) {
    let word = Type::word();
    let answer = module.add_function(CONFIGURATION_WORD, Type::function(word, &[word]));
    for load in loads_of(record).into_iter().filter(|it| it.ty() == word) {
        let builder = Builder::before(load);
        let [address, start] =
            [load.operand(0), record].map(|it| builder.cast(Opcode::LLVMPtrToInt, it, word));
        load.replace_and_erase(builder.call(answer, &[builder.sub(address, start)]));
    }
    // Only the distances from its start are left.
    if loads_of(record).is_empty() {
        record.set_initializer(record.value_type().zero());
        record.set_linkage(sidecore_llvm::Linkage::LLVMInternalLinkage);
    }
}

/// The loads from any address that is computed from this one.
fn loads_of(address: Value) -> Vec<Value> {
    let is_load = |it: &Value| it.is(Opcode::LLVMLoad);
    let is_address = |it: &Value| it.ty().is_pointer() && !is_load(it);
    let addresses = reach([address], |it| it.users().into_iter().filter(is_address));
    addresses.flat_map(Value::users).filter(is_load).collect()
}
