//! The command line, which follows that of TI's `clocl`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use sidecore_build::options::{BuildOptions, REPORT_LOOPS, Relaxation};
use sidecore_build::{ByteBuf, Request, Step};
use sidecore_image::Target;

use crate::backend::Listings;
use crate::depfile::Included;
use crate::{driver, inputs};

const CREATE_LIBRARY: &str = "-create-library";
const LIBRARY_OPTIONS: [&str; 2] = [CREATE_LIBRARY, "-enable-link-options"];

/// Compiles OpenCL C for a Sidecore device.
#[derive(Parser)]
#[command(name = "clocl", version, args_override_self = true)]
#[command(
    after_help = "OpenCL's own options are taken too: -cl-*, -Werror, -create-library and \
    -enable-link-options. `clocl --bare --help` and `clocl --executable --help` \
                  tell how to compile C and link for the bare C66x."
)]
pub struct Arguments {
    /// Sources (.cl, .clc, .c), objects, archives, libraries, bitcode or TI's binaries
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
    #[arg(
        short = 'g',
        long,
        visible_short_alias = 's',
        visible_alias = "symbols"
    )]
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
    /// Write to the temporary directory instead of the working one
    #[arg(short = 'd', long)]
    tmpdir: bool,
    /// No effect: only kernels are ever exported
    #[arg(long, value_name = "FILE")]
    export_syms: Option<PathBuf>,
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
    if arguments.compile_only && arguments.output.is_none() {
        // TI's makefiles link this too, for the bitcode that our object already has.
        let mut name = output.with_extension("").into_os_string();
        name.push("_bc.obj");
        write(
            name.as_ref(),
            driver::empty_object().map_err(|it| anyhow!(it.message))?,
        )?;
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
        let mut arguments = Self::parse_as_ti_does(others);
        arguments.opencl = opencl.iter().map(|it| it.display().to_string()).collect();
        if arguments.link && arguments.output.is_none() {
            let extension = if arguments.creates_library() {
                "a"
            } else {
                "out"
            };
            let named = (arguments.files.iter()).position(|it| has_extension(it, &[extension]));
            arguments.output = named.map(|it| arguments.files.remove(it));
        }
        arguments
    }

    /// A long option may have one dash, and one that is unknown is passed over.
    fn parse_as_ti_does(mut words: Vec<OsString>) -> Self {
        let command = Self::command();
        let longs = command
            .get_arguments()
            .filter_map(|it| it.get_long_and_visible_aliases());
        let longs = Vec::from_iter(longs.flatten().chain(["help", "version"]));
        for word in &mut words {
            let name = word.to_str().and_then(|it| it.strip_prefix('-'));
            if let Some(name) = name.filter(|it| longs.contains(it)) {
                *word = format!("--{name}").into();
            }
        }
        loop {
            let error = match Self::try_parse_from(&words) {
                Ok(arguments) => return arguments,
                Err(error) => error,
            };
            // A misspelling of one of ours is still an error.
            let unknown = (error.get(ContextKind::InvalidArg).map(ToString::to_string))
                .filter(|_| error.kind() == ErrorKind::UnknownArgument)
                .filter(|_| error.get(ContextKind::SuggestedArg).is_none());
            let starts = |flag: String| {
                words
                    .iter()
                    .position(|it| it.as_bytes().starts_with(flag.as_bytes()))
            };
            let index = unknown.and_then(starts).unwrap_or_else(|| error.exit());
            eprintln!("clocl: warning: ignoring {}", words.remove(index).display());
        }
    }

    fn creates_library(&self) -> bool {
        self.opencl.iter().any(|it| it == CREATE_LIBRARY)
    }

    fn output_path(&self) -> Result<PathBuf> {
        let first = self
            .files
            .iter()
            .find(|it| is_source(it))
            .or(self.files.first());
        let first = first.and_then(|it| it.file_name());
        let first = Path::new(first.context("there is no input file")?);
        let extension = match (self.compile_only, self.creates_library()) {
            (true, _) => "obj",
            (_, true) => "lib",
            _ => "out",
        };
        let directory = self.tmpdir.then(std::env::temp_dir).unwrap_or_default();
        Ok(
            (self.output.clone())
                .unwrap_or_else(|| directory.join(first.with_extension(extension))),
        )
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
            [file] if !links && !inputs::is_c(file) => {
                let step = match read(file)? {
                    source if is_source(file) => Step::Build { source },
                    binary => Step::Rebuild { binary },
                };
                self.ask(step, self.build_options()?, file, listings)
            }
            files => {
                let binaries = files
                    .iter()
                    .map(|it| self.object(it))
                    .collect::<Result<_>>()?;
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
        if !is_source(file) {
            let reply = driver::object_of(file, &BuildOptions::parse(&self.build_options()?)?);
            self.included.note(reply.dependencies.as_deref());
            eprint!("{}", reply.log);
            return (reply.outcome).map_err(|_| anyhow!("cannot use {}", file.display()));
        }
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
        words.retain(|it| {
            LIBRARY_OPTIONS.contains(it) || *it == REPORT_LOOPS || Relaxation::parse(it).is_some()
        });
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
