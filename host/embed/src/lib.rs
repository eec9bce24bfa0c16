//! Compiles OpenCL C from a build script, so that a mistake in a kernel fails `cargo build`, and the
//! program runs on a board that has no compiler.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), sidecore_embed::Error> {
//!     sidecore_embed::Kernels::new("src/scale.cl").flag("-DTAPS=8").compile()?;
//!     Ok(())
//! }
//! ```
//!
//! The program then gives `sidecore_runtime::include_kernels!("scale")` to `Program::load`.
//!
//! The compiler is the `clocl` under `SIDECORE_PREFIX`, or else the one on the `PATH`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, fs, mem};

/// One source file, and how to compile it.
#[derive(Clone, Debug)]
pub struct Kernels {
    source: PathBuf,
    device: String,
    flags: Vec<OsString>,
}

/// What a compilation made, and from what.
#[derive(Clone, Debug)]
pub struct Compiled {
    /// The binary: the source's name with the extension `out`.
    pub binary: PathBuf,
    /// The source, the headers that it includes, and the compiler.
    pub inputs: Vec<PathBuf>,
    /// The compiler's warnings.
    pub warnings: String,
}

/// Why there is no binary. It holds the compiler's messages, and shows them under `{:?}` too.
pub struct Error(String);

impl Kernels {
    /// `source` is a `.cl` file, relative to the package's root.
    pub fn new(source: impl Into<PathBuf>) -> Self {
        let for_a_pc = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|it| it == "x86_64");
        Self {
            source: source.into(),
            device: if for_a_pc { "cpu" } else { "c66x" }.into(),
            flags: Vec::new(),
        }
    }

    /// The device that gets native code, as `clocl --device` names it. The default is `cpu` in a
    /// program for x86-64, and otherwise `c66x`. Other devices need `clocl` at run time.
    pub fn device(mut self, name: impl Into<String>) -> Self {
        self.device = name.into();
        self
    }

    /// Adds one argument of `clocl`'s, such as `-DN=8`, `-Iinclude` or `-cl-fast-relaxed-math`.
    pub fn flag(mut self, flag: impl Into<OsString>) -> Self {
        self.flags.push(flag.into());
        self
    }

    /// Compiles into `OUT_DIR`. It has Cargo show the warnings, and run the script again when an
    /// input changes.
    pub fn compile(&self) -> Result<Compiled, Error> {
        let folder = env::var_os("OUT_DIR");
        let folder = folder.ok_or(Error("OUT_DIR is unset outside a build script".into()))?;
        println!("cargo::rerun-if-env-changed=SIDECORE_PREFIX");
        let compiled = self.compile_into(folder.as_ref())?;
        for input in &compiled.inputs {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        for line in compiled.warnings.lines() {
            println!("cargo::warning={line}");
        }
        Ok(compiled)
    }

    /// Compiles into a folder that exists, and tells Cargo nothing.
    pub fn compile_into(&self, folder: &Path) -> Result<Compiled, Error> {
        let name = Path::new(self.source.file_name().unwrap_or_default());
        let [binary, depfile] = ["out", "d"].map(|it| folder.join(name.with_extension(it)));
        let compiler = compiler()?;
        let mut command = Command::new(&compiler);
        command.args(["--device", &self.device]).args(&self.flags);
        command
            .arg("-o")
            .arg(&binary)
            .arg("--depfile")
            .arg(&depfile);
        let output = command.arg("--").arg(&self.source).output();
        let output = output.map_err(|cause| Error(format!("cannot run {compiler:?}: {cause}")))?;
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        if !output.status.success() {
            return Err(Error(format!("clocl failed ({})\n{said}", output.status)));
        }
        let rule = fs::read_to_string(&depfile);
        let rule = rule.map_err(|cause| Error(format!("cannot read {depfile:?}: {cause}")))?;
        Ok(Compiled {
            binary,
            inputs: prerequisites(&rule).chain([compiler]).collect(),
            warnings: said,
        })
    }
}

fn compiler() -> Result<PathBuf, Error> {
    let folders = match env::var_os("SIDECORE_PREFIX").filter(|it| !it.is_empty()) {
        Some(prefix) => vec![Path::new(&prefix).join("bin")],
        None => env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect(),
    };
    let mut candidates = folders.iter().map(|it| it.join("clocl"));
    candidates.find(|it| it.is_file()).ok_or_else(|| {
        Error(format!(
            "`clocl` is not in {folders:?}; install Sidecore's compiler, or name its prefix in SIDECORE_PREFIX"
        ))
    })
}

/// The files after the target, in the first of some rules for `make`.
fn prerequisites(rules: &str) -> impl Iterator<Item = PathBuf> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut characters = rules.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => word.extend(characters.next()),
            (' ', _) => words.push(mem::take(&mut word)),
            ('\n', _) => break,
            _ => word.push(character),
        }
    }
    words.into_iter().chain([word]).skip(1).map(PathBuf::from)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
