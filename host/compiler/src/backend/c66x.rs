//! The C66x, which LLVM optimises for with no knowledge of it, and our own generator translates.

use sidecore_c66x_codegen::{self as codegen, Compiled, Options};
use sidecore_llvm::{Builder, Module, Opcode, Type};

use super::{helpers, unrolling};
use crate::error::{Error, Result};
use crate::loops::UNROLL;
use crate::passes::extensions;
use crate::primitives::space;

const TRIPLE: &str = "c6000-none-elf";

/// The firmware's service that drops the line at an address from a core's caches.
const REFRESH: &str = "__sidecore_refresh";

/// A quotient and its remainder share their work, and what a divisor alone decides leaves a loop.
const AFTER_HELPERS: &str = "always-inline, globaldce, function(
    early-cse, instcombine<no-verify-fixpoint>, simplifycfg, loop-mssa(licm), infer-alignment, adce)";

pub fn adopt(module: &Module) {
    module.set_triple(TRIPLE);
    module.set_layout(codegen::DATA_LAYOUT);
}

pub fn run(module: &Module, passes: &str) -> Result<()> {
    module.optimise(passes, None).map_err(Error::compiler)
}

/// A `volatile` load of global memory is how a kernel watches what another core writes.
pub fn refresh_before_volatile_loads(module: &Module) {
    let loads = module
        .instructions()
        .filter(|it| it.is(Opcode::LLVMLoad) && it.plain_access().is_none());
    for load in loads.filter(|it| it.operand(0).ty().address_space() == space::GLOBAL) {
        let ty = Type::function(Type::void(), &[Type::pointer(space::GLOBAL)]);
        Builder::before(load).call(module.declare(REFRESH, ty), &[load.operand(0)]);
    }
}

/// The processor has no instruction for a trap, and a kernel's `abort` has a status of its own.
pub fn send_traps_to_firmware(module: &Module) {
    if let Some(trap) = module.function("llvm.trap") {
        trap.set_name(sidecore_abi::kernel::TRAP);
    }
}

pub fn translate(module: &Module, options: Options) -> Result<Compiled> {
    if !options.is_plain {
        unrolling::mark(module);
        run(module, &format!("function({UNROLL}, loop(indvars))"))?;
    }
    helpers::link(module)?;
    run(
        module,
        if options.is_plain {
            "always-inline, globaldce"
        } else {
            AFTER_HELPERS
        },
    )?;
    extensions::see_through_empty_assembly(module);
    codegen::compile(module, options).map_err(|error| match error {
        codegen::Error::Unsupported { line: None, .. } => Error::unlocated(error),
        codegen::Error::Unsupported { .. } => Error::program(error),
        codegen::Error::Internal(_) => Error::compiler(error),
    })
}
