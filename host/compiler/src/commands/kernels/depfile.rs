//! `--depfile`: tells a build system which files an output was made from, as a rule for `make`.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sidecore_build::Dependency;

/// A file that never exists, so that what depends on it is made every time.
const ALWAYS: &str = ".clocl-always";

/// The files that the steps so far have read, beyond those on the command line.
#[derive(Default)]
pub struct Included(BTreeSet<PathBuf>);

impl Included {
    /// `None` stands for a step whose dependencies cannot be told.
    pub fn note(&mut self, dependencies: Option<&[Dependency]>) {
        match dependencies {
            Some(known) => {
                let paths = known.iter().map(Dependency::path);
                self.0
                    .extend(paths.filter(|it| it.is_file()).map(Path::to_owned));
            }
            None => self.0.extend([ALWAYS.into()]),
        }
    }

    /// Each included file gets an empty rule too, so that deleting one does not stop `make`.
    pub fn rule(&self, output: &Path, inputs: &[PathBuf]) -> Vec<u8> {
        let mut rule = [escaped(output), b":".into()].concat();
        for file in inputs.iter().chain(&self.0) {
            rule.extend([b" ".into(), escaped(file)].concat());
        }
        rule.push(b'\n');
        for file in &self.0 {
            rule.extend([escaped(file), b":\n".into()].concat());
        }
        rule
    }
}

fn escaped(path: &Path) -> Vec<u8> {
    let escape = |&byte: &u8| match byte {
        b' ' | b'#' => vec![b'\\', byte],
        b'$' => b"$$".into(),
        _ => vec![byte],
    };
    let bytes = path.as_os_str().as_bytes();
    bytes.iter().flat_map(escape).collect()
}
