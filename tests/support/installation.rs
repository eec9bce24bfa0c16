//! The installation under test, and altered copies of it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use crate::{Run, Verdict, start};

pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// A file of `tests/programs/ti`.
pub fn ti_sample(name: &str) -> PathBuf {
    repository().join("tests/programs/ti").join(name)
}

/// Where `make stage` installs.
pub fn stage() -> &'static Path {
    Path::new(env!("SIDECORE_PREFIX"))
}

/// Runs one of the staged programs.
pub fn installed(program: &str) -> Command {
    Command::new(stage().join("bin").join(program))
}

/// The staged folder that takes the place of TI OpenCL.
pub fn ti_root() -> PathBuf {
    stage().join("lib/sidecore/ti")
}

/// A copy of the staged installation in the test's folder.
pub struct Installation(PathBuf);

impl Installation {
    pub fn without_compiler() -> Verdict<Self> {
        let prefix = path::absolute("copied prefix")?;
        fs::create_dir_all(prefix.join("bin"))?;
        Command::new("cp")
            .current_dir(stage())
            .args(["--recursive", "--parents", "bin/sidecore", "etc", "lib", "share"])
            .arg(&prefix)
            .run();
        let library = format!("{}\n", prefix.join("lib/libsidecore.so").display());
        fs::write(prefix.join("etc/OpenCL/vendors/sidecore.icd"), library)?;
        Ok(Self(prefix))
    }

    /// A copy whose compiler first runs some shell commands, in the test's folder.
    pub fn with_compiler_prologue(commands: &str) -> Verdict<Self> {
        let copy = Self::without_compiler()?;
        let script = format!(
            "#!/bin/sh\ncd '{}'\necho >>compilations\n{commands}\nexec '{}' \"$@\"\n",
            path::absolute(".")?.display(),
            stage().join("bin/clocl").display(),
        );
        let compiler = copy.0.join("bin/clocl");
        fs::write(&compiler, script)?;
        fs::set_permissions(compiler, Permissions::from_mode(0o755))?;
        Ok(copy)
    }

    /// A copy that counts its [`compilations`](Self::compilations).
    pub fn counting() -> Verdict<Self> {
        Self::with_compiler_prologue("")
    }

    /// How often the compiler has been started.
    pub fn compilations(&self) -> usize {
        fs::read("compilations").map_or(0, |lines| lines.len())
    }

    /// What OCL_ICD_VENDORS must be for this copy.
    pub fn vendors(&self) -> PathBuf {
        self.0.join("etc/OpenCL/vendors")
    }

    /// Like [`start`], with this copy as the application's OpenCL.
    pub fn start<F>(&self, application: F) -> Command {
        let mut command = start(application);
        command.env("OCL_ICD_VENDORS", self.vendors());
        command
    }
}
