//! Finds, starts and stops cores through remoteproc's files in sysfs.

use std::env;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use sidecore_board::{Board, Linux};
use sidecore_image::firmware;

use super::{Root, attribute, cannot_use, control, patiently, setup};
use crate::Error;

/// In the order that Linux searches them.
const FIRMWARE_FOLDERS: [&str; 2] = ["lib/firmware/updates", "lib/firmware"];
const TAKE_CORES: &str = "SIDECORE_TAKE_CORES";

pub struct Remoteproc {
    /// Its real path, under which lie those of its rpmsg devices.
    pub folder: PathBuf,
    name: String,
    firmware: String,
}

impl Remoteproc {
    /// Linux numbers them in the order that it happens to find them, so they go by name.
    pub fn find(root: &Root, linux: &Linux, name: &str) -> Result<Self, Error> {
        let mut folders = root.list("sys/class/remoteproc");
        let folder = folders.find(|it| attribute(it, "name") == name);
        let driver = if linux.code.is_some() {
            "omap"
        } else {
            "keystone"
        };
        let folder = folder.and_then(|it| it.canonicalize().ok()).ok_or_else(|| {
            setup(
                format!("Linux has no remoteproc called {name}"),
                format!("run `sudo modprobe {driver}_remoteproc`, and check that the device tree enables that node"),
            )
        })?;
        let core = Self {
            folder,
            name: name.into(),
            firmware: linux.firmware.clone(),
        };
        control(&core.folder, "state")?;
        Ok(core)
    }

    fn write(&self, name: &str, value: &str) -> Result<(), Error> {
        let written = control(&self.folder, name)?.write_all(value.as_bytes());
        written.map_err(cannot_use(&self.folder.join(name)))
    }

    fn state(&self) -> String {
        attribute(&self.folder, "state")
    }

    fn has_our_firmware(&self) -> bool {
        attribute(&self.folder, "firmware") == self.firmware
    }

    pub fn runs_our_firmware(&self) -> bool {
        self.state() == "running" && self.has_our_firmware()
    }

    pub fn check_is_free(&self) -> Result<(), Error> {
        let is_granted = env::var_os(TAKE_CORES).is_some_and(|it| it == "1");
        if is_granted || self.has_our_firmware() || self.state() == "offline" {
            return Ok(());
        }
        let (theirs, folder) = (attribute(&self.folder, "firmware"), self.folder.display());
        Err(setup(
            format!("{} is running other firmware, {theirs}", self.name),
            format!("run `echo stop | sudo tee {folder}/state`, or set {TAKE_CORES}=1"),
        ))
    }

    /// Linux counts starts, and wants as many stops.
    pub fn stop(&self) -> Result<(), Error> {
        self.check_is_free()?;
        patiently(|| {
            match &*self.state() {
                "offline" => return Ok(()),
                // It refuses to stop a core that it has not recovered.
                "crashed" => self.write("recovery", "recover")?,
                _ => self.write("state", "stop")?,
            }
            match self.state() {
                state if state == "offline" => Ok(()),
                state => Err(Error::Stopped(format!("{} stays {state}", self.name))),
            }
        })
    }

    pub fn start(&self) -> Result<(), Error> {
        if !self.has_our_firmware() {
            self.write("firmware", &self.firmware)?;
        }
        self.write("state", "start")
    }
}

/// An image for another board would write to memory that is not set aside for it.
pub fn check_firmware(root: &Root, board: &Board, linux: &Linux) -> Result<PathBuf, Error> {
    let name = Path::new(&linux.firmware);
    let mut paths = FIRMWARE_FOLDERS.iter().map(|it| root.join(it).join(name));
    let usual = Path::new("/lib/firmware").join(name);
    let path = paths.find(|it| it.exists());
    let fix = format!(
        "run `sidecore board firmware | sudo tee {} >/dev/null`",
        path.as_ref().unwrap_or(&usual).display()
    );
    let path = path.ok_or_else(|| setup(format!("{} is missing", usual.display()), &fix))?;
    let image = fs::read(&path).map_err(cannot_use(&path))?;
    let mut fitted = image.clone();
    match firmware::configure(&mut fitted, board) {
        Ok(()) if fitted == image => Ok(path),
        Ok(()) => Err(setup(
            format!("{} was made for another board file", path.display()),
            fix,
        )),
        Err(cause) => Err(setup(format!("{}: {cause}", path.display()), fix)),
    }
}
