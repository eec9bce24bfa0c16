//! Successful builds on disk, shared by all of a user's processes.
//!
//! An entry is named by a hash of the request and of the compiler's identity. It holds a checksum
//! and the reply, which lists the files that the build read. One that is not whole fails its
//! checksum, so there are no locks and no temporary files, and any trouble is only a miss.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::libc::O_NONBLOCK;
use nix::unistd::geteuid;
use sidecore_build::{Dependency, Message, Reply};
use sidecore_device::host;

/// Small entries are spread over 256 folders, and the others share one. Bounding each folder bounds
/// the cache to 512 MiB with no need to look at all of it.
const SMALL_ENTRY: u64 = 256 << 10;
const SMALL_FOLDER: u64 = 1 << 20;
const LARGE_FOLDER: u64 = 256 << 20;

pub struct Entry {
    /// Where it is if it is small, and if it is not.
    paths: [PathBuf; 2],
}

impl Entry {
    pub fn new(compiler: &Path, request: &[u8]) -> Option<Self> {
        let root = host::variable("SIDECORE_CACHE_DIR").map(PathBuf::from);
        let root = root.or_else(|| Some(dirs::cache_dir()?.join("sidecore")))?;
        let identity = Dependency::identify(compiler).encode();
        let key = blake3::Hasher::new()
            .update(&identity)
            .update(request)
            .finalize()
            .to_hex();
        let builds = root.join("builds");
        let small = builds.join(&key[..2]).join(&key[2..]);
        let paths = [small, builds.join("large").join(&*key)];
        Some(Self { paths })
    }

    pub fn read(&self) -> Option<Reply> {
        self.paths.iter().find_map(|path| Self::read_from(path))
    }

    fn read_from(path: &Path) -> Option<Reply> {
        let mut options = File::options();
        let mut file = options
            .read(true)
            .custom_flags(O_NONBLOCK)
            .open(path)
            .ok()?;
        // An entry is code that will be run, so it must not be another user's.
        let facts = file.metadata().ok()?;
        if !facts.is_file() || facts.uid() != geteuid().as_raw() || facts.len() > LARGE_FOLDER {
            return None;
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, reply) = bytes.split_first_chunk()?;
        let reply = (blake3::hash(reply) == *checksum)
            .then(|| Reply::decode(reply))?
            .ok()?;
        let current = reply
            .dependencies
            .as_ref()?
            .iter()
            .all(Dependency::is_unchanged);
        log::debug!("found {} in the cache; current: {current}", path.display());
        current.then_some(reply)
    }

    pub fn write(&self, reply: &Reply) {
        if reply.outcome.is_ok()
            && reply.dependencies.is_some()
            && let Err(cause) = self.store(&reply.encode())
        {
            let path = self.paths[0].display();
            log::info!("cannot cache the build as {path}: {cause}");
        }
    }

    fn store(&self, reply: &[u8]) -> io::Result<()> {
        let entry = [blake3::hash(reply).as_bytes(), reply].concat();
        let size = entry.len() as u64;
        let (path, limit) = match size {
            ..=SMALL_ENTRY => (&self.paths[0], SMALL_FOLDER),
            _ => (&self.paths[1], LARGE_FOLDER),
        };
        let room = limit.checked_sub(size).ok_or(io::ErrorKind::FileTooLarge)?;
        let folder = path.parent().expect("it was joined to one");
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        self.paths.iter().for_each(|stale| remove(stale));
        shrink(folder, room)?;
        let mut options = File::options();
        let mut file = options
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path)?;
        file.write_all(&entry).inspect_err(|_| remove(path))
    }
}

/// Removes the entries that have gone unused for longest, until the rest take at most `room`.
fn shrink(folder: &Path, room: u64) -> io::Result<()> {
    let files = fs::read_dir(folder)?.flatten();
    let mut files: Vec<_> = files
        .filter_map(|it| Some((it.metadata().ok()?, it.path())))
        .collect();
    files.sort_by_key(|(file, _)| Reverse(file.atime().max(file.mtime())));
    let mut total = 0;
    for (file, path) in files {
        total += file.len();
        if total > room {
            remove(&path);
        }
    }
    Ok(())
}

/// Another process may have been quicker.
fn remove(path: &Path) {
    let _ = fs::remove_file(path);
}
