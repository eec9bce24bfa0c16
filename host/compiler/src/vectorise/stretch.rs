//! Code that computes which items of a row pass a comparison.

use sidecore_llvm::{Builder, Module, Opcode, Predicate, Value};

use crate::code::apply;

/// The positions from `start` up to but not including `end`, which may be the smaller.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: Value,
    pub end: Value,
}

impl Stretch {
    pub fn up_to(end: Value) -> Self {
        let start = Value::word(0);
        Self { start, end }
    }

    pub fn within(self, module: &Module, builder: &Builder, other: Self) -> Self {
        Self {
            start: apply(module, builder, "umax", &[self.start, other.start]),
            end: apply(module, builder, "umin", &[self.end, other.end]),
        }
    }

    pub fn length(self, module: &Module, builder: &Builder) -> Value {
        apply(module, builder, "usub.sat", &[self.end, self.start])
    }

    /// The first stretch of positions x at which comparing `first + x * stride` with `bound` comes
    /// out as wanted. Since sums wrap, there may be more. So this also gives a stretch that holds
    /// them all up to `width`, which is right if the stride is 1 or -1.
    pub fn where_holds(
        builder: &Builder,
        predicate: Predicate,
        [first, bound]: [Value; 2],
        wanted: bool,
        stride: i32,
        width: Value,
    ) -> (Self, Self) {
        use Predicate::*;
        // Inverting all bits turns the order round.
        let (predicate, first, bound) = match stride < 0 {
            true => (mirrored(predicate), builder.not(first), builder.not(bound)),
            false => (predicate, first, bound),
        };
        let (zero, one) = (Value::word(0), Value::word(1));
        let least = Value::word(u32::from(unsigned(predicate) != predicate) << 31);
        // The values that pass, or else those that fail, are `count` in a row from `lowest`.
        let (lowest, count, pass) = match predicate {
            LLVMIntEQ | LLVMIntNE => (bound, one, predicate == LLVMIntEQ),
            LLVMIntSLT | LLVMIntULT => (least, builder.sub(bound, least), true),
            LLVMIntSGE | LLVMIntUGE => (least, builder.sub(bound, least), false),
            _ => {
                let above = builder.add(bound, one);
                (
                    above,
                    builder.sub(least, above),
                    matches!(predicate, LLVMIntSGT | LLVMIntUGT),
                )
            }
        };
        let (mut offset, mut count) = (builder.sub(first, lowest), count);
        if pass != wanted {
            let all = builder.equal(count, zero);
            offset = builder.select(all, zero, builder.sub(offset, count));
            count = builder.select(all, Value::word(u32::MAX), builder.sub(zero, count));
        }
        let below = |a, b| builder.compare(LLVMIntULT, a, b);
        let (starts_inside, wraps_at) = (below(offset, count), builder.sub(zero, offset));
        let start = builder.select(starts_inside, zero, wraps_at);
        // If the first item is the one just past those that pass, they end a whole turn later.
        let is_past = builder.and(builder.equal(offset, count), below(zero, count));
        let end = builder.select(is_past, Value::word(u32::MAX), builder.sub(count, offset));
        let comes_again = builder.and(
            starts_inside,
            below(builder.not(offset), builder.sub(width, one)),
        );
        let hull = Self {
            start,
            end: builder.select(comes_again, width, end),
        };

        let [start, end] =
            [start, end].map(|it| steps_to_cover(builder, it, stride.unsigned_abs()));
        (Self { start, end }, hull)
    }
}

/// A quotient that is rounded up.
pub fn steps_to_cover(builder: &Builder, length: Value, step: u32) -> Value {
    let [zero, one, step] = [0, 1, step].map(Value::word);
    let [whole, rest] =
        [Opcode::LLVMUDiv, Opcode::LLVMURem].map(|it| builder.binary(it, length, step));
    builder.add(whole, builder.select(builder.equal(rest, zero), zero, one))
}

/// The same comparison with its operands exchanged.
pub fn mirrored(predicate: Predicate) -> Predicate {
    use Predicate::*;
    match predicate {
        LLVMIntEQ | LLVMIntNE => predicate,
        LLVMIntUGT => LLVMIntULT,
        LLVMIntUGE => LLVMIntULE,
        LLVMIntULT => LLVMIntUGT,
        LLVMIntULE => LLVMIntUGE,
        LLVMIntSGT => LLVMIntSLT,
        LLVMIntSGE => LLVMIntSLE,
        LLVMIntSLT => LLVMIntSGT,
        LLVMIntSLE => LLVMIntSGE,
    }
}

/// The same comparison of unsigned numbers.
pub fn unsigned(predicate: Predicate) -> Predicate {
    use Predicate::*;
    match predicate {
        LLVMIntSGT => LLVMIntUGT,
        LLVMIntSGE => LLVMIntUGE,
        LLVMIntSLT => LLVMIntULT,
        LLVMIntSLE => LLVMIntULE,
        _ => predicate,
    }
}

#[cfg(test)]
mod tests {
    use sidecore_llvm::Predicate::*;

    use super::*;

    const WIDTH: u32 = 7;
    const PREDICATES: [Predicate; 10] = [
        LLVMIntEQ, LLVMIntNE, LLVMIntUGT, LLVMIntUGE, LLVMIntULT, LLVMIntULE, LLVMIntSGT,
        LLVMIntSGE, LLVMIntSLT, LLVMIntSLE,
    ];

    /// The builder folds constants, so it computes stretches at once.
    fn check(
        builder: &Builder,
        predicate: Predicate,
        [first, bound]: [u32; 2],
        wanted: bool,
        stride: i32,
    ) {
        let operands = [first, bound].map(Value::word);
        let (inner, hull) = Stretch::where_holds(
            builder,
            predicate,
            operands,
            wanted,
            stride,
            Value::word(WIDTH),
        );
        let [inner, hull] = [inner, hull].map(|it| {
            let [start, end] = [it.start, it.end].map(|it| it.integer().unwrap() as u32);
            start..end
        });
        let case = format!("{first} + {stride} x {predicate:?} {bound} is {wanted}");
        let passes = |x: &u32| {
            let moving = Value::word(first.wrapping_add(x.wrapping_mul(stride as u32)));
            builder.compare(predicate, moving, operands[1]).is_zero() != wanted
        };
        assert!(
            (0..WIDTH).all(|x| passes(&x) || !inner.contains(&x)),
            "{case}: {inner:?}"
        );
        if stride.abs() == 1 {
            assert!(
                (0..WIDTH).filter(passes).all(|x| hull.contains(&x)),
                "{case}: {hull:?}"
            );
            assert!(
                (0..WIDTH).find(passes).is_none_or(|x| inner.contains(&x)),
                "{case}: {inner:?}"
            );
        }
    }

    #[test]
    fn stretches_are_right_wherever_sums_wrap() {
        let module = crate::backend::helpers::library().unwrap();
        let builder = Builder::at_end(crate::code::declare(&module, "test", &[]).append_block());
        let edges =
            [0u32, 1 << 31].map(|edge| (-4..=4).map(move |it| edge.wrapping_add_signed(it)));
        let values = Vec::from_iter(edges.into_iter().flatten());
        let pairs = values.iter().flat_map(|a| values.iter().map(|b| [*a, *b]));
        for (pair, predicate) in pairs.flat_map(|pair| PREDICATES.map(|it| (pair, it))) {
            for stride in [-3, -1, 1, 2] {
                check(&builder, predicate, pair, true, stride);
                check(&builder, predicate, pair, false, stride);
            }
        }
    }
}
