//! Branches and loops.
//!
//! Nodes are written one after the other, each inside the code of its dominator and behind a test
//! of whether anything arrived. An edge only notes its lanes, and their values for the phis, in
//! variables. Where lanes stay together that comes down to the original branches.

use sidecore_llvm::{Block, Opcode, Type, Value};

use super::operations::is_harmless;
use super::{Form, Mask, Widener};
use crate::code::{Effect, apply, effect};
use crate::vectorise::analysis::{Analysis, Variance};
use crate::vectorise::structure::{Kind, NodeId};

/// Where a loop's turns begin.
#[derive(Clone, Copy)]
pub struct Turn {
    start: Block,
    /// The variable that holds the lanes that are left, unless all stay together.
    lanes: Option<Value>,
}

/// An edge's condition, for all lanes or for each.
#[derive(Clone, Copy)]
enum Condition {
    Uniform(Value),
    Varying(Value),
}

pub fn idle_costs(code: &Analysis) -> Vec<u32> {
    let mut costs = vec![0u32; code.structure.nodes.len()];
    for (id, node) in code.structure.nodes.iter().enumerate().rev() {
        let cost = |it: Value| match code.accesses.bundle(it) {
            Some(bundle) if bundle.dense_stride.is_some() => code.shape.idle_access_cost,
            None if is_harmless(it) => 1,
            _ => u32::MAX,
        };
        let own = match node.kind {
            Kind::Block(block) => block
                .instructions()
                .into_iter()
                .map(cost)
                .fold(0, u32::saturating_add),
            Kind::Loop | Kind::Repeat => u32::MAX,
            Kind::End => 0,
        };
        costs[id] = node
            .children
            .iter()
            .map(|it| costs[*it])
            .fold(own, u32::saturating_add);
    }
    costs
}

impl Widener<'_> {
    /// Writes a node and all that it dominates.
    pub(super) fn subtree(&mut self, mut id: NodeId, mask: Mask, turn: Option<Turn>) {
        let structure = &self.code.structure;
        loop {
            let children = structure[id].children.iter().copied();
            let children = Vec::from_iter(children.filter(|it| structure[*it].kind != Kind::End));
            children.iter().for_each(|it| self.expect(*it));
            match structure[id].kind {
                Kind::Block(block) => self.block(block, mask),
                Kind::Loop => self.whole_loop(id, mask),
                _ => self.repeat(turn.expect("only loops repeat"), mask),
            }
            let next = children
                .last()
                .copied()
                .filter(|it| structure.is_inevitable(*it));
            for &child in children.iter().filter(|it| Some(**it) != next) {
                self.if_arrived(child, mask, turn);
            }
            let Some(next) = next else { return };
            id = next;
        }
    }

    /// Makes the variables in which edges to a node leave their marks.
    fn expect(&mut self, id: NodeId) {
        let structure = &self.code.structure;
        if !structure.is_inevitable(id) {
            let ty = if self.code.traffic[id].parted {
                self.mask_type()
            } else {
                Type::int(1)
            };
            let variable = self.variable(ty);
            self.builder.store(ty.zero(), variable);
            self.arrivals.insert(id, variable);
        }
        let first = id + usize::from(structure[id].kind == Kind::Loop);
        let Kind::Block(block) = structure[first].kind else {
            return;
        };
        for phi in block.phis() {
            let types = match self.code.variance(phi) {
                Variance::Uniform | Variance::Linear(Some(_)) => vec![phi.ty()],
                Variance::Linear(None) => vec![phi.ty(), Type::word()],
                Variance::Varying => vec![phi.ty().times(self.tile.lanes)],
            };
            self.for_rows(phi, |this| {
                let variables = Vec::from_iter(types.iter().map(|it| this.variable(*it)));
                for (ty, variable) in types.iter().zip(&variables) {
                    this.builder.store(ty.poison(), *variable);
                }
                this.phis.insert(this.key(phi), variables);
            });
        }
    }

    fn if_arrived(&mut self, id: NodeId, mut mask: Mask, turn: Option<Turn>) {
        let (builder, variable) = (self.builder, self.arrivals[&id]);
        let mut arrived = builder.load(variable.allocated_type(), variable);
        if self.code.traffic[id].parted {
            mask = Some(arrived);
            if self.idle_costs[id] <= self.code.shape.branch_cost {
                return self.subtree(id, mask, turn);
            }
            arrived = apply(self.module, builder, "vector.reduce.or", &[arrived]);
        }
        let (inside, after) = (builder.new_block(), builder.new_block());
        builder.branch(arrived, inside, after);
        builder.move_to(inside);
        self.subtree(id, mask, turn);
        builder.continue_in(after);
    }

    fn whole_loop(&mut self, id: NodeId, mask: Mask) {
        let builder = self.builder;
        let turn = Turn {
            start: builder.new_block(),
            lanes: self.code.traffic[id]
                .diverges
                .then(|| self.variable(self.mask_type())),
        };
        self.enter(turn, mask);
        builder.move_to(turn.start);
        let left = turn.lanes.map(|it| builder.load(self.mask_type(), it));
        self.subtree(id + 1, left.or(mask), Some(turn));
    }

    fn repeat(&mut self, turn: Turn, mask: Mask) {
        self.enter(turn, mask);
        self.builder.move_to(self.builder.new_block());
    }

    fn enter(&self, turn: Turn, mask: Mask) {
        if let Some(lanes) = turn.lanes {
            self.builder.store(self.mask_vector(mask), lanes);
        }
        self.builder.jump(turn.start);
    }

    fn block(&mut self, block: Block, mask: Mask) {
        // Until an item first writes to memory, what all have in common is done once for a row.
        let mut is_prologue = self.code.structure.home(block) == 0;
        for instruction in block.instructions() {
            self.builder.locate_at(instruction);
            is_prologue &= effect(instruction) <= Effect::Reads;
            if instruction == block.terminator() {
                self.leave(block, mask);
            } else if instruction.is(Opcode::LLVMPHI) {
                self.for_rows(instruction, |this| this.read_phi(instruction));
            } else {
                self.for_rows(instruction, |this| {
                    this.instruction(instruction, mask, is_prologue)
                });
            }
        }
    }

    fn read_phi(&mut self, phi: Value) {
        let variables = &self.phis[&self.key(phi)];
        let read = |index: usize| {
            self.builder
                .load(variables[index].allocated_type(), variables[index])
        };
        let form = match self.code.variance(phi) {
            Variance::Uniform => Form::Uniform(read(0)),
            Variance::Linear(known) => Form::Linear {
                first: read(0),
                stride: known.map_or_else(|| read(1), |it| Value::word(it as u32)),
            },
            Variance::Varying => Form::Vector(read(0)),
        };
        self.define(phi, form);
    }

    fn leave(&mut self, from: Block, mask: Mask) {
        let (builder, terminator) = (self.builder, from.terminator());
        let Some(decider) = terminator.decider() else {
            let always = Condition::Uniform(Value::truth(true));
            return from
                .successors()
                .for_each(|to| self.follow(from, to, always, mask));
        };
        let is_uniform = self.code.is_uniform(decider);
        // Under an empty mask it may be poison.
        let frozen = |it| {
            if mask.is_some() {
                builder.freeze(it)
            } else {
                it
            }
        };
        let value = if is_uniform {
            frozen(self.lane(decider, 0))
        } else {
            self.vector(decider)
        };
        let conditions = if terminator.is(Opcode::LLVMBr) {
            vec![value, builder.not(value)]
        } else {
            let case = |number| {
                let case = terminator.case_value(number);
                builder.equal(value, if is_uniform { case } else { self.vector(case) })
            };
            let cases = Vec::from_iter((1..terminator.targets().count() as u32).map(case));
            let any = cases.iter().copied().reduce(|a, b| builder.or(a, b));
            let default = any.map_or_else(|| builder.equal(value, value), |it| builder.not(it));
            [vec![default], cases].concat()
        };
        let kind = if is_uniform {
            Condition::Uniform
        } else {
            Condition::Varying
        };
        for (to, condition) in terminator.targets().zip(conditions) {
            self.follow(from, to, kind(condition), mask);
        }
    }

    fn follow(&mut self, from: Block, to: Block, condition: Condition, mask: Mask) {
        let (builder, structure) = (self.builder, &self.code.structure);
        let target = structure.target(from, to);
        if let Some(&variable) = self.arrivals.get(&target) {
            let none = self.mask_type().zero();
            let arriving = match (condition, self.code.traffic[target].parted) {
                (Condition::Uniform(it), true) => builder.select(it, self.mask_vector(mask), none),
                // A select, since the condition of an inactive lane may be poison.
                (Condition::Varying(it), true) => builder.select(self.mask_vector(mask), it, none),
                (Condition::Uniform(it), false) => it,
                // The target is where the lanes meet again, so all get there in the end.
                (Condition::Varying(_), false) => Value::truth(true),
            };
            let so_far = builder.load(arriving.ty(), variable);
            builder.store(builder.or(so_far, arriving), variable);
        }
        let is_mixed = self.code.traffic[structure.entrance(to)].mixed;
        for phi in to.phis() {
            let (value, _) = phi
                .incoming()
                .find(|it| it.1 == from)
                .expect("the edge leads here");
            self.for_rows(phi, |this| {
                this.write_phi(phi, value, mask.filter(|_| is_mixed))
            });
        }
    }

    /// Every edge that a lane could take writes, since the last of them is the one that it took.
    fn write_phi(&self, phi: Value, value: Value, lanes: Mask) {
        let (builder, variables) = (self.builder, &self.phis[&self.key(phi)]);
        let parts = if self.code.variance(phi) == Variance::Varying {
            let new = self.vector(value);
            let blend = |lanes| builder.select(lanes, new, builder.load(new.ty(), variables[0]));
            vec![lanes.map_or(new, blend)]
        } else {
            <[Value; 2]>::from(self.line(value)).into()
        };
        for (part, variable) in parts.into_iter().zip(variables) {
            builder.store(part, *variable);
        }
    }
}
