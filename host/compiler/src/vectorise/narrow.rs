//! Does arithmetic in 16 bits where the values are known to fit, so that a register holds twice
//! the lanes. C widens every byte and `short` to `int` first.

use std::collections::HashMap;

use sidecore_llvm::{Builder, Module, Opcode, Predicate, Type, Value};

use super::stretch::unsigned;
use crate::code::{apply, intrinsic_name};
use crate::graph::in_reverse_postorder;

const BITS: u32 = 16;

/// The least and the greatest that a word can be, as a signed number.
#[derive(Clone, Copy)]
struct Bounds(i64, i64);

impl Bounds {
    fn around(values: impl IntoIterator<Item = i64> + Clone) -> Option<Self> {
        Some(Self(
            values.clone().into_iter().min()?,
            values.into_iter().max()?,
        ))
    }

    fn is_signed(self) -> bool {
        i16::try_from(self.0).is_ok() && i16::try_from(self.1).is_ok()
    }

    fn is_unsigned(self) -> bool {
        u16::try_from(self.0).is_ok() && u16::try_from(self.1).is_ok()
    }
}

/// A word whose low half says all.
#[derive(Clone, Copy)]
struct Narrow {
    half: Value,
    bounds: Bounds,
}

/// `multiplies` says whether products are narrowed too. Dead code is left behind.
pub fn run(module: &Module, function: Value, multiplies: bool) {
    let mut narrowed: HashMap<Value, Narrow> = HashMap::new();
    let blocks = in_reverse_postorder(function);
    for original in blocks.into_iter().flat_map(|it| it.instructions()) {
        if original.is(Opcode::LLVMPHI) || original.is(Opcode::LLVMMul) && !multiplies {
            continue;
        }
        let builder = Builder::before(original);
        let operand = |index| {
            let value = original.operands().nth(index)?;
            narrowed
                .get(&value)
                .copied()
                .or_else(|| leaf(&builder, value))
        };
        if original.is(Opcode::LLVMICmp) {
            if let Some(result) = operand(0)
                .zip(operand(1))
                .and_then(|it| compare(&builder, original, it))
            {
                original.replace_and_erase(result);
            }
        } else if original.ty() == Type::word() {
            let Some(result) = operate(module, &builder, original, operand) else {
                continue;
            };
            let extend = if result.bounds.is_unsigned() {
                Opcode::LLVMZExt
            } else {
                Opcode::LLVMSExt
            };
            let word = builder.cast(extend, result.half, Type::word());
            original.replace_and_erase(word);
            narrowed.insert(word, result);
        }
    }
}

/// A small constant, or something narrow that was widened.
fn leaf(builder: &Builder, word: Value) -> Option<Narrow> {
    let half = Type::int(BITS);
    if word.ty() != Type::word() {
        return None;
    }
    if let Some(value) = word.integer() {
        let bounds = Bounds(value, value);
        let half = half.constant(value as u64);
        return (bounds.is_signed() || bounds.is_unsigned()).then_some(Narrow { half, bounds });
    }
    let extend = [Opcode::LLVMZExt, Opcode::LLVMSExt]
        .into_iter()
        .find(|it| word.is(*it))?;
    let values = 1 << Some(word.operand(0).ty().bits()).filter(|it| (8..=BITS).contains(it))?;
    let least = if extend == Opcode::LLVMZExt {
        0
    } else {
        -values / 2
    };
    Some(Narrow {
        half: builder.cast(extend, word.operand(0), half),
        bounds: Bounds(least, least + values - 1),
    })
}

fn compare(builder: &Builder, original: Value, (a, b): (Narrow, Narrow)) -> Option<Value> {
    let predicate: Predicate = original.integer_predicate();
    let predicate = match (a.bounds, b.bounds) {
        (a, b) if a.is_signed() && b.is_signed() => predicate,
        (a, b) if a.is_unsigned() && b.is_unsigned() => unsigned(predicate),
        _ => return None,
    };
    Some(builder.compare(predicate, a.half, b.half))
}

fn operate(
    module: &Module,
    builder: &Builder,
    original: Value,
    operand: impl Fn(usize) -> Option<Narrow>,
) -> Option<Narrow> {
    use Opcode::*;
    let (opcode, name) = (
        original.opcode(),
        intrinsic_name(original).unwrap_or_default(),
    );
    let first = usize::from(opcode == LLVMSelect);
    let a = operand(first)?;
    if name == "abs" && a.bounds.is_signed() {
        let half = apply(module, builder, "abs", &[a.half, Type::int(1).zero()]);
        let bounds = Bounds(0, a.bounds.1.max(-a.bounds.0));
        return Some(Narrow { half, bounds });
    }
    let b = operand(first + 1)?;
    let (Bounds(a0, a1), Bounds(b0, b1)) = (a.bounds, b.bounds);
    let are_unsigned = a.bounds.is_unsigned() && b.bounds.is_unsigned();
    let are_signed = a.bounds.is_signed() && b.bounds.is_signed();
    let is_shift = b0 == b1 && (0..BITS.into()).contains(&b0);
    let (bounds, operator) = match (opcode, &*name) {
        (LLVMAdd, _) => (Bounds(a0 + b0, a1 + b1), opcode),
        (LLVMSub, _) => (Bounds(a0 - b1, a1 - b0), opcode),
        (LLVMMul, _) => (
            Bounds::around([a0 * b0, a0 * b1, a1 * b0, a1 * b1])?,
            opcode,
        ),
        (LLVMShl, _) if is_shift => (Bounds(a0 << b0, a1 << b0), opcode),
        (LLVMLShr | LLVMAShr, _) if is_shift && a0 >= 0 => (Bounds(a0 >> b0, a1 >> b0), LLVMLShr),
        (LLVMAShr, _) if is_shift => (Bounds(a0 >> b0, a1 >> b0), opcode),
        (LLVMAnd, _) if b0 >= 0 => (Bounds(0, b1), opcode),
        (LLVMOr | LLVMXor, _) if are_unsigned => {
            (Bounds(0, (2 << (a1 | b1 | 1).ilog2()) - 1), opcode)
        }
        (LLVMSelect, _) => (Bounds(a0.min(b0), a1.max(b1)), opcode),
        (_, "smin" | "umin") if are_unsigned || are_signed && name == "smin" => {
            (Bounds(a0.min(b0), a1.min(b1)), opcode)
        }
        (_, "smax" | "umax") if are_unsigned || are_signed && name == "smax" => {
            (Bounds(a0.max(b0), a1.max(b1)), opcode)
        }
        _ => return None,
    };
    if !bounds.is_signed() && !bounds.is_unsigned() {
        return None;
    }
    let half = match operator {
        LLVMSelect => builder.select(original.operand(0), a.half, b.half),
        LLVMCall => {
            let sign = if are_signed { 's' } else { 'u' };
            apply(
                module,
                builder,
                &format!("{sign}{}", &name[1..]),
                &[a.half, b.half],
            )
        }
        _ => builder.binary(operator, a.half, b.half),
    };
    Some(Narrow { half, bounds })
}
