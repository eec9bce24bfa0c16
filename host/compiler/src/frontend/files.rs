//! Files that exist only in memory, and only for clang.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use nix::sys::memfd::{MFdFlags, memfd_create};
use serde_json::json;

use super::{EMBEDDED, Source};

/// A file with no name.
pub struct AnonymousFile(File);

impl AnonymousFile {
    pub fn new(contents: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("clocl", MFdFlags::MFD_CLOEXEC)?);
        file.write_all(contents)?;
        Ok(Self(file))
    }

    pub fn path(&self) -> String {
        format!("/proc/self/fd/{}", self.0.as_raw_fd())
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        fs::read(self.path())
    }
}

/// A virtual file system in clang's format, which shows the source and its headers by name.
pub struct Overlay {
    description: AnonymousFile,
    _contents: Vec<AnonymousFile>,
}

impl Overlay {
    pub fn new(source: &Source) -> io::Result<Self> {
        let headers = source.headers.iter();
        let headers = headers.map(|it| (Path::new(EMBEDDED).join(&it.name), &it.text[..]));
        let (mut roots, mut contents) = (Vec::new(), Vec::new());
        // Of two files with one name, clang takes the first, as the specification asks.
        for (name, text) in [(source.name.into(), source.text)]
            .into_iter()
            .chain(headers)
        {
            let file = AnonymousFile::new(without_final_nul(text))?;
            let name = name.to_string_lossy();
            roots.push(json!({"type": "file", "name": name, "external-contents": file.path()}));
            contents.push(file);
        }
        let description = json!({"version": 0, "use-external-names": false, "roots": roots});
        Ok(Self {
            description: AnonymousFile::new(description.to_string().as_bytes())?,
            _contents: contents,
        })
    }

    pub fn path(&self) -> String {
        self.description.path()
    }
}

/// Applications often count it in a string's length.
fn without_final_nul(text: &[u8]) -> &[u8] {
    text.strip_suffix(b"\0").unwrap_or(text)
}
