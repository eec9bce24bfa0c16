//! `sidecore inspect`

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use sidecore_c66x_isa::disassemble;
use sidecore_c66x_sim::Executable;
use sidecore_runtime::image::{AddressSpace, Argument, Image, Kernel, Kind};

/// Show what a compiled binary holds
#[derive(clap::Args)]
pub struct Arguments {
    /// A binary from `clocl` or CL_PROGRAM_BINARIES, or any C6000 ELF file
    file: PathBuf,
    /// Write its portable LLVM bitcode to this file
    #[arg(long, value_name = "FILE")]
    bitcode: Option<PathBuf>,
}

pub fn show(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let name = arguments.file.display();
    let bytes = crate::files::read(&arguments.file)?;
    let listing = listing(&bytes).with_context(|| name.to_string())?;
    let image = match (Image::parse(bytes), &listing) {
        (Err(_), Some(listing)) if arguments.bitcode.is_none() => {
            return Ok(write!(out, "{name}: C6000 ELF file\n{listing}")?);
        }
        (image, _) => image.with_context(|| name.to_string())?,
    };
    if let Some(path) = &arguments.bitcode {
        fs::write(path, image.bitcode())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let manifest = image.manifest();
    let kind = match manifest.kind {
        Kind::Object => "object",
        Kind::Library => "library",
        Kind::Executable => "executable",
    };
    writeln!(
        out,
        "{name}: Sidecore {kind}, format version {}",
        manifest.version
    )?;
    writeln!(out, "  bitcode  {} bytes", image.bitcode().len())?;
    if let Some(native) = &manifest.native {
        let layout = image.layout()?;
        let (code, whole) = (layout.code_size().0, layout.size().0);
        writeln!(
            out,
            "  code     {code} bytes for {}, kernel ABI {}",
            native.target, native.abi
        )?;
        writeln!(out, "  loaded   {whole} bytes")?;
        let imports: Vec<_> = layout.imports().collect();
        if !imports.is_empty() {
            writeln!(out, "  imports  {}", imports.join(", "))?;
        }
    }
    manifest
        .kernels()
        .iter()
        .try_for_each(|kernel| show_kernel(kernel, out))?;
    Ok(write!(out, "{}", listing.unwrap_or_default())?)
}

/// The disassembly of a file, if it is a C6000 one.
fn listing(file: &[u8]) -> Result<Option<String>> {
    let Ok(executable) = Executable::parse(file) else {
        return Ok(None);
    };
    let sections = executable.code_sections()?.into_iter().map(|section| {
        let code = disassemble(section.code, section.address, &section.symbols);
        format!("\nsection {}\n{code}", section.name)
    });
    Ok(Some(sections.collect()))
}

fn show_kernel(kernel: &Kernel, out: &mut impl Write) -> Result<()> {
    writeln!(out, "\nkernel {}", signature(kernel))?;
    if !kernel.attributes.is_empty() {
        writeln!(out, "  attributes       {}", kernel.attributes)?;
    }
    writeln!(out, "  local memory     {} bytes", kernel.local_size.0)?;
    writeln!(out, "  stack            {} bytes", kernel.stack_size.0)?;
    writeln!(
        out,
        "  across barriers  {} bytes an item",
        kernel.context_size.0
    )?;
    Ok(())
}

/// As the source declares it.
pub fn signature(kernel: &Kernel) -> String {
    let arguments: Vec<_> = kernel.arguments.iter().map(declaration).collect();
    format!("{}({})", kernel.name, arguments.join(", "))
}

pub fn declaration(argument: &Argument) -> String {
    let space = match argument.space {
        AddressSpace::Private => "",
        AddressSpace::Global if argument.qualifiers.constant => "global const ",
        AddressSpace::Global => "global ",
        AddressSpace::Constant => "constant ",
        AddressSpace::Local => "local ",
    };
    format!("{space}{} {}", argument.type_name, argument.name)
}
