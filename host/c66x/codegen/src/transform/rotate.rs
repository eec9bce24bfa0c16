//! A loop that cannot be counted is not pipelined, and would idle while its branch is decided and
//! lands. So each round does the first ops of the next in that time, whether or not it will come.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::{Simple, simple_loops};
use super::tidy;
use crate::machine::{BRANCH_LATENCY, Machine};
use crate::mir::{Block, Function, Op, Word, renaming};

/// Their results all need registers between rounds.
const MOST_OPS: usize = 16;
/// A longer loop keeps the units busy anyway.
const LONGEST_LOOP: usize = 72;

pub fn run(function: &mut Function, machine: &Machine) {
    for simple in simple_loops(function) {
        let block = &function[simple.body];
        if block.trips.is_none()
            && block.ops.len() <= LONGEST_LOOP
            && !block.ops.iter().any(Op::is_barrier)
        {
            let head = head(block, machine);
            rotate(function, simple, &head);
        }
    }
    tidy::remove_dead(function);
}

/// The places of the ops that could have finished before the round starts.
fn head(block: &Block, machine: &Machine) -> FxHashSet<usize> {
    let ready = machine.arrivals(&block.ops);
    let when = |word: Word| {
        word.value()
            .and_then(|it| ready.get(&it).copied())
            .unwrap_or(0)
    };
    let decided = when(block.cases[0].guard.value.into());
    let arguments = block.cases[0].edge.arguments.iter().map(|&it| when(it));
    let mut early = FxHashMap::from_iter(block.parameters.iter().copied().zip(arguments));
    let mut head = FxHashSet::default();
    for (place, op) in block.ops.iter().enumerate() {
        // A load must wait until the round is sure to come.
        let is_undisturbed = |earlier: &Op| {
            let accesses = earlier
                .access
                .zip(op.access)
                .filter(|_| earlier.has_effect());
            accesses.is_none_or(|(a, b)| !a.is_ordered_with(&b) && !a.may_meet(&b, 0))
        };
        let is_plain_load =
            op.is_load() && !op.has_effect() && op.guard.is_none() && op.stepped.is_none();
        let mut inputs = op
            .reads()
            .filter(|it| ready.contains_key(it) || early.contains_key(it));
        let start = inputs.try_fold(if op.is_pure() { 0 } else { decided }, |start, it| {
            Some(start.max(*early.get(&it)?))
        });
        let end = start
            .map(|it| it + machine.latency(op))
            .filter(|&it| it <= decided + BRANCH_LATENCY);
        let can_move =
            op.is_pure() || (is_plain_load && block.ops[..place].iter().all(is_undisturbed));
        if let Some(end) = end.filter(|_| can_move && head.len() < MOST_OPS) {
            early.extend(op.writes().map(|it| (it, end)));
            head.insert(place);
        }
    }
    head
}

fn rotate(function: &mut Function, simple: Simple, head: &FxHashSet<usize>) {
    let ops = std::mem::take(&mut function[simple.body].ops)
        .into_iter()
        .enumerate();
    let (moved, kept): (Vec<_>, Vec<_>) = ops.partition(|it| head.contains(&it.0));
    function[simple.body].ops = kept.into_iter().map(|it| it.1).collect();
    let (parameters, goes_on) = (
        function[simple.body].parameters.clone(),
        function[simple.body].cases[0].guard,
    );
    let results = Vec::from_iter(moved.iter().flat_map(|it| it.1.writes()));
    for from in [simple.preheader, simple.body] {
        let mut names = FxHashMap::default();
        let mut arguments = simple.arguments(function, from).clone();
        for (&parameter, &argument) in parameters.iter().zip(&arguments) {
            let value = argument.value().unwrap_or_else(|| {
                let constant = function.new_value();
                function[from].ops.push(Op::copy(constant, argument));
                constant
            });
            names.insert(parameter, value);
        }
        for (_, op) in &moved {
            let mut copy = op.clone();
            copy.rename_reads(renaming(&names));
            copy.rename_writes(|it| *names.entry(it).or_insert(function.new_value()));
            if copy.is_load() && from == simple.body {
                // Its address is now the next round's.
                copy.access.iter_mut().for_each(|it| it.spot = None);
                copy.guard = Some(goes_on);
            }
            function[from].ops.push(copy);
        }
        arguments.extend(results.iter().map(|it| Word::from(names[it])));
        *simple.arguments(function, from) = arguments;
    }
    function[simple.body].parameters.extend(results);
}
