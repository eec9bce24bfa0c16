//! The final schedule.
//!
//! A region runs on through branches that are not taken, until a block that others lead to, a call
//! or a solitary op. Nothing is in flight between regions.

mod placer;

use sidecore_c66x_isa::Mnemonic::{Addkpc, B, Nop};

use crate::code::{Reference, Schedule};
use crate::machine::{self, Machine};
use crate::mir::{BlockId, Function, Kind, Op};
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
            let start = scheduler.schedule.cycles.len();
            scheduler.schedule.starts.insert(id, start);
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
        let (mut table, end) = placer::run(self, &mut region);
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
