//! Writes a pipelined loop out. A short one is given once to the loop buffer, which overlaps the
//! rounds. A longer one is a prolog, a kernel that `bdec` repeats, and an epilog.

use sidecore_c66x_isa::Mnemonic::{Bdec, Spkernel, Sploop};
use sidecore_c66x_isa::{FetchDelay, Instruction, Operand, Register, RegisterSet, Side};

use super::body::Body;
use super::modulo::Draft;
use super::registers::Assignment;
use crate::code::{Code, Cycle, Issue, Reference};
use crate::machine::{self, BRANCH_LATENCY, Machine, Sides};
use crate::mir::{Function, Op, Value};
use crate::schedule::dependences::Node;

const BUFFER_INTERVAL: i32 = 14;
const BUFFER_CYCLES: i32 = 48;
const PACKET_INSTRUCTIONS: usize = 8;
/// The rounds that `bdec`'s register starts short by must fit an immediate.
const MOST_STAGES: i32 = 15;
/// In words, of which at most every other cycle adds one for a `nop`.
const BRANCH_REACH: usize = 500;

pub struct Expansion {
    pub stages: i32,
    /// The cycles of one round, until its last result has arrived.
    pub length: i32,
    /// `bdec`'s. With none, the loop buffer counts in ILC.
    pub counter: Option<Register>,
    cycles: Vec<Cycle>,
    writes: RegisterSet,
}

impl Expansion {
    pub fn of(
        draft: &mut Draft,
        assignment: &mut Assignment,
        function: &Function,
        machine: &Machine,
    ) -> Option<Self> {
        let interval = draft.interval;
        let (first, last) = (*draft.cycles.iter().min()?, *draft.cycles.iter().max()?);
        let arrivals = draft
            .ops
            .iter()
            .zip(&draft.cycles)
            .map(|(op, at)| at + Node::of(op, function, machine).latency);
        let end = arrivals.max()?;
        // One cycle is kept for an `spkernel` that finds its packet full.
        let is_buffered = interval <= BUFFER_INTERVAL && last - first + 2 <= BUFFER_CYCLES;
        let (origin, branch) = match is_buffered {
            true => (first, None),
            false => {
                let (origin, op) = place_branch(draft, first, assignment, machine)?;
                (origin, Some(op))
            }
        };
        let counter = branch.as_ref().and_then(|it| it.results[0].register());
        let mut ops = draft.ops.clone();
        ops.iter_mut()
            .for_each(|op| op.rename(|it| assignment.register(it).into()));
        let counted = counter.map(Value::from);
        let writes = Value::registers(ops.iter().flat_map(Op::writes).chain(counted));

        let mut round = vec![Cycle::new(); (last - origin + 1).max(interval) as usize];
        let mut repeat = None;
        for entry in (0..interval).flat_map(|it| draft.table.entries(it).to_vec()) {
            let issue = machine::issue(
                ops.get(entry.node).or(branch.as_ref())?,
                Some(entry.choice()),
            )?;
            match draft.cycles.get(entry.node) {
                Some(cycle) => round[(cycle - origin) as usize].push(issue),
                None => repeat = Some(issue),
            }
        }
        let stages = (last - origin) / interval + 1;
        let cycles = match repeat {
            None => buffered(round, interval, end - origin)?,
            Some(_) if stages > MOST_STAGES || ops.len() + interval as usize / 2 > BRANCH_REACH => {
                return None;
            }
            Some(repeat) => written_out(&round, interval as usize, (end - origin) as usize, repeat),
        };
        Some(Self {
            stages,
            length: end - first,
            counter,
            cycles,
            writes,
        })
    }

    pub fn code(self, assignment: &Assignment, body: &Body) -> Code {
        let inputs = body.inputs.iter().map(|&it| assignment.register(it));
        Code {
            reads: inputs.chain(self.counter).collect(),
            writes: self.writes,
            cycles: self.cycles,
        }
    }
}

/// Finds the kernel's branch a slot. That decides the cycle in which the first stage begins.
fn place_branch(
    draft: &mut Draft,
    first: i32,
    assignment: &mut Assignment,
    machine: &Machine,
) -> Option<(i32, Op)> {
    if draft.interval < BRANCH_LATENCY {
        return None;
    }
    let sides = [Side::A, Side::B].into_iter();
    let branches = sides.filter_map(|it| {
        Some((
            it,
            Op::machine(Bdec, &[]).giving([assignment.spare(it)?.into()]),
        ))
    });
    let branches = Vec::from_iter(branches);
    let mut slots =
        (0..draft.interval).flat_map(|early| branches.iter().map(move |it| (first - early, it)));
    let (origin, (_, branch)) = slots.find(|(origin, (side, branch))| {
        let choices = machine.choices(branch, Sides::all(*side));
        draft
            .table
            .place(draft.ops.len(), &choices, origin - BRANCH_LATENCY)
    })?;
    Some((origin, branch.clone()))
}

fn buffered(mut round: Vec<Cycle>, interval: i32, length: i32) -> Option<Vec<Cycle>> {
    if round.last()?.len() == PACKET_INSTRUCTIONS {
        round.push(Cycle::new());
    }
    // The code after the loop waits for as much of the epilog as `spkernel` can say.
    let epilog = round.len() as i32 - interval;
    let delay = |cycles: i32| {
        FetchDelay::new(
            (cycles / interval) as u32,
            (cycles % interval) as u32,
            interval as u32,
        )
    };
    let (waited, delay) = (0..=epilog).rev().find_map(|it| Some((it, delay(it)?)))?;
    let rest = epilog - waited + (length - round.len() as i32).max(0);
    let [start, end] = [
        (Sploop, Operand::Constant(interval)),
        (Spkernel, Operand::FetchDelay(delay)),
    ]
    .map(|(mnemonic, operand)| {
        Instruction::new(mnemonic, None, &[operand])
            .ok()
            .map(Issue::from)
    });
    round.last_mut()?.insert(0, end?);
    Some([vec![vec![start?]], round, vec![Cycle::new(); rest as usize]].concat())
}

/// As if there were as many rounds as stages.
fn written_out(round: &[Cycle], interval: usize, length: usize, mut repeat: Issue) -> Vec<Cycle> {
    let kernel = (round.len() - 1) / interval * interval;
    let mut cycles = vec![Cycle::new(); kernel + length.max(round.len())];
    for start in (0..=kernel).step_by(interval) {
        cycles[start..]
            .iter_mut()
            .zip(round)
            .for_each(|(all, more)| all.extend_from_slice(more));
    }
    let branch = interval - BRANCH_LATENCY as usize;
    repeat.reference = Some(Reference::Cycles(-branch.cast_signed()));
    cycles[kernel + branch].push(repeat);
    let idle = cycles[..kernel]
        .iter()
        .take_while(|it| it.is_empty())
        .count();
    cycles.split_off(idle)
}
