//! Runs clang on a C file.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use clap::builder::PossibleValuesParser;
use sidecore_llvm::{Linkage, Module, TypeKind};

use super::{CLANG, CLANG_HEADERS, c_target, joined, reap_children, unmistakable};
use crate::passes::extensions;

/// Source lines are kept for the code generator's errors. The functions that are named would
/// become intrinsics with no counterpart in a C library.
const FLAGS: &str = "-o - -disable-llvm-passes -disable-free -debug-info-kind=line-tables-only \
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

    let mut clang = Command::new(CLANG);
    clang.args(c_target::FLAGS.split_whitespace());
    clang.args(FLAGS.split_whitespace());
    clang.args(TOLERATED.map(|it| format!("-Wno-error={it}")));
    clang.args(["-internal-isystem", CLANG_HEADERS]);
    clang.arg(format!("-O{}", dialect.level));
    clang.arg(format!("-std={}", dialect.standard));
    clang.args(features.map(|it| it.1));
    clang.args(options.quiet.then_some("-w"));
    clang.args(options.macros.iter().map(|it| joined("-D", it)));
    clang.args(directories.map(|it| joined("-I", unmistakable(it.as_ref()).as_os_str())));
    clang.arg(unmistakable(file)).stderr(Stdio::inherit());

    reap_children()?;
    let output = clang
        .output()
        .with_context(|| format!("cannot run {CLANG}"))?;
    match output.status.code() {
        Some(0) => {}
        Some(1) => bail!("cannot compile {}", file.display()),
        _ => bail!("clang failed on {}: {}", file.display(), output.status),
    }
    let module = Module::parse(&output.stdout).map_err(|cause| anyhow!(cause))?;
    restore_main(&module);
    align_arrays(&module);
    extensions::number_labels(&module);
    Ok(module)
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
