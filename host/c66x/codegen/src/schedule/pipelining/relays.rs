//! Registers do not rotate, so a round's value is overwritten by the next round's. A reader that
//! comes later than that gets the value through a chain of copies, in slots that are still free.

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::Mvd;

use super::modulo::Draft;
use crate::machine::Machine;
use crate::mir::{Function, Kind, Op, Tuple, Word, tuple};
use crate::schedule::dependences::{Cause, Graph, Node};

/// A tuple, and the cycles in which it can be read.
#[derive(Clone)]
struct Holding {
    words: Tuple,
    first: i32,
    last: i32,
}

/// A read that comes too late.
struct Late {
    node: usize,
    /// `None` for the guard.
    position: Option<usize>,
    original: Holding,
}

pub fn add(
    draft: &mut Draft,
    graph: &Graph,
    function: &mut Function,
    machine: &Machine,
) -> Option<()> {
    let mut reads = late_reads(draft, graph);
    reads.sort_by_key(|it| draft.cycles[it.node]);
    let mut latest = FxHashMap::default();
    for Late {
        node,
        position,
        original,
    } in reads
    {
        let (cycle, until) = (
            draft.cycles[node],
            draft.cycles[node] + graph.nodes[node].last_read(),
        );
        let holding = latest
            .entry((original.words.clone(), original.last))
            .or_insert(original);
        while holding.last < until {
            *holding = relay(draft, holding, cycle, function, machine)?;
        }
        let op = &mut draft.ops[node];
        match (position, &mut op.guard) {
            (Some(position), _) => op.sources[position] = holding.words.clone(),
            (None, guard) => guard.as_mut()?.value = holding.words[0].value()?,
        }
    }
    Some(())
}

fn late_reads(draft: &Draft, graph: &Graph) -> Vec<Late> {
    let mut reads = Vec::new();
    for (node, op) in draft.ops.iter().enumerate() {
        let sources = op
            .sources
            .iter()
            .cloned()
            .enumerate()
            .map(|(at, words)| (Some(at), words));
        for (position, words) in sources.chain(op.guard.map(|it| (None, tuple(&[it.value])))) {
            let arrival = |writer: usize, value, rounds: i32| {
                let write = graph.nodes[writer]
                    .writes
                    .iter()
                    .find(|it| it.value == value)?;
                words
                    .contains(&value.into())
                    .then(|| draft.cycles[writer] + write.latency + rounds * draft.interval)
            };
            let arrivals = graph.before[node].iter().filter_map(|it| match it.cause {
                Cause::Flow(value) => arrival(it.from, value, -it.rounds),
                _ => None,
            });
            let overwrites = graph.after[node].iter().filter_map(|it| match it.cause {
                Cause::Reuse(value) => arrival(it.to, value, it.rounds),
                _ => None,
            });
            if let (Some(first), Some(end)) = (arrivals.max(), overwrites.min())
                && end <= draft.cycles[node] + graph.nodes[node].last_read()
            {
                reads.push(Late {
                    node,
                    position,
                    original: Holding {
                        words,
                        first,
                        last: end - 1,
                    },
                });
            }
        }
    }
    reads
}

/// A copy that arrives by `needed`, and as late as can be.
fn relay(
    draft: &mut Draft,
    from: &Holding,
    needed: i32,
    function: &mut Function,
    machine: &Machine,
) -> Option<Holding> {
    let side = function[from.words[0].value()?].side;
    let group = function.new_group(from.words.len(), side);
    let kinds = [Kind::Machine(Mvd), Kind::Copy]
        .into_iter()
        .skip(usize::from(group.width > 1));
    for kind in kinds {
        let op = Op::new(kind, [from.words.clone()]).giving(group.words());
        let node = Node::of(&op, function, machine);
        let mut cycles = (from.first..=from.last.min(needed - node.latency)).rev();
        if let Some(cycle) =
            cycles.find(|&it| draft.table.place(draft.ops.len(), &node.choices, it))
        {
            draft.ops.push(op);
            draft.cycles.push(cycle);
            let (words, first) = (
                group.words().map(Word::from).collect(),
                cycle + node.latency,
            );
            return Some(Holding {
                words,
                first,
                last: first + draft.interval - 1,
            });
        }
    }
    None
}
