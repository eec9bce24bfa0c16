//! Runs clang on the source. Everything travels through pipes and anonymous files, so nothing is
//! left behind however the build ends.

pub mod c;
mod c_target;
mod dependencies;
mod files;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use nix::sys::signal::{SigHandler, Signal, signal};
use sidecore_build::options::BuildOptions;
use sidecore_build::{Dependency, Header, language};

use crate::error::{Error, Result};
use dependencies::Watch;
use files::{AnonymousFile, Overlay};

const CLANG: &str = env!("CLANG");
const CLANG_HEADERS: &str = env!("CLANG_HEADERS");
/// The directory in which clang sees the request's headers. The log never mentions it.
const EMBEDDED: &str = "/<embedded>/";
/// No header is likely to have this name, which would make the source include itself.
pub const UNNAMED_SOURCE: &str = "/<embedded>/<source>";

/// With `-O2`, clang emits the bodies of `inline` functions. It runs no passes.
const FLAGS: &str = "-cc1 -triple spir-unknown-unknown -x cl -emit-llvm-bc -o - \
    -O2 -disable-llvm-passes -disable-llvm-verifier -disable-free -discard-value-names \
    -relaxed-aliasing -fno-builtin -cl-kernel-arg-info -ferror-limit 20 -Wno-invalid-utf8 \
    -finclude-default-header -fdeclare-opencl-builtins -nostdsysteminc -nobuiltininc \
    -D__OPENCL_VERSION__=300 -U__IMAGE_SUPPORT__ -U__SPIR -U__SPIR__ -U__SPIR32 -U__SPIR32__";

pub struct Source<'a> {
    pub name: &'a Path,
    pub text: &'a [u8],
    pub headers: &'a [Header],
}

/// What a reply says besides its outcome.
#[derive(Default)]
pub struct Notes {
    pub log: String,
    pub dependencies: Option<Vec<Dependency>>,
}

/// Gives bitcode.
pub fn compile(source: &Source, options: &BuildOptions, notes: &mut Notes) -> Result<Vec<u8>> {
    notes.dependencies = None;
    let watch = Watch::start();
    let cannot_run = |cause| Error::compiler(format!("cannot run {CLANG}: {cause}"));
    let (output, included) = run_clang(source, options).map_err(cannot_run)?;
    notes.log += &String::from_utf8_lossy(&output.stderr).replace(EMBEDDED, "");
    match output.status.code() {
        Some(0) => {}
        Some(1) => return Err(Error::program("the source does not compile")),
        _ => return Err(Error::compiler(format!("clang failed: {}", output.status))),
    }
    notes.dependencies = watch.finish(source, options, &included);
    Ok(output.stdout)
}

/// Also gives clang's list of the files that were included.
fn run_clang(source: &Source, options: &BuildOptions) -> io::Result<(Output, Vec<u8>)> {
    let overlay = Overlay::new(source)?;
    let included = AnonymousFile::new(&[])?;
    let (major, minor) = options.version.unwrap_or((1, 2));
    let supported = [language::EXTENSIONS, language::FEATURES].concat();

    let mut clang = Command::new(CLANG);
    clang.args(FLAGS.split_whitespace());
    clang.arg(format!("-cl-std=CL{major}.{minor}"));
    clang.arg(format!("-cl-ext=-all,+{}", supported.join(",+")));
    clang.arg(format!("-fmacro-prefix-map={EMBEDDED}="));
    clang.args(["-internal-isystem", CLANG_HEADERS]);
    clang.args(["-iquote", EMBEDDED, "-iquote", ".", "-I", EMBEDDED]);
    clang.args(["-ivfsoverlay", &overlay.path()]);
    clang.args(["-header-include-file", &included.path()]);
    clang.args(["-sys-header-deps", "-fshow-skipped-includes"]);
    // Existing kernels count on these being the warnings that they were in earlier compilers.
    let strict = options.clang_flags.contains(&"-Werror");
    clang.args((!strict).then_some("-Wno-error=incompatible-pointer-types"));
    clang.args(&options.clang_flags);
    clang.args(options.relaxations.iter().map(|it| it.option()));
    clang.args(options.debug.then_some("-debug-info-kind=line-tables-only"));
    // Joined to its flag, or made a path, nothing that the user wrote can pass for another flag.
    clang.args(options.macros.iter().map(|it| joined("-D", it)));
    clang.args(include_directories(options).map(|it| joined("-I", it.as_os_str())));
    clang.arg(unmistakable(source.name));

    reap_children()?;
    Ok((clang.output()?, included.read()?))
}

fn include_directories(options: &BuildOptions) -> impl Iterator<Item = PathBuf> {
    options
        .include_directories
        .iter()
        .map(|it| unmistakable(it))
}

fn unmistakable(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'=' | b'@' | b'$', ..] => Path::new(".").join(path),
        _ => path.into(),
    }
}

fn joined(flag: &str, value: &OsStr) -> OsString {
    [flag.as_ref(), value].into_iter().collect()
}

/// An application that ignores SIGCHLD passes that on, and clang's status would be lost.
#[allow(unsafe_code)]
fn reap_children() -> nix::Result<()> {
    // SAFETY: the default disposition runs no handler.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }.map(drop)
}
