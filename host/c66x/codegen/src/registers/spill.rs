//! Keeps a group elsewhere, and brings it to a register of its side for each op that mentions it.

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{Lddw, Ldw, Stdw, Stw};
use sidecore_c66x_isa::Side;

use crate::mir::{Access, Function, Group, Op, Value, Word, renaming, tuple};

pub enum Home {
    /// Nowhere: this op makes it again.
    Recipe(Box<Op>),
    /// Registers that it could not have had itself.
    Side(Side),
    Stack,
}

/// Where one word is kept.
enum Shelf {
    Recipe(Box<Op>),
    Register(Value),
    Stack(u32),
}

struct Spiller<'a> {
    function: &'a mut Function,
    shelves: FxHashMap<Value, Shelf>,
    temporaries: Vec<Group>,
    ops: Vec<Op>,
}

/// Of one word or a pair.
pub fn reload(to: &[Value], offset: u32) -> Op {
    let mnemonic = if to.len() == 2 { Lddw } else { Ldw };
    let access = Access::spill(offset, 4 * to.len() as u32);
    Op::load(mnemonic, Word::STACK_POINTER, offset.cast_signed(), access).giving(to.iter().copied())
}

pub fn save(from: &[Value], offset: u32) -> Op {
    let mnemonic = if from.len() == 2 { Stdw } else { Stw };
    let (at, access) = (
        offset.cast_signed(),
        Access::spill(offset, 4 * from.len() as u32),
    );
    Op::store(mnemonic, Word::STACK_POINTER, at, tuple(from), access)
}

/// Gives the short-lived groups that it adds.
pub fn run(function: &mut Function, spills: Vec<(Group, Home)>) -> Vec<Group> {
    let mut shelves = FxHashMap::default();
    for (group, home) in spills {
        match home {
            Home::Recipe(recipe) => shelves.extend([(group.first, Shelf::Recipe(recipe))]),
            Home::Stack => shelves.extend(
                group
                    .words()
                    .map(|it| (it, Shelf::Stack(function.frame.reserve(4, 4)))),
            ),
            Home::Side(side) => {
                let home = function.new_group(group.width.into(), side);
                shelves.extend(group.words().zip(home.words().map(Shelf::Register)));
            }
        }
    }
    let mut spiller = Spiller {
        function,
        shelves,
        temporaries: Vec::new(),
        ops: Vec::new(),
    };
    for id in spiller.function.block_ids() {
        spiller.ops.reserve(2 * spiller.function[id].ops.len());
        for op in std::mem::take(&mut spiller.function[id].ops) {
            spiller.add(op);
        }
        // One side alone has too few predicate registers for all of a block's cases.
        for (index, side) in
            (0..spiller.function[id].cases.len()).zip([Side::B, Side::A].into_iter().cycle())
        {
            let tested = spiller.function[id].cases[index].guard.value;
            if spiller.shelves.contains_key(&tested) {
                let temporary = spiller.temporary(1, side).first;
                spiller.fetch(temporary, tested);
                spiller.function[id].cases[index].guard.value = temporary;
            }
        }
        spiller.function[id].ops = std::mem::take(&mut spiller.ops);
    }
    spiller.temporaries
}

impl Spiller<'_> {
    fn temporary(&mut self, width: usize, side: Side) -> Group {
        let temporary = self.function.new_group(width, side);
        self.temporaries.push(temporary);
        temporary
    }

    fn fetch(&mut self, to: Value, spilled: Value) {
        self.ops.push(match &self.shelves[&spilled] {
            Shelf::Recipe(recipe) => recipe.clone().giving([to]),
            Shelf::Register(home) => Op::copy(to, *home),
            Shelf::Stack(offset) => reload(&[to], *offset),
        });
    }

    fn shelve(&mut self, spilled: Value, from: Value) {
        self.ops.extend(match self.shelves[&spilled] {
            Shelf::Recipe(_) => None,
            Shelf::Register(home) => Some(Op::copy(home, from)),
            Shelf::Stack(offset) => Some(save(&[from], offset)),
        });
    }

    fn add(&mut self, mut op: Op) {
        let is_spilled = |it: &Value| self.shelves.contains_key(it);
        if !op.reads().chain(op.writes()).any(|it| is_spilled(&it)) {
            return self.ops.push(op);
        }
        let [mut read, written] = [
            op.reads().filter(is_spilled).collect(),
            Vec::from_iter(op.writes().filter(is_spilled)),
        ];
        match (op.copied().and_then(Word::value), &read[..], &written[..]) {
            (_, _, [only]) if matches!(self.shelves[only], Shelf::Recipe(_)) => return,
            (Some(_), &[from], []) => return self.fetch(op.results[0], from),
            (Some(from), [], &[to]) => return self.shelve(to, from),
            _ => {}
        }
        read.sort();
        read.dedup();
        let mut mentioned = [&read[..], &written].concat();
        mentioned.sort();
        mentioned.dedup();
        let mut names = FxHashMap::default();
        let groups = Vec::from_iter(
            mentioned.chunk_by(|&a, &b| self.function[a].group == self.function[b].group),
        );
        for words in groups {
            let (group, side) = (self.function[words[0]].group, self.function[words[0]].side);
            let (first, width) = if words.len() == 1 {
                (words[0], 1)
            } else {
                (group.first, group.width)
            };
            let temporary = self.temporary(width.into(), side).first;
            names.extend(
                words
                    .iter()
                    .map(|&it| (it, temporary.word(it.index() - first.index()))),
            );
        }
        read.iter().for_each(|it| self.fetch(names[it], *it));
        op.rename(renaming(&names));
        self.ops.push(op);
        written.iter().for_each(|it| self.shelve(*it, names[it]));
    }
}
