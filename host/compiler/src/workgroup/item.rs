//! Copies one region of the kernel: all of it for a work-item, or for the group just what decides
//! how it goes on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sidecore_llvm::{Block, Builder, Opcode, Type, Value};

use super::carried::{Array, Keeping, stored_type};
use super::entry::Entry;
use super::flow::{Node, Region};
use super::launch::Position;
use crate::code::copy_with;
use crate::graph::reach;
use crate::primitives::{Primitive, space};

/// Stands for the next region of an item that has returned. No barrier leads to the first.
pub const FINISHED: u32 = 0;

pub struct Item<'a> {
    entry: &'a Entry<'a>,
    builder: &'a Builder,
    number: usize,
    region: &'a Region,
    position: Position,
    copies: HashMap<Value, Value>,
    /// A value that is kept across barriers may come from before the region on one path and from
    /// within it on another. So it lives in a variable.
    variables: HashMap<Value, Value>,
    blocks: BTreeMap<Node, Block>,
    /// Whether only what is the same for all items is copied, and nothing that has an effect.
    for_group: bool,
}

impl<'a> Item<'a> {
    pub fn new(entry: &'a Entry, builder: &'a Builder, number: usize, position: Position) -> Self {
        Self {
            entry,
            builder,
            number,
            region: &entry.flow.regions[number],
            position,
            copies: HashMap::new(),
            variables: HashMap::new(),
            blocks: BTreeMap::new(),
            for_group: false,
        }
    }

    /// Fills a function. Items are known to keep to `nodes`. `shared` holds the shared values as
    /// the region begins.
    pub fn run(mut self, nodes: &BTreeSet<Node>, shared: &HashMap<Value, Value>) {
        let (builder, carried) = (self.builder, &self.entry.carried);
        if let Some(progress) = carried.progress.filter(|_| self.number != 0) {
            let waits_at = self.load(progress, Type::word());
            let (here, body, elsewhere) =
                (self.number as u32, builder.new_block(), builder.new_block());
            builder.branch(builder.equal(waits_at, Value::word(here)), body, elsewhere);
            Builder::at_end(elsewhere).ret();
            builder.move_to(body);
        }
        for &(variable, array) in &carried.variables {
            self.copies.insert(variable, self.address(array));
        }
        let next = self.copy_nodes(nodes, shared);
        if let Some(progress) = carried.progress {
            self.store(progress, next);
        }
        builder.ret();
    }

    /// Gives the number of the next region. The items must be in lockstep.
    pub fn run_for_group(mut self, shared: &HashMap<Value, Value>) -> Value {
        self.for_group = true;
        let flow = &self.entry.flow;
        let next = |node| match flow.last(node) {
            _ if flow.ends_in_barrier(node) => Vec::new(),
            last if self.skips(last) => Vec::from_iter(self.entry.uniformity.join(flow, node)),
            _ => flow.graph.neighbors(node).collect(),
        };
        let nodes = reach([self.region.start], next).collect();
        self.copy_nodes(&nodes, shared)
    }

    fn skips(&self, instruction: Value) -> bool {
        let only_acts = || instruction.ty() == Type::void() && instruction.next().is_some();
        self.for_group && (!self.entry.uniformity.is_uniform(instruction) || only_acts())
    }

    /// Gives the number of the next region.
    fn copy_nodes(&mut self, nodes: &BTreeSet<Node>, shared: &HashMap<Value, Value>) -> Value {
        let (builder, flow) = (self.builder, &self.entry.flow);
        self.restore(shared);
        self.blocks = nodes.iter().map(|&it| (it, builder.new_block())).collect();
        let end = builder.new_block();
        let next = Builder::at_end(end).phi(Type::word());
        builder.jump(self.blocks[&self.region.start]);
        for (node, block) in self.blocks.clone() {
            builder.move_to(block);
            let (&last, body) = flow.graph[node].split_last().expect("no run is empty");
            self.copy_run(body);
            let leaves = flow.ends_in_barrier(node) || last.is(Opcode::LLVMRet);
            if !leaves && !self.skips(last) {
                self.copy(last);
            } else if let Some(join) = self.entry.uniformity.join(flow, node).filter(|_| !leaves) {
                builder.jump(self.blocks[&join]);
            } else {
                let region = flow
                    .ends_in_barrier(node)
                    .then(|| flow.region_after(node))
                    .flatten();
                region.into_iter().for_each(|it| self.save_for(it));
                next.add_incoming(Value::word(region.map_or(FINISHED, |it| it as u32)), block);
                builder.jump(end);
            }
        }
        let instructions = self.blocks.keys().flat_map(|&it| &flow.graph[it]);
        for &phi in instructions.filter(|it| it.is(Opcode::LLVMPHI) && !self.skips(**it)) {
            self.connect(phi);
        }
        builder.move_to(end);
        next
    }

    fn restore(&mut self, shared: &HashMap<Value, Value>) {
        let carried = &self.entry.carried;
        for &value in &carried.live[self.number] {
            match carried.keeping[&value] {
                _ if self.skips(value) => {}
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
        let instructions =
            Vec::from_iter(instructions.iter().copied().filter(|it| !self.skips(*it)));
        let phis = instructions.iter().take_while(|it| it.is(Opcode::LLVMPHI));
        for &phi in phis {
            self.copies.insert(phi, self.builder.phi(phi.ty()));
        }
        for original in instructions {
            let is_on_stack =
                original.is(Opcode::LLVMAlloca) || original.calls_intrinsic("llvm.lifetime");
            if is_on_stack && self.entry.flow.has_barriers() {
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
        let copy = match original.opcode() {
            Opcode::LLVMAlloca => {
                Builder::at_start(self.builder.block().function()).insert(original.duplicate())
            }
            _ => copy_with(self.builder, original, operand),
        };
        if !self.for_group && self.is_independent(original) {
            self.mark_independent(copy);
        }
        copy
    }

    /// Between two barriers, no item may rely on another's plain accesses to memory.
    fn is_independent(&self, instruction: Value) -> bool {
        // Without barriers, items take turns to use the same private variables.
        let is_own = |address: Value| {
            address.ty().address_space() != space::PRIVATE || self.entry.flow.has_barriers()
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

    /// Saves what a region needs, of all that this one may have changed.
    fn save_for(&self, next: usize) {
        let Entry { carried, flow, .. } = self.entry;
        let changed = |it: &&Value| {
            flow.home(**it)
                .is_some_and(|it| self.blocks.contains_key(&it))
        };
        for &value in carried.live[next].iter().filter(changed) {
            let latest = || self.value(value, self.builder);
            match (carried.keeping[&value], self.for_group) {
                (Keeping::PerItem, false) => self.store(carried.arrays[&value], latest()),
                (Keeping::Shared, true) => {
                    _ = self.builder.store(latest(), self.entry.shared[&value])
                }
                _ => {}
            }
        }
    }

    /// What stands for one of the kernel's operands, where `builder` is.
    fn value(&self, original: Value, builder: &Builder) -> Value {
        if original.is_block() {
            let block = self
                .blocks
                .get(&self.entry.flow.start_of(original.as_block()));
            let never = || Builder::at_end(builder.new_block()).unreachable().block();
            return block.copied().unwrap_or_else(never).as_value();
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
        let variable = variable.or_insert_with(|| {
            Builder::at_start(self.builder.block().function()).alloca(original.ty())
        });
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
