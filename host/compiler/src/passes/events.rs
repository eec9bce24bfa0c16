//! Turns each `event_t`, a type that no code generator knows, into the firmware's ticket for a copy.

use std::collections::HashMap;

use sidecore_abi::services::{AWAIT, COPY, Ticket};
use sidecore_llvm::{Builder, Module, Opcode, Type, TypeKind, Value};

use super::inlining;
use crate::backend::Backend;
use crate::error::Result;

/// The library's copies and the firmware's already take and give tickets.
pub fn make_tickets(module: &Module, backend: &Backend) -> Result<()> {
    let mut functions = module.functions();
    functions.retain(|it| {
        is_event(it.value_type().result()) || it.parameters().iter().any(|it| is_event(it.ty()))
    });
    let (declared, defined): (Vec<_>, Vec<_>) =
        functions.into_iter().partition(|it| it.is_declaration());
    declared.into_iter().for_each(|it| redeclare(module, it));
    if !defined.is_empty() {
        defined.into_iter().for_each(inlining::always);
        backend.run(module, "always-inline, globaldce")?;
    }

    let mut tickets = Tickets::default();
    let touches_event = |it: &Value| it.operands().chain([*it]).any(|it| is_event(it.ty()));
    let instructions = Vec::from_iter(module.instructions().filter(touches_event));
    for &instruction in &instructions {
        tickets.of(instruction);
    }
    for old in instructions.into_iter().filter(|it| can_restate(*it)) {
        if is_event(old.ty()) {
            old.replace_with(old.ty().zero());
        } else if old.is_used() {
            old.replace_with(tickets.0[&old]);
        }
        old.erase();
    }
    Ok(())
}

/// Ends a work-group whose code is `instructions`. The next may reuse the memory of a copy that
/// this one has not waited for.
pub fn await_leftovers(
    module: &Module,
    builder: &Builder,
    instructions: impl Iterator<Item = Value>,
) {
    if (instructions.filter_map(Value::callee)).any(|it| it.name() == COPY) {
        let ty = Type::function(Type::void(), &[Type::word()]);
        builder.call(module.declare(AWAIT, ty), &[Value::word(Ticket::ALL.0)]);
    }
}

fn is_event(ty: Type) -> bool {
    ty.kind() == TypeKind::LLVMTargetExtTypeKind
}

fn with_ticket(ty: Type) -> Type {
    if is_event(ty) { Type::word() } else { ty }
}

fn signature(result: Type, parameters: &[Value]) -> Type {
    let parameters = parameters.iter().map(|it| with_ticket(it.ty()));
    Type::function(with_ticket(result), &Vec::from_iter(parameters))
}

fn redeclare(module: &Module, old: Value) {
    let name = old.name();
    old.set_name("");
    let ty = signature(old.value_type().result(), &old.parameters());
    old.replace_with(module.add_function(&name, ty));
    old.delete_function();
}

/// Any other use of an event is in a recursive function, which is refused later.
fn can_restate(value: Value) -> bool {
    use Opcode::*;
    let opcodes = [LLVMLoad, LLVMStore, LLVMSelect, LLVMPHI, LLVMCall];
    opcodes.into_iter().any(|it| value.is(it))
}

/// What stands for each instruction that takes or gives an event.
#[derive(Default)]
struct Tickets(HashMap<Value, Value>);

impl Tickets {
    fn operand(&mut self, value: Value) -> Value {
        match is_event(value.ty()) {
            true => self.of(value),
            false => value,
        }
    }

    fn of(&mut self, old: Value) -> Value {
        if let Some(&known) = self.0.get(&old) {
            return known;
        } else if !can_restate(old) {
            return Value::word(Ticket::NONE.0);
        }
        let builder = Builder::before(old);
        let mut operand = |index| self.operand(old.operand(index));
        let new = match old.opcode() {
            Opcode::LLVMLoad => builder.load(Type::word(), operand(0)),
            Opcode::LLVMStore => builder.store(operand(0), operand(1)),
            Opcode::LLVMSelect => builder.select(operand(0), operand(1), operand(2)),
            Opcode::LLVMPHI => builder.phi(Type::word()),
            _ => {
                let arguments = Vec::from_iter((0..old.argument_count()).map(operand));
                builder.call_as(signature(old.ty(), &arguments), old.called(), &arguments)
            }
        };
        self.0.insert(old, new);
        if old.is(Opcode::LLVMPHI) {
            for (value, from) in old.incoming() {
                new.add_incoming(self.of(value), from);
            }
        }
        new
    }
}
