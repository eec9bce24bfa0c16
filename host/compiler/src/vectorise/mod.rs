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
mod arrays;
mod guards;
mod linear;
mod low_words;
mod narrow;
mod profile;
mod stretch;
mod structure;
mod sweep;
mod widen;

use sidecore_llvm::{Linkage, Metadata, Module, Value};

use crate::backend::{Backend, Shape};
use crate::code::Duplicate;
use crate::error::Result;
use crate::loops::{UNROLL, unroll_hints};
use crate::passes::inlining;
use analysis::Analysis;
use guards::Guards;
pub use profile::Profile;
pub use structure::Structure;
use sweep::{Rest, Sweep};

/// The parameters of an item's function that hold its local id.
const X: u32 = 0;
const Y: u32 = 1;
const Z: u32 = 2;

/// Turns the variables of a fresh region into values.
const TIDY: &str = "sroa, early-cse, simplifycfg, instcombine<no-verify-fixpoint>, simplifycfg";
/// Leaves scalars only, and loops in the form that [`structure`] expects.
const PREPARE: &str = "scalarizer<load-store>, early-cse, instcombine<no-verify-fixpoint>,
    simplifycfg, loop-simplify, lcssa";

/// Code that all items of a group run, with no barrier in it.
pub struct Region {
    /// `void item(x, y, z, inputs...)`.
    pub item: Value,
    /// `void sweep(width, height, depth, inputs...)`, yet to be defined. It runs each item once.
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
    /// How many turns full tiles make at once of each loop that [walks](Profile::walking).
    pub unroll: Option<u32>,
}

/// Defines each region's `sweep`, and inlines it into the entry point.
pub fn run(module: &Module, backend: &Backend, regions: &[Region], optimise: bool) -> Result<()> {
    for region in regions {
        let mut functions = vec![region.sweep, region.item];
        if optimise {
            backend.run_on(region.item, TIDY)?;
        }
        match backend.shape().filter(|_| optimise) {
            Some(shape) => {
                let (item, functions) = (region.item, &mut functions);
                Versions {
                    module,
                    backend,
                    shape,
                    item,
                    functions,
                }
                .cover(region)?;
            }
            None => Sweep::one_by_one(module, region, &Guards::default()).define(),
        }
        for function in functions {
            function.set_linkage(Linkage::LLVMInternalLinkage);
            inlining::always(function);
        }
    }
    backend.run(module, "always-inline, globaldce")
}

/// Makes the copies of an item's code from which tiles are written.
struct Versions<'a> {
    module: &'a Module,
    backend: &'a Backend,
    shape: &'static Shape,
    item: Value,
    /// Gets every copy.
    functions: &'a mut Vec<Value>,
}

impl Versions<'_> {
    fn cover(mut self, region: &Region) -> Result<()> {
        let guards = Guards::of(self.item, self.module.layout());
        let mut sweep = Sweep::one_by_one(self.module, region, &guards);
        let interior = profile::is_candidate(self.item).then(|| self.assuming(&guards));
        let Some(interior) = interior.transpose()?.flatten() else {
            sweep.define();
            return Ok(());
        };
        let tiling = self.shape.tiling(&Profile::of(&interior, region, &guards));
        let unrolled = tiling.unroll.map(|it| self.unrolled(&interior, it));
        let unrolled = unrolled.transpose()?.flatten();
        let has_own = tiling.masked.is_some() && !guards.is_empty();
        let general = has_own
            .then(|| self.assuming(&Guards::default()))
            .transpose()?;
        let general = general.as_ref().map_or(Some(&interior), Option::as_ref);

        let full = unrolled.as_ref().unwrap_or(&interior);
        sweep.full = tiling.full.iter().map(|&it| (it, full)).collect();
        if let Some((lanes, general)) = tiling.masked.zip(general) {
            sweep.rest = Rest::Masked(lanes, general);
        }
        sweep.define();
        Ok(())
    }

    fn assuming(&mut self, guards: &Guards) -> Result<Option<Analysis>> {
        let copy = self.copy(self.item);
        guards.assume_in(&copy);
        self.backend.run_on(copy.function, PREPARE)?;
        if low_words::run(copy.function) {
            self.backend.run_on(copy.function, PREPARE)?;
        }
        if !arrays::interleave(copy.function, self.module.layout(), self.shape) {
            return Ok(None);
        }
        self.analyse(copy.function)
    }

    fn unrolled(&mut self, code: &Analysis, turns: u32) -> Result<Option<Analysis>> {
        let copy = self.copy(code.function);
        for latch in code.walking_loops() {
            copy.values[&latch].set_metadata("llvm.loop", unroll_hints(turns));
        }
        self.backend
            .run_on(copy.function, &format!("{UNROLL}, {PREPARE}"))?;
        self.analyse(copy.function)
    }

    fn copy(&mut self, function: Value) -> Duplicate {
        let copy = Duplicate::of(self.module, function, &[]);
        self.functions.push(copy.function);
        copy
    }

    fn analyse(&self, function: Value) -> Result<Option<Analysis>> {
        narrow::run(self.module, function, self.shape.multiplies_halves);
        self.backend.run_on(function, "dce")?;
        Ok(Analysis::of(function, self.module.layout(), self.shape))
    }
}
