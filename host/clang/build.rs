//! Links clang's front end statically, since starting `clang` takes longer than compiling a small
//! kernel.

use std::env;
use std::path::PathBuf;
use std::process::Command;

#[path = "../llvm/prefix.rs"]
mod prefix;

/// Each uses only later ones.
const CLANG_PARTS: &str = "CodeGen Frontend Driver Options Parse Serialization Sema APINotes Edit \
    AnalysisLifetimeSafety Analysis ASTMatchers AST Lex Support Basic";
const LLVM_PARTS: &str = "bitwriter coverage frontenddriver frontendhlsl frontendopenmp option \
    passes plugins windowsdriver";

fn main() {
    println!("cargo::rerun-if-env-changed=TARGET_LLVM");
    println!("cargo::rerun-if-changed=src");
    let prefix = prefix::llvm_prefix();
    let linked = env::var_os("TARGET_LLVM").map_or(prefix.clone(), PathBuf::from);
    cc::Build::new()
        .cpp(true)
        // `sidecore-llvm` links it.
        .cpp_link_stdlib(None)
        .std("c++17")
        // The linker prefers these files' copies of inline functions to the libraries' own.
        .opt_level(2)
        .define("NDEBUG", None)
        // As LLVM is built; it decides the size of some of its structures on a 32-bit machine.
        .define("_FILE_OFFSET_BITS", "64")
        .flags(["-fno-exceptions", "-isystem"])
        .flag(linked.join("include"))
        .files(["front_end", "leniency", "pragmas"].map(|it| format!("src/{it}.cpp")))
        .compile("front_end");

    let mut config = Command::new(prefix.join("bin/llvm-config"));
    config.args(["--link-static", "--libs"]);
    let llvm = config.args(LLVM_PARTS.split_whitespace()).output();
    let llvm = llvm
        .expect("llvm-config is missing; try `make setup`")
        .stdout;
    let llvm = String::from_utf8(llvm).unwrap().replace("-l", "");
    let clang = CLANG_PARTS
        .split_whitespace()
        .map(|it| format!("clang{it}"));
    println!("cargo::rustc-link-search={}", linked.join("lib").display());
    for name in clang.chain(llvm.split_whitespace().map(Into::into)) {
        println!("cargo::rustc-link-lib=static:-bundle={name}");
    }
}
