//! Words and addresses as sums of multiples of other values. All of it wraps at 32 bits.

use std::collections::HashMap;

use sidecore_llvm::{Builder, Layout, Opcode, Type, TypeKind, Value};

/// How many instructions deep an address is taken apart.
const DEPTH: u32 = 8;

pub fn is_word(ty: Type) -> bool {
    ty == Type::word() || ty.is_pointer()
}

#[derive(Default)]
pub struct Sum {
    pub terms: HashMap<Value, i32>,
    pub constant: i32,
}

impl Sum {
    /// An instruction in terms of its own operands, if it only adds and scales by constants.
    pub fn of(instruction: Value, layout: Layout) -> Option<Self> {
        use Opcode::*;
        if !instruction.is_instruction() || !is_word(instruction.ty()) {
            return None;
        }
        let constant = || instruction.operand(1).integer().map(|it| it as i32);
        let mut sum = Self::default();
        let factors = match instruction.opcode() {
            LLVMAdd => vec![1, 1],
            LLVMOr if instruction.is_disjoint() => vec![1, 1],
            LLVMSub => vec![1, -1],
            LLVMXor if constant()? == -1 => vec![-1, 1],
            LLVMMul => vec![constant()?],
            LLVMShl => vec![1i32.checked_shl(constant()? as u32)?],
            LLVMPtrToInt | LLVMIntToPtr | LLVMAddrSpaceCast => vec![1],
            LLVMGetElementPtr => sum.scales(instruction, layout)?,
            _ => return None,
        };
        for (operand, factor) in instruction.operands().zip(factors) {
            match operand.integer() {
                Some(it) => sum.add_constant(it as i32, factor),
                None if is_word(operand.ty()) => sum.add_term(operand, factor),
                None => return None,
            }
        }
        Some(sum)
    }

    /// The factor of each operand of a `getelementptr`. The offsets of fields are added at once.
    fn scales(&mut self, address: Value, layout: Layout) -> Option<Vec<i32>> {
        let mut ty = address.indexed_type();
        let mut factors = vec![1, layout.size(ty) as i32];
        for index in address.operands().skip(2) {
            if ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = index.integer()? as u32;
                self.add_constant(layout.offset(ty, field) as i32, 1);
                ty = ty.field(field);
                factors.push(0);
            } else {
                ty = ty.element();
                factors.push(layout.size(ty) as i32);
            }
        }
        Some(factors)
    }

    /// A value in terms of whatever it is made of in the end.
    pub fn expanded(value: Value, layout: Layout) -> Self {
        let (mut whole, mut pending) = (Self::default(), vec![(value, 1, 0)]);
        while let Some((value, factor, depth)) = pending.pop() {
            let Some(sum) = Self::of(value, layout).filter(|_| depth < DEPTH) else {
                whole.add_term(value, factor);
                continue;
            };
            whole.add_constant(sum.constant, factor);
            let terms = sum.terms.into_iter();
            pending.extend(terms.map(|(it, own)| (it, own.wrapping_mul(factor), depth + 1)));
        }
        whole
    }

    fn add_constant(&mut self, value: i32, factor: i32) {
        self.constant = self.constant.wrapping_add(value.wrapping_mul(factor));
    }

    fn add_term(&mut self, value: Value, factor: i32) {
        let so_far = self.terms.entry(value).or_default();
        *so_far = so_far.wrapping_add(factor);
    }

    /// By how much the sum grows when each term grows by its own stride.
    pub fn stride(&self, of: impl Fn(Value) -> Option<i32>) -> Option<i32> {
        self.terms.iter().try_fold(0i32, |so_far, (&term, factor)| {
            Some(so_far.wrapping_add(of(term)?.wrapping_mul(*factor)))
        })
    }
}

/// Builds a linear instruction again without its promises not to wrap, since the item for which it
/// is computed may be one that never uses it.
pub fn rebuild(builder: &Builder, original: Value, operands: &[Value]) -> Value {
    match (original.opcode(), operands) {
        (Opcode::LLVMGetElementPtr, [base, indices @ ..]) => {
            builder.index(original.indexed_type(), *base, indices)
        }
        (Opcode::LLVMFreeze, &[value]) => builder.freeze(value),
        (Opcode::LLVMSelect, &[condition, yes, no]) => builder.select(condition, yes, no),
        (Opcode::LLVMOr, &[left, right]) => builder.add(left, right),
        (cast, &[value]) => builder.cast(cast, value, original.ty()),
        (operator, _) => builder.binary(operator, operands[0], operands[1]),
    }
}
