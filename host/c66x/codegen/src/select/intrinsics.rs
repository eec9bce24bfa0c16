//! LLVM's intrinsic functions.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_llvm as llvm;

use super::integer::{Extreme, Int};
use super::operations::{check_precision, flatten, has_no_nans};
use super::{Result, Selector, float, unsupported};
use crate::mir::{Editor, Range, Word};
use crate::shape;

/// They only inform the optimiser.
const HINTS: [&str; 10] = [
    "assume",
    "dbg",
    "donothing",
    "experimental.noalias",
    "fake.use",
    "invariant",
    "lifetime",
    "prefetch",
    "sideeffect",
    "va_end",
];

/// The name without `llvm.` and the types that follow it.
fn stem(name: &str) -> String {
    let is_type =
        |part: &&str| part.contains(|it: char| it.is_ascii_digit()) && !part.starts_with("log");
    let parts = name.split('.').skip(1).take_while(|it| !is_type(it));
    Vec::from_iter(parts).join(".")
}

impl Selector<'_> {
    pub(super) fn intrinsic(&mut self, call: llvm::Value, name: &str) -> Result<Vec<Word>> {
        let (stem, argument) = (stem(name), |index| call.operand(index));
        let refused = || unsupported(format!("`{name}`"));
        let no_nans = has_no_nans(call);
        Ok(match stem.as_str() {
            _ if HINTS.iter().any(|it| stem.starts_with(it)) => {
                vec![Word::ZERO; shape::width(call.ty(), self.layout)?]
            }
            "expect" | "expect.with.probability" | "canonicalize" => self.words(argument(0))?,
            "trap" | "debugtrap" | "ubsantrap" => self.call_by_name("abort", &[]),
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                self.block_operation(call, &stem)?
            }
            "masked.load" | "masked.gather" => self.masked_load(call)?,
            "masked.store" | "masked.scatter" => self.masked_store(call)?,
            "va_start" | "va_copy" => self.start_arguments(call)?,
            "stacksave" => vec![self.stack_top()],
            "stackrestore" => {
                let top = self.word(argument(0))?;
                self.set_stack_top(top);
                Vec::new()
            }
            "fmuladd" => {
                check_precision(call.ty())?;
                let (a, b) = (self.lanes(argument(0))?, self.lanes(argument(1))?);
                let product = self.editor.arithmetic(float::MULTIPLY, &a, &b);
                let addend = self.lanes(argument(2))?;
                flatten(self.editor.arithmetic(float::ADD, &product, &addend))
            }
            _ if stem.ends_with(".with.overflow") => {
                let (a, b) = (self.lanes(argument(0))?, self.lanes(argument(1))?);
                let checked = a
                    .iter()
                    .zip(&b)
                    .map(|(a, b)| self.editor.checked(&stem, a, b));
                let (results, overflows): (_, Vec<_>) = checked.unzip();
                [flatten(results), overflows].concat()
            }
            _ if stem.starts_with("vector.reduce.") => {
                check_precision(call.ty())?;
                let lanes = call.arguments().map(|it| self.lanes(it));
                let lanes = lanes.collect::<Result<Vec<_>>>()?.concat();
                let operation = stem.trim_start_matches("vector.reduce.");
                let reduced = reduce(&mut self.editor, operation, &lanes, no_nans);
                reduced.map_or_else(refused, |it| Ok(it.words))?
            }
            _ => {
                let Ok(bits) = shape::bits(call.ty().scalar()) else {
                    return refused();
                };
                let compute = |editor: &mut Editor, operands: &[Int]| {
                    editor.function_of(&stem, operands, bits, no_nans)
                };
                self.lane_by_lane(call.arguments(), compute)?
                    .map_or_else(refused, Ok)?
            }
        })
    }
}

fn reduce(editor: &mut Editor, operation: &str, lanes: &[Int], no_nans: bool) -> Option<Int> {
    if let [lane] = lanes {
        return Some(lane.clone());
    }
    // Floating-point sums keep their order. Any other reduction is a balanced tree.
    let is_ordered = matches!(operation, "fadd" | "fmul");
    let (left, right) = lanes.split_at(if is_ordered {
        lanes.len() - 1
    } else {
        lanes.len() / 2
    });
    let a = reduce(editor, operation, left, no_nans)?;
    let b = reduce(editor, operation, right, no_nans)?;
    Some(match operation {
        "add" => editor.sum(&a, &b),
        "mul" => editor.product(&a, &b),
        "and" => editor.bitwise(And, &a, &b),
        "or" => editor.bitwise(Or, &a, &b),
        "xor" => editor.bitwise(Xor, &a, &b),
        "fadd" => editor.arithmetic(float::ADD, &[a], &[b]).pop()?,
        "fmul" => editor.arithmetic(float::MULTIPLY, &[a], &[b]).pop()?,
        "fmin" | "fmax" => editor.float_extreme(&a, &b, Extreme::named(operation), no_nans),
        _ => editor.function_of(operation, &[a.clone(), b], a.bits, no_nans)?,
    })
}

impl Editor<'_> {
    /// One lane of an intrinsic whose result has `bits` bits.
    fn function_of(
        &mut self,
        name: &str,
        operands: &[Int],
        bits: u32,
        no_nans: bool,
    ) -> Option<Int> {
        let is_signed = name.starts_with('s');
        Some(match (name, operands) {
            ("smin" | "smax" | "umin" | "umax", [a, b]) => {
                self.extreme(a, b, is_signed, Extreme::named(name))
            }
            ("scmp" | "ucmp", [a, b]) => {
                let (greater, less) = (self.less(b, a, is_signed), self.less(a, b, is_signed));
                let order = self.binary(Sub, greater, less);
                self.resize(&Int::word(order), bits, true)
            }
            ("abs", [a, may_ignore_least]) => {
                self.absolute(a, may_ignore_least.low() != Word::ZERO)
            }
            ("sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat", [a, b]) => {
                self.saturated(name, a, b)
            }
            ("fshl" | "fshr", [high, low, count]) if bits.is_power_of_two() => {
                self.funnel(high, low, count, name == "fshl")
            }
            ("ctlz", [a, _]) => self.leading_zeros(a),
            ("cttz", [a, _]) => {
                let reversed = self.reversed(a, |editor, word| editor.word(Bitr, &[word]));
                self.leading_zeros(&reversed)
            }
            ("ctpop", [a]) => {
                let ones = self
                    .filled(a, false)
                    .into_iter()
                    .fold(Word::ZERO, |sum, word| {
                        let by_byte = self.word(Bitc4, &[word]);
                        let ones = self.binary(Dotpu4, by_byte, 0x0101_0101);
                        self.add(sum, ones)
                    });
                let ones = self.bound(ones, Range::new(0, bits.into()));
                self.resize(&Int::word(ones), bits, false)
            }
            ("bitreverse", [a]) => self.reversed(a, |editor, word| editor.word(Bitr, &[word])),
            ("bswap", [a]) if bits == 16 => Int::new(&[self.word(Swap4, &[a.low()])], 16),
            ("bswap", [a]) => self.reversed(a, Self::swapped_bytes),
            ("ptrmask", [a, mask]) => self.bitwise(And, a, mask),
            ("fabs", [a]) => self.magnitude(a),
            ("copysign", [a, b]) => self.with_sign_of(a, b),
            ("minnum" | "maxnum" | "minimumnum" | "maximumnum", [a, b]) => {
                self.float_extreme(a, b, Extreme::named(name), no_nans)
            }
            ("fptosi.sat" | "fptoui.sat", [a]) if bits <= 32 => {
                self.saturated_integer_of(a, name == "fptosi.sat", bits)
            }
            ("is.fpclass", [a, classes]) => {
                Int::boolean(self.is_in_classes(a, classes.low().constant()?.cast_unsigned()))
            }
            _ => return None,
        })
    }

    fn absolute(&mut self, int: &Int, may_ignore_least: bool) -> Int {
        let word = self.filled(int, true)[0];
        // The instruction saturates.
        if int.bits <= 32 && (may_ignore_least || self.range(word).least > i32::MIN.into()) {
            let magnitude = self.word(Abs, &[word]);
            return self.resize(&Int::word(magnitude), int.bits, false);
        }
        let sign = self.shift_by(Shr, int, int.bits - 1);
        let flipped = self.bitwise(Xor, int, &sign);
        self.difference(&flipped, &sign)
    }

    /// The wrapped result of what `name` says, such as `sadd`, and whether it overflowed.
    fn checked(&mut self, name: &str, a: &Int, b: &Int) -> (Int, Word) {
        let is_signed = name.starts_with('s');
        if name[1..].starts_with("mul") {
            let [x, y] = [a, b].map(|it| self.resize(it, 2 * a.bits, is_signed));
            let exact = self.product(&x, &y);
            let result = self.resize(&exact, a.bits, is_signed);
            let kept = self.resize(&result, exact.bits, is_signed);
            let fits = self.equal(&kept, &exact);
            return (result, self.not(fits));
        }
        let adds = name[1..].starts_with("add");
        let result = if adds {
            self.sum(a, b)
        } else {
            self.difference(a, b)
        };
        let went_back = match adds {
            true => self.less(&result, a, is_signed),
            false => self.less(a, &result, is_signed),
        };
        let should_have = if is_signed {
            self.is_negative(b)
        } else {
            Word::ZERO
        };
        (result, self.binary(Xor, went_back, should_have))
    }

    fn saturated(&mut self, name: &str, a: &Int, b: &Int) -> Int {
        let adds = name[1..].starts_with("add");
        let (result, overflows) = self.checked(name, a, b);
        if name.starts_with('u') {
            return self.pick(overflows, &a.like(if adds { -1 } else { 0 }), &result);
        }
        if a.bits <= 32 {
            // At the top of a word, a narrow number saturates as a word does.
            let spare = 32 - a.bits;
            let [x, y] = [a, b].map(|it| self.binary(Shl, it.low(), spare));
            let top = self.binary(if adds { Sadd } else { Ssub }, x, y);
            let word = self.binary(Shr, top, spare);
            return self.resize(&Int::word(word), a.bits, false);
        }
        let sign = self.shift_by(Shr, a, a.bits - 1);
        let most = self.shift_by(Shru, &a.like(-1), 1);
        let limit = self.bitwise(Xor, &sign, &most);
        self.pick(overflows, &limit, &result)
    }

    fn funnel(&mut self, high: &Int, low: &Int, count: &Int, is_left: bool) -> Int {
        let bits = high.bits;
        if high == low && bits == 32 {
            let count = if is_left {
                count.low()
            } else {
                self.binary(Sub, 32, count.low())
            };
            let count = count.constant().map_or(count, |it| (it & 31).into());
            return Int::word(self.binary(Rotl, high.low(), count));
        }
        // The other half moves by one more than the rest, so that no count reaches `bits`.
        let count = self.binary(And, count.low(), bits - 1);
        let rest = self.binary(Xor, count, bits - 1);
        let ((near, inward), (far, outward)) = match is_left {
            true => ((high, Shl), (low, Shru)),
            false => ((low, Shru), (high, Shl)),
        };
        let near = self.shift(inward, near, &Int::word(count));
        let far = match rest.constant() {
            Some(rest) if count != Word::ZERO => self.shift_by(outward, far, rest as u32 + 1),
            _ => {
                let started = self.shift_by(outward, far, 1);
                self.shift(outward, &started, &Int::word(rest))
            }
        };
        self.bitwise(Or, &near, &far)
    }

    fn leading_zeros(&mut self, int: &Int) -> Int {
        let mut zeros = None;
        for word in self.filled(int, false) {
            let own = self.word(Lmbd, &[1.into(), word]);
            zeros = Some(zeros.map_or(own, |below| {
                let beyond = self.add(below, 32);
                self.select(word, own, beyond)
            }));
        }
        let zeros = self.binary(Sub, zeros.unwrap_or(Word::ZERO), 32 - int.high_bits());
        self.resize(&Int::word(zeros), int.bits, false)
    }

    /// With its words in the other order, and each one turned by `turn`.
    fn reversed(&mut self, int: &Int, turn: impl Fn(&mut Self, Word) -> Word) -> Int {
        let words = Vec::from_iter(int.words.iter().rev().map(|&it| turn(self, it)));
        let whole = Int::new(&words, 32 * words.len() as u32);
        let lowered = self.shift_by(Shru, &whole, whole.bits - int.bits);
        self.resize(&lowered, int.bits, false)
    }
}
