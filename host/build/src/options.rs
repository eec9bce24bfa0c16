//! The build and link options of the OpenCL specification.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use crate::language;

/// Says which option is wrong, and how.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidOptions(String);

type Result<T> = std::result::Result<T, InvalidOptions>;

fn invalid(message: impl Into<String>) -> InvalidOptions {
    InvalidOptions(message.into())
}

/// What the runtime adds for a device that does not report doubles. `cl_khr_fp64` must stay defined,
/// or clang would not declare their built-ins.
pub const HIDE_DOUBLES: &str = "-U__opencl_c_fp64";

pub const CREATE_LIBRARY: &str = "-create-library";
pub const ENABLE_LINK_OPTIONS: &str = "-enable-link-options";
pub const REPORT_LOOPS: &str = "-cl-report-loops";

/// Programs pass whole tables with `-D`.
const MAX_BYTES: usize = 16 << 20;

/// What the runtime adds to a build or a link for SIDECORE_CHECK.
pub const CHECK: &str = "-sidecore-check";

pub fn asks_for_checks(options: &OsStr) -> bool {
    split(options).is_ok_and(|mut words| words.any(|it| it == CHECK))
}

/// Has `a * b + c` rounded twice, as on the C66x. It also applies to a binary that is built again.
pub const NO_FUSING: &str = "-ffp-contract=off";

/// Options that clang's front end takes under the same name.
const FOR_CLANG: &[&str] = &[
    HIDE_DOUBLES,
    NO_FUSING,
    "-w",
    "-Werror",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-single-precision-constant",
    "-cl-uniform-work-group-size",
];

/// Permissions that no device needs, and requests that are always met.
const WITHOUT_EFFECT: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-no-subgroup-ifp",
    "-cl-strict-aliasing",
    "-spir-std=1.2",
    // TI's runtime passes these on to its `clocl`.
    "-a",
    "--alias",
    "-k",
    "--keep",
];

/// How the names of C, objects and archives end. TI also has `.ae66`, `.oe66` and their like.
const LINKED_FILES: &[&str] = &[".c", ".obj", ".o", ".a", ".lib", "66", "674", "64P"];

fn is_linked_file(word: &str) -> bool {
    let has_ending = LINKED_FILES.iter().any(|it| word.ends_with(it));
    has_ending && word.contains('.') && !word.starts_with('-')
}

/// What may be assumed of floating-point numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relaxation {
    NoSignedZeros,
    Unsafe,
    Finite,
    Fast,
}

impl Relaxation {
    pub fn option(self) -> &'static str {
        match self {
            Self::NoSignedZeros => "-cl-no-signed-zeros",
            Self::Unsafe => "-cl-unsafe-math-optimizations",
            Self::Finite => "-cl-finite-math-only",
            Self::Fast => "-cl-fast-relaxed-math",
        }
    }

    pub fn parse(word: &str) -> Option<Self> {
        // Version 1.2 of the specification spells the link option this way.
        let word = word.replace("zeroes", "zeros");
        let all = [Self::NoSignedZeros, Self::Unsafe, Self::Finite, Self::Fast];
        all.into_iter().find(|it| it.option() == word)
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct BuildOptions {
    /// Each is `NAME` or `NAME=TEXT`.
    pub macros: Vec<OsString>,
    pub include_directories: Vec<PathBuf>,
    /// The headers that are read before the source. Only `cl6x` has an option for them.
    pub preincludes: Vec<PathBuf>,
    /// C, objects and archives to link.
    pub files: Vec<PathBuf>,
    pub version: Option<(u32, u32)>,
    pub clang_flags: Vec<&'static str>,
    pub relaxations: Vec<Relaxation>,
    pub unoptimised: bool,
    pub debug: bool,
    pub argument_info: bool,
    /// Whether the log says how each loop was scheduled, and on which line it is.
    pub reports_loops: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct LinkOptions {
    pub create_library: bool,
    /// Whether the options of a later link may change the library.
    pub enable_link_options: bool,
    /// C, objects and archives to link.
    pub files: Vec<PathBuf>,
    pub relaxations: Vec<Relaxation>,
}

impl BuildOptions {
    pub fn parse(text: &OsStr) -> Result<Self> {
        let mut options = Self::default();
        let mut words = split(text)?;
        while let Some(word) = words.next() {
            let mut value = |flag: &str| match &word.as_bytes()[flag.len()..] {
                [] => (words.next().filter(|it| !it.is_empty()))
                    .ok_or_else(|| invalid(format!("`{flag}` needs a value"))),
                joined => Ok(OsStr::from_bytes(joined).to_owned()),
            };
            match &*word.to_string_lossy() {
                it if it.starts_with("-D") => options.macros.push(value("-D")?),
                it if it.starts_with("-I") => options.include_directories.push(value("-I")?.into()),
                "-x" if value("-x")? == "spir" => {}
                "-cl-opt-disable" => options.unoptimised = true,
                "-g" | "-s" | "--debug" | "--symbols" | CHECK => options.debug = true,
                REPORT_LOOPS => (options.reports_loops, options.debug) = (true, true),
                "-cl-kernel-arg-info" => options.argument_info = true,
                it if WITHOUT_EFFECT.contains(&it) => {}
                it if is_linked_file(it) => options.files.push(word.clone().into()),
                it => {
                    if let Some(version) = it.strip_prefix("-cl-std=") {
                        options.version = Some(language_version(version)?);
                    } else if let Some(flag) = FOR_CLANG.iter().find(|flag| **flag == it) {
                        options.clang_flags.push(flag);
                    } else {
                        options.relaxations.push(relaxation(it, "build")?);
                    }
                }
            }
        }
        Ok(options)
    }
}

impl LinkOptions {
    pub fn parse(text: &OsStr) -> Result<Self> {
        let mut options = Self::default();
        for word in split(text)? {
            match &*word.to_string_lossy() {
                CREATE_LIBRARY => options.create_library = true,
                ENABLE_LINK_OPTIONS => options.enable_link_options = true,
                "-cl-denorms-are-zero" | "-cl-no-subgroup-ifp" | REPORT_LOOPS | CHECK => {}
                it if is_linked_file(it) => options.files.push(word.clone().into()),
                it => options.relaxations.push(relaxation(it, "link")?),
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(invalid("`-enable-link-options` needs `-create-library`"));
        }
        Ok(options)
    }
}

fn split(text: &OsStr) -> Result<impl Iterator<Item = OsString>> {
    if text.len() > MAX_BYTES {
        return Err(invalid("the options are longer than 16 MiB"));
    }
    let words = shlex::bytes::split(text.as_bytes());
    let words = words.ok_or_else(|| invalid("the options end inside quotes or an escape"))?;
    Ok(words.into_iter().map(OsString::from_vec))
}

fn relaxation(word: &str, step: &str) -> Result<Relaxation> {
    Relaxation::parse(word).ok_or_else(|| invalid(format!("unknown {step} option `{word}`")))
}

fn language_version(name: &str) -> Result<(u32, u32)> {
    let named = |(major, minor): &&(u32, u32)| name == format!("CL{major}.{minor}");
    match language::VERSIONS.iter().find(named) {
        Some(version) => Ok(*version),
        // The specification knows the option, so it is the build that fails.
        None if name == "CL2.0" => Ok((2, 0)),
        None => Err(invalid(format!("unknown language version `{name}`"))),
    }
}
