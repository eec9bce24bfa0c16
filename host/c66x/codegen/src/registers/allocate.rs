//! Register allocation. Groups choose in the order of their need. Those that find no room are
//! spilled, and all choose again.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::{Condition, Register, Side};

use super::liveness::{Liveness, Position};
use super::spill::{self, Home};
use crate::abi;
use crate::mir::{Flow, Function, Group, Value};

/// A short-lived value of the spiller's found no register.
pub struct NoRoom;

/// The first registers that a group can have, those that cost least first. Predicate registers are
/// kept for what needs them, and argument registers for what is copied to or from them.
pub fn candidates(side: Side, width: u8, is_tested: bool) -> impl Iterator<Item = Register> {
    let numbers = (16..32).chain((3..10).rev()).chain(0..3).chain(10..16);
    let firsts = numbers
        .filter(move |it| it % width == 0)
        .map(move |it| Register::new(side, it));
    firsts.filter(move |first| {
        let is_free = (0..width).all(|word| !abi::RESERVED.contains(first.word(word)));
        is_free && (!is_tested || Condition::REGISTERS.contains(first))
    })
}

#[derive(Clone, Default)]
struct Need {
    /// How often it is read or written.
    weight: f32,
    is_tested: bool,
    /// Values that it is copied to or from, each with the word of its own that is.
    partners: Vec<(Value, u8)>,
}

struct Round<'a> {
    function: &'a Function,
    segments: Vec<Vec<Range<Position>>>,
    /// For each register, the starts and ends of the stretches for which it is taken.
    taken: Vec<BTreeMap<Position, Position>>,
    registers: Vec<Option<Register>>,
}

pub fn run(function: &mut Function) -> Result<(), NoRoom> {
    let flow = Flow::of(function);
    let (mut temporaries, mut homes) = (FxHashSet::default(), FxHashSet::default());
    loop {
        let mut round = Round::new(function);
        let recipes = function.recipes();
        let mut needs = Vec::from_iter(needs(function, &flow));
        let rank = |(group, need): &(Group, Need)| {
            let length: Position = round
                .stretches(*group)
                .map(|(_, it)| it.end - it.start)
                .sum();
            let cost = need.weight
                * if recipes[group.first.index()].is_some() {
                    0.25
                } else {
                    1.0
                };
            let density = (cost / (length + 8) as f32).to_bits();
            std::cmp::Reverse((
                temporaries.contains(group),
                need.is_tested,
                group.width,
                density,
                *group,
            ))
        };
        needs.sort_by_cached_key(rank);
        let unplaced = Vec::from_iter(
            needs
                .into_iter()
                .filter(|(group, need)| !round.place(*group, function[group.first].side, need)),
        );
        if unplaced.is_empty() {
            let registers = round.registers;
            for block in &mut function.blocks {
                block.rename(|it| {
                    registers[it.index()]
                        .expect("every value has a register")
                        .into()
                });
                block.ops.retain(|op| !op.is_idle_copy());
            }
            return Ok(());
        }
        let mut spills = Vec::new();
        for (group, _) in unplaced {
            let side = function[group.first].side;
            let has_room =
                |&it: &Side| !homes.contains(&group) && round.place(group, it, &Need::default());
            let home = match &recipes[group.first.index()] {
                _ if temporaries.contains(&group) => return Err(NoRoom),
                Some(recipe) => Home::Recipe(Box::new(recipe.clone())),
                None => [side, side.other()]
                    .into_iter()
                    .find(has_room)
                    .map_or(Home::Stack, Home::Side),
            };
            spills.push((group, home));
        }
        let made = spill::run(function, spills);
        temporaries.extend(made.temporaries);
        homes.extend(made.homes);
    }
}

fn needs(function: &Function, flow: &Flow) -> FxHashMap<Group, Need> {
    let mut needs = FxHashMap::<Group, Need>::default();
    for id in function.block_ids() {
        let frequency = flow.frequency(function, id);
        for value in function[id]
            .reads()
            .chain(function[id].writes())
            .filter(|it| it.is_virtual())
        {
            needs.entry(function[value].group).or_default().weight += frequency;
        }
    }
    for value in function.tested_values() {
        needs.entry(function[value].group).or_default().is_tested = true;
    }
    let copies = function
        .ops()
        .filter_map(|op| Some((op.copied()?.value()?, op.results[0])));
    for (own, other) in copies.flat_map(|(a, b)| [(a, b), (b, a)]) {
        let group = function[own].group;
        if let Some(need) = needs.get_mut(&group) {
            need.partners.push((other, (own.0 - group.first.0) as u8));
        }
    }
    needs
}

impl<'a> Round<'a> {
    fn new(function: &'a Function) -> Self {
        let segments = Liveness::of(function).segments(function);
        let fixed = segments[..Value::PHYSICAL as usize].iter();
        Self {
            function,
            taken: fixed
                .map(|it| it.iter().map(|it| (it.start, it.end)).collect())
                .collect(),
            segments,
            registers: (0..function.facts.len() as u32)
                .map(|it| Value(it).register())
                .collect(),
        }
    }

    /// Each with the word of the group that it belongs to.
    fn stretches(&self, group: Group) -> impl Iterator<Item = (u8, &Range<Position>)> {
        (0..)
            .zip(group.words())
            .flat_map(|(word, it)| self.segments[it.index()].iter().map(move |it| (word, it)))
    }

    /// If the registers from `first` on are free, the least time between this use and any other.
    fn rest(&self, group: Group, first: Register) -> Option<Position> {
        self.stretches(group)
            .try_fold(Position::MAX, |rest, (word, stretch)| {
                let taken = &self.taken[usize::from(first.word(word).index())];
                let before = taken
                    .range(..stretch.end)
                    .next_back()
                    .map_or(Some(rest), |it| stretch.start.checked_sub(*it.1))?;
                let after = taken
                    .range(stretch.end..)
                    .next()
                    .map_or(rest, |it| it.0 - stretch.end);
                Some(rest.min(before).min(after))
            })
    }

    fn place(&mut self, group: Group, side: Side, need: &Need) -> bool {
        /// A register that has rested for this many ops holds up no instruction that reuses it.
        const RESTED: Position = 2 * 48;
        let is_partner = |first: Register| {
            need.partners
                .iter()
                .any(|&(other, word)| self.registers[other.index()] == Some(first.word(word)))
        };
        let mut best = None;
        for first in candidates(side, group.width, need.is_tested) {
            let Some(rest) = self.rest(group, first) else {
                continue;
            };
            let is_saved =
                (0..group.width).any(|word| self.function.preserves.contains(first.word(word)));
            let is_sought = (0..group.width).map(|word| first.word(word)).any(|it| {
                Condition::REGISTERS.contains(&it)
                    || !self.segments[usize::from(it.index())].is_empty() && it.number() < 10
            });
            let merit = (is_partner(first), !is_saved, !is_sought, rest.min(RESTED));
            if best.is_none_or(|(_, best)| merit > best) {
                best = Some((first, merit));
            }
            if need.partners.is_empty() && merit == (false, true, true, RESTED) {
                break;
            }
        }
        let Some((first, _)) = best else {
            return false;
        };
        for (word, value) in (0..).zip(group.words()) {
            let stretches = self.segments[value.index()]
                .iter()
                .map(|it| (it.start, it.end));
            self.taken[usize::from(first.word(word).index())].extend(stretches);
            self.registers[value.index()] = Some(first.word(word));
        }
        true
    }
}
