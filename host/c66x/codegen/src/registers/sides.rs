//! Chooses a side of the machine for every value, and so for every op. Blocks take turns, the most
//! frequent first.

use super::balance::Problem;
use super::crossing::{self, Division};
use crate::machine::Machine;
use crate::mir::{Function, Value};
use crate::transform::tidy;

pub fn run(function: &mut Function, machine: &Machine) {
    let blocks = function.blocks_by_frequency();
    let recipes = function.recipes();
    let mut is_settled =
        Vec::from_iter((0..function.facts.len() as u32).map(|it| !Value(it).is_virtual()));
    let mut divisions = vec![Division::default(); blocks.len()];
    for block in blocks {
        // These can be had on both sides for nothing.
        let invariants = crossing::invariants(function, block);
        let own = crossing::wide_constants(&function[block].ops);
        let is_constant = |it: Value| recipes[it.index()].is_some() && !own.contains(&it);
        let is_free = |it: Value| is_constant(it) || invariants.contains(&it);
        let mut problem = Problem::of(function, machine, block, &is_settled, is_free);
        divisions[block.0] = problem.divide();
        let free = divisions[block.0].reads(&function[block].ops);
        let chosen = problem.chosen().filter(|it| !is_constant(it.0));
        for (value, side) in Vec::from_iter(chosen.chain(free)) {
            for word in function[value].group.words() {
                if !std::mem::replace(&mut is_settled[word.index()], true) {
                    function[word].side = side;
                }
            }
        }
    }
    crossing::run(function, machine, &divisions);
    tidy::remove_dead(function);
}
