//! Builds each file of `tests/kernels`, and checks what its comments expect:
//!
//! - `// context: N`, the bytes that an item keeps across barriers;
//! - `// vectors: yes` or `no`, whether items run side by side on AVX2;
//! - `// has: TEXT` and `// lacks: TEXT`, of the final IR for it;
//! - `// error: TEXT`, which the log of a failed build must hold.

use std::fs;
use std::path::Path;

use crate::support::*;

fn check_directory(name: &str) {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kernels");
    for file in fs::read_dir(directory.join(name)).unwrap() {
        check(&file.unwrap().path());
    }
}

fn check(file: &Path) {
    let source = fs::read_to_string(file).unwrap();
    let expected = |key| {
        source
            .lines()
            .find_map(|it| it.strip_prefix(&format!("// {key}: ")))
    };
    let workspace = Workspace::new();
    if let Some(error) = expected("error") {
        return workspace
            .build(&source, "")
            .fails(sidecore_build::Failure::Program, error);
    }
    for variant in [
        "--device qemu -g",
        "-cl-opt-disable",
        "--device x86-64-v3 -k",
    ] {
        workspace.clocl(&format!("{variant} -o k.out {file:?}"));
    }
    let context = workspace.image("k.out").manifest().kernels()[0]
        .context_size
        .0;
    let ir = workspace.text("k.ll");
    let vectors = if ir.contains("<8 x ") { "yes" } else { "no" };
    let wanted = ["context", "vectors"].map(|it| expected(it).expect(it));
    assert_eq!(
        [&context.to_string(), vectors],
        wanted,
        "context and vectors of {file:?}"
    );
    assert!(
        expected("has").is_none_or(|it| ir.contains(it)),
        "{file:?}:\n{ir}"
    );
    assert!(
        expected("lacks").is_none_or(|it| !ir.contains(it)),
        "{file:?}:\n{ir}"
    );
}

#[test]
fn barriers() {
    check_directory("barriers");
}

#[test]
fn vectorising() {
    check_directory("vectorising");
}

#[test]
fn refused() {
    check_directory("refused");
}
