//! The command line, which follows that of TI's `clocl`.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use sidecore_build::options::{CREATE_LIBRARY, ENABLE_LINK_OPTIONS, REPORT_LOOPS, Relaxation};
use sidecore_image::Target;

use crate::commands::{SourceFlags, has_extension};

const LIBRARY_OPTIONS: [&str; 2] = [CREATE_LIBRARY, ENABLE_LINK_OPTIONS];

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
    pub files: Vec<PathBuf>,
    /// c66x, board, cpu, qemu, or an instruction set such as x86-64-v2
    #[arg(long, default_value = "c66x", value_parser = target)]
    pub device: Target,
    /// The file to write [default: the first input's name, in the working directory]
    #[arg(short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Also write a rule for make that lists the files that were read
    #[arg(long, value_name = "FILE")]
    pub depfile: Option<PathBuf>,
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
    pub compile_only: bool,
    /// Link; a file named *.out is the output
    #[arg(short = 'z', long)]
    link: bool,
    /// Also write the binary as a C array (.dsp_h)
    #[arg(short = 't', long = "txt")]
    pub header: bool,
    /// Keep the final IR (.ll) and the assembly (.s)
    #[arg(short, long)]
    pub keep: bool,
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
    pub verbose: bool,
    /// OpenCL's options that have long names after a single dash, which clap cannot parse.
    #[arg(skip)]
    opencl: Vec<String>,
}

fn target(name: &str) -> Result<Target> {
    match name {
        "cpu" => Target::host().context("this processor has no `cpu` device"),
        "qemu" => Ok(Target::CortexM),
        "board" => Ok(Target::C66x),
        _ => (Target::ALL.into_iter().find(|it| it.name() == name)).context("no such device"),
    }
}

impl Arguments {
    pub fn read() -> Self {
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

    /// Whether even a single file goes through the linker.
    pub fn links(&self) -> bool {
        self.link
            || self
                .opencl
                .iter()
                .any(|it| LIBRARY_OPTIONS.contains(&&**it))
    }

    fn creates_library(&self) -> bool {
        self.opencl.iter().any(|it| it == CREATE_LIBRARY)
    }

    pub fn output_path(&self) -> Result<PathBuf> {
        let source = self.files.iter().find(|it| is_source(it));
        let first = source.or(self.files.first()).and_then(|it| it.file_name());
        let first = Path::new(first.context("there is no input file")?);
        let extension = match (self.compile_only, self.creates_library()) {
            (true, _) => "obj",
            (_, true) => "lib",
            _ => "out",
        };
        let directory = self.tmpdir.then(std::env::temp_dir).unwrap_or_default();
        let default = directory.join(first.with_extension(extension));
        Ok(self.output.clone().unwrap_or(default))
    }

    pub fn build_options(&self) -> Result<OsString> {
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

    pub fn link_options(&self) -> OsString {
        let mut words: Vec<_> = self.opencl.iter().map(String::as_str).collect();
        words.retain(|it| {
            LIBRARY_OPTIONS.contains(it) || *it == REPORT_LOOPS || Relaxation::parse(it).is_some()
        });
        words.join(" ").into()
    }
}

pub fn is_source(file: &Path) -> bool {
    has_extension(file, &["cl", "clc"])
}
