//! If-conversion. A branch costs six cycles and keeps a loop from being pipelined, so short blocks
//! join their predecessor: what computes runs anyway, and what touches memory gets a guard.

use rustc_hash::FxHashSet;
use sidecore_c66x_isa::Mnemonic::{And, Or};

use crate::machine::Machine;
use crate::mir::{Block, BlockId, Case, Edge, Editor, Flow, Function, MOST_CASES, Op, Value, Word};

const MOST_OPS_IN_LOOP: usize = 80;
const MOST_OPS: usize = 24;
const MOST_CYCLES: i32 = 13;
/// Of a block that is run early only so that its branch can follow another at once.
const MOST_CHAINED_OPS: usize = 10;
const MOST_CHAINED_CYCLES: i32 = 3;

/// An edge, with a Boolean that tells whether it is taken.
struct Exit {
    is_taken: Word,
    edge: Edge,
    is_default: bool,
}

struct Converter<'a> {
    editor: Editor<'a>,
    machine: &'a Machine,
    flow: Flow,
    chains: bool,
    /// What a skipped load leaves in its register can be anything, as can all that follows from it.
    unbounded: FxHashSet<Value>,
    /// The blocks that lead to each, kept up to date.
    predecessors: Vec<FxHashSet<BlockId>>,
}

pub fn run(function: &mut Function, machine: &Machine) {
    convert(function, machine, false);
}

/// Successive branches also become cases of one block, which undoes preheaders.
pub fn chain(function: &mut Function, machine: &Machine) {
    convert(function, machine, true);
}

fn convert(function: &mut Function, machine: &Machine, chains: bool) {
    let flow = Flow::of(function);
    let mut converter = Converter {
        predecessors: flow
            .predecessors
            .iter()
            .map(|it| it.iter().copied().collect())
            .collect(),
        editor: Editor::new(function),
        machine,
        flow,
        chains,
        unbounded: FxHashSet::default(),
    };
    for block in converter.editor.function.block_ids() {
        let ops = std::mem::take(&mut converter.editor.function[block].ops);
        ops.iter().for_each(|op| converter.reassess(op));
        converter.editor.function[block].ops = ops;
    }
    for block in converter.editor.function.block_ids().rev() {
        while let Some(successor) = converter.candidate(block) {
            converter.absorb(block, successor);
        }
    }
    drop(converter);
    function.sort();
}

impl Converter<'_> {
    fn block(&self, id: BlockId) -> &Block {
        &self.editor.function[id]
    }

    /// The loop of a block, unless that has others inside it.
    fn innermost_loop(&self, block: BlockId) -> Option<BlockId> {
        let header = self.flow.loop_of(block);
        header.filter(|&it| self.flow.is_innermost_loop(it))
    }

    fn candidate(&self, block: BlockId) -> Option<BlockId> {
        let successors = FxHashSet::from_iter(self.block(block).successors());
        let is_own = |it: BlockId| {
            it != block
                && self.predecessors[it.0].len() == 1
                && self.block(it).next.is_some()
                && self.flow.loop_of(it) == self.flow.loop_of(block)
        };
        let is_convertible = |it: BlockId| is_own(it) && self.is_short(it);
        let header = self.innermost_loop(block);
        let is_worthwhile = |&it: &BlockId| {
            if self.block(block).table.is_some() || successors.len() == 1 {
                return self.block(block).table.is_none() && is_own(it);
            }
            let targets = FxHashSet::from_iter(self.block(it).successors());
            let meets = |&other: &BlockId| {
                targets.contains(&other)
                    || (is_convertible(other)
                        && self
                            .block(other)
                            .successors()
                            .any(|it| targets.contains(&it)))
            };
            let edges = successors.union(&targets).count() - 1;
            let closes_loop = header == Some(block) && targets == FxHashSet::from_iter(header);
            let is_joined =
                closes_loop || successors.iter().filter(|&&other| other != it).any(meets);
            let is_chained = self.chains
                && targets.len() > 1
                && !targets.contains(&block)
                && self.is_trivial(it);
            is_convertible(it)
                && edges <= MOST_CASES
                && (is_chained || (is_joined && edges <= successors.len()))
        };
        self.block(block).successors().find(is_worthwhile)
    }

    fn is_short(&self, id: BlockId) -> bool {
        let ops = &self.block(id).ops;
        let is_fixed = |op: &Op| !op.is_pure() && op.access.is_none();
        if ops.len() > MOST_OPS_IN_LOOP || ops.iter().any(is_fixed) {
            return false;
        }
        if self.innermost_loop(id).is_some() {
            return true;
        }
        ops.len() <= MOST_OPS && self.cycles(ops) <= MOST_CYCLES
    }

    fn is_trivial(&self, id: BlockId) -> bool {
        let ops = &self.block(id).ops;
        ops.len() <= MOST_CHAINED_OPS
            && ops.iter().all(Op::is_pure)
            && self.cycles(ops) <= MOST_CHAINED_CYCLES
    }

    fn cycles(&self, ops: &[Op]) -> i32 {
        self.machine.arrivals(ops).into_values().max().unwrap_or(0)
    }

    fn exits(&mut self, cases: Vec<Case>, next: Option<Edge>) -> Vec<Exit> {
        let (mut exits, mut any) = (Vec::new(), Word::ZERO);
        for Case { guard, edge } in cases {
            let is_taken = self.editor.truth(guard);
            any = self.editor.binary(Or, any, is_taken);
            let exit = Exit {
                is_taken,
                edge,
                is_default: false,
            };
            self.add(&mut exits, exit);
        }
        if let Some(edge) = next {
            let is_taken = self.editor.not(any);
            let exit = Exit {
                is_taken,
                edge,
                is_default: true,
            };
            self.add(&mut exits, exit);
        }
        exits
    }

    /// Two exits to one block become one.
    fn add(&mut self, exits: &mut Vec<Exit>, mut new: Exit) {
        let Some(old) = exits.iter_mut().find(|it| it.edge.to == new.edge.to) else {
            return exits.push(new);
        };
        if new.is_default {
            std::mem::swap(old, &mut new);
        }
        for (kept, &argument) in old.edge.arguments.iter_mut().zip(&new.edge.arguments) {
            *kept = self.editor.select(new.is_taken, argument, *kept);
        }
        old.is_taken = self.editor.binary(Or, old.is_taken, new.is_taken);
    }

    fn absorb(&mut self, id: BlockId, successor: BlockId) {
        self.editor.block = id;
        let block = &mut self.editor.function[id];
        let (cases, next) = (std::mem::take(&mut block.cases), block.next.take());
        let mut exits = self.exits(cases, next);
        let position = exits.iter().position(|it| it.edge.to == successor);
        let entry = exits.remove(position.expect("it is a successor"));
        let is_entered = if exits.is_empty() {
            1.into()
        } else {
            entry.is_taken
        };

        let inner = std::mem::take(&mut self.editor.function[successor]);
        for (&parameter, argument) in inner.parameters.iter().zip(entry.edge.arguments) {
            self.editor.replace(parameter, argument);
        }
        self.append(inner.ops, is_entered);
        for mut exit in self.exits(inner.cases, inner.next) {
            let predecessors = &mut self.predecessors[exit.edge.to.0];
            predecessors.remove(&successor);
            predecessors.insert(id);
            exit.is_taken = self.editor.binary(And, is_entered, exit.is_taken);
            exit.is_default &= entry.is_default;
            self.add(&mut exits, exit);
        }
        self.close(id, exits);
    }

    fn append(&mut self, ops: Vec<Op>, is_entered: Word) {
        for mut op in ops {
            op.rename_reads(|it| self.editor.current(it));
            let is_guarded = !op.is_pure() && is_entered != 1.into();
            if is_guarded {
                let own = op.guard.map_or(1.into(), |it| self.editor.truth(it));
                let runs = self.editor.binary(And, is_entered, own);
                let runs = self.editor.materialise(runs);
                op.guard = Some(self.editor.guard(runs));
            }
            self.reassess(&op);
            self.editor.keep(op);
        }
    }

    fn reassess(&mut self, op: &Op) {
        if (op.is_load() && op.guard.is_some()) || op.reads().any(|it| self.unbounded.contains(&it))
        {
            self.editor.assess(op);
            self.unbounded
                .extend(op.results.iter().filter(|it| it.is_virtual()));
        }
    }

    fn close(&mut self, id: BlockId, exits: Vec<Exit>) {
        for Exit {
            is_taken,
            edge,
            is_default,
        } in exits
        {
            if is_default {
                self.editor.function[id].next = Some(edge);
            } else {
                let is_taken = self.editor.materialise(is_taken);
                let guard = self.editor.guard(is_taken);
                self.editor.function[id].cases.push(Case { guard, edge });
            }
        }
    }
}
