//! Runs several work-items at once, on any target.
//!
//! The input is the code of one item between two barriers, as a function of its position. The
//! output is the loops over all of a group's items. They cover the group with *tiles*: a tile is
//! some neighbours in dimension 0, each a lane of every vector, in one or more rows of dimension 1,
//! which share whatever they can. The target chooses their shapes.
//!
//! Full tiles run only where the region's bounds checks are known to pass, on a copy of the code
//! from which those checks are gone. The remaining items run under a mask, or one by one.

mod access;
mod analysis;
mod guards;
mod linear;
mod profile;
mod stretch;
mod structure;
mod sweep;
mod widen;

use sidecore_llvm::{Linkage, Metadata, Module, Value};

use crate::backend::Backend;
use crate::code::Duplicate;
use crate::error::Result;
use crate::passes::inlining;
use analysis::Analysis;
use guards::Guards;
pub use profile::Profile;
use sweep::{Rest, Sweep};

/// The parameters of an item's function that hold its local id in dimensions 0 and 1.
const X: u32 = 0;
const Y: u32 = 1;

/// Turns the variables of a fresh region into values.
const TIDY: &str = "sroa, early-cse, instcombine<no-verify-fixpoint>, simplifycfg";
/// Leaves scalars only, and loops in the form that [`structure`] expects.
const PREPARE: &str = "scalarizer<load-store>, early-cse, instcombine<no-verify-fixpoint>,
    simplifycfg, loop-simplify, lcssa";

/// Code that all items of a group run, with no barrier in it.
pub struct Region {
    /// `void item(x, y, inputs...)`.
    pub item: Value,
    /// `void sweep(width, height, inputs...)`, yet to be defined. It runs each item once.
    pub sweep: Value,
    /// Marks the accesses that do not depend on another item's.
    pub independent: Metadata,
    /// Whether rows are only as long as one group is wide.
    pub in_groups: bool,
    /// The length of a row, if it is known now.
    pub width: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tile {
    pub lanes: u32,
    pub rows: u32,
}

/// How a target wants a region covered.
#[derive(Default)]
pub struct Tiling {
    /// Largest first. Only the first may have several rows.
    pub full: Vec<Tile>,
    /// The lanes in which the remaining items run under a mask. Without, they run one by one.
    pub masked: Option<u32>,
}

/// Defines each region's `sweep`, and inlines it into the entry point.
pub fn run(module: &Module, backend: &Backend, regions: &[Region], optimise: bool) -> Result<()> {
    for region in regions {
        let mut functions = vec![region.sweep, region.item];
        if optimise {
            backend.run_on(region.item, TIDY)?;
            cover(module, backend, region, &mut functions)?;
        } else {
            Sweep::one_by_one(module, backend, region, &Guards::default()).define();
        }
        for function in functions {
            function.set_linkage(Linkage::LLVMInternalLinkage);
            inlining::always(function);
        }
    }
    backend.run(module, "always-inline, globaldce")
}

/// Adds the functions that it makes to `functions`.
fn cover(
    module: &Module,
    backend: &Backend,
    region: &Region,
    functions: &mut Vec<Value>,
) -> Result<()> {
    let guards = Guards::of(region.item, module.layout());
    let mut analyse = |guards: &Guards| -> Result<Option<Analysis>> {
        let copy = Duplicate::of(module, region.item, &[]);
        functions.push(copy.function);
        guards.assume_in(&copy);
        backend.run_on(copy.function, PREPARE)?;
        Ok(Analysis::of(copy.function, module.layout()))
    };
    let mut sweep = Sweep::one_by_one(module, backend, region, &guards);
    let may_widen = backend.shape().is_some() && profile::is_candidate(region.item);
    let interior = may_widen.then(|| analyse(&guards)).transpose()?.flatten();
    let (Some(interior), Some(shape)) = (&interior, backend.shape()) else {
        sweep.define();
        return Ok(());
    };
    let tiling = shape.tiling(&Profile::of(interior, region, &guards));
    let needs_own = tiling.masked.is_some() && !guards.is_empty();
    let general = needs_own.then(|| analyse(&Guards::default())).transpose()?;
    let general = general.as_ref().map_or(Some(interior), Option::as_ref);
    sweep.full = tiling.full.iter().map(|&it| (it, interior)).collect();
    if let Some((lanes, general)) = tiling.masked.zip(general) {
        sweep.rest = Rest::Masked(lanes, general);
    }
    sweep.define();
    Ok(())
}
