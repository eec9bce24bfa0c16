//! What a target needs to know of a region to choose its tiles.

use std::collections::{HashMap, HashSet};

use sidecore_llvm::{Opcode, Value};

use super::Region;
use super::analysis::{Analysis, Variance};
use super::guards::Guards;
use super::structure::{Kind, NodeId, Structure};
use super::widen::is_elementwise;

/// Arithmetic on longer vectors than this fills the SIMD unit as it is written.
const LONGEST_SPLIT_VECTOR: u32 = 4;
/// How often a loop is taken to turn.
const TURNS: u64 = 16;
/// Deeper loops count no more than this many.
const DEEPEST: u32 = 4;

/// Work is counted in instructions that one item runs, with those in loops counted many times.
#[derive(Default)]
pub struct Profile {
    /// Instructions that differ between items, each counted once.
    pub size: u32,
    pub work: u64,
    /// Accesses for which each lane has an address of its own.
    pub scattered: u64,
    /// Those of them whose lanes each move on to the next element in every turn of a loop.
    pub walking: u64,
    /// Other instructions that are made lane by lane.
    pub replicated: u64,
    /// The most words of one item that a loop changes from turn to turn.
    pub carried: u32,
    /// The most words of one item that a loop only reads.
    pub held: u32,
    pub has_loop: bool,
    pub has_arrays: bool,
    /// Whether items take different sides of a branch that is not a loop's.
    pub has_branches: bool,
    /// Whether items may leave a loop at different times.
    pub has_divergent_loop: bool,
    /// Whether a loop makes accesses whose lanes lie side by side.
    pub streams: bool,
    /// The bytes of the smallest element in memory that a vector is made of.
    pub narrowest: u32,
    /// Whether rows take the same branches, and load the same vectors in a loop.
    pub rows_share: bool,
    /// Whether full tiles have fewer checks to make than masked ones.
    pub has_guards: bool,
    /// Whether one item of a row, at most, does anything.
    pub is_lonely: bool,
    /// As in [`Region`].
    pub in_groups: bool,
    pub width: Option<u32>,
}

/// Whether a region is worth a closer look. Long vectors are worth taking apart only where each
/// turn of a loop waits for the last one's arithmetic, and none comes from memory there.
pub fn is_candidate(item: Value) -> bool {
    let Some(structure) = Structure::of(item).filter(|_| item.parameter(super::X).is_used()) else {
        return false;
    };
    let is_long = |it: &Value| it.ty().lanes().is_some_and(|it| it > LONGEST_SPLIT_VECTOR);
    let (mut computes, mut carries, mut streams) = (false, false, false);
    for (id, block) in structure.blocks() {
        let in_loop = structure[id].depth > 0;
        for instruction in block.instructions() {
            let is_store = instruction.is(Opcode::LLVMStore) && is_long(&instruction.operand(0));
            let is_load = instruction.is(Opcode::LLVMLoad) && is_long(&instruction);
            computes |= is_load || instruction.is_binary() && is_long(&instruction);
            carries |= in_loop && instruction.is(Opcode::LLVMPHI) && is_long(&instruction);
            streams |= in_loop && (is_load || is_store);
        }
    }
    !streams && (carries || !computes)
}

impl Profile {
    pub(super) fn of(analysis: &Analysis, region: &Region, guards: &Guards) -> Self {
        let mut this = Self {
            has_divergent_loop: analysis.has_divergent_loop(),
            has_branches: analysis
                .traffic
                .iter()
                .zip(&analysis.structure.nodes)
                .any(|it| it.0.parted && it.1.kind != Kind::Repeat),
            narrowest: 4,
            has_guards: !guards.is_empty(),
            is_lonely: guards.single_out,
            in_groups: region.in_groups,
            width: region.width,
            ..Self::default()
        };
        for (id, block) in analysis.structure.blocks() {
            let depth = analysis.structure[id].depth;
            this.has_loop |= depth > 0;
            for instruction in block.instructions() {
                this.count(analysis, instruction, depth);
            }
        }
        let mut deciders = analysis
            .structure
            .blocks()
            .filter_map(|it| it.1.terminator().decider());
        this.rows_share &= !this.has_arrays
            && analysis.function.parameter(super::Y).is_used()
            && !deciders.any(|it| analysis.differs_by_row(it));
        this.count_registers(analysis);
        this
    }

    fn count(&mut self, analysis: &Analysis, instruction: Value, depth: u32) {
        let times = TURNS.pow(depth.min(DEEPEST));
        let is_slow = matches!(instruction.opcode(), Opcode::LLVMFDiv)
            || instruction.calls_intrinsic("llvm.sqrt");
        self.has_arrays |= instruction.is(Opcode::LLVMAlloca);
        self.work += times * if is_slow { 8 } else { 1 };
        if analysis.variance(instruction) != Variance::Varying || instruction.decider().is_some() {
            return;
        }
        self.size += 1;
        match analysis.accesses.bundle(instruction) {
            Some(bundle) if bundle.leader != instruction => {}
            Some(bundle) => {
                self.narrowest = self.narrowest.min(bundle.element_size);
                self.scattered += times * u64::from(bundle.dense_stride.is_none());
                self.streams |= depth > 0 && bundle.dense_stride.is_some();
                self.walking += times * u64::from(analysis.walks(instruction));
                self.rows_share |= depth > 0 && !analysis.differs_by_row(instruction);
            }
            None if instruction.is(Opcode::LLVMPHI) || is_elementwise(instruction) => {}
            None => self.replicated += times,
        }
    }

    fn count_registers(&mut self, analysis: &Analysis) {
        let structure = &analysis.structure;
        let words = |it: &Value| analysis.layout.size(it.ty()).div_ceil(4) as u32;
        let is_varying = |it: &Value| analysis.variance(*it) == Variance::Varying;
        let mut loops: HashMap<NodeId, (u32, HashSet<Value>)> = HashMap::new();
        for (id, block) in structure.blocks() {
            let Some(around) = structure[id].within else {
                continue;
            };
            let (carried, held) = loops.entry(around).or_default();
            for instruction in block.instructions() {
                if instruction.is(Opcode::LLVMPHI) {
                    let is_carried = id == around + 1 && is_varying(&instruction);
                    *carried += if is_carried { words(&instruction) } else { 0 };
                } else {
                    let is_older = |it: &Value| structure.home(it.block()) < around;
                    held.extend(instruction.operands().filter(is_varying).filter(is_older));
                }
            }
        }
        for (carried, held) in loops.into_values() {
            self.carried = self.carried.max(carried);
            self.held = self.held.max(held.iter().map(words).sum());
        }
    }
}
