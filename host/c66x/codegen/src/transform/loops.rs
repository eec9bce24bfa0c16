//! Gives loops the blocks that other passes count on, and moves invariant ops out of them.

use crate::mir::{Block, BlockId, Edge, Flow, Function, Kind, Op, Word};

/// A tuple that is gathered before a loop takes registers besides those of its words, often on
/// both sides. A block gathers any beyond these itself.
const MOST_TUPLES: usize = 6;

/// Afterwards one block alone leads into each loop, and leads nowhere else; it is the header's
/// dominator. The copies for an edge out of a loop have a block of their own.
pub fn prepare(function: &mut Function) {
    let flow = Flow::of(function);
    for block in function.block_ids() {
        if flow.loop_of(block) == Some(block) {
            let mut entering = flow.predecessors[block.0].clone();
            entering.retain(|&it| !flow.dominates(block, it));
            entering.dedup();
            if !matches!(entering[..], [only] if function[only].cases.is_empty()) {
                interpose(function, &entering, block);
            }
        }
    }
    function.sort();
    let flow = Flow::of(function);
    for block in function.block_ids() {
        let leaves = |to: &BlockId| {
            flow.loop_of(block)
                .is_some_and(|it| !flow.is_in_loop(*to, it))
        };
        let mut exits = Vec::from_iter(function[block].successors().filter(leaves));
        exits
            .retain(|it| flow.predecessors[it.0].len() > 1 || !function[*it].parameters.is_empty());
        exits.sort();
        exits.dedup();
        exits
            .into_iter()
            .for_each(|it| interpose(function, &[block], it));
    }
    function.sort();
}

/// Leads the edges from some blocks to `to` through a new one.
fn interpose(function: &mut Function, from: &[BlockId], to: BlockId) {
    let (parameters, arguments) = match (from, function[to].parameters.clone()) {
        ([only], _) => (
            Vec::new(),
            function[*only].edge_to(to).map(|it| it.arguments.clone()),
        ),
        (_, parameters) => {
            let twins = Vec::from_iter(parameters.into_iter().map(|it| function.twin(it)));
            (
                twins.clone(),
                Some(twins.into_iter().map(Word::from).collect()),
            )
        }
    };
    let kept = parameters.len();
    let between = function.add_block(Block {
        parameters,
        next: arguments.map(|arguments| Edge { to, arguments }),
        ..Block::default()
    });
    for &block in from {
        for edge in function[block].edges_mut().filter(|it| it.to == to) {
            edge.to = between;
            edge.arguments.truncate(kept);
        }
    }
}

/// Moves each pure op out of as many loops as its operands allow.
pub fn hoist(function: &mut Function) {
    let flow = Flow::of(function);
    let mut homes = function.per_value(Function::ENTRY);
    for block in function.block_ids() {
        for parameter in &function[block].parameters {
            homes[parameter.index()] = block;
        }
        let (mut destinations, mut tuples) = (Vec::new(), 0);
        let is_hoisted = |op: &mut Op| {
            let is_invariant = |&header: &BlockId| {
                op.is_pure()
                    && op
                        .reads()
                        .all(|it| !flow.is_in_loop(homes[it.index()], header))
            };
            let mut outermost = flow.loops_around(block).take_while(is_invariant).last();
            if outermost.is_some() && op.kind == Kind::Copy && op.results.len() > 1 {
                tuples += 1;
                outermost = outermost.filter(|_| tuples <= MOST_TUPLES);
            }
            let home = outermost.map_or(block, |it| flow.dominator(it));
            op.outputs()
                .filter(|it| it.is_virtual())
                .for_each(|it| homes[it.index()] = home);
            destinations.extend(outermost.map(|_| home));
            outermost.is_some()
        };
        let hoisted = Vec::from_iter(function[block].ops.extract_if(.., is_hoisted));
        destinations
            .into_iter()
            .zip(hoisted)
            .for_each(|(home, op)| function[home].ops.push(op));
    }
}

/// A loop of one block with one way out, which is what can be pipelined.
#[derive(Clone, Copy)]
pub struct Simple {
    pub preheader: BlockId,
    pub body: BlockId,
    pub exit: BlockId,
}

impl Simple {
    /// What the preheader, or the loop itself, passes for its parameters.
    pub fn arguments(self, function: &mut Function, from: BlockId) -> &mut Vec<Word> {
        let edge = function[from].edges_mut().find(|it| it.to == self.body);
        &mut edge.expect("it leads to the loop").arguments
    }
}

/// Also makes each one's branch back its case.
pub fn simple_loops(function: &mut Function) -> Vec<Simple> {
    let predecessors = function.predecessors();
    let simple = |body: BlockId| {
        let block = &mut function[body];
        if block.next.as_ref()?.to == body {
            block.invert();
        }
        let ([case], [first, second]) = (&block.cases[..], &predecessors[body.0][..]) else {
            return None;
        };
        let preheader = if *first == body { *second } else { *first };
        let exit = block.next.as_ref()?.to;
        (case.edge.to == body && exit != body).then_some(Simple {
            preheader,
            body,
            exit,
        })
    };
    (0..predecessors.len())
        .map(BlockId)
        .filter_map(simple)
        .collect()
}
