//! The files that a command line names.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    (path.extension()).is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}
