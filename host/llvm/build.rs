//! Links LLVM statically, since loading the shared library takes longer than compiling a small
//! kernel.

use std::env;
use std::process::Command;

mod prefix;

const PARTS: [&str; 6] = [
    "passes",
    "linker",
    "bitwriter",
    "irreader",
    "x86codegen",
    "armcodegen",
];

fn main() {
    println!("cargo::rerun-if-env-changed=TARGET_LLVM");
    // In a cross build, this machine's `llvm-config` names the libraries and the target's are linked.
    let folder = env::var("TARGET_LLVM").map_or_else(|_| config(&["--libdir"]), |it| it + "/lib");
    println!("cargo::rustc-link-search={}", folder.trim());
    let libraries = config(&[&["--link-static", "--libs"], &PARTS[..]].concat());
    for library in libraries.split_whitespace() {
        let name = library.trim_start_matches("-l");
        println!("cargo::rustc-link-lib=static:-bundle={name}");
    }
    // Pointing LLVM's tables of types at a shared libstdc++ copies most of their pages at each
    // start. Named as a file, the archive follows every crate on the linker's command line, so
    // another `operator new` comes first. A target's sysroot may have no archive.
    let is_cross = env::var_os("TARGET_LLVM").is_some();
    let cxx = if is_cross {
        "stdc++"
    } else {
        "dylib:+verbatim=libstdc++.a"
    };
    for name in [cxx, "z", "zstd"] {
        println!("cargo::rustc-link-lib={name}");
    }
}

fn config(arguments: &[&str]) -> String {
    let program = prefix::llvm_prefix().join("bin/llvm-config");
    let output = Command::new(&program).args(arguments).output();
    let output = output.unwrap_or_else(|cause| panic!("{program:?}: {cause}; try `make setup`"));
    assert!(output.status.success(), "{program:?} failed: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}
