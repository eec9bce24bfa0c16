//! Successful builds on disk, shared by all of a user's processes.
//!
//! An entry is named by a hash of the request and of the compiler's identity. It holds a checksum
//! and the reply, which lists the files that the build read. It appears whole or not at all, so
//! there are no locks, and any trouble is only a miss.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{cmp, env};

use sidecore_build::{Dependency, Message, Reply};
use tempfile::NamedTempFile;

/// Entries are spread over 256 folders. Bounding each of them bounds the cache to 512 MiB with no
/// need to look at all of it.
const FOLDER_LIMIT: u64 = 2 << 20;

pub struct Entry {
    folder: PathBuf,
    path: PathBuf,
}

impl Entry {
    pub fn new(compiler: &Path, request: &[u8]) -> Option<Self> {
        let chosen = env::var_os("SIDECORE_CACHE_DIR").filter(|it| !it.is_empty());
        let root = chosen.map(PathBuf::from);
        let root = root.or_else(|| Some(dirs::cache_dir()?.join("sidecore")))?;
        let identity = Dependency::identify(compiler).encode();
        let key = blake3::Hasher::new()
            .update(&identity)
            .update(request)
            .finalize()
            .to_hex();
        let folder = root.join("builds").join(&key[..2]);
        let path = folder.join(&key[2..]);
        Some(Self { folder, path })
    }

    pub fn read(&self) -> Option<Reply> {
        let bytes = fs::read(&self.path).ok()?;
        let (checksum, reply) = bytes.split_first_chunk()?;
        let reply = (blake3::hash(reply) == *checksum)
            .then(|| Reply::decode(reply))?
            .ok()?;
        let current = reply
            .dependencies
            .as_ref()?
            .iter()
            .all(Dependency::is_unchanged);
        log::debug!(
            "found {} in the cache; current: {current}",
            self.path.display()
        );
        current.then_some(reply)
    }

    pub fn write(&self, reply: &Reply) {
        if reply.outcome.is_ok()
            && reply.dependencies.is_some()
            && let Err(cause) = self.store(&reply.encode())
        {
            log::info!(
                "cannot cache the build in {}: {cause}",
                self.folder.display()
            );
        }
    }

    fn store(&self, reply: &[u8]) -> io::Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        self.make_room(reply.len() as u64)?;
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(blake3::hash(reply).as_bytes())?;
        file.write_all(reply)?;
        file.persist(&self.path)?;
        Ok(())
    }

    /// Removes the entries that have gone unused for longest.
    fn make_room(&self, mut total: u64) -> io::Result<()> {
        let files = fs::read_dir(&self.folder)?.flatten();
        let mut files: Vec<_> = files
            .filter_map(|it| Some((it.metadata().ok()?, it.path())))
            .collect();
        files.sort_by_key(|(file, _)| cmp::Reverse(file.atime().max(file.mtime())));
        for (file, path) in files {
            total += file.len();
            if total > FOLDER_LIMIT {
                // Another process may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
