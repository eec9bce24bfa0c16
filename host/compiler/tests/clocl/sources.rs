use std::fs;

use sidecore_build::{Failure, Header, SERVE, Step, language};

use crate::support::*;

#[test]
fn diagnostics_give_the_users_own_lines() {
    let reply = build(
        "kernel void k(global int *p)\n{\n    p[0] = q;\n}",
        "-DA -DB",
    );
    reply.fails(Failure::Program, "use of undeclared identifier 'q'");
    assert!(
        reply.log.starts_with("<source>:3:12: error"),
        "{}",
        reply.log
    );
}

#[test]
fn source_is_bytes() {
    let sources: [&[u8]; 5] = [
        b"\xef\xbb\xbfkernel void k(void) {}",
        b"#define K \\\r\n kernel\r\nK void k(void) {}\r\n",
        b"/* caf\xe9 */ kernel void k(void) {}",
        b"kernel void k(void) {} /* x */",
        b"kernel void k(void) {}\0",
    ];
    for source in sources {
        assert_eq!(build(source, "-Werror").log, "");
    }
    assert_eq!(build("", "").image().manifest().kernels(), []);
}

#[test]
fn macros_describe_the_device() {
    let absent = "__IMAGE_SUPPORT__ __SPIR__ __SPIR32__ cl_khr_fp16 cl_khr_int64_base_atomics \
        __opencl_c_images __opencl_c_generic_address_space __opencl_c_subgroups __x86_64__";
    let present = [language::EXTENSIONS, language::FEATURES].concat();
    let checks = (present.iter().map(|it| ("ifndef", *it)))
        .chain(absent.split_whitespace().map(|it| ("ifdef", it)))
        .map(|(test, name)| format!("#{test} {name}\n#error {name}\n#endif\n"));
    let numbers =
        asserting("__OPENCL_VERSION__ == 300 && __ENDIAN_LITTLE__ && sizeof(size_t) == 4");
    let source = String::from_iter(checks) + &numbers;
    assert_eq!(build(source, "-cl-std=CL3.0").log, "");
}

#[test]
fn embedded_headers_come_first_and_may_nest() {
    let workspace = Workspace::new();
    workspace.write("top.h", "#error from the disk");
    workspace.write("disk.h", "#define C 4");
    let headers = [
        ("top.h", "#include \"a/b/inner.h\"\n#include <a/last.h>"),
        ("a/b/inner.h", "#include \"../beside.h\""),
        ("a/beside.h", "#define A 1\n#warning here"),
        ("a/last.h", "#define B 2\n#include \"disk.h\""),
        ("top.h", "#error the second of its name"),
    ];
    let headers = Vec::from(headers.map(|(name, text)| Header {
        name: name.into(),
        text: bytes(text),
    }));
    let source = bytes(format!(
        "#include \"top.h\"\n{}",
        asserting("A + B + C == 7")
    ));
    let reply = workspace.ask(Step::Compile { source, headers }, "-I .");
    reply.image();
    assert!(reply.log.contains("beside.h:2:2: warning"), "{}", reply.log);
}

#[test]
fn no_file_of_the_users_stands_in_for_the_standard_header() {
    let workspace = Workspace::new();
    workspace.write("opencl-c-base.h", "#error from the working directory");
    workspace.write("other/opencl-c-base.h", "#error from another clang");
    let source = asserting("sizeof(float4) == 16");
    assert_eq!(workspace.build(source, "-I other").log, "");
}

#[test]
fn inline_functions_need_no_other_definition() {
    let source = "inline int twice(int x) { return 2 * x; }
        kernel void k(global int *p) { *p = twice(*p); }";
    for options in ["", "-cl-opt-disable"] {
        assert_eq!(build(source, options).log, "");
    }
}

#[test]
fn a_program_may_use_the_c_librarys_names() {
    let source = "__attribute__((noinline)) int memcpy(int x) { return x * x; }
        kernel void k(global int *p, local int *q, int n) {
            *p = memcpy(*p);
            async_work_group_copy(q, p, n, 0);
        }";
    let image = build(source, "").image();
    assert_eq!(
        Vec::from_iter(image.layout().unwrap().imports()),
        ["memcpy"]
    );
}

#[test]
fn a_build_works_when_sigchld_is_ignored_and_leaves_nothing_behind() {
    let workspace = Workspace::new();
    let mut command = workspace.command("env");
    command.args(["--ignore-signal=CHLD", "TMPDIR=.", CLOCL, SERVE]);
    let source = bytes(EMPTY_KERNEL);
    assert_eq!(serve(&mut command, Step::Build { source }, "").log, "");
    assert_eq!(fs::read_dir(workspace.path("")).unwrap().count(), 0);
}
