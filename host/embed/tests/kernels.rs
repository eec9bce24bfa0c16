//! What a build script gets, from the staged `clocl`. `make test-install` builds a whole crate.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use sidecore_embed::Kernels;
use sidecore_runtime::{Array, Kernel, Program, Queue, Range};
use tempfile::TempDir;

/// Its name has every character that a rule for `make` must escape.
fn folder_with(source: &str) -> (TempDir, PathBuf) {
    let folder = TempDir::with_prefix("my #1 $kernels").unwrap();
    let file = folder.path().join("offset.v2.cl");
    fs::write(&file, source).unwrap();
    (folder, file)
}

#[test]
fn the_binary_runs_and_its_inputs_are_listed() {
    let (folder, source) = folder_with(
        "#include \"base.h\"\n#warning unfinished\nkernel void k(global int *x) { *x = BASE + MORE; }",
    );
    let header = folder.path().join("base.h");
    fs::write(&header, "#define BASE 40").unwrap();
    // The compiler cannot vouch for a header whose time is that of the build's start.
    std::thread::sleep(Duration::from_millis(50));

    let kernels = Kernels::new(&source).device("cpu").flag("-DMORE=1 + 1");
    let compiled = kernels.compile_into(folder.path()).unwrap();
    assert_eq!(compiled.binary, folder.path().join("offset.v2.out"));
    assert!(compiled.warnings.contains("unfinished"), "{compiled:?}");
    assert!(compiled.inputs.contains(&source), "{compiled:?}");
    assert!(compiled.inputs.contains(&header), "{compiled:?}");
    assert!(compiled.inputs.iter().all(|it| it.exists()), "{compiled:?}");

    let queue = Queue::open().unwrap();
    let program = Program::load(queue.context(), fs::read(compiled.binary).unwrap()).unwrap();
    let x = Array::from_slice(queue.context(), &[0_i32]).unwrap();
    let mut kernel = Kernel::new(&program, "k").unwrap();
    queue.run(&mut kernel, &Range::new(&[1]), &[&x]).unwrap();
    assert_eq!(x.to_vec(&queue).unwrap(), [42]);
}

#[test]
fn a_source_that_reads_the_clock_is_always_out_of_date() {
    let (folder, source) = folder_with("kernel void k(global char *x) { *x = __TIME__[0]; }");
    let compiled = Kernels::new(source).compile_into(folder.path()).unwrap();
    assert!(
        compiled.inputs.iter().any(|it| !it.exists()),
        "{compiled:?}"
    );
}

#[test]
fn a_mistake_is_shown_with_its_file_and_line() {
    let (folder, source) = folder_with("\nkernel void k() { unknown = 1; }");
    let error = Kernels::new(source).compile_into(folder.path());
    let shown = format!("{:?}", error.unwrap_err());
    assert!(shown.contains("offset.v2.cl:2:19: error: "), "{shown}");
}
