//! Finds how each value differs between the items of a tile, and where those items part ways.

use std::collections::{HashMap, HashSet};

use sidecore_llvm::{Block, Layout, Opcode, Type, TypeKind, Value};

use super::access::{Accesses, Bundle, address};
use super::linear::{Sum, is_word};
use super::structure::{Kind, NodeId, Structure};
use super::{X, Y};
use crate::backend::Shape;
use crate::code::{Effect, effect};
use crate::graph::reach;

/// The most instructions that an address is traced through.
const LONGEST_POSITION: usize = 24;

/// How a value changes from one lane to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variance {
    Uniform,
    /// By the same step everywhere, which may be known only at run time.
    Linear(Option<i32>),
    Varying,
}

impl Variance {
    pub fn stride(self) -> Option<i32> {
        match self {
            Self::Uniform => Some(0),
            Self::Linear(stride) => stride,
            Self::Varying => None,
        }
    }

    /// What covers both.
    fn or(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Varying, _) | (_, Self::Varying) => Self::Varying,
            _ => Self::Linear(None),
        }
    }
}

/// What the lanes do at a node.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    /// They may arrive by different edges, or in different turns of a loop.
    pub mixed: bool,
    /// Some may arrive while others that passed its dominator do not.
    pub parted: bool,
    /// They may leave by different edges, or this loop in different turns.
    pub diverges: bool,
}

pub struct Analysis {
    pub function: Value,
    pub layout: Layout,
    pub shape: &'static Shape,
    pub structure: Structure,
    pub traffic: Vec<Traffic>,
    pub accesses: Accesses,
    variances: HashMap<Value, Variance>,
    /// What differs between rows.
    by_row: HashSet<Value>,
}

impl Analysis {
    /// `None` if the function's items cannot run side by side.
    pub fn of(function: Value, layout: Layout, shape: &'static Shape) -> Option<Self> {
        let structure = Structure::of(function)?;
        let mut this = Self {
            function,
            layout,
            shape,
            traffic: vec![Traffic::default(); structure.nodes.len()],
            structure,
            accesses: Accesses::default(),
            variances: HashMap::from([(function.parameter(X), Variance::Linear(Some(1)))]),
            by_row: HashSet::new(),
        };
        while this.refine() {}
        this.find_rows();
        this.accesses = Accesses::of(&this);
        let is_legal = this.instructions().all(|it| this.is_legal(it));
        is_legal.then_some(this)
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.structure.blocks().flat_map(|it| it.1.instructions())
    }

    pub fn variance(&self, value: Value) -> Variance {
        *self.variances.get(&value).unwrap_or(&Variance::Uniform)
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.variance(value) == Variance::Uniform
    }

    pub fn differs_by_row(&self, value: Value) -> bool {
        self.by_row.contains(&value)
    }

    pub fn has_divergent_loop(&self) -> bool {
        let mut nodes = self.structure.nodes.iter().zip(&self.traffic);
        nodes.any(|(node, traffic)| node.kind == Kind::Loop && traffic.diverges)
    }

    /// Whether an access has lanes far apart, each of which moves on to the next element in every
    /// turn of an innermost loop that all lanes leave together.
    pub fn walks(&self, access: Value) -> bool {
        let structure = &self.structure;
        let around = structure[structure.home(access.block())].within;
        let (Some(around), Some(bundle)) = (around, self.accesses.bundle(access)) else {
            return false;
        };
        let step = |term: Value| {
            let home = term.is_instruction().then(|| structure.home(term.block()));
            if home.is_none_or(|it| it < around) {
                return Some(0);
            }
            let is_counter = term.is(Opcode::LLVMPHI) && home == Some(around + 1);
            let mut edges = is_counter.then(|| term.incoming())?;
            let next = edges.find(|it| structure.home(it.1) > around)?.0;
            let next = Sum::expanded(next, self.layout);
            (next.terms == HashMap::from([(term, 1)])).then_some(next.constant)
        };
        let step = Sum::expanded(address(access), self.layout).stride(step);
        let width = bundle.element_size * bundle.members.len() as u32;
        let is_innermost = || {
            structure
                .nodes
                .iter()
                .all(|it| it.kind != Kind::Loop || it.within != Some(around))
        };
        bundle.dense_stride.is_none()
            && step.is_some_and(|it| it.unsigned_abs() == width)
            && !self.traffic[around].diverges
            && is_innermost()
    }

    /// Whether lanes are likely to be next to each other in some tiles: the address follows from
    /// the position alone, as with `i % width`, and not by a fixed stride.
    pub fn may_be_dense(&self, bundle: &Bundle) -> bool {
        let varies = |it: &Value| self.variance(*it) == Variance::Varying;
        let start = Some(address(bundle.leader)).filter(varies);
        let steps = reach(start, |it| it.operands().filter(varies));
        let steps = Vec::from_iter(steps.take(LONGEST_POSITION + 1));
        (1..=LONGEST_POSITION).contains(&steps.len())
            && steps.iter().all(|it| effect(*it) == Effect::None)
    }

    /// The branch that ends each turn of a loop with such an access.
    pub fn walking_loops(&self) -> Vec<Value> {
        let structure = &self.structure;
        let loop_of = |it: Value| structure[structure.home(it.block())].within;
        let loops: HashSet<_> = self
            .instructions()
            .filter(|it| self.walks(*it))
            .map(loop_of)
            .collect();
        let repeats = |id: NodeId| {
            structure[id]
                .successors
                .iter()
                .any(|it| structure[*it].kind == Kind::Repeat)
        };
        let latches = structure
            .blocks()
            .filter(|it| repeats(it.0) && loops.contains(&structure[it.0].within));
        latches.map(|it| it.1.terminator()).collect()
    }

    /// One pass over the function. Tells whether it learnt anything.
    fn refine(&mut self) -> bool {
        let mut changed = false;
        for (id, block) in Vec::from_iter(self.structure.blocks()) {
            for instruction in block.instructions() {
                let found = self.infer(instruction, block);
                let before = self.variances.get(&instruction).copied();
                let now = before.map_or(found, |it| it.or(found));
                changed |= self.variances.insert(instruction, now) != Some(now);
            }
            if block
                .terminator()
                .decider()
                .is_some_and(|it| !self.is_uniform(it))
            {
                changed |= self.diverge(id);
            }
        }
        changed
    }

    fn infer(&self, instruction: Value, block: Block) -> Variance {
        use Variance::*;
        if instruction.is(Opcode::LLVMPHI) {
            if self.traffic[self.structure.entrance(block)].mixed {
                return Varying;
            }
            // What comes round a loop is not known in the first pass.
            let is_known = |it: &Value| !it.is_instruction() || self.variances.contains_key(it);
            let known = instruction.operands().filter(is_known);
            return known
                .map(|it| self.variance(it))
                .reduce(Variance::or)
                .unwrap_or(Uniform);
        }
        if instruction.is(Opcode::LLVMAlloca) {
            return Linear(Some(
                self.layout.size(instruction.allocated_type().element()) as i32,
            ));
        }
        let operands = Vec::from_iter(instruction.operands().map(|it| self.variance(it)));
        if operands.contains(&Varying) || effect(instruction) == Effect::Ordered {
            return Varying;
        }
        if operands.iter().all(|it| *it == Uniform) {
            return Uniform;
        }
        if let Some(sum) = Sum::of(instruction, self.layout) {
            return Linear(sum.stride(|it| self.variance(it).stride()));
        }
        match (instruction.opcode(), &operands[..]) {
            _ if !is_word(instruction.ty()) => Varying,
            (Opcode::LLVMFreeze, &[only]) => only,
            (Opcode::LLVMMul, [Uniform, _]) | (Opcode::LLVMMul | Opcode::LLVMShl, [_, Uniform]) => {
                Linear(None)
            }
            (Opcode::LLVMSelect, &[Uniform, yes, no]) => yes.or(no),
            _ => Varying,
        }
    }

    /// Notes that lanes part at a node. Tells whether that is news.
    fn diverge(&mut self, id: NodeId) -> bool {
        if std::mem::replace(&mut self.traffic[id].diverges, true) {
            return false;
        }
        let join = self.structure[id].join.expect("an end has no branch");
        let successors = |node: NodeId| self.structure[node].successors.iter().copied();
        for node in reach(successors(id), |it| {
            successors(it).filter(move |_| it != join)
        }) {
            // Behind a later dominator, the lanes that get there start out together again.
            if self.structure[node].dominator <= Some(id) {
                self.traffic[node].mixed = true;
                self.traffic[node].parted |= node != join;
            }
        }
        if let (Kind::End, Some(around)) = (self.structure[join].kind, self.structure[id].within) {
            self.diverge(around);
        }
        true
    }

    fn find_rows(&mut self) {
        let writes = self
            .instructions()
            .filter(|it| effect(*it) >= Effect::Writes);
        self.by_row = reach(writes.chain([self.function.parameter(Y)]), Value::users).collect();
    }

    fn is_legal(&self, instruction: Value) -> bool {
        match instruction.opcode() {
            Opcode::LLVMPHI => self.is_uniform(instruction) || fits_a_lane(instruction.ty()),
            // An item that waits in a loop for another to act would wait for ever.
            Opcode::LLVMAtomicRMW => !instruction.is_used() || !self.has_divergent_loop(),
            _ => effect(instruction) != Effect::Ordered,
        }
    }
}

/// Whether there are vectors of this type.
pub fn fits_a_lane(ty: Type) -> bool {
    use TypeKind::*;
    match ty.kind() {
        LLVMIntegerTypeKind => matches!(ty.bits(), 1 | 8 | 16 | 32 | 64),
        kind => matches!(
            kind,
            LLVMFloatTypeKind | LLVMDoubleTypeKind | LLVMPointerTypeKind
        ),
    }
}
