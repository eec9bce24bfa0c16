//! Rewrites two of GNU C's extensions as plain code, for a generator that lacks them.

use sidecore_llvm::{Block, Builder, Module, Opcode, Type, TypeKind, Value};

/// Gives each label a number for its address, so that a computed `goto` becomes a `switch`. Run it
/// on clang's output, whose labels have no `phi`.
pub fn number_labels(module: &Module) {
    for jump in module
        .instructions()
        .filter(|it| it.is(Opcode::LLVMIndirectBr))
    {
        let builder = Builder::before(jump);
        let nowhere = builder.new_block();
        Builder::at_end(nowhere).unreachable();
        let address = builder.cast(Opcode::LLVMPtrToInt, jump.operand(0), Type::word());
        let switch = builder.switch(address, nowhere);
        let mut labels: Vec<Block> = Vec::new();
        for label in jump.operands().skip(1).map(Value::as_block) {
            if !labels.contains(&label) {
                labels.push(label);
                let number = Value::word(labels.len() as u32);
                switch.add_case(number, label);
                let pointer = builder.cast(Opcode::LLVMIntToPtr, number, Type::pointer(0));
                // Differences between labels fold only if these become plain numbers.
                let is_integer = |it: &Value| {
                    it.is_expression() && it.expression_opcode() == Opcode::LLVMPtrToInt
                };
                for integer in label.address().users().into_iter().filter(is_integer) {
                    integer.replace_with(integer.ty().constant(labels.len() as u64));
                }
                label.address().replace_with(pointer);
            }
        }
        jump.erase();
    }
}

/// Assembly with no instructions only hides values from the optimiser, so run this after it. Each
/// result is the operand that is tied to it.
pub fn see_through_empty_assembly(module: &Module) {
    let is_empty = |it: Value| it.is_assembly() && it.assembly().trim().is_empty();
    let has_results = |it: &Value| it.is(Opcode::LLVMCall) && it.ty() != Type::void();
    for call in module
        .instructions()
        .filter(has_results)
        .filter(|it| is_empty(it.called()))
    {
        let constraints = call.called().constraints();
        let constraints = Vec::from_iter(constraints.split(','));
        // An output in memory is an argument, as inputs are.
        let is_result = |it: &str| it.starts_with('=') && !it.contains('*');
        let tied = |output: usize, ty: Type| {
            let mut inputs = constraints
                .iter()
                .filter(|it| !is_result(it))
                .zip(call.arguments());
            let found = inputs.find(|(constraint, _)| constraint.parse() == Ok(output));
            (found.map(|it| it.1)).map_or(Some(ty.zero()), |it| fitted(call, it, ty))
        };
        let mut outputs = (0..constraints.len()).filter(|&it| is_result(constraints[it]));
        let ty = call.ty();
        let replacement = match ty.kind() {
            TypeKind::LLVMStructTypeKind => {
                (0..).zip(outputs).try_fold(ty.zero(), |all, (at, output)| {
                    Some(Builder::before(call).insert_member(all, tied(output, ty.field(at))?, at))
                })
            }
            _ => outputs.next().and_then(|output| tied(output, ty)),
        };
        if let Some(replacement) = replacement {
            // A barrier with no results stays, for the sake of memory.
            let barrier = Type::function(Type::void(), &[]);
            Builder::before(call).call_as(barrier, Value::memory_barrier(barrier), &[]);
            call.replace_and_erase(replacement);
        }
    }
}

/// The value as a register of another type would hold it, where that is clear.
fn fitted(user: Value, value: Value, ty: Type) -> Option<Value> {
    let opcode = match [value.ty().kind(), ty.kind()] {
        _ if value.ty() == ty => return Some(value),
        [TypeKind::LLVMIntegerTypeKind, TypeKind::LLVMPointerTypeKind] => Opcode::LLVMIntToPtr,
        [TypeKind::LLVMPointerTypeKind, TypeKind::LLVMIntegerTypeKind] => Opcode::LLVMPtrToInt,
        [TypeKind::LLVMIntegerTypeKind, TypeKind::LLVMIntegerTypeKind] => {
            match value.ty().bits() < ty.bits() {
                true => Opcode::LLVMZExt,
                false => Opcode::LLVMTrunc,
            }
        }
        _ => return None,
    };
    Some(Builder::before(user).cast(opcode, value, ty))
}
