//! Finds the checks of an item's position, such as `i < n` or `min(x + 1, last)`, and the stretch
//! of a row in which all of them come out the usual way.

use std::collections::{HashMap, HashSet};

use sidecore_llvm::{Block, Builder, Layout, Module, Opcode, Predicate, Type, Value};

use super::linear::{Sum, rebuild};
use super::stretch::Stretch;
use super::{X, Y};
use crate::code::*;
use crate::graph::in_reverse_postorder;
use crate::passes::division;

/// A comparison with a constant up to this singles out a border, so most items lie above it.
const BORDER: u64 = 8;
/// Each test is made for every row.
const MOST_TESTS: usize = 32;

/// A value that can be computed before any item runs.
#[derive(Clone, Copy)]
struct Known {
    /// From one item of a row to the next.
    stride: i32,
    by_row: bool,
    /// It has that stride only where other tests pass.
    assumes: bool,
}

enum Test {
    /// The same for a whole row.
    Row { condition: Value, wanted: bool },
    /// `moving` has a stride, and `bound` has none.
    Position {
        moving: Value,
        predicate: Predicate,
        bound: Value,
        wanted: bool,
    },
}

#[derive(Default)]
pub struct Guards {
    known: HashMap<Value, Known>,
    /// Each with whether an item that fails it does nothing at all.
    tests: Vec<(Test, bool)>,
    /// What instructions come to where all tests pass.
    outcomes: Vec<(Value, Value)>,
    /// Whether one item of a row, at most, does anything.
    pub single_out: bool,
}

/// Of one row.
pub struct Stretches {
    /// No item outside does anything.
    pub busy: Stretch,
    /// All tests pass within.
    pub interior: Stretch,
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

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty()
    }

    /// Takes the tests out of a copy of the item's function.
    pub fn assume_in(&self, copy: &Duplicate) {
        let in_copy = |it: &Value| *copy.values.get(it).unwrap_or(it);
        // An outcome may itself be replaced, and then comes earlier.
        for (instruction, outcome) in self.outcomes.iter().rev() {
            in_copy(instruction).replace_with(in_copy(outcome));
        }
    }

    fn known(&self, value: Value) -> Option<Known> {
        let constant = Known {
            stride: 0,
            by_row: false,
            assumes: false,
        };
        self.known
            .get(&value)
            .copied()
            .or(value.is_constant().then_some(constant))
    }

    fn outcome(&self, instruction: Value) -> Option<Value> {
        self.outcomes
            .iter()
            .find(|it| it.0 == instruction)
            .map(|it| it.1)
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
        let (moving, bound, _) = self.sides(instruction)?;
        let predicate = match &*intrinsic_name(instruction)? {
            "smin" => Predicate::LLVMIntSLE,
            "umin" => Predicate::LLVMIntULE,
            "smax" => Predicate::LLVMIntSGE,
            "umax" => Predicate::LLVMIntUGE,
            _ => return None,
        };
        let test = Test::Position {
            moving,
            predicate,
            bound,
            wanted: true,
        };
        let limits_to_border =
            matches!(predicate, Predicate::LLVMIntSLE | Predicate::LLVMIntULE) && is_border(bound);
        if limits_to_border || !self.assume(instruction, moving, test, false) {
            return None;
        }
        (known.stride, known.assumes) = (self.known(moving)?.stride, true);
        Some(known)
    }

    /// The operand of two that has a stride, the one that has none, and whether that one is first.
    fn sides(&self, instruction: Value) -> Option<(Value, Value, bool)> {
        let mut operands = instruction.operands();
        let (left, right) = (operands.next()?, operands.next()?);
        match [self.known(left)?.stride, self.known(right)?.stride] {
            _ if left.ty() != Type::word() => None,
            [0, 0] => None,
            [_, 0] => Some((left, right, false)),
            [0, _] => Some((right, left, true)),
            _ => None,
        }
    }

    fn assume(&mut self, instruction: Value, outcome: Value, test: Test, necessary: bool) -> bool {
        let fits = self.tests.len() < MOST_TESTS && self.outcome(instruction).is_none();
        if fits {
            self.tests.push((test, necessary));
            self.outcomes.push((instruction, outcome));
        }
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
                self.want(condition, number == 0, true, true);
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
        for instruction in blocks.iter().flat_map(|it| it.instructions()) {
            if instruction.is(Opcode::LLVMSelect) && instruction.ty() != Type::int(1) {
                let condition = instruction.operand(0);
                let is_below = self.position(condition).map(|it| !is_above(it.1));
                self.want(condition, is_below.unwrap_or(true), false, false);
            } else if let (Opcode::LLVMBr, Some(condition)) =
                (instruction.opcode(), instruction.decider())
            {
                let sizes = Vec::from_iter(instruction.targets().map(own_size));
                self.want(condition, sizes[0] >= sizes[1], false, has_loop);
            }
        }
    }

    /// A comparison of a position, which comes first.
    fn position(&self, condition: Value) -> Option<(Value, Predicate, Value)> {
        let (moving, bound, swapped) = condition
            .is(Opcode::LLVMICmp)
            .then(|| self.sides(condition))??;
        let predicate = condition.integer_predicate();
        Some((
            moving,
            if swapped {
                super::stretch::mirrored(predicate)
            } else {
                predicate
            },
            bound,
        ))
    }

    fn want(&mut self, condition: Value, mut wanted: bool, mut necessary: bool, of_rows: bool) {
        if condition.ty() != Type::int(1) || !condition.is_instruction() {
            return;
        }
        let test = if let Some(known) = self.known(condition) {
            if !(necessary || of_rows && known.by_row) {
                return;
            }
            Test::Row { condition, wanted }
        } else if let Some((moving, predicate, bound)) = self.position(condition) {
            let known = self.known[&moving];
            if necessary {
                self.single_out |=
                    predicate == [Predicate::LLVMIntNE, Predicate::LLVMIntEQ][usize::from(wanted)];
            } else if matches!(predicate, Predicate::LLVMIntEQ | Predicate::LLVMIntNE) {
                wanted = predicate == Predicate::LLVMIntNE;
            } else if is_border(bound) {
                wanted = is_above(predicate) == (known.stride > 0);
            }
            necessary &= known.stride.unsigned_abs() == 1 && !known.assumes;
            Test::Position {
                moving,
                predicate,
                bound,
                wanted,
            }
        } else {
            for part in parts(condition, wanted) {
                self.want(part.0, part.1, necessary, of_rows);
            }
            return;
        };
        self.assume(condition, Value::truth(wanted), test, necessary);
    }

    /// `inputs` stand for the item's parameters, with 0 for its position in the row.
    pub fn stretches(
        &self,
        module: &Module,
        builder: &Builder,
        mut inputs: HashMap<Value, Value>,
        width: Value,
    ) -> Stretches {
        let mut all = Stretches {
            busy: Stretch::up_to(width),
            interior: Stretch::up_to(width),
        };
        for &(ref test, necessary) in &self.tests {
            let mut first = |it| builder.freeze(self.evaluate(builder, it, &mut inputs));
            let (passing, hull) = match *test {
                Test::Row { condition, wanted } => {
                    let passes = builder.equal(first(condition), Value::truth(wanted));
                    let all_or_none = Stretch::up_to(builder.select(passes, width, Value::word(0)));
                    (all_or_none, all_or_none)
                }
                Test::Position {
                    moving,
                    predicate,
                    bound,
                    wanted,
                } => {
                    let operands = [first(moving), first(bound)];
                    Stretch::where_holds(
                        builder,
                        predicate,
                        operands,
                        wanted,
                        self.known[&moving].stride,
                        width,
                    )
                }
            };
            all.interior = all.interior.within(module, builder, passing);
            if necessary {
                all.busy = all.busy.within(module, builder, hull);
            }
        }
        all
    }

    /// Whether the interior begins where the busy stretch does.
    pub fn are_all_necessary(&self) -> bool {
        self.tests.iter().all(|it| it.1)
    }

    fn evaluate(&self, builder: &Builder, value: Value, done: &mut HashMap<Value, Value>) -> Value {
        if let Some(known) = done
            .get(&value)
            .copied()
            .or(value.is_constant().then_some(value))
        {
            return known;
        }
        let result = if self.known[&value].stride == 0 {
            copy_with(builder, value, |it| self.evaluate(builder, it, done))
        } else if let Some(operand) = self.outcome(value) {
            self.evaluate(builder, operand, done)
        } else {
            let operands =
                Vec::from_iter(value.operands().map(|it| self.evaluate(builder, it, done)));
            rebuild(builder, value, &operands)
        };
        done.insert(value, result);
        result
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
