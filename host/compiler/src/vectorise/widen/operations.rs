//! Instructions other than branches and bundled accesses.

use sidecore_llvm::{Opcode, Type, Value};

use super::{Form, Mask, Widener};
use crate::code::{Effect, copy_with, effect, intrinsic_name, is_hint};
use crate::passes::division;
use crate::vectorise::analysis::{Variance, fits_a_lane};
use crate::vectorise::linear::{Sum, rebuild};

/// How an intrinsic that works on each lane by itself is called on vectors.
#[derive(Clone, Copy, PartialEq)]
enum Overloading {
    /// The result and all arguments have one type.
    Plain,
    /// The second argument is a flag, which stays as it is.
    Flagged,
    /// The result's type differs from the arguments'.
    Converting,
}

fn overloading(call: Value) -> Option<Overloading> {
    match &*intrinsic_name(call)? {
        "bitreverse" | "bswap" | "canonicalize" | "ceil" | "copysign" | "ctpop" | "fabs"
        | "floor" | "fma" | "fmuladd" | "fshl" | "fshr" | "maximum" | "maximumnum" | "maxnum"
        | "minimum" | "minimumnum" | "minnum" | "nearbyint" | "rint" | "round" | "roundeven"
        | "sadd.sat" | "smax" | "smin" | "sqrt" | "ssub.sat" | "trunc" | "uadd.sat" | "umax"
        | "umin" | "usub.sat" => Some(Overloading::Plain),
        "abs" | "ctlz" | "cttz" | "is.fpclass" => Some(Overloading::Flagged),
        "fptosi.sat" | "fptoui.sat" | "scmp" | "ucmp" => Some(Overloading::Converting),
        _ => None,
    }
}

/// Whether the same instruction on vectors does the work of all lanes.
pub fn is_elementwise(instruction: Value) -> bool {
    use Opcode::*;
    let is_such = match instruction.opcode() {
        LLVMICmp | LLVMFCmp | LLVMSelect | LLVMFNeg | LLVMFreeze | LLVMGetElementPtr => true,
        LLVMCall => overloading(instruction).is_some(),
        _ => instruction.is_binary() || instruction.is_cast(),
    };
    is_such
        && instruction
            .operands()
            .chain([instruction])
            .all(|it| fits_a_lane(it.ty()))
}

/// Whether it may run for an item that would not have reached it.
pub fn is_harmless(instruction: Value) -> bool {
    // The program's own functions may loop or divide, but not those that stand for instructions.
    let is_simple = instruction.callee().is_none_or(|it| it.is_declaration());
    effect(instruction) == Effect::None && is_simple && !division::may_trap(instruction)
}

impl Widener<'_> {
    /// `is_early` says that it may as well run before the loop over tiles, if it is uniform.
    pub(super) fn instruction(&mut self, original: Value, mask: Mask, is_early: bool) {
        if let Some(bundle) = self.code.accesses.bundle(original) {
            if bundle.leader == original {
                self.access(bundle, mask);
            }
            return;
        }
        // The scopes of `restrict` must keep beginning where they did.
        let declares_scope = original.calls_intrinsic("llvm.experimental.noalias");
        let form = match self.code.variance(original) {
            _ if is_hint(original) && !declares_scope => return,
            Variance::Uniform => {
                let builder = if is_early && !declares_scope {
                    &self.outside
                } else {
                    self.builder
                };
                Form::Uniform(copy_with(builder, original, |it| self.lane(it, 0)))
            }
            Variance::Linear(stride) => self.linear(original, stride),
            Variance::Varying if is_elementwise(original) => {
                Form::Vector(self.elementwise(original, mask))
            }
            Variance::Varying => {
                let mask = mask.filter(|_| !is_harmless(original));
                let copy = |lane| copy_with(self.builder, original, |it| self.lane(it, lane));
                Form::Lanes(self.for_active_lanes(mask, copy))
            }
        };
        self.define(original, form);
    }

    fn linear(&self, original: Value, known_stride: Option<i32>) -> Form {
        let builder = self.builder;
        if let (Opcode::LLVMAlloca, Some(stride)) = (original.opcode(), known_stride) {
            let first = self
                .variable(original.allocated_type())
                .aligned(original.alignment());
            return Form::Linear {
                first,
                stride: Value::word(stride as u32),
            };
        }
        let (firsts, strides): (Vec<_>, Vec<_>) =
            original.operands().map(|it| self.line(it)).unzip();
        let first = rebuild(builder, original, &firsts);
        let stride = if let Some(known) = known_stride {
            Value::word(known as u32)
        } else if let Some(mut sum) = Sum::of(original, self.code.layout) {
            let terms = original.operands().zip(strides);
            let scaled = terms.filter_map(|(it, stride)| Some((stride, sum.terms.remove(&it)?)));
            scaled.fold(Value::word(0), |so_far, (stride, factor)| {
                builder.add(so_far, builder.mul(stride, Value::word(factor as u32)))
            })
        } else {
            // What is uniform here is a factor, a distance to shift by, or a condition.
            let operands = original.operands().zip(firsts.into_iter().zip(strides));
            let operand = |(it, (first, stride)): (Value, (Value, Value))| {
                let is_choice = original.is(Opcode::LLVMSelect) && it.ty() != Type::int(1);
                if self.code.is_uniform(it) && !is_choice {
                    first
                } else {
                    stride
                }
            };
            rebuild(builder, original, &Vec::from_iter(operands.map(operand)))
        };
        Form::Linear { first, stride }
    }

    fn elementwise(&self, original: Value, mask: Mask) -> Value {
        let (builder, ty) = (self.builder, original.ty().times(self.tile.lanes));
        let vector = |index| self.vector(original.operand(index));
        let as_it_is = |it: Value| match self.code.is_uniform(it) {
            true => self.lane(it, 0),
            false => self.vector(it),
        };
        let result = match original.opcode() {
            Opcode::LLVMICmp | Opcode::LLVMFCmp => {
                builder.compare_like(original, vector(0), vector(1))
            }
            Opcode::LLVMSelect => {
                builder.select(as_it_is(original.operand(0)), vector(1), vector(2))
            }
            Opcode::LLVMFNeg => builder.negate(vector(0)),
            Opcode::LLVMFreeze => builder.freeze(vector(0)),
            Opcode::LLVMGetElementPtr => rebuild(
                builder,
                original,
                &Vec::from_iter(original.operands().map(as_it_is)),
            ),
            Opcode::LLVMCall => self.intrinsic(original, ty),
            cast if original.is_cast() => builder.cast(cast, vector(0), ty),
            operator => {
                let guard = mask.filter(|_| division::may_trap(original));
                let right = guard.map_or_else(
                    || vector(1),
                    |it| builder.select(it, vector(1), ty.constant(1)),
                );
                builder.binary(operator, vector(0), right)
            }
        };
        if original.takes_fast_math()
            && result.is_instruction()
            && result.opcode() == original.opcode()
        {
            result.set_fast_math(original.fast_math());
        }
        result
    }

    fn intrinsic(&self, call: Value, result: Type) -> Value {
        let (name, overloading) = intrinsic_name(call)
            .zip(overloading(call))
            .expect("it is elementwise");
        let is_flag = |index| overloading == Overloading::Flagged && index == 1;
        let arguments = call.arguments().enumerate();
        let arguments = Vec::from_iter(
            arguments.map(|(index, it)| if is_flag(index) { it } else { self.vector(it) }),
        );
        let types = [result, arguments[0].ty()];
        let types = &types[usize::from(overloading != Overloading::Converting)..];
        self.builder.call(
            self.module.intrinsic(&format!("llvm.{name}"), types),
            &arguments,
        )
    }

    /// Gives what `action` made for each lane, which is poison for an inactive one.
    pub(super) fn for_active_lanes(&self, mask: Mask, action: impl Fn(u32) -> Value) -> Vec<Value> {
        let builder = self.builder;
        let one = |lane| {
            let Some(mask) = mask else {
                return action(lane);
            };
            let (before, inside, after) =
                (builder.block(), builder.new_block(), builder.new_block());
            builder.branch(builder.extract_lane(mask, Value::word(lane)), inside, after);
            builder.move_to(inside);
            let result = action(lane);
            builder.continue_in(after);
            if result.ty() == Type::void() {
                return result;
            }
            let phi = builder.phi(result.ty());
            phi.add_incoming(result.ty().poison(), before);
            phi.add_incoming(result, inside);
            phi
        };
        (0..self.tile.lanes).map(one).collect()
    }
}
