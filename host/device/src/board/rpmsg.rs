//! The doorbells: an endpoint of `rpmsg_char` for each core.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use sidecore_abi::CoreId;
use sidecore_abi::mailbox::ClientId;
use sidecore_abi::remoteproc::{self, ANY_ADDRESS, Call, Name, SERVICE, SERVICE_ADDRESS};
use zerocopy::IntoBytes;

use super::remoteproc::Remoteproc;
use super::{Root, attribute, cannot_use, patiently, setup};
use crate::Error;

const CLASS: &str = "sys/class/rpmsg";
const LOAD_DRIVERS: &str = "run `sudo modprobe -a virtio_rpmsg_bus rpmsg_char rpmsg_ctrl`";

/// Linux's `struct rpmsg_endpoint_info`.
#[repr(C)]
struct EndpointInfo {
    name: Name,
    source: u32,
    destination: u32,
}

nix::ioctl_write_ptr!(create_endpoint, 0xb5, 1, EndpointInfo);

/// One client's endpoints, in the order of the cores.
pub struct Endpoints {
    client: ClientId,
    files: Vec<File>,
}

impl Endpoints {
    pub fn open(root: &Root, cores: &[Remoteproc], client: ClientId) -> Result<Self, Error> {
        // Endpoints outlive their makers. Named after slots, they are used again and never pile up.
        let name = format!("{SERVICE}-{}", client.0);
        let open = |core| {
            let endpoint = || {
                node(root, core, |it| {
                    attribute(it, "name") == name && !is_control(it)
                })
            };
            if endpoint().is_none() {
                create(root, core, &name)?;
            }
            patiently(|| open_node(endpoint()))
        };
        let files = cores.iter().map(open).collect::<Result<_, _>>()?;
        Ok(Self { client, files })
    }

    /// A core with no room for the call has others to wake it, and one that is gone is reported by
    /// [`Self::listen`].
    pub fn call(&self, core: CoreId, start: bool) {
        let (client, start) = (self.client.0, start.into());
        let _ = (&self.files[core.index()]).write(Call { client, start }.as_bytes());
    }

    /// Waits for a ring, for `also` to be readable or for the time to pass. Gives the cores whose
    /// endpoints Linux has closed, as it does when it stops or recovers them.
    pub fn listen(&self, also: Option<BorrowedFd>, time: Option<Duration>) -> Vec<CoreId> {
        let files = self.files.iter().map(File::as_fd).chain(also);
        let mut polled: Vec<_> = files.map(|it| PollFd::new(it, PollFlags::POLLIN)).collect();
        let time = time.and_then(|it| PollTimeout::try_from(it).ok());
        // A signal only ends the wait early.
        let _ = poll(&mut polled, time);
        let is_closed = |mut file: &File| loop {
            match file.read(&mut [0; 16]) {
                Ok(1..) => {}
                Ok(0) => return true,
                Err(cause) => {
                    return !matches!(
                        cause.kind(),
                        io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted
                    );
                }
            }
        };
        let cores = (0..).map(CoreId).zip(self.files.iter().zip(polled));
        let closed =
            cores.filter(|(_, (file, polled))| polled.any() == Some(true) && is_closed(file));
        closed.map(|(core, _)| core).collect()
    }
}

fn is_control(folder: &Path) -> bool {
    folder
        .file_name()
        .is_some_and(|it| it.as_encoded_bytes().starts_with(b"rpmsg_ctrl"))
}

/// The device node of one of a core's rpmsg devices.
fn node(root: &Root, core: &Remoteproc, wanted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut folders = root.list(CLASS).filter_map(|it| it.canonicalize().ok());
    let folder = folders.find(|it| it.starts_with(&core.folder) && wanted(it))?;
    Some(root.join("dev").join(folder.file_name()?))
}

fn open_node(path: Option<PathBuf>) -> Result<File, Error> {
    let path = path.ok_or_else(|| setup("a running core has no rpmsg device", LOAD_DRIVERS))?;
    let mut options = OpenOptions::new();
    options
        .read(true)
        .write(true)
        .custom_flags(libc::O_NONBLOCK);
    options.open(&path).map_err(cannot_use(&path))
}

fn create(root: &Root, core: &Remoteproc, name: &str) -> Result<(), Error> {
    let control = patiently(|| open_node(node(root, core, is_control)))?;
    let info = EndpointInfo {
        name: remoteproc::name(name),
        source: ANY_ADDRESS.0,
        destination: SERVICE_ADDRESS,
    };
    // SAFETY: the driver only reads the record, which has its layout.
    let created = unsafe { create_endpoint(control.as_raw_fd(), &raw const info) };
    created
        .map(drop)
        .map_err(crate::system("create an rpmsg endpoint"))
}

/// Linux loads these by itself only if udev runs.
pub fn check_drivers(root: &Root) -> Result<(), Error> {
    let drivers = [
        "virtio/drivers/virtio_rpmsg_bus",
        "rpmsg/drivers/rpmsg_chrdev",
        "rpmsg/drivers/rpmsg_ctrl",
    ];
    match drivers
        .iter()
        .all(|it| root.join("sys/bus").join(it).exists())
    {
        true => Ok(()),
        false => Err(setup(
            "Linux's rpmsg drivers are not all loaded",
            LOAD_DRIVERS,
        )),
    }
}
