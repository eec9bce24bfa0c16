//! The portable module, which `.llvmir` holds: SPIR for one work-item, with no built-ins linked.
//!
//! It records every option that matters later. Floating-point permissions are flags on its
//! instructions; uniform work-groups and argument names are clang's attributes and metadata.

use std::ffi::CStr;

use sidecore_build::ByteBuf;
use sidecore_build::options::{BuildOptions, LinkOptions, Relaxation};
use sidecore_image::Image;
use sidecore_image::ti::Binary;
use sidecore_llvm::{Attribute, Linkage, Metadata, Module, Place, fast_math};

use crate::code::rename;
use crate::error::{Error, Result};
use crate::frontend::c;
use crate::{libc, ti};

const SPIR: &str = "spir-unknown-unknown";
const SPIR_LAYOUT: &str = "e-p:32:32-i64:64";
/// Named metadata that stands for `-cl-opt-disable`.
const UNOPTIMISED: &CStr = c"sidecore.unoptimised";
/// Named metadata of a module with C in it, which may do what OpenCL C forbids.
const HAS_C: &CStr = c"sidecore.c";
/// The attribute of a function from a library that link options may not change.
const SEALED: &str = "sidecore-sealed";

pub fn from_clang(bitcode: &[u8], options: &BuildOptions) -> Result<Module> {
    let module = Module::parse(bitcode).map_err(Error::compiler)?;
    // By C99's rules an `inline` function needs another definition elsewhere. Nobody expects that.
    for function in module.functions() {
        if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            function.set_linkage(Linkage::LLVMWeakODRLinkage);
        }
    }
    record_unoptimised(&module, options);
    Ok(module)
}

/// C lays its types out as SPIR does, and has only private pointers.
pub fn from_c(bitcode: &[u8], options: &BuildOptions) -> Result<Module> {
    let module = from_clang(bitcode, options)?;
    c::finish(&module);
    make_spir(&module);
    record_c(&module);
    for function in module.declarations() {
        rename(&module, function, libc::name_for_c(&function.name()));
    }
    Ok(module)
}

pub fn empty() -> Module {
    let module = Module::parse_any(b"").expect("no text is a sound module");
    make_spir(&module);
    module
}

fn make_spir(module: &Module) {
    module.set_triple(SPIR);
    module.set_layout(SPIR_LAYOUT);
}

pub fn has_c(module: &Module) -> bool {
    !module.metadata(HAS_C).is_empty()
}

pub fn record_c(module: &Module) {
    if !has_c(module) {
        module.add_metadata(HAS_C, Metadata::node(&[]));
    }
}

/// Reads a mixed ELF, plain bitcode, SPIR 1.2 or one of TI's binaries.
pub fn from_binary(binary: &[u8]) -> Result<Module> {
    let theirs = Binary::parse(binary);
    let module = if let Some(theirs) = &theirs {
        Module::parse(theirs.bitcode)
    } else if binary.starts_with(b"\x7fELF") {
        Module::parse(
            Image::parse(binary.into())
                .map_err(Error::binary)?
                .bitcode(),
        )
    } else {
        Module::parse(binary)
    };
    let unsound = |cause| Error::binary(format!("the binary has no sound bitcode: {cause}"));
    let module = module.map_err(unsound)?;
    if let Some(theirs) = theirs {
        module.verify().map_err(unsound)?;
        make_spir(&module);
        ti::adopt(&module, &theirs)?;
    }
    let triple = module.triple();
    if triple.split('-').next() != Some("spir") {
        let cause = format!("the bitcode is for `{triple}`, not the 32-bit `spir-unknown-unknown`");
        return Err(Error::binary(cause));
    }
    // Other producers write it differently, or not at all.
    module.set_layout(SPIR_LAYOUT);
    module.verify().map_err(unsound)?;
    Ok(module)
}

/// Applies those build options that still mean something once the source is gone.
pub fn apply(module: &Module, options: &BuildOptions) {
    record_unoptimised(module, options);
    relax(module, &options.relaxations);
    if options
        .clang_flags
        .contains(&sidecore_build::options::NO_FUSING)
    {
        crate::passes::fusing::forbid(module);
    }
}

/// `files` holds those that the options name.
pub fn link(binaries: &[ByteBuf], files: Module, options: &LinkOptions) -> Result<Module> {
    let mut modules = binaries.iter().map(|it| from_binary(it));
    let nothing = || Error::program("there is nothing to link");
    let linked = modules.next().ok_or_else(nothing)??;
    for module in modules.chain([Ok(files)]) {
        linked.link(module?).map_err(Error::program)?;
    }
    relax(&linked, &options.relaxations);
    if options.create_library && !options.enable_link_options {
        for function in linked.functions() {
            function.add_attribute(Place::Function, Attribute::text(SEALED, ""));
        }
    }
    Ok(linked)
}

pub fn is_unoptimised(module: &Module) -> bool {
    !module.metadata(UNOPTIMISED).is_empty()
}

fn record_unoptimised(module: &Module, options: &BuildOptions) {
    if options.unoptimised {
        module.add_metadata(UNOPTIMISED, Metadata::node(&[]));
    }
}

fn relax(module: &Module, relaxations: &[Relaxation]) {
    let finite = fast_math::NO_NANS | fast_math::NO_INFINITIES;
    let flags = relaxations.iter().fold(0, |flags, it| match it {
        Relaxation::NoSignedZeros => flags | fast_math::NO_SIGNED_ZEROS,
        Relaxation::Finite => flags | finite,
        Relaxation::Unsafe => flags | fast_math::ALL & !finite,
        Relaxation::Fast => fast_math::ALL,
    });
    for function in module.functions() {
        if function.attribute(Place::Function, SEALED).is_none() {
            for instruction in function.instructions().filter(|it| it.takes_fast_math()) {
                instruction.set_fast_math(instruction.fast_math() | flags);
            }
        }
    }
}
