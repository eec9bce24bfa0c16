//! Before registers are allocated, puts each block's ops in about the order in which they will
//! issue. Values that should be in flight together then get different registers.

use rustc_hash::FxHashSet;

use super::dependences::Graph;
use super::list::List;
use crate::machine::{BRANCH_LATENCY, Machine};
use crate::mir::{Function, Op, Value};
use crate::registers::liveness::Liveness;

/// How many neighbouring ops are scheduled together. Fewer need fewer registers.
const WINDOWS: [usize; 4] = [384, 64, 16, 1];
const REGISTERS_A_SIDE: usize = 28;

struct Orderer<'a> {
    function: &'a Function,
    machine: &'a Machine,
    is_tested: Vec<bool>,
}

pub fn run(function: &mut Function, machine: &Machine) {
    let liveness = Liveness::of(function);
    let mut is_tested = function.per_value(false);
    function
        .tested_values()
        .for_each(|it| is_tested[it.index()] = true);
    let orderer = Orderer {
        function,
        machine,
        is_tested,
    };
    let ordered = function.block_ids().map(|id| {
        let (ops, decides) = (
            &function[id].ops,
            Vec::from_iter(function[id].final_reads()),
        );
        let mentioned = FxHashSet::from_iter(function[id].reads().chain(function[id].writes()));
        let live_out = FxHashSet::from_iter(
            liveness
                .live_out(function, id)
                .filter(|it| mentioned.contains(it)),
        );
        let mut best = (usize::MAX, Vec::new());
        for window in WINDOWS {
            let ordered = orderer.order(ops, window, &decides);
            let excess = orderer.excess(&ordered, live_out.clone());
            if excess < best.0 {
                best = (excess, ordered);
            }
            if excess == 0 {
                break;
            }
        }
        best.1
    });
    let ordered = Vec::from_iter(ordered);
    function
        .blocks
        .iter_mut()
        .zip(ordered)
        .for_each(|(block, ops)| block.ops = ops);
}

impl Orderer<'_> {
    /// `decides` are the values that the block's branches wait for.
    fn order(&self, ops: &[Op], window: usize, decides: &[Value]) -> Vec<Op> {
        let is_fixed = |op: &Op| {
            op.is_barrier()
                || op.reads().any(Value::is_pinned)
                || op.writes().any(|it| !it.is_virtual())
        };
        let spans = ops.chunk_by(|a, b| !is_fixed(a) && !is_fixed(b));
        let mut ordered = Vec::with_capacity(ops.len());
        for ops in spans.flat_map(|it| it.chunks(window)) {
            match ops {
                [only] => ordered.push(only.clone()),
                _ => self.schedule(ops, decides, &mut ordered),
            }
        }
        ordered
    }

    fn schedule(&self, ops: &[Op], decides: &[Value], ordered: &mut Vec<Op>) {
        let graph = Graph::of(ops, self.function, self.machine);
        let tail = |node: usize| {
            let is_awaited = ops[node].writes().any(|it| decides.contains(&it));
            graph.nodes[node].latency + if is_awaited { BRANCH_LATENCY } else { 0 }
        };
        let cycles = List::new(&graph, 0, tail).schedule();
        // Constants and predicates wait until they are needed, so that their registers stay free.
        let waits = |node: usize| {
            let op = &ops[node];
            let is_predicate = op.is_pure() && op.writes().any(|it| self.is_tested[it.index()]);
            (op.is_rematerialisable() || is_predicate) && !graph.after[node].is_empty()
        };
        let mut pending = Vec::from_iter((0..ops.len()).filter(|&it| !waits(it)));
        pending.sort_by_key(|&it| std::cmp::Reverse((cycles[it], it)));
        let mut is_done = vec![false; ops.len()];
        while let Some(&node) = pending.last() {
            match graph.before[node].iter().find(|it| !is_done[it.from]) {
                Some(awaited) => pending.push(awaited.from),
                None => {
                    ordered.extend((!is_done[node]).then(|| ops[node].clone()));
                    is_done[node] = true;
                    pending.pop();
                }
            }
        }
    }

    /// By how many values, at the most, the two sides are overfull.
    fn excess(&self, ops: &[Op], mut live: FxHashSet<Value>) -> usize {
        let side = |value: Value| self.function[value].side as usize;
        let (mut counts, mut most) = ([0usize; 2], [0; 2]);
        live.iter().for_each(|&it| counts[side(it)] += 1);
        for op in ops.iter().rev() {
            op.writes()
                .filter(|it| live.remove(it))
                .for_each(|it| counts[side(it)] -= 1);
            op.reads()
                .filter(|&it| live.insert(it))
                .for_each(|it| counts[side(it)] += 1);
            most = [0, 1].map(|it| counts[it].max(most[it]));
        }
        most.iter()
            .map(|it| it.saturating_sub(REGISTERS_A_SIDE))
            .sum()
    }
}
