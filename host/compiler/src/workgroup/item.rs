//! Copies one region of the kernel, as the body of its loops over work-items.

use std::collections::HashMap;

use sidecore_llvm::{Block, Builder, Opcode, Type, Value};

use super::carried::{Array, Keeping, stored_type};
use super::entry::Entry;
use super::flow::{Node, Region};
use super::launch::Position;
use crate::primitives::{Primitive, space};

/// Stands for the next region of an item that has returned. No barrier leads to the first.
pub const FINISHED: u32 = 0;

/// How an item left the region.
pub struct Outcome {
    /// The number of the region that it goes on with.
    pub next: Value,
    /// The shared values that the region defines, each with what it now is.
    pub shared: Vec<(Value, Value)>,
}

pub struct Item<'a> {
    entry: &'a Entry,
    builder: &'a Builder,
    number: usize,
    region: &'a Region,
    position: Position,
    copies: HashMap<Value, Value>,
    /// A value that is kept across barriers may come from before the region on one path and from
    /// within it on another. So it lives in a variable.
    variables: HashMap<Value, Value>,
    blocks: HashMap<Node, Block>,
}

impl<'a> Item<'a> {
    pub fn new(entry: &'a Entry, number: usize, position: Position) -> Self {
        Self {
            entry,
            builder: &entry.builder,
            number,
            region: &entry.flow.regions[number],
            position,
            copies: HashMap::new(),
            variables: HashMap::new(),
            blocks: HashMap::new(),
        }
    }

    /// `shared` holds the shared values as the region begins.
    pub fn run(mut self, shared: &HashMap<Value, Value>) -> Outcome {
        let (builder, flow) = (self.builder, &self.entry.flow);
        let end = builder.new_block();
        let at_end = Builder::at_end(end);
        let produced = self
            .instructions()
            .filter(|it| self.entry.shared.contains_key(it));
        let outcome = Outcome {
            next: at_end.phi(Type::word()),
            shared: produced.map(|it| (it, at_end.phi(it.ty()))).collect(),
        };
        let progress = self.entry.carried.progress;
        if let Some(progress) = progress.filter(|_| self.number != 0) {
            let waits_at = self.load(progress, Type::word());
            outcome.next.add_incoming(waits_at, builder.block());
            let (here, body) = (Value::word(self.number as u32), builder.new_block());
            builder.branch(builder.equal(waits_at, here), body, end);
            builder.move_to(body);
        }
        self.restore(shared);

        self.blocks = (self
            .region
            .nodes
            .iter()
            .map(|&it| (it, builder.new_block())))
        .collect();
        builder.jump(self.blocks[&self.region.start]);
        for &node in &self.region.nodes {
            builder.move_to(self.blocks[&node]);
            let (last, body) = flow.graph[node].split_last().expect("no run is empty");
            self.copy_run(body);
            if flow.ends_in_barrier(node) || last.is(Opcode::LLVMRet) {
                self.leave(flow.region_after(node), &outcome);
                builder.jump(end);
            } else {
                self.copy(*last);
            }
        }
        for phi in self.instructions().filter(|it| it.is(Opcode::LLVMPHI)) {
            self.connect(phi);
        }

        builder.move_to(end);
        if let Some(progress) = progress {
            self.store(progress, outcome.next);
        }
        outcome
    }

    fn instructions(&self) -> impl Iterator<Item = Value> + use<'a> {
        let (graph, nodes) = (&self.entry.flow.graph, self.region.nodes.iter());
        nodes.flat_map(|&it| &graph[it]).copied()
    }

    fn restore(&mut self, shared: &HashMap<Value, Value>) {
        let carried = &self.entry.carried;
        for &(variable, array) in &carried.variables {
            self.copies.insert(variable, self.address(array));
        }
        for &value in &carried.live[self.number] {
            match carried.keeping[&value] {
                Keeping::Recomputed => self.recompute(value),
                Keeping::Shared => self.assign(value, shared[&value]),
                Keeping::PerItem => {
                    self.assign(value, self.load(carried.arrays[&value], value.ty()))
                }
            }
        }
    }

    fn recompute(&mut self, value: Value) {
        if value.is_instruction() && !self.copies.contains_key(&value) {
            value.operands().for_each(|it| self.recompute(it));
            let copy = self.copy(value);
            self.copies.insert(value, copy);
        }
    }

    fn copy_run(&mut self, instructions: &[Value]) {
        let phis = instructions.iter().take_while(|it| it.is(Opcode::LLVMPHI));
        for &phi in phis {
            self.copies.insert(phi, self.builder.phi(phi.ty()));
        }
        for &original in instructions {
            let marks_lifetime = original.calls_intrinsic("llvm.lifetime");
            if original.is(Opcode::LLVMAlloca) || marks_lifetime && !self.entry.reuses_variables {
                continue;
            }
            let copy = self.copies.get(&original).copied();
            let copy = copy.unwrap_or_else(|| self.copy(original));
            self.copies.insert(original, copy);
            let keeping = self.entry.carried.keeping.get(&original);
            if keeping.is_some_and(|it| *it != Keeping::Recomputed) {
                self.assign(original, copy);
            }
        }
    }

    fn copy(&self, original: Value) -> Value {
        let operand = |it| self.value(it, self.builder);
        if let Some(Primitive::Query(query)) = Primitive::called_by(original) {
            let dimension = original.arguments().next().map(operand);
            return (self.entry.launch).query(self.builder, query, dimension, self.position);
        }
        let copy = original.duplicate();
        for (index, value) in (0..).zip(original.operands()) {
            copy.set_operand(index, operand(value));
        }
        if self.is_independent(original) {
            self.mark_independent(copy);
        }
        self.builder.insert(copy)
    }

    /// Between two barriers, no item may rely on another's plain accesses to memory.
    fn is_independent(&self, instruction: Value) -> bool {
        let is_own = |address: Value| {
            address.ty().address_space() != space::PRIVATE || !self.entry.reuses_variables
        };
        let hints = ["llvm.assume", "llvm.experimental.noalias"];
        instruction.plain_access().is_some_and(is_own)
            || hints.iter().any(|it| instruction.calls_intrinsic(it))
    }

    fn mark_independent(&self, access: Value) -> Value {
        access.set_metadata("llvm.access.group", self.entry.independent);
        access
    }

    fn connect(&self, phi: Value) {
        // A switch may lead here twice, and must bring one value both times.
        let mut brought = HashMap::new();
        for (value, from) in phi.incoming() {
            let from = self.entry.flow.end_of(from);
            if let Some(&from) = from.and_then(|it| self.blocks.get(&it)) {
                let read = || self.value(value, &Builder::before(from.terminator()));
                self.copies[&phi].add_incoming(*brought.entry(from).or_insert_with(read), from);
            }
        }
    }

    /// Saves what the next region needs, of all that this one may have changed.
    fn leave(&self, next: Option<usize>, outcome: &Outcome) {
        let Entry { carried, flow, .. } = self.entry;
        let live = next.map_or(&[][..], |it| &carried.live[it]);
        for &value in live {
            let changed = flow
                .home(value)
                .is_some_and(|it| self.blocks.contains_key(&it));
            if changed && carried.keeping[&value] == Keeping::PerItem {
                self.store(carried.arrays[&value], self.value(value, self.builder));
            }
        }
        let from = self.builder.block();
        for &(value, phi) in &outcome.shared {
            let latest = live
                .contains(&value)
                .then(|| self.value(value, self.builder));
            phi.add_incoming(latest.unwrap_or(value.ty().poison()), from);
        }
        let next = next.map_or(FINISHED, |it| it as u32);
        outcome.next.add_incoming(Value::word(next), from);
    }

    /// What stands for one of the kernel's operands, where `builder` is.
    fn value(&self, original: Value, builder: &Builder) -> Value {
        if original.is_block() {
            return self.blocks[&self.entry.flow.start_of(original.as_block())].as_value();
        }
        if let Some(variable) = self.variables.get(&original) {
            return builder.load(original.ty(), *variable);
        }
        let copy = self.copies.get(&original);
        *copy
            .or(self.entry.invariants.get(&original))
            .unwrap_or(&original)
    }

    fn assign(&mut self, original: Value, value: Value) {
        let variable = self.variables.entry(original);
        let variable = variable.or_insert_with(|| self.entry.variable(original.ty()));
        self.builder.store(value, *variable);
    }

    fn address(&self, array: Array) -> Value {
        (self.entry.launch).in_context(self.builder, array, self.position)
    }

    fn load(&self, array: Array, ty: Type) -> Value {
        let load = self.builder.load(stored_type(ty), self.address(array));
        let load = self.mark_independent(load.aligned(array.alignment));
        self.builder.cast(Opcode::LLVMTrunc, load, ty)
    }

    fn store(&self, array: Array, value: Value) {
        let value = (self.builder).cast(Opcode::LLVMZExt, value, stored_type(value.ty()));
        let store = self.builder.store(value, self.address(array));
        self.mark_independent(store.aligned(array.alignment));
    }
}
