use sidecore_build::{Failure, Step};

use crate::support::*;

#[test]
fn every_build_option_of_the_specification_is_taken() {
    let options = "-cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable -g -w \
        -cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing -cl-uniform-work-group-size \
        -cl-no-subgroup-ifp -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations \
        -cl-finite-math-only -cl-fast-relaxed-math -Werror -cl-kernel-arg-info -cl-std=CL3.0";
    let source = asserting("sizeof(1.0) == 4 && __FAST_RELAXED_MATH__");
    assert_eq!(build(source, options).kernel().name, "k");
}

#[test]
fn macros_and_directories_may_be_quoted_joined_or_apart() {
    let workspace = Workspace::new();
    workspace.write("my dir/a.h", "#define A 1");
    workspace.write("-other/b.h", "#define B 2");
    let condition = "A + B + C + D + sizeof(E) + sizeof((char[])T) == 1 + 2 + 1 + 5 + 3 + 2";
    let source = format!("#include <a.h>\n#include <b.h>\n{}", asserting(condition));
    let options = r#" -I "my dir"  -I-other -DC -D "D=2 + 3" -DE=\"ab\" -D T={1,2} "#;
    assert_eq!(workspace.build(source, options).kernel().name, "k");
}

#[test]
fn anything_else_is_refused_by_name() {
    let cases = [
        ("-O3", "`-O3`"),
        ("-Xclang -load", "`-Xclang`"),
        ("@flags", "`@flags`"),
        ("-create-library", "`-create-library`"),
        ("-cl-std=CL9.9", "`CL9.9`"),
        ("-x c++", "`-x`"),
        ("-D", "`-D` needs a value"),
        ("-I \"open", "quotes"),
    ];
    for (options, complaint) in cases {
        build(EMPTY_KERNEL, options).fails(Failure::InvalidOptions, complaint);
    }
    build(EMPTY_KERNEL, "-cl-std=CL2.0").fails(Failure::Program, "2.0 is not supported");
}

#[test]
fn a_value_never_becomes_a_flag() {
    let warns = format!("#warning seen\n{EMPTY_KERNEL}");
    assert!(build(&warns, "-I -w").log.contains("seen"));
    build(&warns, "-D -w").fails(Failure::Program, "macro name");
}

#[test]
fn warnings_can_be_silenced_or_fatal() {
    let warns = format!("#warning seen\n{EMPTY_KERNEL}");
    assert_eq!(build(&warns, "-w").log, "");
    build(&warns, "-Werror").fails(Failure::Program, "seen");
}

#[test]
fn the_language_version_is_chosen() {
    let versions = [("", 120), ("-cl-std=CL1.1", 110), ("-cl-std=CL3.0", 300)];
    for (options, version) in versions {
        let source = asserting(&format!("__OPENCL_C_VERSION__ == {version}"));
        assert_eq!(build(source, options).log, "");
    }
}

#[test]
fn link_options_are_checked() {
    for options in ["-DA", "-enable-link-options", "-cl-opt-disable"] {
        let binaries = vec![build(EMPTY_KERNEL, "").binary()];
        ask(Step::Link { binaries }, options).fails(Failure::InvalidOptions, options);
    }
}
