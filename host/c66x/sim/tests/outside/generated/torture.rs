//! `gcc.c-torture/execute`, through clang, our code generator and our linker.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{linker, make};
use crate::torture::{Suite, explain, own_options, run};
use crate::{Toolchain, output_of, report};

const MUST_PASS: usize = 1400;
/// Every program that passes on the host but not here, with a part of how it fails, and why.
const EXPLAINED: &str = include_str!("torture-failures.txt");
/// The options of a test that change what its source means. The others only steer GCC's optimiser.
const MEANINGFUL: [&str; 4] = [
    "-fgnu89-inline",
    "-fno-builtin",
    "-fno-strict-aliasing",
    "-fwrapv",
];
/// As GCC does by default, clang on the host lets old-fashioned C pass.
const HOST_FLAGS: &str = "-m32 -msse2 -mfpmath=sse -O2 -w -lm -Wno-implicit-int -Wno-int-conversion \
    -Wno-implicit-function-declaration -Wno-incompatible-pointer-types -Wno-return-mismatch";

fn options(source: &Path) -> Vec<String> {
    let mut options = own_options(source);
    options.retain(|it| MEANINGFUL.contains(&&**it) || it.starts_with("-std="));
    options
}

fn on_simulator(toolchain: &Toolchain, source: &Path, libraries: &[PathBuf]) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let mut clocl = toolchain.clocl();
    let object = make(
        clocl.args(options(source)).arg(source),
        folder.path().join("test.o"),
    )?;
    run(&make(
        linker([object]).args(libraries),
        folder.path().join("test"),
    )?)
}

fn on_host(source: &Path) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let mut clang = Command::new(concat!(env!("LLVM_SYS_221_PREFIX"), "/bin/clang"));
    clang
        .arg(source)
        .args(HOST_FLAGS.split_whitespace())
        .args(options(source));
    let program = make(&mut clang, folder.path().join("test"))?;
    output_of(
        Command::new("timeout")
            .arg("10")
            .arg(program)
            .current_dir(&folder),
    )
    .map(drop)
}

#[test]
fn what_passes_with_clang_on_the_host_passes_here() {
    let Some(toolchain) = Toolchain::find("gcc.c-torture through clocl") else {
        return;
    };
    let suite = Suite::new(&toolchain);
    on_host(&suite.source("20000112-1")).expect("clang builds and runs 32-bit programs");
    let libraries = [&[suite.runtime.to_path_buf()], &toolchain.libraries()[..]].concat();
    let failures = suite.failures(|source| on_simulator(&toolchain, source, &libraries));
    let (passed, total) = (suite.sources.len() - failures.len(), suite.sources.len());

    let (ours, theirs): (BTreeMap<_, _>, BTreeMap<_, _>) = failures
        .into_iter()
        .partition(|(name, _)| on_host(&suite.source(name)).is_ok());
    report(format_args!(
        "gcc.c-torture/execute through clocl: {passed} of {total} pass; \
         {} also fail with clang on the host, and {} only here",
        theirs.len(),
        ours.len()
    ));
    explain(ours, EXPLAINED);
    assert!(passed >= MUST_PASS);
}
