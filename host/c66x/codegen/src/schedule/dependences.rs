//! How far apart the ops of a sequence must issue.
//!
//! The pipeline is exposed: a register keeps its old contents until a result arrives. So a write
//! may issue before a read that it follows, and such a dependence has a negative latency.

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::{ControlRegister, Timing};

use crate::machine::{Choices, Machine, Sides};
use crate::mir::{Function, Kind, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The later op reads this value.
    Flow(Value),
    /// The later op overwrites a value that the earlier one reads.
    Reuse(Value),
    Order,
}

#[derive(Clone, Copy)]
pub struct Dependence {
    pub from: usize,
    pub to: usize,
    pub latency: i32,
    /// How many rounds of the loop later `to` is.
    pub rounds: i32,
    pub cause: Cause,
}

impl Dependence {
    /// The fewest cycles between the two ops of one round, when rounds are `interval` apart.
    pub fn distance(&self, interval: i32) -> i32 {
        self.latency - interval * self.rounds
    }
}

pub struct Node {
    pub choices: Choices,
    pub timing: Timing,
    pub reads: Vec<Read>,
    pub writes: Vec<Write>,
    /// Cycles until all that it does is done.
    pub latency: i32,
}

#[derive(Clone, Copy)]
pub struct Read {
    pub value: Value,
    crosses: bool,
}

#[derive(Clone, Copy)]
pub struct Write {
    pub value: Value,
    pub latency: i32,
    /// Whether reading it through a cross path as it arrives stalls the core.
    stalls: bool,
}

impl Node {
    pub fn of(op: &Op, function: &Function, machine: &Machine) -> Self {
        let sides = Sides::of(op, function);
        let choices = machine.choices(op, sides);
        let timing = choices
            .first()
            .unwrap_or_else(|| panic!("no instruction does `{op}`"))
            .timing;
        let sources = op.sources.iter().flatten().filter_map(|it| it.value());
        let reads = sources.map(|value| Read {
            value,
            crosses: op.access.is_none() && function[value].side != sides.results,
        });
        let guard = op.guard.map(|it| Read {
            value: it.value,
            crosses: false,
        });
        let results = op.results.iter().enumerate().map(|(word, &value)| Write {
            value,
            latency: i32::from(timing.latency) + i32::from(timing.staggered && word == 1),
            stalls: !op.is_load(),
        });
        let stepped = op.stepped.map(|value| Write {
            value,
            latency: 1,
            stalls: true,
        });
        let writes = Vec::from_iter(results.chain(stepped));
        let latency = match op.kind {
            Kind::Control(register) => ControlRegister::write_latency(register).into(),
            _ => writes.iter().map(|it| it.latency).max().unwrap_or(1),
        };
        Self {
            choices,
            timing,
            reads: reads.chain(guard).collect(),
            writes,
            latency,
        }
    }

    pub fn last_read(&self) -> i32 {
        self.timing.last_read().into()
    }

    /// Each value that it reads or writes, with the cycles after its issue at which it does.
    pub fn uses(&self) -> impl Iterator<Item = (Value, i32)> {
        let reads = self.reads.iter().map(|it| (it.value, self.last_read()));
        reads.chain(self.writes.iter().map(|it| (it.value, it.latency)))
    }
}

pub struct Graph {
    pub nodes: Vec<Node>,
    pub before: Vec<Vec<Dependence>>,
    pub after: Vec<Vec<Dependence>>,
}

/// How often a sequence runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounds {
    One,
    Serial,
    /// As separate work-items.
    Parallel,
}

/// A value's latest write and the reads since, each with the op's place among all rounds.
#[derive(Default)]
struct History {
    write: Option<(usize, Write)>,
    reads: Vec<usize>,
}

impl Graph {
    pub fn of(ops: &[Op], function: &Function, machine: &Machine) -> Self {
        Self::over_rounds(ops, function, machine, Rounds::One)
    }

    /// With the dependences of each round on the ones before.
    pub fn of_loop(ops: &[Op], function: &Function, machine: &Machine, is_parallel: bool) -> Self {
        let rounds = if is_parallel {
            Rounds::Parallel
        } else {
            Rounds::Serial
        };
        Self::over_rounds(ops, function, machine, rounds)
    }

    fn over_rounds(ops: &[Op], function: &Function, machine: &Machine, rounds: Rounds) -> Self {
        let mut graph = Self {
            nodes: ops
                .iter()
                .map(|it| Node::of(it, function, machine))
                .collect(),
            before: vec![Vec::new(); ops.len()],
            after: vec![Vec::new(); ops.len()],
        };
        let through_registers = graph.through_registers(if rounds == Rounds::One { 1 } else { 2 });
        through_registers.into_iter().for_each(|it| graph.add(it));
        graph.add_memory(ops, rounds);
        graph
    }

    fn add(&mut self, dependence: Dependence) {
        self.before[dependence.to].push(dependence);
        self.after[dependence.from].push(dependence);
    }

    fn through_registers(&self, rounds: usize) -> Vec<Dependence> {
        let count = self.nodes.len();
        let (mut histories, mut found) = (FxHashMap::<Value, History>::default(), Vec::new());
        for (place, node) in self.nodes.iter().cycle().take(rounds * count).enumerate() {
            let mut depend = |earlier: usize, latency, cause| {
                if earlier < count && earlier != place {
                    let (to, rounds) = (place % count, (place / count) as i32);
                    found.push(Dependence {
                        from: earlier,
                        to,
                        latency,
                        rounds,
                        cause,
                    });
                }
            };
            for read in &node.reads {
                let history = histories.entry(read.value).or_default();
                if let Some((writer, write)) = history.write {
                    let stall = i32::from(read.crosses && write.stalls);
                    depend(writer, write.latency + stall, Cause::Flow(read.value));
                }
                history.reads.push(place);
            }
            for &write in &node.writes {
                let history = histories.entry(write.value).or_default();
                for reader in history.reads.drain(..) {
                    let last_read = self.nodes[reader % count].last_read();
                    depend(
                        reader,
                        last_read + 1 - write.latency,
                        Cause::Reuse(write.value),
                    );
                }
                if let Some((writer, earlier)) = history.write.replace((place, write)) {
                    depend(writer, earlier.latency + 1 - write.latency, Cause::Order);
                }
            }
        }
        found
    }

    /// A load that issues with a store gets the old contents.
    fn add_memory(&mut self, ops: &[Op], rounds: Rounds) {
        /// A dependence that spans more rounds than this is taken to span this many.
        const FARTHEST: u32 = 64;
        let (is_loop, is_parallel) = (rounds != Rounds::One, rounds == Rounds::Parallel);
        let accesses = Vec::from_iter(
            (0..ops.len()).filter_map(|it| Some((it, ops[it].access?, ops[it].is_store()))),
        );
        for &(from, first, first_stores) in &accesses {
            for &(to, second, second_stores) in &accesses {
                let is_ordered = first.is_ordered_with(&second);
                if !(is_ordered || first_stores || second_stores) || (!is_loop && to <= from) {
                    continue;
                }
                let is_carried =
                    is_loop && !(is_parallel && first.is_independent && second.is_independent);
                let most = if is_carried && (is_ordered || !first.is_apart_from(&second)) {
                    FARTHEST
                } else {
                    0
                };
                let meets = |&it: &u32| is_ordered || it == FARTHEST || first.may_meet(&second, it);
                if let Some(rounds) = (u32::from(to <= from)..=most).find(meets) {
                    let latency = i32::from(first_stores || is_ordered);
                    self.add(Dependence {
                        from,
                        to,
                        latency,
                        rounds: rounds as i32,
                        cause: Cause::Order,
                    });
                }
            }
        }
    }
}
