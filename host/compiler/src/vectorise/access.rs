//! Finds an item's loads or stores of adjacent elements, such as the parts of a `float2` or the
//! colours of a pixel. A tile makes them as one access.

use std::collections::HashMap;

use sidecore_llvm::{Opcode, Place, Type, Value};

use super::analysis::{Analysis, fits_a_lane};
use super::linear::Sum;
use crate::code::{Effect, accessed_type, effect, root};
use crate::primitives::space;

/// The most elements in a bundle, and the longest stride in elements that counts as dense.
const LONGEST: u32 = 4;
/// The most bundles that wait for more members at one time.
const MOST_OPEN: usize = 16;

/// Loads, or stores, in the order of their addresses.
pub struct Bundle {
    pub members: Vec<Value>,
    /// The member in whose place all are made: the first load or the last store.
    pub leader: Value,
    /// From the leader's address to the first member's.
    pub offset: i32,
    pub element: Type,
    pub element_size: u32,
    /// From one lane to the next in elements, if that is few enough to access all in between.
    pub dense_stride: Option<i32>,
}

impl Bundle {
    /// One member by itself, still to be made in the leader's place.
    pub fn only(&self, member: usize) -> Self {
        Self {
            members: vec![self.members[member]],
            offset: self.offset + (member as u32 * self.element_size) as i32,
            ..*self
        }
    }
}

#[derive(Default)]
pub struct Accesses {
    bundles: Vec<Bundle>,
    homes: HashMap<Value, usize>,
}

/// Accesses of one kind and type, whose addresses differ by constants.
struct Family {
    terms: HashMap<Value, i32>,
    /// In the program's order, each with its offset.
    members: Vec<(Value, i32)>,
}

impl Accesses {
    pub fn of(analysis: &Analysis) -> Self {
        let mut this = Self::default();
        for (_, block) in analysis.structure.blocks() {
            let mut open: Vec<Family> = Vec::new();
            for access in block.instructions() {
                if effect(access) == Effect::None {
                    continue;
                }
                let address = access
                    .plain_access()
                    .filter(|_| is_widened(analysis, access));
                let sum = address.map(|it| Sum::expanded(it, analysis.layout));
                let admits = |it: &Family| sum.as_ref().is_some_and(|sum| it.admits(access, sum));
                let in_the_way = |it: &mut Family| !admits(it) && conflict(it.members[0].0, access);
                for family in Vec::from_iter(open.extract_if(.., in_the_way)) {
                    this.close(analysis, family);
                }
                let home = open.iter().position(admits);
                match (sum, home) {
                    (Some(sum), Some(home)) => open[home].members.push((access, sum.constant)),
                    (Some(Sum { terms, constant }), None) => open.push(Family {
                        terms,
                        members: vec![(access, constant)],
                    }),
                    (None, _) => {}
                }
                if open.len() > MOST_OPEN {
                    this.close(analysis, open.remove(0));
                }
            }
            open.into_iter().for_each(|it| this.close(analysis, it));
        }
        this
    }

    /// `None` for an access that is made as a scalar, be it once or for each lane.
    pub fn bundle(&self, access: Value) -> Option<&Bundle> {
        self.homes.get(&access).map(|it| &self.bundles[*it])
    }

    fn close(&mut self, analysis: &Analysis, family: Family) {
        let first = family.members[0].0;
        let element = accessed_type(first);
        let size = analysis.layout.size(element) as i32;
        let stride = analysis.variance(address(first)).stride();
        let stride = stride.filter(|it| it % size == 0).map(|it| it / size);
        let dense_stride = stride.filter(|it| (1..=LONGEST).contains(&it.unsigned_abs()));
        let longest = dense_stride.map_or(LONGEST, i32::unsigned_abs) as usize;

        let mut turns = Vec::from_iter(0..family.members.len());
        let offset = |turn: &usize| family.members[*turn].1;
        turns.sort_by_key(offset);
        let runs = turns.chunk_by(|a, b| offset(a).checked_add(size) == Some(offset(b)));
        for run in runs.flat_map(|it| it.chunks(longest)) {
            let members = Vec::from_iter(run.iter().map(|it| family.members[*it].0));
            let leader = match first.opcode() {
                Opcode::LLVMLoad => (0..run.len()).min_by_key(|it| run[*it]),
                _ => (0..run.len()).max_by_key(|it| run[*it]),
            };
            let leader = leader.expect("no run is empty");
            self.homes
                .extend(members.iter().map(|it| (*it, self.bundles.len())));
            self.bundles.push(Bundle {
                leader: members[leader],
                offset: -size * leader as i32,
                members,
                element,
                element_size: size as u32,
                dense_stride,
            });
        }
    }
}

impl Family {
    fn admits(&self, access: Value, address: &Sum) -> bool {
        let first = self.members[0].0;
        let ty = accessed_type(first);
        // Both are aligned to their size, so they overlap only if they coincide.
        first.opcode() == access.opcode()
            && ty == accessed_type(access)
            && self.terms == address.terms
            && self.members.iter().all(|it| it.1 != address.constant)
    }
}

fn is_widened(analysis: &Analysis, access: Value) -> bool {
    let ty = accessed_type(access);
    fits_a_lane(ty)
        && ty != Type::int(1)
        && u64::from(access.alignment()) >= analysis.layout.size(ty)
        && !analysis.is_uniform(address(access))
}

pub fn address(access: Value) -> Value {
    access.plain_access().expect("the access is plain")
}

/// Whether the order of two accesses may matter, whatever their offsets.
fn conflict(a: Value, b: Value) -> bool {
    let are_apart = |(a, b): (Value, Value)| {
        let spaces = [a, b].map(|it| space::shared(it.ty()));
        let (a, b) = (root(a), root(b));
        matches!(spaces, [Some(one), Some(other)] if one != other)
            || a != b && a.is_parameter() && b.is_parameter() && (is_restrict(a) || is_restrict(b))
    };
    effect(a).max(effect(b)) > Effect::Reads
        && !a
            .plain_access()
            .zip(b.plain_access())
            .is_some_and(are_apart)
}

fn is_restrict(parameter: Value) -> bool {
    let function = parameter.users()[0].block().function();
    let mut places = (0..).map(Place::Parameter).zip(function.parameters());
    places.any(|(place, it)| it == parameter && function.attribute(place, "noalias").is_some())
}
