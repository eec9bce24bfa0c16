//! `clocl` and `cl6x` as TI's makefiles call them.

use std::os::unix::process::CommandExt;

use sidecore_build::Failure;
use sidecore_image::{Kind, Target};

use crate::support::*;

const CALLS_F: &str = "int f(void); kernel void k(global int *p) { *p = f(); }";
const F: &str = "int f(void) { return 1; }";

/// Gives whether it succeeded, and what it said.
fn cl6x(workspace: &Workspace, arguments: &str) -> (bool, String) {
    let mut command = workspace.command(CLOCL);
    let command = command.arg0("cl6x").args(shlex::split(arguments).unwrap());
    let output = command.output().unwrap();
    (
        output.status.success(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn clocl_takes_tis_flags() {
    let workspace = Workspace::new();
    workspace.write("k.cl", CALLS_F);
    workspace.write("f.c", F);
    let output = workspace.try_clocl("-s -g -a -txt -O3 --export-syms names f.c k.cl");
    assert_eq!(output.stderr, b"clocl: warning: ignoring -O3\n");
    assert!(workspace.image("k.out").runs_on(Target::C66x));
    assert!(workspace.text("k.dsp_h").contains("char k_dsp_bin[]"));
    assert!(
        !workspace
            .try_clocl("--devise=cpu f.c k.cl")
            .status
            .success()
    );

    workspace.clocl("-l k.cl");
    workspace.clocl("-l f.c");
    workspace.clocl("-z -create-library f.obj f_bc.obj f.a");
    workspace.clocl("-z k.obj k_bc.obj f.a all.out");
    assert_eq!(workspace.image("f.a").manifest().kind, Kind::Library);
    assert_eq!(workspace.image("all.out").manifest().kernels().len(), 1);
}

#[test]
fn cl6x_takes_tis_spellings() {
    let workspace = Workspace::new();
    let checks = "_Static_assert(A + B + C + D == 10 && sizeof(size_t) == 4, \"\");
        #ifdef E\n#error\n#endif\n";
    workspace.write(
        "src/my f.c",
        format!("\u{feff}#include <c.h>\r\n#include <stdio.h>\n{checks}"),
    );
    workspace.write("my headers/c.h", "#define C 3");
    workspace.write("d.h", "#define D 4");
    workspace.write(
        "flags",
        "\u{feff}--include_path=\"my headers\"\r\n--preinclude d.h\r\n",
    );
    workspace.write("ti/include/stdio.h", "#error for TI's compiler alone");
    workspace.write("ti/include/c6x.h", "");
    let common = "-dA=1 -D B=2 -DE --undefine=E -@flags -Iti/include 'src/my f.c'";
    for (flags, object) in [
        ("-c", "my f.obj"),
        ("-fr=src -eo=.o", "src/my f.o"),
        ("-fe x", "x"),
    ] {
        assert_eq!(
            cl6x(&workspace, &format!("{flags} {common}")),
            (true, String::new())
        );
        assert_eq!(workspace.image(object).manifest().kind, Kind::Object);
    }
}

#[test]
fn cl6x_names_what_it_cannot_do() {
    let workspace = Workspace::new();
    workspace.write("f.c", F);
    workspace.write("odd.c", "#pragma STRUCT_ALIGN(s, 8)\n");
    workspace.write("loop", "-@loop");
    for (arguments, complaint) in [
        ("--omp f.c", "OpenMP on the DSP is not supported"),
        ("-me f.c", "-me is not supported"),
        ("f.asm", "f.asm is not C"),
        ("gone.c", "cannot read gone.c"),
        ("-pdew odd.c", "odd.c:1:9: error: unknown pragma"),
        ("f.c -I", "-I needs a value"),
        ("-@loop", "too many arguments"),
    ] {
        let (succeeded, log) = cl6x(&workspace, arguments);
        assert!(!succeeded && log.contains(complaint), "{arguments}: {log}");
    }
    assert!(!workspace.path("f.obj").exists());
}

#[test]
fn missing_parts_of_ti_opencl_are_named() {
    let workspace = Workspace::new();
    for (text, feature) in [
        ("#include <omp.h>", "OpenMP on the DSP"),
        (
            "int f(void) { return omp_get_thread_num(); }",
            "OpenMP on the DSP",
        ),
        ("#include \"ti/sysbios/knl/Task.h\"", "SYS/BIOS"),
        ("int f(void) { return MessageQ_put(); }", "SYS/BIOS"),
        ("int f(void) { return ocl_dsp_tidl_setup(); }", "TIDL"),
    ] {
        workspace.write("f.c", text);
        (workspace.build(CALLS_F, "f.c")).fails(Failure::Program, feature);
    }
}

#[test]
fn a_file_that_cannot_be_linked_is_named() {
    let workspace = Workspace::new();
    workspace.write("text.obj", "text");
    workspace.write("old.obj", b"\xc2\x00\x01\x00");
    workspace.write("f.c", F);
    assert!(
        workspace
            .command("cc")
            .args(["-c", "f.c"])
            .status()
            .unwrap()
            .success()
    );
    for (options, complaint) in [
        ("gone.obj", "cannot read gone.obj"),
        ("text.obj", "text.obj: "),
        ("old.obj", "COFF"),
        ("f.o", "f.o: not a little-endian C6000 object"),
        ("f.c f.c", "multiply defined"),
    ] {
        (workspace.build(CALLS_F, options)).fails(Failure::Program, complaint);
    }
}

#[test]
fn cs_promises_reach_the_code_generator() {
    let workspace = Workspace::new();
    let text = "#pragma FUNC_CANNOT_INLINE(f)
        void f(int *restrict to, const int *restrict from, int n) {
            _nassert(n % 8 == 0);
            #pragma UNROLL(3)
            for (int i = 0; i < n; i++) to[i] = _sadd(from[i], n);
        }";
    workspace.write("f.c", text);
    workspace.write(
        "k.cl",
        "kernel void k(global int *p, global int *q) { f(p, q, *p); }",
    );
    workspace.clocl("-k -w k.cl f.c");
    let ir = workspace.text("k.ll");
    assert!(
        ir.contains("@cl.f(ptr noalias") && ir.contains("@llvm.assume("),
        "{ir}"
    );
    assert!(ir.matches("call i32 @c66x.sadd").count() >= 3, "{ir}");
}

#[test]
fn bare_c_has_the_intrinsics_in_line() {
    let workspace = Workspace::new();
    workspace.write(
        "f.c",
        "#include <c6x.h>\nint f(int a, int b) { return _sadd2(a, b); }",
    );
    workspace.clocl("--bare -k f.c -o f.o");
    let assembly = workspace.text("f.s").to_lowercase();
    assert!(
        assembly.contains("sadd2 ") && !assembly.contains("_sadd2"),
        "{assembly}"
    );
}
