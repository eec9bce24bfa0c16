//! Everything that differs between targets: the optimiser's costs, and the code generator.

#[allow(dead_code)]
pub mod helpers;
mod layout;
mod masks;
mod shape;
mod stack;

use sidecore_image::Target;
use sidecore_llvm::{Machine, Module, Output, Value};

use crate::error::{Error, Result};
use crate::pipeline::Listings;
use crate::signature::Subject;
pub use shape::Shape;

pub struct Backend {
    target: Target,
    machine: Machine,
}

impl Backend {
    pub fn new(target: Target, optimise: bool) -> Result<Self> {
        let (triple, cpu, features) = match target {
            Target::X86V1 | Target::X86V2 | Target::X86V3 | Target::X86V4 => {
                ("x86_64-unknown-linux-gnux32", target.name(), "")
            }
            // The firmware is further away than a branch can reach.
            Target::CortexM => ("thumbv7em-unknown-none-eabihf", "cortex-m7", "+long-calls"),
            Target::C66x => return Err(Error::compiler("there is no C66x code generator")),
        };
        let machine = Machine::new(triple, cpu, features, optimise).map_err(Error::compiler)?;
        Ok(Self { target, machine })
    }

    /// Makes the module this target's, though its types stay laid out as SPIR's.
    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.machine.triple());
        module.set_layout(&layout::with_spir_types(&self.machine.layout_text()));
    }

    pub fn run(&self, module: &Module, passes: &str) -> Result<()> {
        self.machine.run(module, passes).map_err(Error::compiler)
    }

    pub fn run_on(&self, function: Value, passes: &str) -> Result<()> {
        self.machine
            .run_on(function, passes)
            .map_err(Error::compiler)
    }

    pub fn shape(&self) -> Option<&'static Shape> {
        Shape::of(self.target)
    }

    /// Gives an object file, and fills in each kernel's stack size.
    pub fn emit(
        &self,
        module: &Module,
        kernels: &mut [Subject],
        listings: Option<&mut Listings>,
    ) -> Result<Vec<u8>> {
        if self.target == Target::X86V3 && masks::bypass(module) {
            self.run(module, "always-inline, function(early-cse, sink)")?;
        }
        if module.layout_text() != self.machine.layout_text() {
            layout::freeze(module);
        }
        let emit = |module, output| self.machine.emit(module, output).map_err(Error::compiler);
        let frames = stack::Frames::request(module);
        let copy;
        if let Some(listings) = listings {
            copy = module.duplicate();
            listings.ir = module.text();
            listings.assembly = emit(&copy, Output::Assembly)?.0;
        }
        let (code, warnings) = emit(module, Output::Object)?;
        frames.describe(&warnings, kernels);
        Ok(code)
    }
}
