//! Keeps SPIR's layout of types on a target whose own differs.
//!
//! Arm aligns a 16-byte vector to 8 bytes, which would move the fields of structures. So the
//! optimiser works with a corrected layout, and since the code generator insists on its own, every
//! structure is then spelt out in bytes.

use sidecore_llvm::{Attribute, Builder, Layout, Module, Opcode, Place, Type, TypeKind, Value};

use crate::signature::by_value;

pub fn with_spir_types(layout: &str) -> String {
    layout.replace("-v128:64:128", "")
}

pub fn freeze(module: &Module) {
    let layout = module.layout();
    for variable in module.variables() {
        if has_structure(variable.value_type()) {
            freeze_variable(module, variable);
        }
    }
    for function in module.functions() {
        freeze_parameters(function, function.parameters().len() as u32, layout);
    }
    for instruction in module.instructions() {
        match instruction.opcode() {
            Opcode::LLVMCall => {
                freeze_parameters(instruction, instruction.argument_count(), layout)
            }
            Opcode::LLVMAlloca if has_structure(instruction.allocated_type()) => {
                let bytes = Type::bytes(instruction.allocated_size(layout));
                let new = Builder::before(instruction).alloca(bytes);
                instruction.replace_and_erase(new.aligned(instruction.alignment()));
            }
            Opcode::LLVMGetElementPtr if has_structure(instruction.indexed_type()) => {
                instruction.replace_and_erase(address_in_bytes(instruction, layout));
            }
            _ => {}
        }
    }
}

fn has_structure(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::LLVMArrayTypeKind => has_structure(ty.element()),
        kind => kind == TypeKind::LLVMStructTypeKind,
    }
}

fn freeze_parameters(site: Value, count: u32, layout: Layout) {
    for index in 0..count {
        if let Some(ty) = by_value(site, index) {
            let bytes = Attribute::typed("byval", Type::bytes(layout.size(ty)));
            site.add_attribute(Place::Parameter(index), bytes);
        }
    }
}

fn address_in_bytes(address: Value, layout: Layout) -> Value {
    let builder = Builder::before(address);
    let mut result = address.operand(0);
    let mut outer: Option<Type> = None;
    for index in address.operands().skip(1) {
        let (inner, step, count) = match outer {
            Some(ty) if ty.kind() == TypeKind::LLVMStructTypeKind => {
                let field = index.integer().expect("a field's number is constant") as u32;
                (ty.field(field), layout.offset(ty, field), Value::word(1))
            }
            _ => {
                let element = outer.map_or(address.indexed_type(), Type::element);
                (element, layout.size(element), index)
            }
        };
        result = builder.index(Type::bytes(step), result, &[count]);
        outer = Some(inner);
    }
    result
}

fn freeze_variable(module: &Module, old: Value) {
    let Some(contents) = old.initializer() else {
        return;
    };
    let contents = padded(contents, module.layout());
    let new = module.add_variable(contents.ty(), old.ty().address_space());
    new.set_initializer(contents);
    new.set_read_only(old.is_read_only());
    new.set_linkage(old.linkage());
    new.set_alignment(old.variable_alignment(module.layout()));
    old.replace_with(new);
    old.delete_variable();
}

/// The same bytes, as packed structures with their padding written out.
fn padded(constant: Value, layout: Layout) -> Value {
    let ty = constant.ty();
    if !has_structure(ty) {
        return constant;
    }
    if constant.is_zero() {
        return Type::bytes(layout.size(ty)).zero();
    }
    let (mut parts, mut end) = (Vec::new(), 0);
    for (index, member) in (0..).zip(constant.members()) {
        if ty.kind() == TypeKind::LLVMStructTypeKind {
            let start = layout.offset(ty, index);
            parts.push(Type::bytes(start - end).zero());
            end = start;
        }
        parts.push(padded(member, layout));
        end += layout.size(member.ty());
    }
    parts.push(Type::bytes(layout.size(ty) - end).zero());
    Value::packed_struct(&parts)
}
