//! Finds the files that `make install` puts beside this code.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs, mem};

use nix::libc;
use sidecore_board::Board;

use crate::{Error, host, system};

const COMMAND: &str = "bin/sidecore";

/// SIDECORE_PREFIX; else the nearest prefix above the file that this code was loaded from; else
/// the prefix of the `sidecore` on the PATH.
static PREFIX: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    if let Some(prefix) = host::variable("SIDECORE_PREFIX") {
        return std::path::absolute(prefix).ok();
    }
    let above = |file: PathBuf| {
        let file = file.canonicalize().ok()?;
        // Far enough for `lib/<triple>/libsidecore.so`.
        let mut folders = file.ancestors().skip(2).take(2);
        folders
            .find(|it| it.join(COMMAND).is_file())
            .map(Path::to_owned)
    };
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|folder| folder.join("sidecore"));
    let ours = own_file().into_iter().chain(env::current_exe());
    ours.chain(on_path).find_map(above)
});

/// The `sidecore` command, which hosts simulated cores.
pub fn command() -> Result<PathBuf, Error> {
    find(COMMAND.as_ref())
}

pub fn compiler() -> Result<PathBuf, Error> {
    find("bin/clocl".as_ref())
}

pub fn firmware(name: &str) -> Result<PathBuf, Error> {
    let file = Path::new("share/sidecore/firmware").join(name);
    find(&file).map_err(|missing| match (&*PREFIX, command()) {
        // As after `cargo install`, which builds programs only.
        (Some(prefix), Ok(_)) => Error::Setup {
            problem: format!("the firmware `{}` is missing", prefix.join(file).display()),
            fix: format!(
                "run `make install-firmware PREFIX={}` in the sources of Sidecore {}, or copy that \
                 folder from the release's tarball",
                prefix.display(),
                env!("CARGO_PKG_VERSION")
            ),
        },
        _ => missing,
    })
}

/// The C66x image that the board names, fitted to it. For a board that is shipped, that changes nothing.
pub fn c66x_firmware(board: &Board) -> Result<Vec<u8>, Error> {
    let linux = (board.linux.as_ref()).ok_or_else(|| Error::NoLinux(board.name.clone()))?;
    let mut image = fs::read(firmware(&linux.firmware)?).map_err(system("read the firmware"))?;
    sidecore_image::firmware::configure(&mut image, board)?;
    Ok(image)
}

fn find(relative: &Path) -> Result<PathBuf, Error> {
    match PREFIX.as_ref().map(|prefix| prefix.join(relative)) {
        Some(path) if path.is_file() => Ok(path),
        missing => Err(Error::NotInstalled(missing.unwrap_or(relative.into()))),
    }
}

/// The shared library or program that holds this function.
fn own_file() -> Option<PathBuf> {
    // SAFETY: `Dl_info` is plain data. `dladdr` only reads the address, and the name that it gives
    // lives as long as this code is loaded.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let found = libc::dladdr(own_file as *const _, &raw mut info) != 0;
        let name = (found && !info.dli_fname.is_null()).then(|| CStr::from_ptr(info.dli_fname))?;
        Some(OsStr::from_bytes(name.to_bytes()).into())
    }
}
