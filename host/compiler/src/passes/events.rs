//! Removes `event_t`, a type that no code generator knows.
//!
//! An asynchronous copy is made at once by one work-item and waiting for it is a barrier, so an
//! event's value never matters. The library's copies take an integer instead and return nothing.

use sidecore_llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

use super::inlining;
use crate::primitives::unmangled;

pub fn erase(module: &Module) {
    for function in module.functions() {
        if function.is_declaration() && unmangled(&function.name()).starts_with("async_work_group")
        {
            redeclare_copy(module, function);
        } else if function.parameters().into_iter().any(is_event) {
            inlining::always(function);
        }
    }
    for instruction in module.instructions() {
        match instruction.opcode() {
            Opcode::LLVMStore if is_event(instruction.operand(0)) => instruction.erase(),
            Opcode::LLVMLoad if is_event(instruction) => {
                instruction.replace_and_erase(instruction.ty().zero());
            }
            Opcode::LLVMRet if instruction.operands().any(is_event) => {
                inlining::always(instruction.block().function());
            }
            _ => {}
        }
    }
}

fn is_event(value: Value) -> bool {
    value.ty().kind() == TypeKind::LLVMTargetExtTypeKind
}

fn redeclare_copy(module: &Module, old: Value) {
    let without_event = |mut values: Vec<Value>| {
        values.pop();
        values.push(Value::word(0));
        values
    };
    let name = old.name();
    old.set_name("");
    let parameters = without_event(old.parameters()).into_iter().map(Value::ty);
    let ty = Type::function(Type::void(), &Vec::from_iter(parameters));
    let new = module.add_function(&name, ty);
    for call in old.calls() {
        Builder::before(call).call(new, &without_event(call.arguments().collect()));
        call.replace_and_erase(call.ty().zero());
    }
    old.replace_with(new);
    old.delete_function();
}
