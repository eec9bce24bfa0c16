//! Answers a request, whether it comes from the runtime or from the command line.

use std::path::Path;

use sidecore_abi::kernel;
use sidecore_build::options::{BuildOptions, LinkOptions, asks_for_checks};
use sidecore_build::{Header, Reply, Request, Step, language};
use sidecore_image::ti::Binary;
use sidecore_image::{FORMAT_VERSION, Kind, Manifest, Native, checks};
use sidecore_llvm::Module;

use crate::backend::Listings;
use crate::error::{Error, Result};
use crate::frontend::{self, Notes, Source};
use crate::{inputs, native, pipeline, portable, unsupported};

/// `source_name` is what diagnostics call the request's source, and where it seems to lie.
pub fn answer(request: &Request, source_name: &Path, listings: Option<&mut Listings>) -> Reply {
    let mut notes = Notes::default();
    let reports_loops = BuildOptions::parse(&request.options).is_ok_and(|it| it.reports_loops);
    let mut own_listings = reports_loops.then(Listings::default);
    let mut listings = listings.or(own_listings.as_mut());
    let outcome = portable_module(request, source_name, &mut notes)
        .and_then(|(module, kind)| package(&module, kind, request, listings.as_deref_mut()));
    for report in listings
        .iter()
        .filter(|_| reports_loops)
        .flat_map(|it| &it.loops)
    {
        notes.log += &format!("note: {report}\n");
    }
    let located = |error| located(&error, request, source_name).unwrap_or(error);
    reply(outcome.map_err(located), notes)
}

/// Makes an object of C, of another compiler's object or of an archive.
pub fn object_of(file: &Path, options: &BuildOptions) -> Reply {
    let mut notes = Notes::default();
    let module = inputs::read(&[file.into()], options, &mut notes);
    reply(
        module.and_then(|it| write(Kind::Object, &it.bitcode(), None)),
        notes,
    )
}

pub fn empty_object() -> Result<Vec<u8>> {
    write(Kind::Object, &portable::empty().bitcode(), None)
}

fn reply(outcome: Result<Vec<u8>>, mut notes: Notes) -> Reply {
    let outcome = outcome.map(Into::into).map_err(|error| {
        notes.log += &format!("error: {}\n", error.message.trim_end());
        notes.log += &unsupported::explain(&notes.log);
        error.failure
    });
    Reply {
        outcome,
        log: notes.log,
        dependencies: notes.dependencies,
    }
}

/// Source lines slow a build down, so they are kept only in a second attempt that is bound to fail.
fn located(error: &Error, request: &Request, name: &Path) -> Option<Error> {
    if !error.lacks_line || !matches!(request.step, Step::Build { .. }) {
        return None;
    }
    let mut request = request.clone();
    request.options.push(" -g");
    let (module, kind) = portable_module(&request, name, &mut Notes::default()).ok()?;
    package(&module, kind, &request, None).err()
}

fn portable_module(request: &Request, name: &Path, notes: &mut Notes) -> Result<(Module, Kind)> {
    let build_options = || BuildOptions::parse(&request.options);
    let compile = |text: &[u8], headers: &[Header], options: &BuildOptions, notes: &mut Notes| {
        if let Some((major, minor)) = options
            .version
            .filter(|it| !language::VERSIONS.contains(it))
        {
            return Err(Error::program(format!(
                "OpenCL C {major}.{minor} is not supported; use -cl-std=CL1.2 or -cl-std=CL3.0"
            )));
        }
        let source = Source {
            name,
            text,
            headers,
        };
        portable::from_clang(&frontend::compile(&source, options, notes)?, options)
    };
    Ok(match &request.step {
        Step::Build { source } => {
            let options = build_options()?;
            let module = compile(source, &[], &options, notes)?;
            if !options.files.is_empty() {
                let files = inputs::read(&options.files, &options, notes)?;
                module.link(files).map_err(Error::program)?;
            }
            (module, Kind::Executable)
        }
        Step::Compile { source, headers } => (
            compile(source, headers, &build_options()?, notes)?,
            Kind::Object,
        ),
        Step::Import { bitcode } => {
            let is_library = Binary::parse(bitcode).is_some_and(|it| it.kind == Kind::Library);
            let kind = if is_library {
                Kind::Library
            } else {
                Kind::Object
            };
            (portable::from_binary(bitcode)?, kind)
        }
        Step::Rebuild { binary } => {
            let options = build_options()?;
            let module = portable::from_binary(binary)?;
            let files = inputs::read(&options.files, &options, notes)?;
            // The binary may have been built from source with these very options.
            inputs::weaken(&files);
            module.link(files).map_err(Error::program)?;
            portable::apply(&module, &options);
            (module, Kind::Executable)
        }
        Step::Link { binaries } => {
            let options = LinkOptions::parse(&request.options)?;
            let files = inputs::read(&options.files, &BuildOptions::default(), notes)?;
            let module = portable::link(binaries, files, &options)?;
            match options.create_library {
                true => (module, Kind::Library),
                false => (module, Kind::Executable),
            }
        }
    })
}

fn package(
    module: &Module,
    kind: Kind,
    request: &Request,
    listings: Option<&mut Listings>,
) -> Result<Vec<u8>> {
    if kind != Kind::Executable {
        return write(kind, &module.bitcode(), None);
    }
    native::prune(module)?;
    let (bitcode, target) = (module.bitcode(), request.target);
    let is_checked = asks_for_checks(&request.options);
    let (kernels, code) = pipeline::compile(module, target, is_checked, listings)?;
    let abi = if is_checked {
        checks::ABI
    } else {
        kernel::VERSION
    };
    let native = Native {
        target,
        abi,
        kernels,
    };
    write(kind, &bitcode, Some((native, &code)))
}

fn write(kind: Kind, bitcode: &[u8], code: Option<(Native, &[u8])>) -> Result<Vec<u8>> {
    let (native, code) = code.unzip();
    let manifest = Manifest {
        version: FORMAT_VERSION,
        kind,
        native,
    };
    sidecore_image::write(&manifest, bitcode, code).map_err(Error::compiler)
}
