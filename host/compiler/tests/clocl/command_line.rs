use sidecore_image::{Kind, Target};

use crate::support::*;

#[test]
fn the_binary_lands_in_the_working_directory() {
    let workspace = Workspace::new();
    workspace.write(
        "src/K.cl",
        format!("#include \"beside.h\"\n{}", asserting("A == B")),
    );
    workspace.write("src/beside.h", "#define A (1 + 1)");
    workspace.clocl("--device qemu -g -cl-std=CL3.0 -Werror -D 'B=(4 - 2)' src/K.cl");
    assert!(workspace.image("K.out").runs_on(Target::CortexM));
}

#[test]
fn a_failure_names_the_file_and_writes_nothing() {
    let workspace = Workspace::new();
    workspace.write("src/bad.cl", "\nkernel void k(void) { oops; }");
    for (arguments, complaint) in [
        ("src/bad.cl", "src/bad.cl:2:23: error"),
        ("gone.cl", "gone.cl"),
    ] {
        let output = workspace.try_clocl(arguments);
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(complaint));
    }
    assert!(!workspace.path("bad.out").exists());
}

#[test]
fn a_source_is_never_overwritten() {
    let workspace = Workspace::new();
    let (kernel, function) = (("k.cl", EMPTY_KERNEL), ("f.c", "void f(void) {}"));
    for (flag, (name, text)) in [("", kernel), ("-l", function), ("--bare", function)] {
        workspace.write(name, text);
        let output = workspace.try_clocl(&format!("{flag} {name} -o ./{name}"));
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && log.contains("overwrite"),
            "{log}"
        );
        assert_eq!(workspace.text(name), text);
    }
    workspace.clocl("k.cl");
    workspace.clocl("--device qemu k.out");
    assert!(workspace.image("k.out").runs_on(Target::CortexM));
}

#[test]
fn files_are_compiled_and_linked_apart() {
    let workspace = Workspace::new();
    workspace.write(
        "main.cl",
        "int f(void); kernel void k(global int *p) { *p = f(); }",
    );
    workspace.write("f.cl", "int f(void) { return 1; }");
    workspace.clocl("-l main.cl");
    workspace.clocl("-create-library f.cl");
    workspace.clocl("-z main.obj f.lib all.out");
    workspace.clocl("main.cl f.cl -o both");
    let kinds =
        ["main.obj", "f.lib", "all.out", "both"].map(|it| workspace.image(it).manifest().kind);
    assert_eq!(
        kinds,
        [
            Kind::Object,
            Kind::Library,
            Kind::Executable,
            Kind::Executable
        ]
    );
}

#[test]
fn the_c_array_holds_the_binary() {
    let workspace = Workspace::new();
    workspace.write("my-k.cl", EMPTY_KERNEL);
    workspace.clocl("-t my-k.cl");
    let dump = "#include <stdio.h>\n#include \"my-k.dsp_h\"
        int main() { fwrite(my_k_dsp_bin, 1, my_k_dsp_bin_len, stdout); }";
    workspace.write("dump.cpp", dump);
    assert!(
        workspace
            .command("c++")
            .arg("dump.cpp")
            .status()
            .unwrap()
            .success()
    );
    let dumped = workspace.command("./a.out").output().unwrap().stdout;
    assert_eq!(dumped, workspace.read("my-k.out"));
}
