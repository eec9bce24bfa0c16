//! Runs clang's front end on a C file.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValuesParser;
use sidecore_build::options::BuildOptions;
use sidecore_llvm::{Linkage, Module, TypeKind};

use super::{HEADERS, joined, system_includes, target, unmistakable};
use crate::passes::extensions;

/// Source lines are kept for the code generator's errors. The functions that are named would
/// become intrinsics with no counterpart in a C library.
const FLAGS: &str = "-disable-llvm-passes -debug-info-kind=line-tables-only \
    -fno-builtin-modf -fno-builtin-modff -fno-builtin-modfl \
    -fno-builtin-sincos -fno-builtin-sincosf -fno-builtin-sincosl";

/// Code for the C6000 counts on these being the warnings that they are in its other compilers.
const TOLERATED: [&str; 5] = [
    "implicit-function-declaration",
    "implicit-int",
    "incompatible-pointer-types",
    "int-conversion",
    "return-mismatch",
];

/// GCC's `-f` options, and what clang's front end calls them.
const FEATURES: [(&str, &str); 5] = [
    ("freestanding", "-ffreestanding"),
    ("gnu89-inline", "-fgnu89-inline"),
    ("no-builtin", "-fno-builtin"),
    ("no-strict-aliasing", "-relaxed-aliasing"),
    ("wrapv", "-fwrapv"),
];

/// The options that only C has.
#[derive(clap::Args)]
#[command(next_help_heading = "Options for C")]
pub struct Dialect {
    /// 0 leaves the code unoptimised, and s or z prefers a small size
    #[arg(short = 'O', default_value = "2", value_parser = ["0", "1", "2", "3", "s", "z"])]
    pub level: String,
    /// The standard, such as c99; also spelt -std
    #[arg(long = "std", value_name = "NAME", default_value = "gnu17")]
    standard: String,
    /// As for GCC
    #[arg(short = 'f', value_parser = PossibleValuesParser::new(FEATURES.map(|it| it.0)))]
    features: Vec<String>,
}

pub struct Options<'a> {
    pub dialect: &'a Dialect,
    pub macros: &'a [OsString],
    pub include_directories: &'a [OsString],
    pub quiet: bool,
}

/// Clang's diagnostics go to standard error.
pub fn compile(file: &Path, options: &Options) -> Result<Module> {
    let dialect = options.dialect;
    let features = FEATURES.iter();
    let features = features.filter(|it| dialect.features.iter().any(|name| name == it.0));
    let directories = options.include_directories.iter();

    let fixed = [target::C_FLAGS, target::MACROS, FLAGS]
        .map(str::split_whitespace)
        .into_iter()
        .flatten();
    let fixed = fixed.chain(system_includes());
    let chosen = features.map(|it| it.1).chain(options.quiet.then_some("-w"));
    let mut arguments = Vec::from_iter(fixed.chain(chosen).map(OsString::from));
    arguments.extend(TOLERATED.map(|it| joined("-Wno-error=", it.as_ref())));
    arguments.push(joined("-O", dialect.level.as_ref()));
    arguments.push(joined("-std=", dialect.standard.as_ref()));
    arguments.extend(options.macros.iter().map(|it| joined("-D", it)));
    arguments.extend(directories.map(|it| joined("-I", unmistakable(it.as_ref()).as_os_str())));
    arguments.push(unmistakable(file).into());

    let output = sidecore_clang::compile(&arguments, HEADERS, sidecore_clang::Dialect::Standard)?;
    io::stderr().write_all(&output.log)?;
    let bitcode = output
        .bitcode
        .with_context(|| format!("cannot compile {}", file.display()))?;
    let module = Module::parse(&bitcode).map_err(|cause| anyhow!(cause))?;
    finish(&module);
    Ok(module)
}

/// What sets the C that kernels call apart from OpenCL C.
pub(super) fn flags_for_kernels(options: &BuildOptions) -> Vec<String> {
    let is_strict = options.clang_flags.contains(&"-Werror");
    let tolerated = TOLERATED.iter().filter(|_| !is_strict);
    let warnings = options
        .clang_flags
        .iter()
        .filter(|it| ["-w", "-Werror"].contains(it));
    let own = "-std=gnu17 -fcommon -Wunknown-pragmas -Wsource-uses-openmp";
    let flags = [target::C_FLAGS, own]
        .into_iter()
        .flat_map(str::split_whitespace);
    (flags.chain(warnings.copied()).map(String::from))
        .chain(tolerated.map(|it| format!("-Wno-error={it}")))
        .collect()
}

/// Makes clang's output what a compiler for the C6000 would give.
pub fn finish(module: &Module) {
    restore_main(module);
    align_arrays(module);
    extensions::number_labels(module);
}

/// For WebAssembly, clang names `main` after its parameters.
fn restore_main(module: &Module) {
    if let Some(main) = module.function("__main_argc_argv") {
        main.set_name("main");
    }
    if let Some(alias) = module.alias("__main_void") {
        alias.reset_visibility();
        alias.set_linkage(Linkage::LLVMPrivateLinkage);
    }
}

/// The EABI lets other compilers' code count on an array starting at a multiple of 8. Clang gives
/// an array that ends in zeros the type of a structure.
fn align_arrays(module: &Module) {
    use TypeKind::{LLVMArrayTypeKind, LLVMStructTypeKind};
    for variable in module
        .variables()
        .into_iter()
        .filter(|it| !it.is_declaration())
    {
        let is_shared = variable.linkage() == Linkage::LLVMExternalLinkage;
        if is_shared
            && matches!(
                variable.value_type().kind(),
                LLVMArrayTypeKind | LLVMStructTypeKind
            )
        {
            variable.set_alignment(variable.alignment().max(8));
        }
    }
}
