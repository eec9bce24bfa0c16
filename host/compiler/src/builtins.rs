//! Links the built-ins that a program calls, from the units that `build.rs` prepared.

use std::collections::BTreeSet;

use sidecore_image::Target;
use sidecore_llvm::{Builder, Linkage, Module, Opcode, Type, Value, fast_math};

use crate::code::rename;
use crate::error::Result;
use crate::intrinsics;
use crate::library::Library;
use crate::passes::{normalise, prototypes};
use crate::primitives::unmangled;

// `UNITS`, and `SYMBOLS`, which gives each symbol's unit in the order of their names.
include!(concat!(env!("OUT_DIR"), "/library.rs"));

pub fn link(module: &Module, target: Target) -> Result<()> {
    respell_spir_1_2(module);
    // What a unit brings may call into others.
    loop {
        let undefined = module.symbols().filter(|it| it.is_declaration());
        let units: BTreeSet<_> = undefined
            .filter_map(|it| unit_of(&it.name(), target))
            .collect();
        if units.is_empty() {
            saturate_conversions(module);
            intrinsics::bind(module, target);
            if target == Target::C66x {
                loosen_fused_operations(module);
            }
            return Ok(());
        }
        for unit in units {
            link_unit(module, unit, target)?;
        }
    }
}

/// For code that has no kernels, and so no other built-ins.
pub fn link_intrinsics(module: &Module) -> Result<()> {
    if module
        .declarations()
        .any(|it| unit_of(&it.name(), Target::C66x).is_some())
    {
        link(module, Target::C66x)?;
        prototypes::reconcile(module);
        normalise::run(module);
    }
    Ok(())
}

/// A target's own variant comes first.
fn unit_of(symbol: &str, target: Target) -> Option<u8> {
    let find = |key: &str| SYMBOLS.binary_search_by_key(&key, |it| it.0).ok();
    let found = find(&format!("{target}/{symbol}")).or_else(|| find(symbol));
    found.map(|index| SYMBOLS[index].1)
}

fn link_unit(module: &Module, number: u8, target: Target) -> Result<()> {
    let unit = Library::open(UNITS[usize::from(number)], module)?;
    for symbol in &unit.exports {
        let name = symbol.name();
        if unit_of(&name, target) != Some(number) {
            symbol.set_name(&format!("libclc.{name}"));
        }
    }
    unit.link()
}

/// The instructions of those built-ins whose names are wanted.
fn instructions_of(module: &Module, wanted: fn(&str) -> bool) -> impl Iterator<Item = Value> {
    let functions = module.functions().into_iter().filter(move |function| {
        function.linkage() == Linkage::LLVMLinkOnceODRLinkage && wanted(unmangled(&function.name()))
    });
    functions.flat_map(Value::instructions)
}

/// libclc takes `fma` for an instruction. A step of a polynomial, which adds a constant, does
/// without it. The others, such as `1 - x * x`, must survive cancellation but not round perfectly.
fn loosen_fused_operations(module: &Module) {
    let all = instructions_of(module, |name| name != "fma");
    for fused in all.filter(|it| it.calls_intrinsic("llvm.fma.")) {
        let (builder, addend) = (Builder::before(fused), fused.operand(2));
        let is_one = |lane: Value| {
            let whole = |it| builder.cast(Opcode::LLVMSIToFP, Type::word().constant(it), lane.ty());
            [1, u64::MAX].map(whole).contains(&lane)
        };
        if addend.is_constant() && !is_one(addend.members().next().unwrap_or(addend)) {
            let unfused = module.intrinsic("llvm.fmuladd", &[fused.ty()]);
            fused.replace_and_erase(builder.call(unfused, &Vec::from_iter(fused.arguments())));
        } else {
            fused.set_fast_math(fused.fast_math() | fast_math::APPROXIMATE);
        }
    }
}

/// libclc counts on a GPU's conversions, which saturate and turn NaN into zero. Its math indexes
/// tables with them, and its `_sat` conversions leave NaN to them.
fn saturate_conversions(module: &Module) {
    let counts_on_it = |name: &str| !name.starts_with("convert_") || name.contains("_sat");
    for conversion in instructions_of(module, counts_on_it) {
        let name = match conversion.opcode() {
            Opcode::LLVMFPToSI => "llvm.fptosi.sat",
            Opcode::LLVMFPToUI => "llvm.fptoui.sat",
            _ => continue,
        };
        let number = conversion.operand(0);
        let saturating = module.intrinsic(name, &[conversion.ty(), number.ty()]);
        conversion.replace_and_erase(Builder::before(conversion).call(saturating, &[number]));
    }
}

/// SPIR 1.2 mangles a pointer's qualifiers ahead of its address space, and clang now after it.
fn respell_spir_1_2(module: &Module) {
    for function in module.declarations() {
        let mut name = function.name();
        for (qualifier, space) in ["K", "V"]
            .iter()
            .flat_map(|it| (1..=3).map(move |n| (it, n)))
        {
            let old = format!("P{qualifier}U3AS{space}");
            name = name.replace(&old, &format!("PU3AS{space}{qualifier}"));
        }
        rename(module, function, &name);
    }
}
