//! `clocl --bare`: C or LLVM IR to a plain C6000 object, with no kernels and no bitcode in it.

use std::ffi::{CStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, ensure};
use clap::Parser;
use sidecore_c66x_codegen::Options;
use sidecore_llvm::Module;

use super::{SourceFlags, has_extension, read, spare, write};
use crate::backend::{c66x, helpers};
use crate::builtins;

use crate::frontend::c;

pub const FLAG: &str = "--bare";

/// LLVM would vectorise for a machine that it knows nothing of.
pub const LLVM_OPTIONS: &[&CStr] = &[
    c"-vectorize-loops=false",
    c"-interleave-loops=false",
    c"-vectorize-slp=false",
];

/// Compiles C, LLVM bitcode or LLVM text to one relocatable C6000 object.
#[derive(Parser)]
#[command(name = "clocl", version)]
pub struct Arguments {
    #[arg(long, required = true)]
    bare: bool,
    /// C (.c), or IR for any 32-bit little-endian target
    #[arg(required_unless_present = "helpers")]
    files: Vec<PathBuf>,
    /// Define all the run-time helpers, for other compilers' code to call
    #[arg(long)]
    helpers: bool,
    /// The object to write
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    source: SourceFlags,
    /// Keep the final IR (.ll), the machine IR after each pass (.mir) and the assembly (.s)
    #[arg(short, long)]
    keep: bool,
    /// Say how each innermost loop was scheduled
    #[arg(long)]
    report_loops: bool,
    #[command(flatten)]
    dialect: c::Dialect,
}

pub fn run() -> Result<ExitCode> {
    let as_clap_spells = |word: OsString| match word.to_str() {
        Some(standard) if standard.starts_with("-std=") => format!("-{standard}").into(),
        _ => word,
    };
    let arguments = Arguments::parse_from(std::env::args_os().map(as_clap_spells));
    let mut modules = Vec::from_iter(arguments.helpers.then(helpers::library).transpose()?);
    for file in &arguments.files {
        modules.push(arguments.read(file)?);
    }
    modules.iter().for_each(c66x::adopt);
    let module = modules.remove(0);
    for other in modules {
        module.link(other).map_err(|cause| anyhow!(cause))?;
    }
    builtins::link_intrinsics(&module)?;
    let level = &arguments.dialect.level;
    c66x::run(&module, &format!("default<O{level}>"))?;
    let options = Options {
        is_plain: level == "0",
        verifies: true,
        dumps: arguments.keep,
    };
    let compiled = c66x::translate(&module, options);
    let output = &arguments.output;
    spare(&arguments.files, output)?;
    if arguments.keep {
        let ir = output.with_extension("ll");
        spare(&arguments.files, &ir)?;
        write(&ir, module.text())?;
    }
    let compiled = compiled?;
    if arguments.keep {
        write(&output.with_extension("mir"), compiled.dump)?;
        write(&output.with_extension("s"), compiled.assembly)?;
    }
    if arguments.report_loops {
        compiled.loops.iter().for_each(|it| eprintln!("{it}"));
    }
    write(output, compiled.object)?;
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn read(&self, file: &Path) -> Result<Module> {
        if has_extension(file, &["c"]) {
            let options = c::Options {
                dialect: &self.dialect,
                macros: &self.source.macros,
                include_directories: &self.source.include_directories,
                quiet: self.source.quiet,
            };
            return c::compile(file, &options);
        }
        let module = Module::parse_any(&read(file)?).and_then(|it| it.verify().map(|()| it));
        let module = module.map_err(|cause| anyhow!("cannot read {}: {cause}", file.display()))?;
        let layout = module.layout_text();
        let is_fit = layout.is_empty() || (layout.starts_with('e') && layout.contains("p:32:"));
        ensure!(
            is_fit,
            "{} is not for a 32-bit little-endian target",
            file.display()
        );
        Ok(module)
    }
}
