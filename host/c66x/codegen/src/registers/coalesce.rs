//! Gives the two ends of a copy one register, unless both are needed at once with different
//! contents. Words that must lie side by side move together, and end up as a group.

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_c66x_isa::{Mnemonic, Side};

use super::isolate;
use super::liveness::{Liveness, Position, block_positions};
use crate::mir::{Function, Kind, Op, Value, tuple};

/// A stretch for which a register holds one thing.
#[derive(Clone, Copy)]
struct Segment {
    start: Position,
    end: Position,
    contents: usize,
}

/// The values that will share a register, a pair or a quad.
#[derive(Clone, Default)]
struct Class {
    words: Vec<Vec<Segment>>,
    members: Vec<Value>,
    is_tested: bool,
}

struct Classes {
    classes: Vec<Class>,
    /// Each value's class, and its word in that.
    places: Vec<(usize, usize)>,
}

pub fn run(function: &mut Function) {
    let carriers = isolate::run(function);
    let mut classes = Classes::of(function, &carriers);
    let blocks = function.blocks_by_frequency();
    for op in blocks.into_iter().flat_map(|it| &function[it].ops) {
        let from = op.copied().and_then(|it| it.value());
        if let Some(from) = from.filter(|it| it.is_virtual() && op.results[0].is_virtual()) {
            classes.merge(op.results[0], from);
        }
    }
    classes.rename(function);
    for id in function.block_ids() {
        let mut ops = std::mem::take(&mut function[id].ops);
        ops.retain(|op| !op.is_idle_copy());
        function[id].ops = pair_copies(function, ops);
    }
}

/// For each value, its segments. Two that have the same contents hold copies of one SSA value.
fn segments(function: &Function, carriers: &FxHashSet<Value>) -> Vec<Vec<Segment>> {
    let mut contents = Vec::from_iter(0..function.facts.len());
    let mut written = FxHashMap::default();
    for (id, positions) in block_positions(function) {
        for (op, position) in function[id]
            .ops
            .iter()
            .zip((positions.start + 1..).step_by(2))
        {
            let copied = op
                .copied()
                .and_then(|it| it.value())
                .filter(|it| it.is_virtual());
            for value in op.writes().filter(|it| it.is_virtual()) {
                let new = copied.map_or(contents.len() + written.len(), |it| contents[it.index()]);
                written.insert((value, position), new);
                if !carriers.contains(&value) {
                    contents[value.index()] = new;
                }
            }
        }
    }
    let labelled = |(ranges, value): (Vec<std::ops::Range<Position>>, u32)| {
        let label = |range: std::ops::Range<Position>| Segment {
            start: range.start,
            end: range.end,
            contents: *written
                .get(&(Value(value), range.start))
                .unwrap_or(&contents[value as usize]),
        };
        ranges.into_iter().map(label).collect()
    };
    Liveness::of(function)
        .segments(function)
        .into_iter()
        .zip(0..)
        .map(labelled)
        .collect()
}

/// `None` if they clash.
fn united(a: &[Segment], b: &[Segment]) -> Option<Vec<Segment>> {
    let mut all = [a, b].concat();
    all.sort_by_key(|it| it.start);
    let mut united = Vec::<Segment>::with_capacity(all.len());
    for segment in all {
        match united.last_mut().filter(|it| it.end > segment.start) {
            Some(last) if last.contents == segment.contents => last.end = last.end.max(segment.end),
            Some(_) => return None,
            None => united.push(segment),
        }
    }
    Some(united)
}

impl Classes {
    fn of(function: &Function, carriers: &FxHashSet<Value>) -> Self {
        let mut classes = function.per_value(Class::default());
        let mut places = Vec::new();
        for (segments, value) in segments(function, carriers)
            .into_iter()
            .zip((0..).map(Value))
        {
            let class = function[value].group.first.index();
            places.push((class, classes[class].words.len()));
            classes[class].words.push(segments);
            classes[class].members.push(value);
        }
        for value in function.tested_values() {
            classes[places[value.index()].0].is_tested = true;
        }
        Self { classes, places }
    }

    fn merge(&mut self, a: Value, b: Value) -> Option<()> {
        let mut ends = [a, b].map(|it| self.places[it.index()]);
        ends.sort_by_key(|&(class, _)| {
            (
                self.classes[class].words.len(),
                self.classes[class].members.len(),
            )
        });
        let [(narrow, narrow_word), (wide, wide_word)] = ends;
        let [from, into] = self.classes.get_disjoint_mut([narrow, wide]).ok()?;
        let shift = wide_word
            .checked_sub(narrow_word)
            .filter(|it| it % from.words.len() == 0)?;
        // Few pairs and no quads consist of registers that can be tested.
        if from.is_tested && into.words.len() > 1 {
            return None;
        }
        let words = from
            .words
            .iter()
            .zip(&into.words[shift..])
            .map(|(a, b)| united(a, b));
        let words = words.collect::<Option<Vec<_>>>()?;
        into.words.splice(shift..shift + words.len(), words);
        into.is_tested |= from.is_tested;
        for member in std::mem::take(from).members {
            self.places[member.index()] = (wide, self.places[member.index()].1 + shift);
            into.members.push(member);
        }
        Some(())
    }

    fn rename(self, function: &mut Function) {
        function.facts.truncate(Value::PHYSICAL as usize);
        let mut firsts = Vec::from_iter((0..Value::PHYSICAL).map(Value));
        for class in &self.classes[firsts.len()..] {
            let is_used = class.words.iter().any(|it| !it.is_empty());
            firsts.push(
                function
                    .new_group(if is_used { class.words.len() } else { 0 }, Side::A)
                    .first,
            );
        }
        for block in &mut function.blocks {
            block.rename(|value| {
                let (class, word) = self.places[value.index()];
                firsts[class].word(word)
            });
        }
    }
}

/// Two copies that fill a pair are one instruction.
fn pair_copies(function: &Function, ops: Vec<Op>) -> Vec<Op> {
    let is_pair = |low: Value, high: Value| {
        let group = function[low].group;
        group.width > 1 && (low.0 - group.first.0).is_multiple_of(2) && high == low.word(1)
    };
    let both = |first: &Op, second: &Op| {
        let (low, high) = (first.copied()?.value()?, second.copied()?.value()?);
        let results = [first.results[0], second.results[0]];
        let op = match is_pair(low, high) {
            true => Op::new(Kind::Copy, [tuple(&[low, high])]),
            false => Op::machine(Mnemonic::Dmv, &[high.into(), low.into()]),
        };
        let is_free = low.is_virtual() && high.is_virtual() && high != results[0];
        (is_free && is_pair(results[0], results[1])).then(|| op.giving(results))
    };
    let mut paired = Vec::<Op>::with_capacity(ops.len());
    for op in ops {
        let pair = paired.last().and_then(|first| both(first, &op));
        paired.truncate(paired.len() - usize::from(pair.is_some()));
        paired.push(pair.unwrap_or(op));
    }
    paired
}
