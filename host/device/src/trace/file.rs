//! A JSON array on disk that is complete after every element, so it needs no closing.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

const END: &str = "\n]\n";

pub struct ArrayFile {
    file: File,
    /// Where [`END`] is.
    length: u64,
}

impl ArrayFile {
    /// If another process is writing `trace.json`, this one takes `trace.PID.json`.
    pub fn create(path: &Path, first: &Value) -> io::Result<Self> {
        let open = |path: &Path| {
            let mut options = File::options();
            options.write(true).create(true).truncate(false).open(path)
        };
        let mut file = open(path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            file = open(&with_process_id(path))?;
        }
        file.set_len(0)?;
        let mut array = Self { file, length: 0 };
        array.extend(&format!("[\n{first}"))?;
        Ok(array)
    }

    pub fn push(&mut self, element: &Value) -> io::Result<()> {
        self.extend(&format!(",\n{element}")).inspect_err(|_| {
            // A full disk leaves part of the element, in whose place the end fits.
            let _ = self.file.set_len(self.length + END.len() as u64);
            let _ = self.file.write_all_at(END.as_bytes(), self.length);
        })
    }

    fn extend(&mut self, text: &str) -> io::Result<()> {
        (self.file).write_all_at([text, END].concat().as_bytes(), self.length)?;
        self.length += text.len() as u64;
        Ok(())
    }
}

fn with_process_id(path: &Path) -> PathBuf {
    let numbered = path.with_extension(std::process::id().to_string());
    numbered.with_added_extension(path.extension().unwrap_or_default())
}
