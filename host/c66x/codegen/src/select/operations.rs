//! The instructions and constant expressions that only compute.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_llvm::Opcode::{self, *};
use sidecore_llvm::{self as llvm, Predicate, Type, TypeKind, fast_math};

use super::integer::Int;
use super::{Result, Selector, float, unsupported};
use crate::mir::{Editor, Range, Word, Wrapping};
use crate::shape::{self, element_steps};

pub fn flatten(lanes: Vec<Int>) -> Vec<Word> {
    lanes.into_iter().flat_map(|it| it.words).collect()
}

pub fn has_no_nans(instruction: llvm::Value) -> bool {
    instruction.takes_fast_math() && instruction.fast_math() & fast_math::NO_NANS != 0
}

/// Refuses every floating-point type that the machine does not compute with.
pub fn check_precision(ty: Type) -> Result {
    match ty.scalar().kind() {
        TypeKind::LLVMHalfTypeKind | TypeKind::LLVMBFloatTypeKind => {
            unsupported(format!("arithmetic on `{}`", ty.spelling()))
        }
        _ => Ok(()),
    }
}

impl Selector<'_> {
    pub(super) fn operation(&mut self, opcode: Opcode, value: llvm::Value) -> Result<Vec<Word>> {
        let operand = |index| value.operand(index);
        Ok(match opcode {
            LLVMFreeze | LLVMAddrSpaceCast => self.words(operand(0))?,
            LLVMGetElementPtr => self.element_address(value)?,
            LLVMBitCast => {
                let lanes = self.lanes(operand(0))?;
                flatten(
                    self.editor
                        .repack(&lanes, shape::bits(value.ty().scalar())?),
                )
            }
            LLVMSelect => {
                let conditions = self.words(operand(0))?;
                let (yes, no) = (self.words(operand(1))?, self.words(operand(2))?);
                let condition = |index: usize| conditions[index * conditions.len() / yes.len()];
                let pairs = yes.iter().zip(no).enumerate();
                let pick = |(index, (&yes, no))| self.editor.select(condition(index), yes, no);
                pairs.map(pick).collect()
            }
            LLVMExtractValue | LLVMInsertValue => {
                let member =
                    shape::member_words(operand(0).ty(), &value.member_path(), self.layout)?;
                let mut words = self.words(operand(0))?;
                if opcode == LLVMExtractValue {
                    return Ok(words[member].to_vec());
                }
                words[member].copy_from_slice(&self.words(operand(1))?);
                words
            }
            LLVMExtractElement => {
                let lanes = self.lanes(operand(0))?;
                let chosen = self
                    .lane_tests(operand(1), lanes.len())?
                    .into_iter()
                    .zip(&lanes);
                let pick = |found: Int, (is_it, lane)| self.editor.pick(is_it, lane, &found);
                chosen.skip(1).fold(lanes[0].clone(), pick).words
            }
            LLVMInsertElement => {
                let (lanes, new) = (self.lanes(operand(0))?, self.lanes(operand(1))?);
                let chosen = self
                    .lane_tests(operand(2), lanes.len())?
                    .into_iter()
                    .zip(&lanes);
                let pick = |(is_it, lane)| self.editor.pick(is_it, &new[0], lane);
                flatten(chosen.map(pick).collect())
            }
            LLVMShuffleVector => {
                let lanes = [self.lanes(operand(0))?, self.lanes(operand(1))?].concat();
                let pick = |it: Option<usize>| it.map_or(lanes[0].like(0), |it| lanes[it].clone());
                flatten(value.shuffled_lanes().map(pick).collect())
            }
            LLVMICmp if is_mask_test(value) => self.mask_test(value)?,
            LLVMFAdd | LLVMFSub | LLVMFMul => {
                check_precision(value.ty())?;
                let operation = match opcode {
                    LLVMFAdd => float::ADD,
                    LLVMFSub => float::SUBTRACT,
                    _ => float::MULTIPLY,
                };
                let (a, b) = (self.lanes(operand(0))?, self.lanes(operand(1))?);
                flatten(self.editor.arithmetic(operation, &a, &b))
            }
            LLVMIndirectBr => return unsupported("a computed `goto`"),
            LLVMInvoke | LLVMLandingPad | LLVMResume => return unsupported("exception handling"),
            LLVMCallBr => return unsupported("inline assembly"),
            _ => {
                check_precision(value.ty())?;
                let bits = shape::bits(value.ty().scalar())?;
                self.lane_by_lane(value.operands(), |editor, operands| match operands {
                    [a] => unary(editor, opcode, a, bits),
                    [a, b] => binary(editor, opcode, value, a, b),
                    _ => None,
                })?
                .map_or_else(|| refuse(opcode, value), Ok)?
            }
        })
    }

    /// `None` if `compute` gives up. A scalar among vectors counts for every lane.
    pub(super) fn lane_by_lane(
        &mut self,
        operands: impl Iterator<Item = llvm::Value>,
        mut compute: impl FnMut(&mut Editor, &[Int]) -> Option<Int>,
    ) -> Result<Option<Vec<Word>>> {
        let operands = operands.map(|it| check_precision(it.ty()).and_then(|()| self.lanes(it)));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let lanes = (0..operands.first().map_or(0, Vec::len)).map(|lane| {
            let of_lane = operands.iter().map(|it| it[lane % it.len()].clone());
            compute(&mut self.editor, &Vec::from_iter(of_lane))
        });
        Ok(lanes.collect::<Option<_>>().map(flatten))
    }

    fn mask_test(&mut self, test: llvm::Value) -> Result<Vec<Word>> {
        let (mut lanes, is_all) = (
            self.words(test.operand(0).operand(0))?,
            !test.operand(1).is_zero(),
        );
        while lanes.len() > 1 {
            let join = |it: &[Word]| {
                self.editor
                    .binary(if is_all { And } else { Or }, it[0], it[it.len() - 1])
            };
            lanes = lanes.chunks(2).map(join).collect();
        }
        let is_equal = test.integer_predicate() == Predicate::LLVMIntEQ;
        Ok(vec![if is_equal == is_all {
            lanes[0]
        } else {
            self.editor.not(lanes[0])
        }])
    }

    /// For each lane, whether it is the one at `index`.
    fn lane_tests(&mut self, index: llvm::Value, lanes: usize) -> Result<Vec<Word>> {
        let index = self.lanes(index)?;
        let index = self.editor.resize(&index[0], 32, false).low();
        let test = |lane| self.editor.binary(Cmpeq, index, lane);
        Ok((0..lanes as u32).map(test).collect())
    }

    fn element_address(&mut self, address: llvm::Value) -> Result<Vec<Word>> {
        let bases = self.words(address.operand(0))?.into_iter().cycle();
        let mut words = Vec::from_iter(bases.take(address.ty().lanes().unwrap_or(1) as usize));
        for (counts, size) in element_steps(address, self.layout) {
            for (word, count) in words.iter_mut().zip(self.lanes(counts)?.iter().cycle()) {
                let count = self.editor.resize(count, 32, true).low();
                let bytes = self.editor.binary(Mpy32, count, size as i32);
                *word = self.editor.add(*word, bytes);
            }
        }
        Ok(words)
    }
}

/// Whether a comparison asks if no lane of a mask is set, or all are.
fn is_mask_test(test: llvm::Value) -> bool {
    let (bits, against) = (test.operand(0), test.operand(1));
    bits.is(LLVMBitCast)
        && bits.operand(0).ty().scalar() == Type::int(1)
        && matches!(against.integer(), Some(0 | -1))
        && matches!(
            test.integer_predicate(),
            Predicate::LLVMIntEQ | Predicate::LLVMIntNE
        )
}

fn refuse<T>(opcode: Opcode, value: llvm::Value) -> Result<T> {
    let name = format!("{opcode:?}")
        .trim_start_matches("LLVM")
        .to_lowercase();
    let from = value.operands().next().unwrap_or(value).ty().spelling();
    unsupported(format!("`{name}` of `{from}`"))
}

fn unary(editor: &mut Editor, opcode: Opcode, a: &Int, bits: u32) -> Option<Int> {
    Some(match opcode {
        LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMIntToPtr => editor.resize(a, bits, false),
        LLVMSExt => editor.resize(a, bits, true),
        LLVMFNeg => editor.negative(a),
        LLVMFPExt | LLVMFPTrunc => editor.with_precision(a, bits),
        LLVMSIToFP | LLVMUIToFP if a.bits <= 32 => editor.float_of(a, opcode == LLVMSIToFP, bits),
        LLVMFPToSI | LLVMFPToUI if bits <= 32 => editor.integer_of(a, opcode == LLVMFPToSI, bits),
        _ => return None,
    })
}

fn binary(editor: &mut Editor, opcode: Opcode, of: llvm::Value, a: &Int, b: &Int) -> Option<Int> {
    Some(match opcode {
        LLVMAdd if of.is_instruction() && a.bits == 32 => {
            let sum = editor.sum(a, b);
            if let Some(value) = sum.low().value() {
                editor.function[value].wrapping = Wrapping {
                    never_signed: of.never_wraps_signed(),
                    never_unsigned: of.never_wraps_unsigned(),
                };
            }
            sum
        }
        LLVMAdd => editor.sum(a, b),
        // A sum can become part of an address.
        LLVMOr if a.bits == 32 && of.is_disjoint() => editor.sum(a, b),
        LLVMSub => editor.difference(a, b),
        LLVMMul => editor.product(a, b),
        LLVMAnd => editor.bitwise(And, a, b),
        LLVMOr => editor.bitwise(Or, a, b),
        LLVMXor => editor.bitwise(Xor, a, b),
        LLVMShl => editor.shift(Shl, a, b),
        LLVMLShr => editor.shift(Shru, a, b),
        LLVMAShr => editor.shift(Shr, a, b),
        LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem if a.bits <= 32 => divide(editor, opcode, a, b)?,
        LLVMICmp => Int::boolean(editor.compare(of.integer_predicate(), a, b)),
        LLVMFCmp => Int::boolean(editor.float_compare(of.float_test(), a, b, has_no_nans(of))),
        _ => return None,
    })
}

fn divide(editor: &mut Editor, opcode: Opcode, a: &Int, b: &Int) -> Option<Int> {
    let is_signed = matches!(opcode, LLVMSDiv | LLVMSRem);
    let [dividend, divisor] = [a, b].map(|it| editor.filled(it, is_signed)[0]);
    let quotient = match divisor.constant()? {
        0 => Word::ZERO,
        divisor if is_signed => editor.signed_quotient(dividend, divisor),
        divisor => editor.unsigned_quotient(dividend, divisor.cast_unsigned()),
    };
    let mut result = quotient;
    if matches!(opcode, LLVMURem | LLVMSRem) {
        let whole = editor.binary(Mpy32, quotient, divisor);
        result = editor.binary(Sub, dividend, whole);
        if let (LLVMURem, Some(divisor @ 1..)) = (opcode, divisor.constant()) {
            editor.bound(result, Range::new(0, (divisor - 1).into()));
        }
    }
    Some(editor.resize(&Int::word(result), a.bits, false))
}
