//! Finds the values that are the same for every work-item of a group.

use std::collections::HashSet;

use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::DiGraph;
use sidecore_llvm::{Opcode, Place, Value};

use super::flow::{Flow, Node};
use crate::code::root;
use crate::primitives::{Primitive, Query, space};

pub struct Uniformity {
    varying: HashSet<Value>,
    joins: Dominators<Node>,
    /// Whether all items are sure to reach the same barriers, whatever the program's input.
    pub in_lockstep: bool,
}

impl Uniformity {
    pub fn of(flow: &Flow) -> Self {
        let mut result = Self {
            varying: HashSet::new(),
            joins: post_dominators(flow),
            in_lockstep: true,
        };
        let mut pending: Vec<_> = flow.instructions().filter(|it| varies(*it)).collect();
        pending.extend(unsteady_loads(flow));
        while let Some(value) = pending.pop() {
            let Some(node) = flow.home(value).filter(|_| result.varying.insert(value)) else {
                continue;
            };
            pending.extend(value.users());
            if !matches!(value.opcode(), Opcode::LLVMBr | Opcode::LLVMSwitch) {
                continue;
            }
            // Items part ways here. What they compute until they meet again may differ, and so
            // does the way by which they arrive.
            let join = result.joins.immediate_dominator(node);
            let apart = |node: Node| Some(node) != join;
            let ways = flow.graph.neighbors(node).filter(|it| apart(*it));
            for node in flow.reach(ways, |_, to| apart(to)) {
                result.in_lockstep &= !flow.ends_in_barrier(node);
                pending.extend(&flow.graph[node]);
            }
            let joined = join.and_then(|it| flow.graph.node_weight(it));
            pending.extend(
                joined
                    .into_iter()
                    .flatten()
                    .filter(|it| it.is(Opcode::LLVMPHI)),
            );
        }
        result
    }

    /// Where items that part ways at a node meet again, unless they return first.
    pub fn join(&self, flow: &Flow, node: Node) -> Option<Node> {
        let join = self.joins.immediate_dominator(node);
        join.filter(|it| it.index() < flow.graph.node_count())
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.in_lockstep && !self.varying.contains(&value)
    }
}

/// Rooted in an extra node that follows every return.
fn post_dominators(flow: &Flow) -> Dominators<Node> {
    let mut reversed: DiGraph<(), ()> = flow.graph.map(|_, _| (), |_, _| ());
    reversed.reverse();
    let end = reversed.add_node(());
    for node in flow.graph.node_indices() {
        if flow.last(node).is(Opcode::LLVMRet) {
            reversed.add_edge(end, node, ());
        }
    }
    dominators::simple_fast(&reversed, end)
}

/// Whether an instruction may give items different results from the same operands.
fn varies(instruction: Value) -> bool {
    match instruction.opcode() {
        Opcode::LLVMAlloca | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => true,
        Opcode::LLVMLoad => instruction.plain_access().is_none(),
        Opcode::LLVMCall => match Primitive::called_by(instruction) {
            Some(Primitive::Query(query)) => matches!(query, Query::GlobalId | Query::LocalId),
            _ => !is_pure(instruction),
        },
        _ => false,
    }
}

fn is_pure(call: Value) -> bool {
    let memory = call
        .callee()
        .and_then(|it| it.attribute(Place::Function, "memory"));
    memory.is_some_and(|effects| effects.as_number() == 0)
}

/// Loads of memory that one item may change between two other items' turns.
fn unsteady_loads(flow: &Flow) -> Vec<Value> {
    let mut loads = Vec::new();
    for region in &flow.regions {
        let instructions = || region.nodes.iter().flat_map(|&it| &flow.graph[it]).copied();
        for space in [space::GLOBAL, space::LOCAL] {
            if instructions().any(|it| may_write(it, space)) {
                let reads = |it: &Value| it.is(Opcode::LLVMLoad) && points_to(it.operand(0), space);
                loads.extend(instructions().filter(reads));
            }
        }
    }
    loads
}

fn may_write(instruction: Value, space: u32) -> bool {
    let through = |operand| points_to(instruction.operand(operand), space);
    match instruction.opcode() {
        Opcode::LLVMStore => through(1),
        Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => through(0),
        Opcode::LLVMCall if instruction.calls_intrinsic("llvm.") => {
            instruction.arguments().any(|it| points_to(it, space))
        }
        Opcode::LLVMCall => Primitive::called_by(instruction).is_none() && !is_pure(instruction),
        _ => false,
    }
}

/// In C and in TI's dialect, a private pointer may point anywhere.
fn points_to(value: Value, space: u32) -> bool {
    let ty = value.ty().scalar();
    let is_unknown = || ty.address_space() == space::PRIVATE && !root(value).is(Opcode::LLVMAlloca);
    ty.is_pointer() && (ty.address_space() == space || is_unknown())
}
