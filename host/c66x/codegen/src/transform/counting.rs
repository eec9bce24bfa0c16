//! Where the rounds of a simple loop can be counted beforehand, its test becomes a count down to 0.

use sidecore_c66x_isa::Mnemonic::{self, *};

use super::induction::{Induction, Progression};
use super::loops::{Simple, simple_loops};
use crate::mir::{Editor, Function, Guard, Trips, Word, Wrapping, mirrored};

pub fn run(function: &mut Function) {
    let loops = simple_loops(function);
    let mut editor = Editor::new(function);
    for simple in loops {
        let counted = editor.within(simple.preheader, |editor| count(editor, simple));
        let Some((count, is_positive)) = counted else {
            continue;
        };
        editor.block = simple.body;
        let counter = editor.carry(simple, count);
        let left = editor.add(counter, -1);
        editor.pass_back(simple, counter, left);
        let value = editor.materialise(left);
        let body = &mut editor.function[simple.body];
        body.cases[0].guard = Guard::unless_zero(value);
        body.trips = Some(match count.constant() {
            Some(count @ 1..) => Trips::Exactly(count.cast_unsigned()),
            None if is_positive => Trips::Positive,
            _ => Trips::Any,
        });
    }
}

/// The loop goes on while `mnemonic` of the index and the limit gives `wanted`.
struct Test {
    mnemonic: Mnemonic,
    wanted: bool,
    index: Progression,
    limit: Word,
    wrapping: Wrapping,
}

fn test(editor: &mut Editor, simple: Simple) -> Option<Test> {
    let mut induction = Induction::new(simple);
    let guard = editor.function[simple.body].cases[0].guard;
    let (mnemonic, a, b, wanted) = match editor.binary_definition(guard.value.into()) {
        Some((mnemonic @ (Cmpeq | Cmplt | Cmpgt | Cmpltu | Cmpgtu), a, b)) => {
            (mnemonic, a, b, !guard.if_zero)
        }
        _ => (Cmpeq, guard.value.into(), Word::ZERO, guard.if_zero),
    };
    let (mnemonic, index, limit) = match induction.is_invariant(editor, a) {
        true => (mirrored(mnemonic)?, b, a),
        false => (mnemonic, a, b),
    };
    Some(Test {
        mnemonic,
        wanted,
        wrapping: wrapping(editor, simple, index).unwrap_or_default(),
        index: induction.of(editor, index)?,
        limit: induction.is_invariant(editor, limit).then_some(limit)?,
    })
}

/// An index never wraps if neither the step of its parameter does, nor what it adds to that.
fn wrapping(editor: &Editor, simple: Simple, index: Word) -> Option<Wrapping> {
    let next_of = |parameter| Induction::new(simple).argument(editor, simple.body, parameter);
    let base_of = |sum| match editor.binary_definition(sum)? {
        (Add, parameter, Word::Constant(_)) => Some(parameter),
        _ => None,
    };
    let parameter = base_of(index).unwrap_or(index);
    let next = next_of(parameter).filter(|&it| base_of(it) == Some(parameter))?;
    let tested = if index == parameter { next } else { index };
    let [step, own] = [next.value()?, tested.value()?].map(|it| editor.function[it].wrapping);
    Some(Wrapping {
        never_signed: step.never_signed && own.never_signed,
        never_unsigned: step.never_unsigned && own.never_unsigned,
    })
}

/// Also tells whether the count is known to be below 2^32.
fn count(editor: &mut Editor, simple: Simple) -> Option<(Word, bool)> {
    let Test {
        mnemonic,
        wanted,
        index,
        limit,
        wrapping,
    } = test(editor, simple)?;
    let step = index.step.constant().filter(|&it| it != 0)?;
    let (size, rises) = (step.unsigned_abs(), step > 0);
    let (low, high) = if rises {
        (index.start, limit)
    } else {
        (limit, index.start)
    };
    let distance = editor.binary(Sub, high, low);
    let is_signed = matches!(mnemonic, Cmplt | Cmpgt);
    let never_wraps = if is_signed {
        wrapping.never_signed
    } else {
        wrapping.never_unsigned
    };
    // A loop that could step over its limit would never end, which only one with effects may do.
    let ops = &editor.function[simple.body].ops;
    let must_end = !ops
        .iter()
        .any(|op| op.is_barrier() || op.access.is_some_and(|it| it.is_ordered));
    if mnemonic == Cmpeq {
        if wanted || (size % 2 == 0 && !must_end) {
            return None;
        }
        let steps = editor.binary(Shru, distance, size.trailing_zeros());
        let steps = editor.binary(Mpy32, steps, inverse(size >> size.trailing_zeros()));
        let steps = editor.binary(And, steps, u32::MAX >> size.trailing_zeros());
        let is_positive = size % 2 == 0 || wrapping.never_signed || wrapping.never_unsigned;
        return Some((editor.add(steps, 1), is_positive));
    }
    // A test that holds short of the limit excludes it. One that must fail includes it.
    let holds_short = matches!(mnemonic, Cmplt | Cmpltu) == rises;
    if holds_short != wanted || !(never_wraps || (size.is_power_of_two() && must_end)) {
        return None;
    }
    let first = editor.binary(mnemonic, index.start, limit);
    let goes_on = if wanted { first } else { editor.not(first) };
    let beyond_second = editor.add(distance, -i32::from(wanted));
    let more = editor.unsigned_quotient(beyond_second, size);
    let count = editor.add(more, 2);
    Some((editor.select(goes_on, count, 1), size > 2 || never_wraps))
}

/// Of an odd number, modulo 2^32. Each of Newton's steps doubles the bits that are right.
fn inverse(odd: u32) -> u32 {
    (0..4).fold(odd, |x, _| {
        x.wrapping_mul(2u32.wrapping_sub(odd.wrapping_mul(x)))
    })
}
