//! Register allocation. Groups choose in the order of their need. Those that find no room are
//! spilled, and all choose again.

use std::ops::Range;

use rustc_hash::FxHashSet;
use sidecore_c66x_isa::{Condition, Register, RegisterSet, Side};

use super::liveness::{Liveness, Position, block_positions};
use super::spill::{self, Home};
use crate::abi;
use crate::mir::{Flow, Function, Group, Value};

/// A register that was used this recently, or will be this soon, holds up instructions that the
/// scheduler could otherwise overlap.
const MARGINS: [usize; 4] = [4, 12, 32, 96];
const COARSE: usize = 32;

/// A short-lived value of the spiller's found no register.
pub struct NoRoom;

/// Of a side's registers, those that cost least first. Predicate registers are kept for what needs
/// them, and argument registers for what is copied to or from them.
fn by_preference(side: Side, registers: RegisterSet) -> impl Iterator<Item = Register> {
    let numbers = (16..32).chain((3..10).rev()).chain(0..3).chain(10..16);
    let all = numbers.map(move |it| Register::new(side, it));
    all.filter(move |&it| registers.contains(it))
}

/// The first registers of the groups of this width that would hold one of `registers`.
fn holding(registers: RegisterSet, width: u8) -> u64 {
    (0..width).fold(0, |firsts, word| firsts | registers.0 >> word)
}

/// The first registers that a group can have.
fn possible(side: Side, width: u8, is_tested: bool) -> RegisterSet {
    let aligned = u64::from(u32::MAX) / ((1 << width) - 1);
    let tested = is_tested.then(|| RegisterSet::from_iter(Condition::REGISTERS).0);
    let firsts = aligned << Register::new(side, 0).index();
    RegisterSet(firsts & tested.unwrap_or(u64::MAX) & !holding(abi::RESERVED, width))
}

pub fn candidates(side: Side, width: u8, is_tested: bool) -> impl Iterator<Item = Register> {
    by_preference(side, possible(side, width, is_tested))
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
    /// For each position, the registers that are taken there.
    taken: Vec<u64>,
    /// The same for each `COARSE` positions together.
    coarse: Vec<u64>,
    registers: Vec<Option<Register>>,
    /// Predicate registers, and those that arguments are copied to or from.
    sought: RegisterSet,
}

pub fn run(function: &mut Function) -> Result<(), NoRoom> {
    let flow = Flow::of(function);
    let mut temporaries = FxHashSet::default();
    loop {
        let mut round = Round::new(function);
        let recipes = function.recipes();
        let mut needs = needs(function, &flow);
        let rank = |(group, need): &(Group, Need)| {
            let stretches = group.words().flat_map(|it| &round.segments[it.index()]);
            let length: Position = stretches.map(|it| it.end - it.start).sum();
            let is_remade = recipes[group.first.index()].is_some();
            let cost = need.weight * if is_remade { 0.25 } else { 1.0 };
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
        needs.retain(|(group, need)| !round.place(*group, function[group.first].side, need));
        if needs.is_empty() {
            let registers = round.registers;
            rename(function, &registers);
            return Ok(());
        }
        let mut spills = Vec::new();
        for (group, need) in needs {
            let side = function[group.first].side;
            // Later, room in registers is so scarce that it would only be taken again.
            let may_move = temporaries.is_empty() || need.is_tested;
            let has_room = |&it: &Side| may_move && round.place(group, it, &Need::default());
            let home = match &recipes[group.first.index()] {
                _ if temporaries.contains(&group) => return Err(NoRoom),
                Some(recipe) => Home::Recipe(recipe.clone()),
                None => [side, side.other()]
                    .into_iter()
                    .find(has_room)
                    .map_or(Home::Stack, Home::Side),
            };
            spills.push((group, home));
        }
        temporaries.extend(spill::run(function, spills));
    }
}

fn rename(function: &mut Function, registers: &[Option<Register>]) {
    let register = |it: Value| registers[it.index()].expect("every value has a register");
    for block in &mut function.blocks {
        block.rename(|it| register(it).into());
        block.ops.retain(|op| !op.is_idle_copy());
    }
}

fn needs(function: &Function, flow: &Flow) -> Vec<(Group, Need)> {
    let mut needs = function.per_value(None::<Need>);
    let place = |value: Value| function[value].group.first.index();
    for id in function.block_ids() {
        let frequency = flow.frequency(function, id);
        for value in function[id]
            .reads()
            .chain(function[id].writes())
            .filter(|it| it.is_virtual())
        {
            needs[place(value)].get_or_insert_default().weight += frequency;
        }
    }
    for value in function.tested_values() {
        needs[place(value)].get_or_insert_default().is_tested = true;
    }
    let copies = function
        .ops()
        .filter_map(|op| Some((op.copied()?.value()?, op.results[0])));
    for (own, other) in copies.flat_map(|(a, b)| [(a, b), (b, a)]) {
        if let Some(need) = &mut needs[place(own)] {
            need.partners
                .push((other, (own.index() - place(own)) as u8));
        }
    }
    let needs = function.facts.iter().zip(needs);
    needs
        .filter_map(|(facts, need)| Some((facts.group, need?)))
        .collect()
}

impl<'a> Round<'a> {
    fn new(function: &'a Function) -> Self {
        let end = block_positions(function)
            .last()
            .map_or(0, |it| it.1.end as usize);
        let mut round = Self {
            function,
            segments: Liveness::of(function).segments(function),
            taken: vec![0; end],
            coarse: vec![0; end.div_ceil(COARSE)],
            registers: vec![None; function.facts.len()],
            sought: RegisterSet::default(),
        };
        let is_used =
            |it: &Register| it.number() < 10 && !round.segments[usize::from(it.index())].is_empty();
        round.sought = RegisterSet::ALL
            .iter()
            .filter(is_used)
            .chain(Condition::REGISTERS)
            .collect();
        RegisterSet::ALL
            .iter()
            .for_each(|it| round.assign(it.into(), it));
        round
    }

    fn assign(&mut self, value: Value, register: Register) {
        self.registers[value.index()] = Some(register);
        for stretch in &self.segments[value.index()] {
            let (start, end) = (stretch.start as usize, stretch.end as usize);
            let slots = self.taken[start..end]
                .iter_mut()
                .chain(&mut self.coarse[start / COARSE..end.div_ceil(COARSE)]);
            slots.for_each(|it| *it |= 1 << register.index());
        }
    }

    /// The first registers that would put a word of the group in one that is taken, within `margin`
    /// of where the word is live.
    fn blocked(&self, group: Group, margin: usize) -> RegisterSet {
        let any = |slots: &[u64]| slots.iter().fold(0, |all, it| all | it);
        let within = |stretch: &Range<Position>| {
            let start = (stretch.start as usize).saturating_sub(margin);
            let end = (stretch.end as usize + margin).min(self.taken.len());
            let inner = start.div_ceil(COARSE)..end / COARSE;
            match self.coarse.get(inner.clone()) {
                Some(whole) => {
                    any(whole)
                        | any(&self.taken[start..inner.start * COARSE])
                        | any(&self.taken[inner.end * COARSE..end])
                }
                None => any(&self.taken[start..end]),
            }
        };
        let words = group.words().zip(0..).flat_map(|(value, word)| {
            self.segments[value.index()]
                .iter()
                .map(move |it| within(it) >> word)
        });
        RegisterSet(words.fold(0, |all, it| all | it))
    }

    fn place(&mut self, group: Group, side: Side, need: &Need) -> bool {
        let mut free = possible(side, group.width, need.is_tested).0 & !self.blocked(group, 0).0;
        let partners = need
            .partners
            .iter()
            .filter_map(|&(other, word)| Some(1 << self.registers[other.index()]?.index() >> word));
        // What lasts through several blocks has its register to itself for long anyway.
        let is_brief = group.words().all(|it| self.segments[it.index()].len() <= 4);
        let margins = MARGINS.into_iter().filter(|_| is_brief);
        let mut wishes = [
            partners.fold(0, |all, it: u64| all | it),
            !holding(self.function.preserves, group.width),
            !holding(self.sought, group.width),
        ]
        .into_iter()
        .chain(margins.map(|it| !self.blocked(group, it).0));
        while free.count_ones() > 1
            && let Some(wish) = wishes.next()
        {
            free = if free & wish == 0 { free } else { free & wish };
        }
        let Some(first) = by_preference(side, RegisterSet(free)).next() else {
            return false;
        };
        (0..)
            .zip(group.words())
            .for_each(|(word, value)| self.assign(value, first.word(word)));
        true
    }
}
