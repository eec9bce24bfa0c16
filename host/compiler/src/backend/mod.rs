//! Everything that differs between targets: the optimiser's costs, and the code generator.

pub mod c66x;
pub mod helpers;
mod layout;
mod masks;
mod shape;
mod stack;
mod unrolling;
mod x86;

use sidecore_c66x_codegen::Options;
use sidecore_image::Target;
use sidecore_llvm::{Machine, Module, Output, Value};

use crate::error::{Error, Result};

use crate::signature::Subject;
pub use shape::Shape;

/// The final IR and its assembly, for people to read.
#[derive(Default)]
pub struct Listings {
    pub ir: String,
    pub assembly: Vec<u8>,
    /// After each pass of the C66x code generator.
    pub machine_ir: String,
    /// What that did with each innermost loop.
    pub loops: Vec<String>,
}

pub struct Backend {
    target: Target,
    optimise: bool,
    /// LLVM has none for the C66x.
    machine: Option<Machine>,
}

impl Backend {
    pub fn new(target: Target, optimise: bool) -> Result<Self> {
        let (triple, cpu, features) = match target {
            Target::X86V1 | Target::X86V2 | Target::X86V3 | Target::X86V4 => {
                ("x86_64-unknown-linux-gnux32", target.name(), "")
            }
            // The firmware is further away than a branch can reach.
            Target::CortexM => ("thumbv7em-unknown-none-eabihf", "cortex-m7", "+long-calls"),
            Target::C66x => {
                return Ok(Self {
                    target,
                    optimise,
                    machine: None,
                });
            }
        };
        let machine = Machine::new(triple, cpu, features, optimise).map_err(Error::compiler)?;
        Ok(Self {
            target,
            optimise,
            machine: Some(machine),
        })
    }

    /// Makes the module this target's, though its types stay laid out as SPIR's.
    pub fn adopt(&self, module: &Module) {
        let Some(machine) = &self.machine else {
            return c66x::adopt(module);
        };
        module.set_triple(&machine.triple());
        module.set_layout(&layout::with_spir_types(&machine.layout_text()));
    }

    pub fn run(&self, module: &Module, passes: &str) -> Result<()> {
        match &self.machine {
            Some(machine) => (module.optimise(passes, Some(machine))).map_err(Error::compiler),
            // LLVM would vectorise for a machine that it knows nothing of.
            None => c66x::run(module, &passes.replace("loop-vectorize,", "")),
        }
    }

    pub fn run_on(&self, function: Value, passes: &str) -> Result<()> {
        function
            .optimise(passes, self.machine.as_ref())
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
        let Some(machine) = &self.machine else {
            return self.emit_c66x(module, kernels, listings);
        };
        if self.target != Target::CortexM {
            x86::keep_in_vectors(module);
        }
        if self.target == Target::X86V3 && masks::bypass(module) {
            self.run(module, "always-inline, function(early-cse, sink)")?;
        }
        if module.layout_text() != machine.layout_text() {
            layout::freeze(module);
        }
        let emit = |module, output| machine.emit(module, output).map_err(Error::compiler);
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

    fn emit_c66x(
        &self,
        module: &Module,
        kernels: &mut [Subject],
        listings: Option<&mut Listings>,
    ) -> Result<Vec<u8>> {
        let options = Options {
            is_plain: !self.optimise,
            verifies: listings.is_some(),
            dumps: listings.is_some(),
        };
        c66x::refresh_before_volatile_loads(module);
        c66x::send_traps_to_firmware(module);
        let compiled = c66x::translate(module, options)?;
        stack::Reserve::of(module).describe(kernels, |it| compiled.stack_bytes(it).into());
        if let Some(listings) = listings {
            listings.ir = module.text();
            listings.loops = compiled.loops;
            listings.machine_ir = compiled.dump;
            listings.assembly = compiled.assembly.into();
        }
        Ok(compiled.object)
    }
}
