//! Runs clang on the source. Everything travels through memory and anonymous files, so nothing is
//! left behind however the build ends.

pub mod c;
mod dependencies;
mod dialect;
mod files;
mod target;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, io};

use sidecore_build::options::BuildOptions;
use sidecore_build::{Dependency, Header, language};
use sidecore_clang::{File, Output};

use crate::error::{Error, Result};
use dependencies::Watch;
use dialect::Dialect;
use files::{AnonymousFile, Overlay};

const CLANG: &str = env!("CLANG");
/// `make install` copies these, since the machine that runs `clocl` need not have clang.
static CLANG_HEADERS: LazyLock<String> = LazyLock::new(|| {
    let installed = || {
        let program = env::current_exe().ok()?;
        let folder = program.ancestors().nth(2)?.join("share/sidecore/clang");
        Some(folder.to_str()?.to_owned()).filter(|_| folder.is_dir())
    };
    installed().unwrap_or_else(|| env!("CLANG_HEADERS").into())
});
/// The files of `include/`.
const HEADERS: &[File] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));
/// The directory in which clang sees the request's headers. The log never mentions it.
const EMBEDDED: &str = "/<embedded>/";
/// No header is likely to have this name, which would make the source include itself.
pub const UNNAMED_SOURCE: &str = "/<embedded>/<source>";

/// With `-O2`, clang emits the bodies of `inline` functions. It runs no passes.
const FLAGS: &str =
    "-O2 -disable-free -relaxed-aliasing -fno-builtin -ferror-limit 20 -Wno-invalid-utf8";
const OPENCL_FLAGS: &str = "-triple spir-unknown-unknown -x cl -cl-kernel-arg-info \
    -fdeclare-opencl-builtins -nostdsysteminc -nobuiltininc \
    -D__TI_OCL -D__TI_OCL_VERSION=0x01020002U -D__TI_LLVM__ \
    -D__OPENCL_VERSION__=300 -U__IMAGE_SUPPORT__ -U__SPIR -U__SPIR__ -U__SPIR32 -U__SPIR32__";

pub struct Source<'a> {
    pub name: &'a Path,
    pub text: &'a [u8],
    pub headers: &'a [Header],
}

/// What a reply says besides its outcome.
pub struct Notes {
    pub log: String,
    pub dependencies: Option<Vec<Dependency>>,
}

impl Default for Notes {
    fn default() -> Self {
        Self {
            log: String::new(),
            dependencies: Some(Vec::new()),
        }
    }
}

impl Notes {
    pub fn depend_on(&mut self, more: Option<Vec<Dependency>>) {
        let both = self.dependencies.take().zip(more);
        self.dependencies = both.map(|(known, more)| [known, more].concat());
    }
}

/// Gives the bitcode of OpenCL C.
pub fn compile(source: &Source, options: &BuildOptions, notes: &mut Notes) -> Result<Vec<u8>> {
    let run = |dialect| run_clang(source, options, dialect);
    watched(source, options, notes, || {
        dialect::first_that_fits(options, run)
    })
}

/// Gives the bitcode of C that kernels call.
pub fn compile_c(source: &Source, options: &BuildOptions, notes: &mut Notes) -> Result<Vec<u8>> {
    watched(source, options, notes, || {
        run_clang(source, options, Dialect::C)
    })
}

fn watched(
    source: &Source,
    options: &BuildOptions,
    notes: &mut Notes,
    run: impl FnOnce() -> io::Result<Attempt>,
) -> Result<Vec<u8>> {
    let watch = Watch::start();
    let attempt = run().map_err(|cause| Error::compiler(format!("cannot run clang: {cause}")))?;
    notes.log += &attempt
        .log
        .replace(EMBEDDED, "")
        .replace(target::OWN_HEADERS, "");
    let is_done = attempt.bitcode.is_some();
    notes.depend_on(
        is_done
            .then(|| watch.finish(source, options, &attempt.included))
            .flatten(),
    );
    (attempt.bitcode).ok_or_else(|| Error::program("the source does not compile"))
}

/// One run of clang.
struct Attempt {
    bitcode: Option<Vec<u8>>,
    log: String,
    /// Its list of the files that were included.
    included: Vec<u8>,
}

fn run_clang(source: &Source, options: &BuildOptions, dialect: Dialect) -> io::Result<Attempt> {
    let overlay = Overlay::new(source)?;
    let included = AnonymousFile::new(&[])?;
    let own = match dialect {
        Dialect::C => c::flags_for_kernels(options),
        _ => opencl_flags(options),
    };
    let fixed = [FLAGS, target::MACROS]
        .into_iter()
        .flat_map(str::split_whitespace);
    let mut arguments = Vec::from_iter(fixed.chain(own.iter().map(|it| &**it)).map(OsString::from));
    let mut add = |more: &[&str]| arguments.extend(more.iter().map(OsString::from));
    add(&[&format!("-fmacro-prefix-map={EMBEDDED}=")]);
    add(&system_includes());
    add(&[&format!("-fdebug-prefix-map={EMBEDDED}=")]);
    add(&["-fdebug-compilation-dir=."]);
    // The parser runs out of stack before it reaches its own limit.
    add(&["-fbracket-depth", "1000"]);
    add(&["-iquote", EMBEDDED, "-iquote", ".", "-I", EMBEDDED]);
    add(&["-ivfsoverlay", &overlay.path()]);
    add(&["-header-include-file", &included.path()]);
    add(&["-sys-header-deps", "-fshow-skipped-includes"]);
    add(options
        .debug
        .then_some("-debug-info-kind=line-tables-only")
        .as_slice());
    arguments.extend(dialect.flags().into_iter().map(OsString::from));
    // Joined to its flag, or made a path, nothing that the user wrote can pass for another flag.
    arguments.extend(options.macros.iter().map(|it| joined("-D", it)));
    arguments.extend(include_directories(options).map(|it| joined("-I", it.as_os_str())));
    for header in &options.preincludes {
        arguments.extend(["-include".into(), unmistakable(header).into()]);
    }
    arguments.push(unmistakable(source.name).into());
    let Output { bitcode, log } = sidecore_clang::compile(&arguments, HEADERS, dialect.into())?;
    Ok(Attempt {
        bitcode,
        log: String::from_utf8_lossy(&log).into(),
        included: included.read()?,
    })
}

fn opencl_flags(options: &BuildOptions) -> Vec<String> {
    let (major, minor) = options.version.unwrap_or((1, 2));
    let supported = [language::EXTENSIONS, language::FEATURES].concat();
    // Existing kernels count on these being the warnings that they were in earlier compilers.
    let strict = options.clang_flags.contains(&"-Werror");
    let flags = (OPENCL_FLAGS.split_whitespace())
        .chain((!strict).then_some("-Wno-error=incompatible-pointer-types"))
        .chain(options.clang_flags.iter().copied())
        .chain(options.relaxations.iter().map(|it| it.option()));
    let language = [
        format!("-cl-std=CL{major}.{minor}"),
        format!("-cl-ext=-all,+{}", supported.join(",+")),
        "-include".into(),
        standard_header(),
    ];
    flags.map(String::from).chain(language).collect()
}

/// By its name alone, clang would first look for it among the user's files.
fn standard_header() -> String {
    format!("{}/opencl-c-base.h", *CLANG_HEADERS)
}

fn system_includes() -> [&'static str; 4] {
    let flag = "-internal-isystem";
    [flag, &CLANG_HEADERS, flag, target::OWN_HEADERS]
}

/// TI's makefiles name the folders of its own headers, which only its compilers can read.
fn include_directories(options: &BuildOptions) -> impl Iterator<Item = PathBuf> {
    let tis_own = [["c6x.h", "stdio.h"], ["clc.h", "dsp_c.h"]];
    let is_tis = move |folder: &Path| {
        (tis_own.iter()).any(|names| names.iter().all(|it| folder.join(it).exists()))
    };
    let directories = options.include_directories.iter();
    (directories.filter(move |it| !is_tis(it))).map(|it| unmistakable(it))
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
