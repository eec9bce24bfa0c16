//! Which ops issue in which cycle, and on which unit.

use sidecore_c66x_isa::Claims;

use crate::machine::{Choice, Choices};

#[derive(Clone)]
pub struct Entry {
    pub node: usize,
    choices: Choices,
    chosen: usize,
}

impl Entry {
    pub fn choice(&self) -> &Choice {
        &self.choices[self.chosen]
    }
}

#[derive(Clone, Default)]
struct Row {
    entries: Vec<Entry>,
    /// Of this cycle's entries, and of earlier ones that hold their units.
    claims: Vec<(usize, Claims)>,
    /// The write ports through which results arrive.
    ports: u8,
}

pub struct Table {
    /// In a pipelined loop, cycles that are this far apart are the same.
    period: Option<i32>,
    rows: Vec<Row>,
}

impl Table {
    pub fn new(period: Option<i32>) -> Self {
        let rows = Vec::new();
        Self { period, rows }
    }

    fn row(&mut self, cycle: i32) -> &mut Row {
        let index = self.period.map_or(cycle, |it| cycle.rem_euclid(it)) as usize;
        if index >= self.rows.len() {
            self.rows.resize_with(index + 1, Row::default);
        }
        &mut self.rows[index]
    }

    pub fn entries(&mut self, cycle: i32) -> &[Entry] {
        &self.row(cycle).entries
    }

    fn arrivals(choice: &Choice, cycle: i32) -> impl Iterator<Item = i32> + use<> {
        let first = cycle + i32::from(choice.timing.latency);
        first..=first + i32::from(choice.timing.staggered)
    }

    fn fits(&mut self, choice: &Choice, cycle: i32) -> bool {
        let period = self.period;
        let is_free = |held: u8| {
            let mut claims = self.row(cycle + i32::from(held)).claims.iter();
            let own = choice.claims.held(held, &choice.timing);
            claims.try_fold(own, |all, it| all.with(it.1)).is_ok()
        };
        let span = i32::from(
            choice
                .timing
                .unit_cycles
                .max(1 + u8::from(choice.timing.staggered)),
        );
        period.is_none_or(|it| span <= it)
            && (0..choice.timing.unit_cycles).all(is_free)
            && Self::arrivals(choice, cycle).all(|it| self.row(it).ports & choice.ports.0 == 0)
    }

    /// There must be room, as there is for what has just been removed.
    pub fn add(&mut self, entry: Entry, cycle: i32) {
        let choice = *entry.choice();
        for held in 0..choice.timing.unit_cycles {
            let claims = (entry.node, choice.claims.held(held, &choice.timing));
            self.row(cycle + i32::from(held)).claims.push(claims);
        }
        Self::arrivals(&choice, cycle).for_each(|it| self.row(it).ports |= choice.ports.0);
        self.row(cycle).entries.push(entry);
    }

    pub fn remove(&mut self, node: usize, cycle: i32) -> Entry {
        let entries = &mut self.row(cycle).entries;
        let position = entries.iter().position(|it| it.node == node);
        let entry = entries.remove(position.expect("the node is in this cycle"));
        let choice = entry.choice();
        for held in 0..choice.timing.unit_cycles {
            self.row(cycle + i32::from(held))
                .claims
                .retain(|it| it.0 != node);
        }
        Self::arrivals(choice, cycle).for_each(|it| self.row(it).ports &= !choice.ports.0);
        entry
    }

    /// Tells whether there was room, if need be by moving the cycle's other ops to other units.
    pub fn place(&mut self, node: usize, choices: &Choices, cycle: i32) -> bool {
        let new = Entry {
            node,
            choices: choices.clone(),
            chosen: 0,
        };
        if self.arrange(std::slice::from_ref(&new), cycle) {
            return true;
        }
        let units = |it: &Entry| {
            it.choices
                .iter()
                .fold(0, |all, it| all | it.claims.units().0)
        };
        let entries = &self.row(cycle).entries;
        let side = choices[0].unit.side;
        let is_movable = |it: &&Entry| it.choices.len() > 1 && it.choice().unit.side == side;
        let mut movable = Vec::from_iter(entries.iter().filter(is_movable).cloned());
        let fixed = entries
            .iter()
            .filter(|it| !is_movable(it))
            .fold(0, |all, it| all | it.choice().claims.units().0);
        let open = movable.iter().fold(units(&new), |all, it| all | units(it)) & !fixed;
        if movable.is_empty()
            || units(&new) & open == 0
            || open.count_ones() as usize <= movable.len()
        {
            return false;
        }
        movable
            .iter()
            .for_each(|it| drop(self.remove(it.node, cycle)));
        movable.insert(0, new);
        let fits = self.arrange(&movable, cycle);
        if !fits {
            movable
                .into_iter()
                .skip(1)
                .for_each(|it| self.add(it, cycle));
        }
        fits
    }

    /// Adds all of them, or none.
    fn arrange(&mut self, entries: &[Entry], cycle: i32) -> bool {
        let Some((first, rest)) = entries.split_first() else {
            return true;
        };
        (0..first.choices.len()).any(|chosen| {
            if !self.fits(&first.choices[chosen], cycle) {
                return false;
            }
            self.add(
                Entry {
                    chosen,
                    ..first.clone()
                },
                cycle,
            );
            self.arrange(rest, cycle) || {
                self.remove(first.node, cycle);
                false
            }
        })
    }
}
