//! The `board` device: the SoC's own DSPs, through Linux's remoteproc and rpmsg drivers.
//!
//! There is no daemon. Processes agree through [file locks](locks), which the kernel takes back
//! however a process ends, and whichever finds the cores stopped starts them.

mod commons;
mod doctor;
mod locks;
mod overlay;
mod remoteproc;
mod routes;
mod rpmsg;
mod transport;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

pub(crate) use commons::{CHUNK, Commons};
pub use doctor::{Finding, examine};
pub use overlay::overlay;
pub use routes::Route;
pub(crate) use routes::{map, map_on_chip};
pub(crate) use transport::join;

use crate::Error;

/// Where a set-up error sends a user whose rights are too few.
const GRANT_ACCESS: &str = "copy share/sidecore/90-sidecore.rules to /etc/udev/rules.d, run \
    `sudo groupadd -f sidecore && sudo usermod -aG sidecore $USER`, and reboot";

/// The root of the file system, which tests replace.
#[derive(Clone)]
pub(crate) struct Root(PathBuf);

impl Default for Root {
    fn default() -> Self {
        Self("/".into())
    }
}

impl Root {
    fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.0.join(path)
    }

    /// The entries of a folder, or none if it does not exist.
    fn list(&self, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = fs::read_dir(self.join(folder)).into_iter().flatten();
        entries.flatten().map(|it| it.path())
    }
}

/// The text of a file of sysfs, or none if it cannot be read.
fn attribute(folder: &Path, name: &str) -> String {
    let text = fs::read_to_string(folder.join(name)).unwrap_or_default();
    text.trim().into()
}

/// A file of sysfs that takes commands.
fn control(folder: &Path, name: &str) -> Result<fs::File, Error> {
    let path = folder.join(name);
    let file = fs::File::options().write(true).open(&path);
    file.map_err(cannot_use(&path))
}

fn setup(problem: impl Into<String>, fix: impl Into<String>) -> Error {
    let (problem, fix) = (problem.into(), fix.into());
    Error::Setup { problem, fix }
}

/// For `map_err`, on a file that the udev rule opens to the group.
fn cannot_use(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        let fix = match cause.kind() {
            io::ErrorKind::PermissionDenied => GRANT_ACCESS,
            _ => "`dmesg` may say why",
        };
        setup(format!("cannot use {}: {cause}", path.display()), fix)
    }
}

/// Tries again for a while, as drivers and udev do their part after the call that asks for it.
fn patiently<T, E>(mut attempt: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    const PATIENCE: Duration = Duration::from_secs(5);
    let began = Instant::now();
    loop {
        match attempt() {
            Err(_) if began.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(5)),
            outcome => return outcome,
        }
    }
}
