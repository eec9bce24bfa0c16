use sidecore_build::{ByteBuf, Failure, Step};
use sidecore_image::{Kind, Target};

use crate::support::*;

const CALLER: &str = "float f(float); kernel void k(global float *p) { *p = f(*p); }";
const CALLEE: &str = "float f(float x) { return x / 3; }";

fn object(source: &str) -> ByteBuf {
    let (source, headers) = (bytes(source), Vec::new());
    let reply = ask(Step::Compile { source, headers }, "");
    assert_eq!(reply.image().manifest().kind, Kind::Object);
    reply.binary()
}

fn link(binaries: &[ByteBuf], options: &str) -> sidecore_build::Reply {
    let binaries = binaries.into();
    ask(Step::Link { binaries }, options)
}

#[test]
fn objects_and_libraries_link() {
    let library = link(&[object(CALLEE)], "-create-library");
    assert_eq!(library.image().manifest().kind, Kind::Library);
    let program = link(&[object(CALLER), library.binary()], "");
    assert!(program.image().runs_on(Target::X86V3));
}

#[test]
fn a_function_needs_exactly_one_definition() {
    link(&[object(CALLER)], "").fails(Failure::Program, "undefined function `f`");
    let twice = [CALLER, CALLEE, CALLEE].map(object);
    link(&twice, "").fails(Failure::Program, "'f': symbol multiply defined");
    let shared = format!("inline {CALLEE} static float g(float x) {{ return f(x); }}");
    let users = ["a", "b"]
        .map(|it| format!("{shared} kernel void {it}(global float *p) {{ *p = g(*p); }}"));
    let program = link(&users.map(|it| object(&it)), "").image();
    assert_eq!(program.manifest().kernels().len(), 2);
}

/// The optimised IR of a binary, rebuilt for another device.
fn rebuilt(binary: &[u8]) -> String {
    let workspace = Workspace::new();
    workspace.write("old.bin", binary);
    workspace.clocl("-k --device qemu old.bin");
    assert!(workspace.image("old.out").runs_on(Target::CortexM));
    workspace.text("old.ll")
}

#[test]
fn link_options_change_only_libraries_that_allow_it() {
    let divides = |options| {
        let library = link(&[object(CALLEE)], options).binary();
        let program = link(&[object(CALLER), library], "-cl-fast-relaxed-math");
        rebuilt(&program.binary()).contains("fdiv")
    };
    assert!(divides("-create-library"));
    assert!(!divides("-create-library -enable-link-options"));
}

#[test]
fn the_bitcode_remembers_the_options() {
    let source = format!("{CALLER} {CALLEE}");
    let with = |options| rebuilt(&build(&source, options).binary());
    assert!(with("").contains("fdiv") && !with("").contains("@cl.f"));
    assert!(!with("-cl-fast-relaxed-math").contains("fdiv"));
    assert!(with("-cl-opt-disable").contains("@cl.f"));
}

fn plain_bitcode(file: &str, text: &str, triple: &str) -> ByteBuf {
    let workspace = Workspace::new();
    workspace.write(file, text);
    let mut clang = workspace.command(env!("CLANG"));
    clang.args(["-c", "-emit-llvm", "-O0", "-o-", "-target", triple, file]);
    bytes(clang.output().unwrap().stdout)
}

#[test]
fn plain_bitcode_is_imported() {
    let bitcode = plain_bitcode("k.cl", &format!("{CALLER} {CALLEE}"), "spir");
    let binary = ask(Step::Import { bitcode }, "").binary();
    assert_eq!(ask(Step::Rebuild { binary }, "").kernel().name, "k");
}

#[test]
fn spir_1_2_is_understood() {
    let binary = plain_bitcode("k.ll", include_str!("spir_1_2.ll"), "spir-unknown-unknown");
    let kernel = ask(Step::Rebuild { binary }, "-x spir -spir-std=1.2").kernel();
    assert_eq!(kernel.required_local_size, Some([4, 1, 1]));
    assert_eq!(kernel.arguments[1].type_name, "float*");
    assert!(kernel.uniform_groups && kernel.arguments[0].qualifiers.constant);
}

#[test]
fn other_binaries_are_refused() {
    let whole = build(EMPTY_KERNEL, "").image();
    let cases = [
        (bytes("neither ELF nor bitcode"), "bitcode"),
        (bytes(&whole.bytes()[..200]), "damaged"),
        (bytes(&whole.bitcode()[..200]), "bitcode"),
        (plain_bitcode("k.cl", EMPTY_KERNEL, "spir64"), "`spir64"),
    ];
    for (binary, complaint) in cases {
        ask(Step::Rebuild { binary }, "").fails(Failure::InvalidBinary, complaint);
    }
}
