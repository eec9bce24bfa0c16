//! The checks of an item's position, such as `i < n` or `min(x + 1, last)`, and the stretch of a
//! row in which all of them come out the usual way.

mod search;

use std::collections::HashMap;

use sidecore_llvm::{Builder, Module, Predicate, Value};

use super::linear::rebuild;
use super::stretch::Stretch;
use crate::code::{Duplicate, copy_with};

/// A value that can be computed before any item runs.
#[derive(Clone, Copy, Default)]
struct Known {
    /// From one item of a row to the next.
    stride: i32,
    by_row: bool,
    /// It has that stride only where other tests pass.
    assumes: bool,
}

/// `moving` has a stride, and `bound` has none.
#[derive(Clone, Copy)]
struct Comparison {
    moving: Value,
    predicate: Predicate,
    bound: Value,
}

enum Test {
    /// The instruction is a condition that is the same for a whole row.
    Row,
    Position(Comparison),
}

struct Guard {
    instruction: Value,
    test: Test,
    /// How the test usually comes out.
    wanted: bool,
    /// What the instruction comes to then.
    outcome: Value,
    /// Whether an item that fails it does nothing at all.
    is_necessary: bool,
}

#[derive(Default)]
pub struct Guards {
    known: HashMap<Value, Known>,
    all: Vec<Guard>,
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
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Whether the interior begins where the busy stretch does.
    pub fn are_all_necessary(&self) -> bool {
        self.all.iter().all(|it| it.is_necessary)
    }

    /// Takes the tests out of a copy of the item's function.
    pub fn assume_in(&self, copy: &Duplicate) {
        let in_copy = |it: Value| *copy.values.get(&it).unwrap_or(&it);
        // An outcome may itself be replaced, and then comes earlier.
        for guard in self.all.iter().rev() {
            in_copy(guard.instruction).replace_with(in_copy(guard.outcome));
        }
    }

    /// `inputs` stand for the item's parameters, with 0 for its position in the row.
    pub fn stretches(
        &self,
        module: &Module,
        builder: &Builder,
        mut inputs: HashMap<Value, Value>,
        width: Value,
    ) -> Stretches {
        let (mut busy, mut interior) = (Stretch::up_to(width), Stretch::up_to(width));
        for guard in &self.all {
            let mut first = |it| builder.freeze(self.evaluate(builder, it, &mut inputs));
            let (passing, hull) = match guard.test {
                Test::Row => {
                    let passes = builder.equal(first(guard.instruction), guard.outcome);
                    let all_or_none = Stretch::up_to(builder.select(passes, width, Value::word(0)));
                    (all_or_none, all_or_none)
                }
                Test::Position(it) => {
                    let operands = [first(it.moving), first(it.bound)];
                    let (wanted, stride) = (guard.wanted, self.known[&it.moving].stride);
                    Stretch::where_holds(builder, it.predicate, operands, wanted, stride, width)
                }
            };
            interior = interior.within(module, builder, passing);
            if guard.is_necessary {
                busy = busy.within(module, builder, hull);
            }
        }
        Stretches { busy, interior }
    }

    fn outcome(&self, instruction: Value) -> Option<Value> {
        let guard = self.all.iter().find(|it| it.instruction == instruction);
        guard.map(|it| it.outcome)
    }

    fn evaluate(&self, builder: &Builder, value: Value, done: &mut HashMap<Value, Value>) -> Value {
        if value.is_constant() {
            return value;
        } else if let Some(&known) = done.get(&value) {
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
