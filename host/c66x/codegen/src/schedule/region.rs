//! The final schedule.
//!
//! A region runs on through branches that are not taken, until a block that others lead to, a call
//! or a solitary op. Nothing is in flight between regions. An op may issue before an earlier branch
//! has landed if that does no harm where the branch leads, or if the branch's guard, inverted, can
//! be its own.

use sidecore_c66x_isa::Mnemonic::{Addkpc, B, Nop};
use sidecore_c66x_isa::RegisterSet;

use super::dependences::{Graph, Node};
use super::list::List;
use crate::abi;
use crate::code::{Reference, Schedule};
use crate::machine::{self, BRANCH_LATENCY, Machine};
use crate::mir::{BlockId, Function, Guard, Kind, Object, Op, Value};
use crate::registers::liveness::Liveness;

/// Time grows with the square of a region's length.
const MOST_OPS: usize = 512;

/// A branch from one block to another.
#[derive(Clone, Copy)]
struct Jump {
    from: BlockId,
    to: BlockId,
}

#[derive(Default)]
struct Region {
    ops: Vec<Op>,
    jumps: Vec<Option<Jump>>,
}

/// A conditional branch that has been placed.
struct Exit {
    from: BlockId,
    cycle: i32,
    guard: Guard,
    live: RegisterSet,
    /// The last cycle in which an op borrows its guard.
    borrowed_until: i32,
    /// The first cycle in which the guard's register holds something else.
    overwritten: i32,
}

struct Scheduler<'a> {
    function: &'a Function,
    machine: &'a Machine,
    liveness: Liveness,
    schedule: Schedule,
}

/// Fails with the kind of an op that no instruction can carry out, if there is one.
pub fn run(function: &Function, machine: &Machine) -> Result<Schedule, Kind> {
    let predecessors = function.predecessors();
    let liveness = Liveness::of(function);
    let mut scheduler = Scheduler {
        function,
        machine,
        liveness,
        schedule: Schedule::default(),
    };
    let mut region = Region::default();
    for id in function.block_ids() {
        let falls_in = |it: &BlockId| {
            it.0 + 1 == id.0
                && function[*it].table.is_none()
                && function[*it].cases.iter().all(|it| it.edge.to != id)
        };
        if !predecessors[id.0].iter().all(falls_in) {
            scheduler.finish(&mut region);
            scheduler
                .schedule
                .starts
                .push((id, scheduler.schedule.cycles.len()));
        }
        for op in &function[id].ops {
            if !op.is_solitary() {
                region.push(op.clone(), None);
            }
            if op.is_barrier() || region.ops.len() >= MOST_OPS {
                scheduler.finish(&mut region);
            }
            if op.is_solitary() {
                scheduler.add_solitary(op)?;
            }
        }
        let jump = |to| Some(Jump { from: id, to });
        for case in &function[id].cases {
            region.push(
                Op::machine(B, &[]).guarded(Some(case.guard)),
                jump(case.edge.to),
            );
        }
        if let Some(next) = function[id].next.as_ref().filter(|it| it.to.0 != id.0 + 1) {
            region.push(Op::machine(B, &[]), jump(next.to));
            scheduler.finish(&mut region);
        }
    }
    scheduler.finish(&mut region);
    let tables = function.blocks.iter().filter_map(|it| it.table.clone());
    scheduler.schedule.tables = tables.collect();
    scheduler.schedule.tables.sort_by_key(|it| it.symbol.0);
    scheduler.schedule.tables.dedup_by_key(|it| it.symbol);
    Ok(scheduler.schedule)
}

impl Region {
    fn push(&mut self, op: Op, jump: Option<Jump>) {
        self.ops.push(op);
        self.jumps.push(jump);
    }

    fn is_branch(&self, node: usize) -> bool {
        self.ops[node].is_transfer()
    }
}

impl Scheduler<'_> {
    fn add_solitary(&mut self, op: &Op) -> Result<(), Kind> {
        let cycles = &mut self.schedule.cycles;
        let idle = match (&op.kind, op.sources.first().and_then(|it| it[0].constant())) {
            (Kind::Loop(code), _) => {
                cycles.extend_from_slice(&code.cycles);
                0
            }
            (Kind::Machine(Nop), Some(count @ 0..=256)) => count as usize,
            (kind, _) => {
                cycles.push(vec![machine::issue(op, None).ok_or_else(|| kind.clone())?]);
                if let Kind::Control(register) = kind {
                    register.write_latency() as usize - 1
                } else {
                    0
                }
            }
        };
        cycles.resize(cycles.len() + idle, Vec::new());
        Ok(())
    }

    fn finish(&mut self, region: &mut Region) {
        let mut region = std::mem::take(region);
        let graph = Graph::of(&region.ops, self.function, self.machine);
        let tail = |it| {
            if region.is_branch(it) {
                BRANCH_LATENCY
            } else {
                graph.nodes[it].latency
            }
        };
        let list = List::new(&graph, i32::MIN, tail);
        let mut placer = Placer {
            scheduler: self,
            region: &mut region,
            list,
            exits: Vec::new(),
            end: 0,
        };
        let mut start = 0;
        for node in 0..=graph.nodes.len() {
            if node == graph.nodes.len() || placer.region.is_branch(node) {
                placer
                    .list
                    .by_priority(start..node)
                    .into_iter()
                    .for_each(|it| placer.place(it, 0));
                (node < graph.nodes.len()).then(|| placer.place_branch(node));
                start = node + 1;
            }
        }
        let (mut table, end) = (placer.list.table, placer.end);
        for cycle in 0..end {
            let issues = table.entries(cycle).iter().map(|entry| {
                let op = &region.ops[entry.node];
                let mut issue = machine::issue(op, Some(entry.choice())).expect("the choice fits");
                issue.reference = match region.jumps[entry.node] {
                    Some(jump) => Some(Reference::Block(jump.to)),
                    None if op.mnemonic() == Some(Addkpc) => {
                        Some(Reference::Cycles((end - cycle) as isize))
                    }
                    None => issue.reference,
                };
                issue
            });
            self.schedule.cycles.push(issues.collect());
        }
    }
}

struct Placer<'a> {
    scheduler: &'a Scheduler<'a>,
    region: &'a mut Region,
    list: List<'a>,
    exits: Vec<Exit>,
    /// The cycle by which all that has been placed has arrived or landed.
    end: i32,
}

impl Placer<'_> {
    /// Whether an op may run even if the branch is taken.
    fn is_harmless(&self, node: usize, cycle: i32, exit: &Exit) -> bool {
        let op = &self.region.ops[node];
        if self.region.is_branch(node) {
            return op.guard.is_some()
                && self.region.jumps[node].is_some_and(|it| it.from == exit.from);
        }
        let is_safe = match op.access {
            Some(access) => op.is_load() && access.object == Object::Spills,
            None => !op.results.is_empty(),
        };
        is_safe
            && cycle + self.list.graph.nodes[node].latency <= exit.cycle + BRANCH_LATENCY
            && op
                .writes()
                .filter_map(Value::register)
                .all(|it| !exit.live.contains(it))
    }

    fn try_place(&mut self, node: usize, cycle: i32) -> bool {
        let (op, own) = (&self.region.ops[node], &self.list.graph.nodes[node]);
        let overwrites = |exit: &Exit| own.writes.iter().find(|it| it.value == exit.guard.value);
        if self.exits.iter().any(|exit| {
            overwrites(exit).is_some_and(|it| cycle + it.latency <= exit.borrowed_until)
        }) {
            return false;
        }
        let pending =
            (0..self.exits.len()).filter(|&it| cycle < self.exits[it].cycle + BRANCH_LATENCY);
        let harmed =
            Vec::from_iter(pending.filter(|&it| !self.is_harmless(node, cycle, &self.exits[it])));
        let comes_back = matches!(op.kind, Kind::Call(call) if call.comes_back);
        match harmed[..] {
            [] if self.list.table.place(node, &own.choices, cycle) => {}
            [only] if op.guard.is_none() && !comes_back && own.timing.unit_cycles == 1 => {
                let exit = &mut self.exits[only];
                let guarded = op.clone().guarded(Some(exit.guard.inverse()));
                let Scheduler {
                    function, machine, ..
                } = self.scheduler;
                let choices = machine.choices(&guarded, machine::Sides::of(&guarded, function));
                let is_valid =
                    (exit.cycle..exit.overwritten).contains(&cycle) && !choices.is_empty();
                if !is_valid || !self.list.table.place(node, &choices, cycle) {
                    return false;
                }
                exit.borrowed_until = exit.borrowed_until.max(cycle);
                self.region.ops[node] = guarded;
            }
            _ => return false,
        }
        for exit in &mut self.exits {
            let arrival = overwrites(exit).map_or(i32::MAX, |it| cycle + it.latency);
            exit.overwritten = exit.overwritten.min(arrival);
        }
        self.list.cycles[node] = cycle;
        true
    }

    fn place(&mut self, node: usize, earliest: i32) {
        let mut cycles = self.list.earliest(node).max(earliest)..;
        let cycle = cycles
            .find(|&it| self.try_place(node, it))
            .unwrap_or_default();
        self.end = self.end.max(cycle + self.list.graph.nodes[node].latency);
    }

    fn place_branch(&mut self, node: usize) {
        let after_others = self.exits.last().map_or(0, |it| it.cycle + 1);
        self.place(node, (self.end - BRANCH_LATENCY).max(after_others));
        if matches!(self.region.ops[node].kind, Kind::Call(call) if call.comes_back) {
            while !self.place_link(self.list.cycles[node]) {
                self.list.table.remove(node, self.list.cycles[node]);
                self.place(node, self.list.cycles[node] + 1);
            }
        }
        let cycle = self.list.cycles[node];
        self.end = self.end.max(cycle + BRANCH_LATENCY);
        if let (Some(jump), Some(guard)) = (self.region.jumps[node], self.region.ops[node].guard) {
            let live = self
                .scheduler
                .liveness
                .live_in(jump.to)
                .iter()
                .filter_map(|it| it.register());
            self.exits.push(Exit {
                from: jump.from,
                cycle,
                guard,
                live: live.chain([abi::STACK_POINTER]).collect(),
                borrowed_until: cycle,
                overwritten: i32::MAX,
            });
        }
    }

    /// Sets the return address in a delay slot of the call that issues in this cycle.
    fn place_link(&mut self, call: i32) -> bool {
        let link = Value::from(abi::RETURN_ADDRESS);
        let op = Op::machine(Addkpc, &[]).giving([link]);
        let choices = Node::of(&op, self.scheduler.function, self.scheduler.machine).choices;
        let uses = self
            .list
            .graph
            .nodes
            .iter()
            .zip(&self.list.cycles)
            .flat_map(|(node, cycle)| {
                let reads = node
                    .reads
                    .iter()
                    .filter(|it| it.value == link)
                    .map(|_| node.last_read());
                let writes = node
                    .writes
                    .iter()
                    .filter(|it| it.value == link)
                    .map(|it| it.latency);
                reads.chain(writes).map(move |it| cycle + it)
            });
        let mut slots = uses.fold(call, i32::max)..call + BRANCH_LATENCY;
        let fits = slots.any(|it| self.list.table.place(self.region.ops.len(), &choices, it));
        if fits {
            self.region.push(op, None);
        }
        fits
    }
}
