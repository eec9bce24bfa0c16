//! `clocl` on files of OpenCL C, and on what is linked with them.

mod arguments;
mod depfile;

use std::ffi::OsString;
use std::path::Path;
use std::process::{self, ExitCode};
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use sidecore_build::options::BuildOptions;
use sidecore_build::{ByteBuf, Reply, Request, Step};

use super::{read, spare, write};
use crate::backend::Listings;
use crate::{driver, inputs};
pub use arguments::Arguments;
use arguments::is_source;
use depfile::Included;

/// What the steps that make one binary have gathered.
struct Job<'a> {
    arguments: &'a Arguments,
    included: Included,
    listings: Option<Listings>,
}

pub fn run() -> Result<ExitCode> {
    sidecore_llvm::on_fatal_error(|reason| {
        eprintln!("clocl: LLVM cannot go on: {reason}");
        process::exit(1)
    });
    let arguments = &Arguments::read();
    let output = arguments.output_path()?;
    // A binary may be rebuilt in its place.
    let sources = arguments
        .files
        .iter()
        .filter(|it| is_source(it) || inputs::is_c(it));
    spare(sources, &output)?;
    let mut job = Job {
        arguments,
        included: Included::default(),
        listings: arguments.keep.then(Listings::default),
    };
    let binary = job.make()?;
    job.write_files(&output, &binary)?;
    Ok(ExitCode::SUCCESS)
}

impl Job<'_> {
    fn make(&mut self) -> Result<ByteBuf> {
        let arguments = self.arguments;
        match &arguments.files[..] {
            [file] if arguments.compile_only => self.object(file),
            _ if arguments.compile_only => bail!("-l compiles one file at a time"),
            [file] if !arguments.links() && !inputs::is_c(file) => {
                let step = match read(file)?.into() {
                    source if is_source(file) => Step::Build { source },
                    binary => Step::Rebuild { binary },
                };
                self.ask(step, arguments.build_options()?, file)
            }
            files => {
                let binaries = files.iter().map(|it| self.object(it));
                let binaries = binaries.collect::<Result<_>>()?;
                self.ask(Step::Link { binaries }, arguments.link_options(), &files[0])
            }
        }
    }

    fn object(&mut self, file: &Path) -> Result<ByteBuf> {
        let options = self.arguments.build_options()?;
        if is_source(file) {
            let (source, headers) = (read(file)?.into(), Vec::new());
            return self.ask(Step::Compile { source, headers }, options, file);
        }
        let reply = driver::object_of(file, &BuildOptions::parse(&options)?);
        self.accept(reply, "use", file)
    }

    fn ask(&mut self, step: Step, options: OsString, file: &Path) -> Result<ByteBuf> {
        let (verb, target, started) = (step.verb(), self.arguments.device, Instant::now());
        let request = Request {
            step,
            options,
            target,
        };
        let reply = driver::answer(&request, file, self.listings.as_mut());
        let binary = self.accept(reply, verb, file);
        if self.arguments.verbose {
            let (file, options, time) = (file.display(), request.options, started.elapsed());
            eprintln!("clocl: {verb} {file} for {target} with {options:?}: {time:.1?}");
        }
        binary
    }

    fn accept(&mut self, reply: Reply, verb: &str, file: &Path) -> Result<ByteBuf> {
        eprint!("{}", reply.log);
        self.included.note(reply.dependencies.as_deref());
        (reply.outcome).map_err(|_| anyhow!("cannot {verb} {}", file.display()))
    }

    fn write_files(self, output: &Path, binary: &[u8]) -> Result<()> {
        let arguments = self.arguments;
        write(output, binary)?;
        if let Some(depfile) = &arguments.depfile {
            write(depfile, self.included.rule(output, &arguments.files))?;
        }
        if arguments.compile_only && arguments.output.is_none() {
            // TI's makefiles link this too, for the bitcode that our object already has.
            let mut name = output.with_extension("").into_os_string();
            name.push("_bc.obj");
            write(name.as_ref(), driver::empty_object()?)?;
        }
        if arguments.header {
            write(&output.with_extension("dsp_h"), c_array(output, binary))?;
        }
        if let Some(listings) = self.listings.filter(|it| !it.ir.is_empty()) {
            write(&output.with_extension("ll"), listings.ir)?;
            write(&output.with_extension("s"), listings.assembly)?;
            if !listings.machine_ir.is_empty() {
                write(&output.with_extension("mir"), listings.machine_ir)?;
            }
        }
        Ok(())
    }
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
