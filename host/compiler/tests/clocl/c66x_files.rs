//! Compiles each file of `tests/c66x`, and has LLVM's FileCheck hold its comments against the output:
//! `MIR:` lines against the machine IR after each pass, `ASM:` against the assembly, and `LOG:`
//! against the messages.

use std::fs;
use std::path::Path;

use crate::support::*;

const FILE_CHECK: &str = concat!(env!("LLVM_SYS_221_PREFIX"), "/bin/FileCheck");

fn check(file: &Path) -> Result<(), String> {
    let workspace = Workspace::new();
    let mode = match file.extension().is_some_and(|it| it == "cl") {
        true => "-cl-report-loops",
        false => "--bare --report-loops",
    };
    let output = workspace.try_clocl(&format!("{mode} -k -o out.o {file:?}"));
    workspace.write("out.log", output.stderr);
    let source = fs::read_to_string(file).unwrap();
    let outputs = [("MIR", "out.mir"), ("ASM", "out.s"), ("LOG", "out.log")];
    let outputs = outputs
        .into_iter()
        .filter(|it| source.contains(&format!(" {}", it.0)));
    let outputs = Vec::from_iter(outputs);
    assert!(!outputs.is_empty(), "{file:?} checks nothing");
    outputs.into_iter().try_for_each(|(prefix, input)| {
        let mut command = workspace.command(FILE_CHECK);
        command.args([
            "--check-prefix",
            prefix,
            "--input-file",
            input,
            "--dump-input=never",
        ]);
        let verdict = command.arg(file).output().unwrap();
        let complaint =
            || String::from_utf8_lossy(&verdict.stderr).into_owned() + &workspace.text("out.log");
        verdict.status.success().then_some(()).ok_or_else(complaint)
    })
}

#[test]
fn files_compile_as_their_comments_say() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/c66x")).unwrap();
    let complaints = Vec::from_iter(files.filter_map(|it| check(&it.unwrap().path()).err()));
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn a_build_without_debug_information_still_names_the_line_that_it_refuses() {
    let workspace = Workspace::new();
    let source =
        "kernel void k(global long *p)\n{\n    p[0] = ((_BitInt(128))p[1] << 64) / p[2];\n}\n";
    workspace.write("k.cl", source);
    let log = String::from_utf8(workspace.try_clocl("k.cl").stderr).unwrap();
    assert!(
        log.contains("k.cl:3: ") && log.contains("`sdiv` of `i128`"),
        "{log}"
    );
}
