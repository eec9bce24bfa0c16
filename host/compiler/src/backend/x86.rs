//! Rewrites operations on vectors that LLVM would take apart lane by lane.

use sidecore_llvm::{Builder, FloatPredicate, Module, Opcode, Type, Value};

use crate::code::intrinsic_name;

pub fn keep_in_vectors(module: &Module) {
    for original in module.instructions().filter(|it| it.ty().lanes().is_some()) {
        let builder = Builder::before(original);
        let replacement = match intrinsic_name(original).as_deref() {
            Some("fptosi.sat") => Some(saturate(&builder, original, true)),
            Some("fptoui.sat") => Some(saturate(&builder, original, false)),
            _ => divide(&builder, original),
        };
        replacement
            .into_iter()
            .for_each(|it| original.replace_and_erase(it));
    }
}

/// The conversions to and from floating point.
fn conversions(signed: bool) -> [Opcode; 2] {
    match signed {
        true => [Opcode::LLVMSIToFP, Opcode::LLVMFPToSI],
        false => [Opcode::LLVMUIToFP, Opcode::LLVMFPToUI],
    }
}

/// A quotient of doubles is near enough that of two words to round down to it.
fn divide(builder: &Builder, original: Value) -> Option<Value> {
    use Opcode::*;
    let (ty, opcode) = (original.ty(), original.opcode());
    let is_division = matches!(opcode, LLVMSDiv | LLVMSRem | LLVMUDiv | LLVMURem);
    if !is_division || ty.scalar().bits() > 32 || original.operand(1).is_constant() {
        return None;
    }
    let [there, back] = conversions(matches!(opcode, LLVMSDiv | LLVMSRem));
    let (doubles, operands) = (
        Type::double().times(ty.lanes()?),
        [0, 1].map(|it| original.operand(it)),
    );
    let [a, b] = operands.map(|it| builder.cast(there, it, doubles));
    let quotient = builder.cast(back, builder.binary(LLVMFDiv, a, b), ty);
    Some(match opcode {
        LLVMSDiv | LLVMUDiv => quotient,
        _ => builder.sub(operands[0], builder.mul(quotient, operands[1])),
    })
}

fn saturate(builder: &Builder, original: Value, signed: bool) -> Value {
    use FloatPredicate::*;
    let (ty, number) = (original.ty(), original.operand(0));
    let [there, back] = conversions(signed);
    let half = 1 << (ty.scalar().bits() - 1);
    let [least, most] = if signed {
        [half, half - 1]
    } else {
        [0, u64::MAX]
    }
    .map(|it| ty.constant(it));
    // If the greatest integer has no float, it rounds up to the first that is too large.
    let [low, high] = [least, most].map(|it| builder.cast(there, it, number.ty()));
    let cases = [
        (LLVMRealOLE, low, least),
        (LLVMRealOGE, high, most),
        (LLVMRealUNO, number, ty.zero()),
    ];
    cases.into_iter().fold(
        builder.cast(back, number, ty),
        |otherwise, (predicate, bound, result)| {
            builder.select(
                builder.compare_floats(predicate, number, bound),
                result,
                otherwise,
            )
        },
    )
}
