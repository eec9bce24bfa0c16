//! The fewest cycles in which a round of a loop could start, and what sets that.

use std::fmt;

use sidecore_c66x_isa::{Side, Unit, UnitSet};

use crate::machine::{BRANCH_LATENCY, Machine};
use crate::mir::{Function, Op};
use crate::schedule::dependences::{Cause, Dependence, Graph, Node};
use crate::schedule::list::List;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Units(UnitSet),
    CrossPath(Side),
    DataPath(Side),
    /// A chain of ops that leads from one round into the next.
    Recurrence,
}

#[derive(Clone, Copy)]
pub struct Bound {
    pub cycles: i32,
    pub limit: Limit,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Units(units) => {
                f.write_str(&Vec::from_iter(units.iter().map(|it| format!(".{it}"))).join(" "))
            }
            Self::CrossPath(side) => write!(f, "the cross path into side {side:?}"),
            Self::DataPath(side) => write!(f, "the data path of side {side:?}"),
            Self::Recurrence => f.write_str("a dependence between rounds"),
        }
    }
}

/// Whether a dependence must hold even where copies may keep a value for a late reader. They cannot
/// for a base that accesses advance.
pub fn is_firm(dependence: &Dependence, ops: &[Op]) -> bool {
    let Cause::Reuse(value) = dependence.cause else {
        return true;
    };
    let is_in_quad = |op: &Op| {
        op.sources
            .iter()
            .any(|it| it.len() > 2 && it.contains(&value.into()))
    };
    ops[dependence.to].stepped == Some(value) || is_in_quad(&ops[dependence.from])
}

/// The earliest cycle of each op, if the dependences can all be met.
pub fn earliest(count: usize, dependences: &[Dependence], interval: i32) -> Option<Vec<i32>> {
    /// A chain that goes back through the ops more often than this is taken for a cycle.
    const MOST_SWEEPS: usize = 24;
    let mut cycles = vec![0; count];
    let mut is_settled = || {
        dependences.iter().fold(true, |is_settled, it| {
            let least = cycles[it.from] + it.distance(interval);
            let is_met = cycles[it.to] >= least;
            cycles[it.to] = cycles[it.to].max(least);
            is_settled && is_met
        })
    };
    (0..MOST_SWEEPS).any(|_| is_settled()).then_some(cycles)
}

pub fn of(graph: &Graph, ops: &[Op]) -> Bound {
    let resources = of_resources(graph);
    let firm = Vec::from_iter(
        graph
            .before
            .iter()
            .flatten()
            .filter(|it| is_firm(it, ops))
            .copied(),
    );
    let intervals = Vec::from_iter(resources.cycles..=super::LONGEST_INTERVAL);
    match intervals.partition_point(|&it| earliest(ops.len(), &firm, it).is_none()) {
        0 => resources,
        more => Bound {
            cycles: resources.cycles + more as i32,
            limit: Limit::Recurrence,
        },
    }
}

fn of_resources(graph: &Graph) -> Bound {
    let need = |node: &Node| {
        let units = UnitSet::from_iter(node.choices.iter().map(|it| it.unit));
        (units, usize::from(node.timing.unit_cycles))
    };
    let needs = Vec::from_iter(graph.nodes.iter().map(need));
    let mut bounds = vec![(1, Limit::Recurrence)];
    for side in [Side::A, Side::B] {
        let all = UnitSet::from_iter(Unit::ALL.into_iter().filter(|it| it.side == side));
        for pool in (1..=u8::MAX).filter(|it| it & !all.0 == 0) {
            let confined = needs.iter().filter(|(units, _)| units.0 & !pool == 0);
            let cycles: usize = confined.map(|it| it.1).sum();
            let each = cycles.div_ceil(pool.count_ones() as usize);
            bounds.push((each, Limit::Units(UnitSet(pool))));
        }
        let claims = graph.nodes.iter().map(|it| it.choices[0].claims);
        let crossings = claims
            .clone()
            .filter(|it| !it.crossing().on(side.other()).is_empty());
        bounds.push((crossings.count(), Limit::CrossPath(side)));
        bounds.push((
            claims.filter(|it| it.takes_data_path(side)).count(),
            Limit::DataPath(side),
        ));
    }
    let (cycles, limit) = bounds
        .into_iter()
        .rev()
        .max_by_key(|it| it.0)
        .expect("there are bounds");
    Bound {
        cycles: cycles as i32,
        limit,
    }
}

/// The cycles of a round if rounds do not overlap.
pub fn plain_cycles(ops: &[Op], function: &Function, machine: &Machine) -> i32 {
    let graph = Graph::of(ops, function, machine);
    let cycles = List::new(&graph, i32::MIN, |it| graph.nodes[it].latency).schedule();
    let ends = cycles
        .iter()
        .zip(&graph.nodes)
        .map(|(cycle, node)| cycle + node.latency);
    ends.fold(BRANCH_LATENCY + 1, i32::max)
}
