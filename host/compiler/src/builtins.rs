//! Links the built-ins that a program calls, from the units that `build.rs` prepared.

use std::collections::BTreeSet;

use sidecore_llvm::{Builder, Linkage, Module, Opcode, Value};

use crate::error::{Error, Result};
use crate::primitives::unmangled;

// `UNITS`, and `SYMBOLS`, which gives each symbol's unit in the order of their names.
include!(concat!(env!("OUT_DIR"), "/library.rs"));

pub fn link(module: &Module) -> Result<()> {
    respell_spir_1_2(module);
    // What a unit brings may call into others.
    loop {
        let undefined = module.symbols().filter(|it| it.is_declaration());
        let units: BTreeSet<_> = undefined.filter_map(|it| unit_of(&it.name())).collect();
        if units.is_empty() {
            saturate_conversions(module);
            return Ok(());
        }
        for unit in units {
            link_unit(module, unit).map_err(Error::compiler)?;
        }
    }
}

fn unit_of(symbol: &str) -> Option<u8> {
    let found = SYMBOLS.binary_search_by_key(&symbol, |it| it.0);
    found.ok().map(|index| SYMBOLS[index].1)
}

fn link_unit(module: &Module, number: u8) -> Result<(), String> {
    let unit = Module::parse_lazily(UNITS[usize::from(number)])?;
    unit.set_triple(&module.triple());
    unit.set_layout(&module.layout_text());
    for symbol in unit.symbols() {
        if !symbol.is_declaration() && symbol.linkage() == Linkage::LLVMExternalLinkage {
            // The linker takes these only if something refers to them.
            symbol.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
            let name = symbol.name();
            if unit_of(&name) != Some(number) {
                symbol.set_name(&format!("libclc.{name}"));
            }
        }
    }
    module.link(unit)
}

/// libclc counts on a GPU's conversions, which saturate and turn NaN into zero. Its math indexes
/// tables with them, and its `_sat` conversions leave NaN to them.
fn saturate_conversions(module: &Module) {
    let counts_on_it = |function: &Value| {
        let symbol = function.name();
        let name = unmangled(&symbol);
        function.linkage() == Linkage::LLVMLinkOnceODRLinkage
            && (!name.starts_with("convert_") || name.contains("_sat"))
    };
    let functions = module.functions().into_iter().filter(counts_on_it);
    for conversion in functions.flat_map(Value::instructions) {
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
    for function in module.functions().iter().filter(|it| it.is_declaration()) {
        let mut name = function.name();
        for (qualifier, space) in ["K", "V"]
            .iter()
            .flat_map(|it| (1..=3).map(move |n| (it, n)))
        {
            let old = format!("P{qualifier}U3AS{space}");
            name = name.replace(&old, &format!("PU3AS{space}{qualifier}"));
        }
        match module.function(&name) {
            Some(existing) if existing != *function => function.replace_with(existing),
            _ => function.set_name(&name),
        }
    }
}
