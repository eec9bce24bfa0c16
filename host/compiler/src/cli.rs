//! The command line, which follows that of TI's `clocl`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Parser;
use sidecore_build::options::Relaxation;
use sidecore_build::{ByteBuf, Request, Step};
use sidecore_image::Target;

use crate::depfile::Included;
use crate::driver;
use crate::pipeline::Listings;

const CREATE_LIBRARY: &str = "-create-library";
const LIBRARY_OPTIONS: [&str; 2] = [CREATE_LIBRARY, "-enable-link-options"];

/// Compiles OpenCL C for a Sidecore device.
#[derive(Parser)]
#[command(name = "clocl", version)]
#[command(
    after_help = "OpenCL's own options are taken too: -cl-*, -Werror, -create-library and \
    -enable-link-options. `clocl --bare --help` and `clocl --executable --help` \
                  tell how to compile C and link for the bare C66x."
)]
pub struct Arguments {
    /// Sources (.cl, .clc), objects, libraries or bitcode
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// c66x, board, cpu, qemu, or an instruction set such as x86-64-v2
    #[arg(long, default_value = "c66x", value_parser = target)]
    device: Target,
    /// The file to write [default: the first input's name, in the working directory]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a rule for make that lists the files that were read
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[arg(skip)]
    included: Included,
    #[command(flatten)]
    source: SourceFlags,
    /// Keep source lines in the binary
    #[arg(short = 'g', long)]
    debug: bool,
    /// Only compile, to an object (.obj)
    #[arg(short = 'l', long = "lib", conflicts_with = "link")]
    compile_only: bool,
    /// Link; a file named *.out is the output
    #[arg(short = 'z', long)]
    link: bool,
    /// Also write the binary as a C array (.dsp_h)
    #[arg(short = 't', long = "txt")]
    header: bool,
    /// Keep the final IR (.ll) and the assembly (.s)
    #[arg(short, long)]
    keep: bool,
    /// Allow buffers to overlap, as they always may
    #[arg(short, long)]
    alias: bool,
    /// Report each step
    #[arg(short, long)]
    verbose: bool,
    /// OpenCL's options that have long names after a single dash, which clap cannot parse.
    #[arg(skip)]
    opencl: Vec<String>,
}

// The flags that C and OpenCL C share.
#[derive(clap::Args)]
pub struct SourceFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=TEXT]")]
    pub macros: Vec<OsString>,
    /// Search a directory for headers
    #[arg(short = 'I', value_name = "DIRECTORY")]
    pub include_directories: Vec<OsString>,
    /// Give no warnings
    #[arg(short = 'w')]
    pub quiet: bool,
}

fn target(name: &str) -> Result<Target> {
    match name {
        "cpu" => Target::host().context("this processor has no `cpu` device"),
        "qemu" => Ok(Target::CortexM),
        "board" => Ok(Target::C66x),
        _ => (Target::ALL.into_iter().find(|it| it.name() == name)).context("no such device"),
    }
}

pub fn run() -> Result<ExitCode> {
    sidecore_llvm::on_fatal_error(|reason| {
        eprintln!("clocl: LLVM cannot go on: {reason}");
        process::exit(1)
    });
    let arguments = Arguments::read();
    let output = arguments.output_path()?;
    let mut listings = arguments.keep.then(Listings::default);
    let binary = arguments.make(listings.as_mut())?;

    write(&output, &binary)?;
    if let Some(depfile) = &arguments.depfile {
        write(depfile, arguments.included.rule(&output, &arguments.files))?;
    }
    if arguments.header {
        write(&output.with_extension("dsp_h"), c_array(&output, &binary))?;
    }
    if let Some(listings) = listings.filter(|it| !it.ir.is_empty()) {
        write(&output.with_extension("ll"), listings.ir)?;
        write(&output.with_extension("s"), listings.assembly)?;
        if !listings.machine_ir.is_empty() {
            write(&output.with_extension("mir"), listings.machine_ir)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn read() -> Self {
        let is_opencl = |word: &str| {
            word.starts_with("-cl-") || word == "-Werror" || LIBRARY_OPTIONS.contains(&word)
        };
        let (opencl, others): (Vec<_>, Vec<_>) =
            std::env::args_os().partition(|it| it.to_str().is_some_and(is_opencl));
        let mut arguments = Self::parse_from(others);
        arguments.opencl = opencl.iter().map(|it| it.display().to_string()).collect();
        if arguments.link && arguments.output.is_none() {
            let named = arguments
                .files
                .iter()
                .position(|it| has_extension(it, &["out"]));
            arguments.output = named.map(|it| arguments.files.remove(it));
        }
        arguments
    }

    fn creates_library(&self) -> bool {
        self.opencl.iter().any(|it| it == CREATE_LIBRARY)
    }

    fn output_path(&self) -> Result<PathBuf> {
        let first = self.files.first().and_then(|it| it.file_name());
        let first = Path::new(first.context("there is no input file")?);
        let extension = match (self.compile_only, self.creates_library()) {
            (true, _) => "obj",
            (_, true) => "lib",
            _ => "out",
        };
        Ok((self.output.clone()).unwrap_or_else(|| first.with_extension(extension)))
    }

    fn make(&self, listings: Option<&mut Listings>) -> Result<ByteBuf> {
        let links = self.link
            || self
                .opencl
                .iter()
                .any(|it| LIBRARY_OPTIONS.contains(&&**it));
        match &self.files[..] {
            [file] if self.compile_only => self.object(file),
            _ if self.compile_only => bail!("-l compiles one file at a time"),
            [file] if !links => {
                let step = match read(file)? {
                    source if is_source(file) => Step::Build { source },
                    binary => Step::Rebuild { binary },
                };
                self.ask(step, self.build_options()?, file, listings)
            }
            files => {
                let input = |it: &PathBuf| {
                    if is_source(it) {
                        self.object(it)
                    } else {
                        read(it)
                    }
                };
                let binaries = files.iter().map(input).collect::<Result<_>>()?;
                self.ask(
                    Step::Link { binaries },
                    self.link_options(),
                    &files[0],
                    listings,
                )
            }
        }
    }

    fn object(&self, file: &Path) -> Result<ByteBuf> {
        ensure!(
            is_source(file),
            "{} is not a .cl or .clc file",
            file.display()
        );
        let (source, headers) = (read(file)?, Vec::new());
        self.ask(
            Step::Compile { source, headers },
            self.build_options()?,
            file,
            None,
        )
    }

    fn build_options(&self) -> Result<OsString> {
        let opencl = self.opencl.iter().map(String::as_str);
        let flags = (opencl.filter(|it| !LIBRARY_OPTIONS.contains(it)))
            .chain(self.source.quiet.then_some("-w"))
            .chain(self.debug.then_some("-g"));
        let mut words: Vec<_> = flags.map(str::as_bytes).collect();
        for (flag, values) in [
            (b"-D", &self.source.macros),
            (b"-I", &self.source.include_directories),
        ] {
            words.extend(values.iter().flat_map(|it| [flag, it.as_bytes()]));
        }
        Ok(OsString::from_vec(shlex::bytes::try_join(words)?))
    }

    fn link_options(&self) -> OsString {
        let mut words: Vec<_> = self.opencl.iter().map(String::as_str).collect();
        words.retain(|it| LIBRARY_OPTIONS.contains(it) || Relaxation::parse(it).is_some());
        words.join(" ").into()
    }

    fn ask(
        &self,
        step: Step,
        options: OsString,
        file: &Path,
        listings: Option<&mut Listings>,
    ) -> Result<ByteBuf> {
        let verb = match step {
            Step::Compile { .. } => "compile",
            Step::Link { .. } => "link",
            _ => "build",
        };
        let (target, started) = (self.device, Instant::now());
        let request = Request {
            step,
            options,
            target,
        };
        let reply = driver::answer(&request, file, listings);
        eprint!("{}", reply.log);
        self.included.note(reply.dependencies.as_deref());
        let file = file.display();
        if self.verbose {
            let (options, time) = (request.options, started.elapsed());
            eprintln!("clocl: {verb} {file} for {target} with {options:?}: {time:.1?}");
        }
        reply.outcome.map_err(|_| anyhow!("cannot {verb} {file}"))
    }
}

fn is_source(file: &Path) -> bool {
    has_extension(file, &["cl", "clc"])
}

pub fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    (file.extension()).is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

fn read(file: &Path) -> Result<ByteBuf> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(bytes.into())
}

pub fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(file, contents).with_context(|| format!("cannot write {}", file.display()))
}

/// The names are those that TI's programs expect. Character literals suit `char` of either sign.
fn c_array(file: &Path, binary: &[u8]) -> String {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    let line = |bytes: &[u8]| String::from_iter(bytes.iter().map(|it| format!(" '\\x{it:02x}',")));
    let lines = Vec::from_iter(binary.chunks(12).map(line)).join("\n");
    let length = binary.len();
    format!(
        "unsigned int {stem}_dsp_bin_len = {length};\nchar {stem}_dsp_bin[] = {{\n{lines}\n}};\n"
    )
}
