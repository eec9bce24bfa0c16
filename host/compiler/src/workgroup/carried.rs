//! Decides where the values that outlive a barrier are kept.

use std::cmp::Reverse;
use std::collections::HashMap;

use sidecore_llvm::{Layout, Opcode, Type, Value};

use super::flow::{Flow, Node};
use super::place_after;
use super::uniformity::Uniformity;
use crate::graph::reach;
use crate::passes::division;
use crate::primitives::Primitive;

/// The most instructions that are repeated to spare one value its place in memory. It is generous
/// because an address that comes from memory hides its stride from the vectoriser.
const RECOMPUTE_LIMIT: u32 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keeping {
    /// It follows from ids and arguments alone.
    Recomputed,
    /// The group has one copy.
    Shared,
    /// Each item has an element in an array of the context.
    PerItem,
}

/// An array of the context. It starts at `offset` times the number of items.
#[derive(Clone, Copy)]
pub struct Array {
    pub offset: u32,
    pub stride: u32,
    pub alignment: u32,
}

#[derive(Default)]
pub struct Carried {
    /// For each region, the values from before it that are needed in it or later.
    pub live: Vec<Vec<Value>>,
    pub keeping: HashMap<Value, Keeping>,
    /// Of the values that are kept per item.
    pub arrays: HashMap<Value, Array>,
    /// The private variables, all of which move from the stack to the context.
    pub variables: Vec<(Value, Array)>,
    /// Where each item notes its next region, unless all are sure to agree.
    pub progress: Option<Array>,
    pub context_size: u32,
}

impl Carried {
    pub fn plan(flow: &Flow, uniformity: &Uniformity, layout: Layout) -> Result<Self, String> {
        let mut plan = Self {
            live: vec![Vec::new(); flow.regions.len()],
            ..Self::default()
        };
        if !flow.has_barriers() {
            return Ok(plan);
        }
        let costs = recomputing_costs(flow);
        // Each with its size and alignment. `None` stands for the items' progress.
        let mut arrays = Vec::from_iter((!uniformity.in_lockstep).then_some((None, 4, 4)));
        for value in flow.instructions() {
            if value.is(Opcode::LLVMAlloca) {
                arrays.push((Some(value), value.allocated_size(layout), value.alignment()));
                continue;
            }
            let regions = regions_needing(flow, value);
            if regions.is_empty() {
                continue;
            }
            regions.into_iter().for_each(|it| plan.live[it].push(value));
            let keeping = if costs.contains_key(&value) {
                Keeping::Recomputed
            } else if uniformity.is_uniform(value) {
                Keeping::Shared
            } else {
                let ty = stored_type(value.ty());
                arrays.push((Some(value), layout.size(ty), layout.alignment(ty)));
                Keeping::PerItem
            };
            plan.keeping.insert(value, keeping);
        }
        plan.lay_out(arrays)?;
        Ok(plan)
    }

    fn lay_out(&mut self, mut arrays: Vec<(Option<Value>, u64, u32)>) -> Result<(), String> {
        // In this order no padding is needed.
        arrays.sort_by_key(|&(.., alignment)| Reverse(alignment));
        for (value, size, alignment) in arrays {
            let stride = size.next_multiple_of(alignment.into());
            let array = Array {
                offset: place_after(&mut self.context_size, stride, alignment, "private memory")?,
                stride: stride as u32,
                alignment,
            };
            match value {
                Some(value) if value.is(Opcode::LLVMAlloca) => self.variables.push((value, array)),
                Some(value) => _ = self.arrays.insert(value, array),
                None => self.progress = Some(array),
            }
        }
        Ok(())
    }
}

/// Single bits would be packed in a vector.
pub fn stored_type(ty: Type) -> Type {
    if ty == Type::int(1) { Type::int(8) } else { ty }
}

/// The regions at whose start a value is live.
fn regions_needing(flow: &Flow, value: Value) -> Vec<usize> {
    let mut uses = Vec::new();
    for user in value.users() {
        if user.is(Opcode::LLVMPHI) {
            let edges = user.incoming().filter(|it| it.0 == value);
            uses.extend(edges.filter_map(|(_, block)| flow.end_of(block)));
        } else {
            uses.extend(flow.home(user));
        }
    }
    let home = flow.home(value);
    let is_other = |it: &Node| Some(*it) != home;
    let earlier = |node| flow.predecessors(node).filter(is_other);
    let live = reach(uses.into_iter().filter(is_other), earlier);
    live.filter_map(|it| flow.region_at(it)).collect()
}

/// The values that can be computed afresh anywhere, with the instructions that it takes.
fn recomputing_costs(flow: &Flow) -> HashMap<Value, u32> {
    let mut costs = HashMap::new();
    for value in flow.instructions().filter(|it| is_repeatable(*it)) {
        let inputs = value.operands().filter(|it| it.is_instruction());
        let cost: Option<u32> = inputs.map(|it| costs.get(&it)).sum();
        if let Some(cost) = cost.filter(|it| *it < RECOMPUTE_LIMIT) {
            costs.insert(value, cost + 1);
        }
    }
    costs
}

fn is_repeatable(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        LLVMAlloca | LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd
        | LLVMOr | LLVMXor | LLVMICmp | LLVMSelect | LLVMGetElementPtr => true,
        LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem => !division::may_trap(instruction),
        LLVMCall => matches!(Primitive::called_by(instruction), Some(Primitive::Query(_))),
        _ => instruction.is_cast(),
    }
}
