//! TI's OpenCL C.

use sidecore_build::Failure;

use crate::support::*;

/// Each with what the standard says of it.
const LENIENT: [(&str, &str); 6] = [
    (
        "int report(constant char *, ...); kernel void k(global int64_t *p) { *p = 1; }",
        "variadic arguments are not allowed",
    ),
    (
        "kernel void k(global int *p) { *(char *)p = 1; }",
        "changes address space",
    ),
    (
        "void f(const char *p, int *q) { *q = *p; } kernel void k(local int *p) { f(\"a\", p); }",
        "changes address space",
    ),
    (
        "void f(float *p) { vstore4(vload4(0, (global float *)p), 1, p); }
        kernel void k(global float *p) { f(p); }",
        "changes address space",
    ),
    (
        "#define CALL(f) f(p, 1.5f)
        kernel void k(global float *p) { CALL(later); *p += get_global_id(0); }
        void later(global float *p, float x) { *p = x; }",
        "undeclared identifier 'later'",
    ),
    (
        "kernel void k(global int *p, size_t n) { *p = n; }",
        "cannot be used as the type of a kernel parameter",
    ),
];

#[test]
fn what_ti_allows_builds_with_warnings() {
    for (source, complaint) in LENIENT {
        let reply = build(source, "");
        reply.image();
        let log = &reply.log;
        assert!(log.contains(complaint) && !log.contains("error"), "{log}");
        assert!(!log.contains("int64_t'"), "{log}");
        assert_eq!(build(source, "-w").log, "");
    }
}

#[test]
fn a_named_standard_is_strict() {
    for (source, complaint) in LENIENT {
        for options in ["-cl-std=CL1.2", "-cl-std=CL3.0", "-Werror"] {
            build(source, options).fails(Failure::Program, complaint);
        }
    }
}

#[test]
fn a_failure_names_only_the_real_errors() {
    let reply = build("kernel void k(global int *p) { *(char *)p = q; }", "");
    reply.fails(Failure::Program, "undeclared identifier 'q'");
    assert!(!reply.log.contains("address space"), "{}", reply.log);
    build("kernel void k(void) { nowhere(); }", "")
        .fails(Failure::Program, "undefined function `nowhere`");
}

#[test]
fn tis_names_are_there_unless_the_program_has_its_own() {
    let theirs = "kernel void k(global uint32_t *p) { *p = sizeof(int64_t); }";
    let own = "typedef float uint32_t; float _abs(float x) { return -x; }
        kernel void k(global uint32_t *p) { *p = _abs(*p); }";
    let macros = asserting("__TI_OCL && __TI_OCL_VERSION == 0x01020002 && _TMS320C6600");
    for source in [theirs, own, &macros] {
        for options in ["", "-cl-std=CL1.2 -Werror"] {
            let reply = build(source, options);
            assert_eq!(reply.log, "");
            assert!(reply.dependencies.is_some());
        }
    }
}

#[test]
fn a_programs_header_hides_ours_of_the_same_name() {
    let workspace = Workspace::new();
    let source = format!("#include \"clc.h\"\n{}", asserting("sizeof(int8_t) == 1"));
    let reply = workspace.build(&source, "-Werror");
    assert_eq!(reply.log, "");
    workspace.write("clc.h", "#error mine");
    (workspace.build(&source, "")).fails(Failure::Program, "mine");
}
