//! Questions about functions and instructions, and copying them, for the passes that share these.

use std::collections::HashMap;

use sidecore_llvm::{Attribute, Builder, Module, Opcode, Place, Type, Value};

use crate::graph::in_reverse_postorder;

/// Intrinsics that only inform the optimiser.
const HINTS: [&str; 3] = ["llvm.assume", "llvm.lifetime", "llvm.experimental.noalias"];
/// In the `memory` attribute, each kind of memory has a bit for reading and one for writing.
const WRITES: u64 = 0xaaaa_aaaa;

/// What an instruction does besides giving a result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    Reads,
    Writes,
    /// Other items or the host may see when it happens.
    Ordered,
}

pub fn effect(instruction: Value) -> Effect {
    use Opcode::*;
    match instruction.opcode() {
        LLVMLoad if instruction.plain_access().is_some() => Effect::Reads,
        LLVMStore if instruction.plain_access().is_some() => Effect::Writes,
        LLVMLoad | LLVMStore | LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg => Effect::Ordered,
        LLVMCall if is_hint(instruction) => Effect::None,
        LLVMCall if instruction.calls_intrinsic("llvm.mem") => {
            let is_volatile = instruction
                .arguments()
                .last()
                .is_some_and(|it| !it.is_zero());
            if is_volatile {
                Effect::Ordered
            } else {
                Effect::Writes
            }
        }
        LLVMCall => {
            let memory = instruction
                .callee()
                .and_then(|it| it.attribute(Place::Function, "memory"));
            match memory.map(Attribute::as_number) {
                Some(0) => Effect::None,
                Some(bits) if bits & WRITES == 0 => Effect::Reads,
                _ => Effect::Ordered,
            }
        }
        _ => Effect::None,
    }
}

pub fn is_hint(instruction: Value) -> bool {
    HINTS.iter().any(|it| instruction.calls_intrinsic(it))
}

/// `exp2` for a call of `llvm.exp2.f32`, and `fptosi.sat` for one of `llvm.fptosi.sat.i32.f32`.
pub fn intrinsic_name(instruction: Value) -> Option<String> {
    let name = instruction.callee().filter(|it| it.is_intrinsic())?.name();
    let mut parts = name.split('.').skip(1);
    let is_word = |it: &&str| !it.contains(|it: char| it.is_ascii_digit());
    Some(Vec::from_iter(parts.next().into_iter().chain(parts.take_while(is_word))).join("."))
}

/// Calls an intrinsic that is overloaded on the type of its first argument.
pub fn apply(module: &Module, builder: &Builder, name: &str, arguments: &[Value]) -> Value {
    let intrinsic = module.intrinsic(&format!("llvm.{name}"), &[arguments[0].ty()]);
    builder.call(intrinsic, arguments)
}

/// A new function that returns nothing.
pub fn declare(module: &Module, name: &str, parameters: &[Value]) -> Value {
    let types = Vec::from_iter(parameters.iter().map(|it| it.ty()));
    let function = module.add_function(name, Type::function(Type::void(), &types));
    function.flag("nounwind");
    function
}

/// Promises that a function touches no memory, and returns.
pub fn mark_pure(function: Value) {
    function.add_attribute(Place::Function, Attribute::number("memory", 0));
    function.flag("nounwind");
    function.flag("willreturn");
}

/// A copy of an instruction, with each operand replaced.
pub fn copy_with(builder: &Builder, original: Value, mut map: impl FnMut(Value) -> Value) -> Value {
    let copy = original.duplicate();
    for (index, operand) in (0..).zip(original.operands()) {
        copy.set_operand(index, map(operand));
    }
    builder.locate_at(original);
    builder.insert(copy)
}

/// A copy of a function that returns nothing.
pub struct Duplicate {
    pub function: Value,
    /// What stands for each of the original's instructions.
    pub values: HashMap<Value, Value>,
}

impl Duplicate {
    /// `foreign` are other functions' values that the original uses. They become parameters.
    pub fn of(module: &Module, original: Value, foreign: &[Value]) -> Self {
        let inputs = [&original.parameters(), foreign].concat();
        let function = declare(module, "copy", &inputs);
        for place in (0..inputs.len() as u32).map(Place::Parameter) {
            for kept in ["align", "noalias"]
                .iter()
                .filter_map(|it| original.attribute(place, it))
            {
                function.add_attribute(place, kept);
            }
        }
        let mut values: HashMap<_, _> = inputs.into_iter().zip(function.parameters()).collect();
        let blocks = in_reverse_postorder(original);
        values.extend(
            blocks
                .iter()
                .map(|it| (it.as_value(), function.append_block().as_value())),
        );
        let mut phis = Vec::new();
        for block in blocks {
            let builder = Builder::at_end(values[&block.as_value()].as_block());
            for instruction in block.instructions() {
                let copy = if instruction.is(Opcode::LLVMPHI) {
                    phis.push(instruction);
                    builder.phi(instruction.ty())
                } else {
                    copy_with(&builder, instruction, |it| *values.get(&it).unwrap_or(&it))
                };
                values.insert(instruction, copy);
            }
        }
        for phi in phis {
            for (value, from) in phi.incoming() {
                if let Some(from) = values.get(&from.as_value()) {
                    let value = *values.get(&value).unwrap_or(&value);
                    values[&phi].add_incoming(value, from.as_block());
                }
            }
        }
        Self { function, values }
    }
}

/// The type that a load or a store moves.
pub fn accessed_type(access: Value) -> Type {
    match access.opcode() {
        Opcode::LLVMStore => access.operand(0).ty(),
        _ => access.ty(),
    }
}

/// The pointer from which an address is counted.
pub fn root(mut address: Value) -> Value {
    while address.is(Opcode::LLVMGetElementPtr) {
        address = address.operand(0);
    }
    address
}

/// Whether an instruction takes stack that its function's frame does not hold.
pub fn is_dynamic_allocation(instruction: Value) -> bool {
    instruction.is(Opcode::LLVMAlloca) && {
        let block = instruction.block();
        block != block.function().entry_block() || !instruction.operand(0).is_constant()
    }
}

/// Gives a declaration another name, or its uses to the function that has that name.
pub fn rename(module: &Module, declaration: Value, name: &str) {
    match module.function(name) {
        Some(existing) if existing != declaration => declaration.replace_with(existing),
        _ => declaration.set_name(name),
    }
}
