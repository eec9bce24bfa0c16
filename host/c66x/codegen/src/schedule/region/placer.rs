//! Gives a region's ops their cycles. An op may issue before an earlier branch has landed if that
//! does no harm where the branch leads, or if the branch's guard, inverted, can be its own.

use std::ops::Range;

use sidecore_c66x_isa::Mnemonic::Addkpc;
use sidecore_c66x_isa::RegisterSet;

use super::{Region, Scheduler};
use crate::abi;
use crate::machine::{self, BRANCH_LATENCY};
use crate::mir::{BlockId, Guard, Object, Op, Value};
use crate::schedule::dependences::{Graph, Node};
use crate::schedule::list::List;
use crate::schedule::table::Table;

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

struct Placer<'a> {
    scheduler: &'a Scheduler<'a>,
    region: &'a mut Region,
    list: List<'a>,
    exits: Vec<Exit>,
    /// The cycle by which all that has been placed has arrived or landed.
    end: i32,
}

/// Also gives the number of cycles. The region's ops may get guards, and a call its return address.
pub(super) fn run(scheduler: &Scheduler, region: &mut Region) -> (Table, i32) {
    let graph = Graph::of(&region.ops, scheduler.function, scheduler.machine);
    let tail = |it| match region.is_branch(it) {
        true => BRANCH_LATENCY,
        false => graph.nodes[it].latency,
    };
    let list = List::new(&graph, i32::MIN, tail);
    let mut placer = Placer {
        scheduler,
        region,
        list,
        exits: Vec::new(),
        end: 0,
    };
    let mut start = 0;
    for node in 0..graph.nodes.len() {
        if placer.region.is_branch(node) {
            placer.place_all(start..node);
            placer.place_branch(node);
            start = node + 1;
        }
    }
    placer.place_all(start..graph.nodes.len());
    (placer.list.table, placer.end)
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
            && (Value::registers(op.writes()) & exit.live).is_empty()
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
        let comes_back = op.is_returning_call();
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

    fn place_all(&mut self, nodes: Range<usize>) {
        for node in self.list.by_priority(nodes) {
            self.place(node, 0);
        }
    }

    fn place_branch(&mut self, node: usize) {
        let after_others = self.exits.last().map_or(0, |it| it.cycle + 1);
        self.place(node, (self.end - BRANCH_LATENCY).max(after_others));
        if self.region.ops[node].is_returning_call() {
            while !self.place_link(self.list.cycles[node]) {
                self.list.table.remove(node, self.list.cycles[node]);
                self.place(node, self.list.cycles[node] + 1);
            }
        }
        let cycle = self.list.cycles[node];
        self.end = self.end.max(cycle + BRANCH_LATENCY);
        if let (Some(jump), Some(guard)) = (self.region.jumps[node], self.region.ops[node].guard) {
            let live = self.scheduler.liveness.live_in(jump.to).iter().copied();
            self.exits.push(Exit {
                from: jump.from,
                cycle,
                guard,
                live: Value::registers(live.chain([Value::STACK_POINTER])),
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
        let placed = self.list.graph.nodes.iter().zip(&self.list.cycles);
        let uses = placed.flat_map(|(node, cycle)| {
            let uses = node.uses().filter(move |it| it.0 == link);
            uses.map(move |(_, delay)| cycle + delay)
        });
        let mut slots = uses.fold(call, i32::max)..call + BRANCH_LATENCY;
        let fits = slots.any(|it| self.list.table.place(self.region.ops.len(), &choices, it));
        if fits {
            self.region.push(op, None);
        }
        fits
    }
}
