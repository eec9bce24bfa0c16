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
    for name in ["stdc++", "z", "zstd"] {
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
