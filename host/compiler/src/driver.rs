//! Answers a request, whether it comes from the runtime or from the command line.

use std::path::Path;

use sidecore_abi::kernel;
use sidecore_build::options::{BuildOptions, LinkOptions};
use sidecore_build::{Header, Reply, Request, Step, language};
use sidecore_image::{FORMAT_VERSION, Kind, Manifest, Native};
use sidecore_llvm::Module;

use crate::error::{Error, Result};
use crate::frontend::{self, Notes, Source};
use crate::pipeline::{self, Listings};
use crate::portable;

/// `source_name` is what diagnostics call the request's source, and where it seems to lie.
pub fn answer(request: &Request, source_name: &Path, listings: Option<&mut Listings>) -> Reply {
    let mut notes = Notes {
        log: String::new(),
        dependencies: Some(Vec::new()),
    };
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
    let outcome = outcome.map(Into::into).map_err(|error| {
        let error = located(&error, request, source_name).unwrap_or(error);
        notes.log += &format!("error: {}\n", error.message.trim_end());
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
    let mut compile = |text: &[u8], headers: &[Header]| {
        let options = BuildOptions::parse(&request.options)?;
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
        portable::from_clang(&frontend::compile(&source, &options, notes)?, &options)
    };
    Ok(match &request.step {
        Step::Build { source } => (compile(source, &[])?, Kind::Executable),
        Step::Compile { source, headers } => (compile(source, headers)?, Kind::Object),
        Step::Import { bitcode } => (portable::from_binary(bitcode)?, Kind::Object),
        Step::Rebuild { binary } => {
            let options = BuildOptions::parse(&request.options)?;
            let module = portable::from_binary(binary)?;
            portable::apply(&module, &options);
            (module, Kind::Executable)
        }
        Step::Link { binaries } => {
            let options = LinkOptions::parse(&request.options)?;
            let module = portable::link(binaries, &options)?;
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
    let bitcode = module.bitcode();
    let target = request.target;
    let compile = || pipeline::compile(module, target, listings);
    let (kernels, code) = (kind == Kind::Executable)
        .then(compile)
        .transpose()?
        .unzip();
    let manifest = Manifest {
        version: FORMAT_VERSION,
        kind,
        native: kernels.map(|kernels| Native {
            target,
            abi: kernel::VERSION,
            kernels,
        }),
    };
    sidecore_image::write(&manifest, &bitcode, code.as_deref()).map_err(Error::compiler)
}
