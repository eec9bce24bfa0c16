//! Who holds what, as locks on the bytes of one empty file.

use std::fs::{self, File, OpenOptions, Permissions};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use sidecore_abi::mailbox::{CLIENTS, ClientId};

use super::{Root, cannot_use};
use crate::Error;

const FOLDER: &str = "run/sidecore";
// First come the client slots.
const HELM: u32 = CLIENTS;
const FIRST_CHUNK: u32 = 64;

pub struct Locks {
    path: PathBuf,
    /// Holds this process's slot and memory, which are so given up at the same moment.
    holder: File,
    /// Holds nothing, and so sees the holder's locks too.
    observer: File,
}

/// The right to start and stop cores, and to claim or cancel slots. It ends on drop.
pub struct Helm {
    _file: File,
}

fn request(kind: libc::c_int, bytes: Range<u32>) -> libc::flock {
    libc::flock {
        l_type: kind as _,
        l_whence: libc::SEEK_SET as _,
        l_start: bytes.start as _,
        l_len: bytes.len() as _,
        l_pid: 0,
    }
}

fn set(file: &File, kind: libc::c_int, bytes: Range<u32>) -> bool {
    fcntl(file, FcntlArg::F_OFD_SETLK(&request(kind, bytes))).is_ok()
}

fn byte(index: u32) -> Range<u32> {
    index..index + 1
}

fn open(path: &Path) -> Result<File, Error> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    options.open(path).map_err(cannot_use(path))
}

impl Locks {
    pub fn open(root: &Root) -> Result<Self, Error> {
        let folder = root.join(FOLDER);
        fs::create_dir_all(&folder).map_err(cannot_use(&folder))?;
        let path = folder.join("locks");
        let (holder, observer) = (open(&path)?, open(&path)?);
        // The folder passes on its group. Only the file's maker can do this, and only it needs to.
        let _ = holder.set_permissions(Permissions::from_mode(0o660));
        Ok(Self {
            path,
            holder,
            observer,
        })
    }

    pub fn helm(&self) -> Result<Helm, Error> {
        // A file of its own keeps out this process's other threads too.
        let file = open(&self.path)?;
        loop {
            match fcntl(
                &file,
                FcntlArg::F_OFD_SETLKW(&request(libc::F_WRLCK, byte(HELM))),
            ) {
                Ok(_) => return Ok(Helm { _file: file }),
                Err(Errno::EINTR) => {}
                Err(cause) => return Err(cannot_use(&self.path)(cause.into())),
            }
        }
    }

    /// The end of some lock on any of `bytes`.
    fn obstacle(&self, bytes: Range<u32>) -> Option<u32> {
        let mut lock = request(libc::F_WRLCK, bytes);
        // If this fails, the request itself is left as the obstacle.
        let _ = fcntl(&self.observer, FcntlArg::F_OFD_GETLK(&mut lock));
        let end = if lock.l_len == 0 {
            u32::MAX
        } else {
            (lock.l_start + lock.l_len) as u32
        };
        (lock.l_type != libc::F_UNLCK as libc::c_short).then_some(end)
    }

    /// Whether a living process has the slot.
    pub fn is_held(&self, client: ClientId) -> bool {
        self.obstacle(byte(client.0)).is_some()
    }

    pub fn hold(&self, client: ClientId, _: &Helm) -> bool {
        set(&self.holder, libc::F_WRLCK, byte(client.0))
    }

    /// Takes the first `count` neighbouring chunks that are free, of `all`. Never waits.
    pub fn lease(&self, count: u32, all: u32) -> Option<Range<u32>> {
        let mut start = FIRST_CHUNK;
        while start.checked_add(count)? <= FIRST_CHUNK + all {
            match self.obstacle(start..start + count) {
                Some(end) => start = end,
                None if set(&self.holder, libc::F_WRLCK, start..start + count) => {
                    return Some(start - FIRST_CHUNK..start - FIRST_CHUNK + count);
                }
                // Another process was quicker.
                None => start += 1,
            }
        }
        None
    }

    pub fn give_back(&self, chunks: Range<u32>) {
        set(
            &self.holder,
            libc::F_UNLCK,
            FIRST_CHUNK + chunks.start..FIRST_CHUNK + chunks.end,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_holds_its_slot_and_memory_until_it_ends() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| Locks::open(&Root(folder.path().into())).unwrap());
        assert!(first.hold(ClientId(3), &first.helm().unwrap()));
        assert!(!second.hold(ClientId(3), &second.helm().unwrap()));
        assert!(second.is_held(ClientId(3)) && !second.is_held(ClientId(2)));

        assert_eq!(first.lease(4, 10), Some(0..4));
        assert_eq!(second.lease(2, 10), Some(4..6));
        assert_eq!(first.lease(1, 10), Some(6..7));
        assert_eq!(second.lease(4, 10), None);
        first.give_back(1..3);
        assert_eq!(second.lease(2, 10), Some(1..3));

        drop(first);
        assert!(!second.is_held(ClientId(3)));
        assert_eq!(second.lease(4, 10), Some(6..10));
    }
}
