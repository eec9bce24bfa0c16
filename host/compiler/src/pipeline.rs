//! From the portable module to native code.

use std::ffi::CStr;

use sidecore_image::{Kernel, Target};
use sidecore_llvm::Module;

use crate::backend::{Backend, Listings};
use crate::error::Result;
use crate::native::Natives;
use crate::passes::{
    arguments, c, checks, division, events, inlining, isolate, normalise, overlap, printf,
    prototypes,
};
use crate::{builtins, check, libc, portable, signature, vectorise, workgroup};

pub const LLVM_OPTIONS: &[&CStr] = &[
    // When it merges overlapping loads, this pass overwrites a base register that is still needed.
    c"-arm-load-store-opt=false",
    // A call keeps its work-item loop from being vectorised, so inlining is worth more than usual.
    c"-inline-threshold=700",
    // Nothing but `c::pack_variable_arguments` runs this pass.
    c"-expand-variadics-override=lowering",
    // An instruction that stands for two is better given the line of either than of neither.
    c"-pick-merged-source-locations",
];

/// LLVM's passes before and after work-groups are formed.
struct Passes {
    items: &'static str,
    groups: &'static str,
}

const OPTIMISING: Passes = Passes {
    // Short loops are unrolled here, so that private arrays become values and the work-item loop
    // becomes the innermost.
    items: "always-inline, globaldce,
        function(sroa, early-cse, simplifycfg),
        cgscc(inline, function-attrs, function(
            sroa, early-cse<memssa>, instcombine<no-verify-fixpoint>, simplifycfg, tailcallelim,
            loop-mssa(loop-rotate, licm), loop(indvars, loop-deletion, loop-unroll-full),
            sroa, gvn, memcpyopt, instcombine<no-verify-fixpoint>, dse, adce, simplifycfg)),
        globaldce",
    groups: "function(
        sroa, early-cse, instcombine<no-verify-fixpoint>, simplifycfg, jump-threading, reassociate,
        loop-mssa(licm), instcombine<no-verify-fixpoint>, loop(loop-deletion),
        loop-vectorize, simplifycfg, early-cse)",
};

const UNOPTIMISED: Passes = Passes {
    items: "always-inline, globaldce, function(sroa, instcombine<no-verify-fixpoint>, simplifycfg)",
    groups: "function(sroa, instcombine<no-verify-fixpoint>, simplifycfg)",
};

/// Gives the kernels' descriptors and an object file.
pub fn compile(
    module: &Module,
    target: Target,
    is_checked: bool,
    listings: Option<&mut Listings>,
) -> Result<(Vec<Kernel>, Vec<u8>)> {
    let optimise = !portable::is_unoptimised(module);
    let passes = if optimise { OPTIMISING } else { UNOPTIMISED };
    let backend = Backend::new(target, optimise)?;
    let mut kernels = signature::kernels(module)?;

    let natives = Natives::take(module, target)?;
    libc::link(module)?;
    isolate::hide_definitions(module, &kernels);
    backend.run(module, "globaldce")?;
    division::guard(module);
    builtins::link(module, target)?;
    checks::everything_defined(module, target).map_err(|it| natives.explain(it))?;
    prototypes::reconcile(module);
    normalise::run(module);
    arguments::copy_structures(module, &kernels);
    if is_checked {
        check::require_inlining(module);
    }
    c::keep_variables_sequential(module);
    inlining::require(module);
    backend.adopt(module);
    events::make_tickets(module, &backend)?;
    if is_checked {
        check::instrument(module, &backend, &mut kernels)?;
    }
    backend.run(module, passes.items)?;
    checks::bounded_stack(module)?;

    let mut regions = Vec::new();
    for kernel in &mut kernels {
        let apart =
            (optimise && !is_checked).then(|| overlap::version_for_apart(module, &backend, kernel));
        regions.extend(workgroup::form(
            module,
            kernel,
            apart.transpose()?.flatten(),
        )?);
    }
    vectorise::run(module, &backend, &regions, optimise)?;
    printf::lower(module, &mut kernels);
    check::find_ledgers(module, &kernels);
    c::pack_variable_arguments(module, target)?;
    natives.enter(module, &kernels);
    checks::verify(module)?;
    backend.run(module, passes.groups)?;

    let code = natives.join(backend.emit(module, &mut kernels, listings)?)?;
    Ok((kernels.into_iter().map(|it| it.descriptor).collect(), code))
}
