//! Finds an item's guards.

use std::collections::{HashMap, HashSet};

use sidecore_llvm::{Block, Layout, Opcode, Predicate, Type, Value};

use super::{Comparison, Guard, Guards, Known, Test};
use crate::code::{Effect, effect, intrinsic_name};
use crate::graph::in_reverse_postorder;
use crate::passes::division;
use crate::vectorise::linear::Sum;
use crate::vectorise::stretch::mirrored;
use crate::vectorise::{X, Y};

/// A comparison with a constant up to this singles out a border, so most items lie above it.
const BORDER: u64 = 8;
/// Each test is made for every row.
const MOST_TESTS: usize = 32;

/// Why a condition is wanted to come out one way.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// An item does nothing otherwise.
    Necessary,
    /// It mostly does.
    Likely,
    /// It mostly does, and is worth a test even if it only tells rows apart.
    LikelyInRows,
}

impl Guards {
    pub fn of(item: Value, layout: Layout) -> Self {
        let mut this = Self::default();
        for (index, parameter) in (0..).zip(item.parameters()) {
            let known = Known {
                stride: (index == X).into(),
                by_row: index == Y,
                assumes: false,
            };
            this.known.insert(parameter, known);
        }
        let blocks = in_reverse_postorder(item);
        let mut is_prologue = true;
        for instruction in blocks.iter().flat_map(|it| it.instructions()) {
            is_prologue &= instruction.block() == blocks[0] && effect(instruction) <= Effect::Reads;
            if let Some(known) = this.learn(instruction, is_prologue, layout) {
                this.known.insert(instruction, known);
            }
        }
        this.find_necessary(&blocks);
        this.find_likely(&blocks);
        this
    }

    fn known(&self, value: Value) -> Option<Known> {
        let constant = value.is_constant().then(Known::default);
        self.known.get(&value).copied().or(constant)
    }

    /// The prologue is what every item runs before it writes to memory.
    fn learn(&mut self, instruction: Value, is_prologue: bool, layout: Layout) -> Option<Known> {
        use Opcode::*;
        let operands: Vec<_> = instruction
            .operands()
            .map(|it| self.known(it))
            .collect::<Option<_>>()?;
        let mut known = Known {
            stride: 0,
            by_row: operands.iter().any(|it| it.by_row),
            assumes: operands.iter().any(|it| it.assumes),
        };
        if operands.iter().all(|it| it.stride == 0) {
            let is_harmless = match instruction.opcode() {
                LLVMPHI | LLVMAlloca => false,
                LLVMLoad => is_prologue,
                LLVMCall => {
                    intrinsic_name(instruction).is_some() && effect(instruction) == Effect::None
                }
                _ => {
                    effect(instruction) == Effect::None
                        && (is_prologue || !division::may_trap(instruction))
                }
            };
            return is_harmless.then_some(known);
        }
        if let Some(sum) = Sum::of(instruction, layout) {
            known.stride = sum.stride(|it| Some(self.known(it)?.stride))?;
            return (known.stride != 0).then_some(known);
        }
        (known.stride, known.assumes) = (self.assume_unclamped(instruction)?.stride, true);
        Some(known)
    }

    /// Takes a `min` or a `max` to give the operand that moves, and tells what is known of that.
    fn assume_unclamped(&mut self, instruction: Value) -> Option<Known> {
        let (moving, bound) = self.sides(instruction)?;
        let predicate = match &*intrinsic_name(instruction)? {
            "smin" | "umin" if is_border(bound) => return None,
            "smin" => Predicate::LLVMIntSLE,
            "umin" => Predicate::LLVMIntULE,
            "smax" => Predicate::LLVMIntSGE,
            "umax" => Predicate::LLVMIntUGE,
            _ => return None,
        };
        let is_added = self.add(Guard {
            instruction,
            test: Test::Position(Comparison {
                moving,
                predicate,
                bound,
            }),
            wanted: true,
            outcome: moving,
            is_necessary: false,
        });
        self.known(moving).filter(|_| is_added)
    }

    /// The operand of two that has a stride, and the one that has none.
    fn sides(&self, instruction: Value) -> Option<(Value, Value)> {
        let mut operands = instruction.operands();
        let (left, right) = (operands.next()?, operands.next()?);
        match [self.known(left)?.stride, self.known(right)?.stride] {
            _ if left.ty() != Type::word() => None,
            [0, 0] => None,
            [_, 0] => Some((left, right)),
            [0, _] => Some((right, left)),
            _ => None,
        }
    }

    fn comparison(&self, condition: Value) -> Option<Comparison> {
        let (moving, bound) = self.sides(Some(condition).filter(|it| it.is(Opcode::LLVMICmp))?)?;
        let predicate = match moving == condition.operand(0) {
            true => condition.integer_predicate(),
            false => mirrored(condition.integer_predicate()),
        };
        Some(Comparison {
            moving,
            predicate,
            bound,
        })
    }

    fn add(&mut self, guard: Guard) -> bool {
        let fits = self.all.len() < MOST_TESTS && self.outcome(guard.instruction).is_none();
        self.all.extend(fits.then_some(guard));
        fits
    }

    /// Follows the function from its start, past each branch with a side that does nothing.
    fn find_necessary(&mut self, blocks: &[Block]) {
        let is_quiet = |it: Block| {
            it.instructions()
                .into_iter()
                .all(|it| effect(it) <= Effect::Reads)
        };
        let mut idle = HashSet::new();
        for &block in blocks.iter().rev() {
            if is_quiet(block) && block.successors().all(|it| idle.contains(&it)) {
                idle.insert(block);
            }
        }
        let (mut block, mut seen) = (blocks[0], HashSet::new());
        while is_quiet(block) && block.terminator().is(Opcode::LLVMBr) && seen.insert(block) {
            let (branch, mut ways) = (block.terminator(), block.terminator().targets().enumerate());
            let mut busy = ways.by_ref().filter(|it| !idle.contains(&it.1));
            let (Some((number, next)), None) = (busy.next(), busy.next()) else {
                return;
            };
            if let Some(condition) = branch.decider() {
                self.want(condition, number == 0, Reason::Necessary);
            }
            block = next;
        }
    }

    /// Guesses which way the other checks mostly go. A wrong guess only costs time.
    fn find_likely(&mut self, blocks: &[Block]) {
        let numbers: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        // Rows run together only to share the loads of a loop.
        let has_loop = blocks
            .iter()
            .any(|from| from.successors().any(|to| numbers[&to] <= numbers[from]));
        let for_branches = if has_loop {
            Reason::LikelyInRows
        } else {
            Reason::Likely
        };
        for instruction in blocks.iter().flat_map(|it| it.instructions()) {
            if instruction.is(Opcode::LLVMSelect) && instruction.ty() != Type::int(1) {
                let condition = instruction.operand(0);
                let is_below = self
                    .comparison(condition)
                    .is_none_or(|it| !is_above(it.predicate));
                self.want(condition, is_below, Reason::Likely);
            } else if let (Opcode::LLVMBr, Some(condition)) =
                (instruction.opcode(), instruction.decider())
            {
                let sizes = Vec::from_iter(instruction.targets().map(own_size));
                self.want(condition, sizes[0] >= sizes[1], for_branches);
            }
        }
    }

    fn want(&mut self, condition: Value, mut wanted: bool, reason: Reason) {
        use Predicate::{LLVMIntEQ, LLVMIntNE};
        if condition.ty() != Type::int(1) || !condition.is_instruction() {
            return;
        }
        let mut is_necessary = reason == Reason::Necessary;
        let test = if let Some(known) = self.known(condition) {
            if !(is_necessary || reason == Reason::LikelyInRows && known.by_row) {
                return;
            }
            Test::Row
        } else if let Some(comparison) = self.comparison(condition) {
            let (known, predicate) = (self.known[&comparison.moving], comparison.predicate);
            if is_necessary {
                self.single_out |= predicate == if wanted { LLVMIntEQ } else { LLVMIntNE };
            } else if matches!(predicate, LLVMIntEQ | LLVMIntNE) {
                wanted = predicate == LLVMIntNE;
            } else if is_border(comparison.bound) {
                wanted = is_above(predicate) == (known.stride > 0);
            }
            is_necessary &= known.stride.unsigned_abs() == 1 && !known.assumes;
            Test::Position(comparison)
        } else {
            for (part, wanted) in parts(condition, wanted) {
                self.want(part, wanted, reason);
            }
            return;
        };
        self.add(Guard {
            instruction: condition,
            test,
            wanted,
            outcome: Value::truth(wanted),
            is_necessary,
        });
    }
}

/// The conditions that must all be as given for a compound one to be as wanted.
fn parts(condition: Value, wanted: bool) -> Vec<(Value, bool)> {
    let operands = Vec::from_iter(condition.operands());
    let is = |it: Value, truth: bool| it == Value::truth(truth);
    match (condition.opcode(), &operands[..], wanted) {
        (Opcode::LLVMAnd, &[a, b], true) | (Opcode::LLVMOr, &[a, b], false) => {
            vec![(a, wanted), (b, wanted)]
        }
        (Opcode::LLVMSelect, &[a, b, no], _) if is(no, !wanted) => vec![(a, true), (b, wanted)],
        (Opcode::LLVMSelect, &[a, yes, b], _) if is(yes, !wanted) => vec![(a, false), (b, wanted)],
        (Opcode::LLVMXor, &[a, b], _) if is(b, true) => vec![(a, !wanted)],
        _ => Vec::new(),
    }
}

fn is_border(bound: Value) -> bool {
    bound
        .integer()
        .is_some_and(|it| it.unsigned_abs() <= BORDER)
}

fn is_above(predicate: Predicate) -> bool {
    use Predicate::*;
    matches!(predicate, LLVMIntSGT | LLVMIntSGE | LLVMIntUGT | LLVMIntUGE)
}

/// A rough measure of the work that only one side of a branch does. A loop counts as much.
fn own_size(block: Block) -> usize {
    let sources = block.as_value().users();
    let is_entered_again = |it: Block| it.as_value().users().len() > 1;
    let repeats = |it: Block| is_entered_again(it) && it.successors().any(|next| next == it);
    match sources.len() {
        _ if repeats(block) => usize::MAX,
        1 if block.successors().any(repeats) => usize::MAX,
        1 => block.instructions().len(),
        _ => 0,
    }
}
