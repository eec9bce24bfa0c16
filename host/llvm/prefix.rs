//! Where LLVM is, for the build scripts of every crate that needs it.

use std::env;
use std::path::PathBuf;

const VARIABLE: &str = "LLVM_SYS_221_PREFIX";
const DEBIAN: &str = "/usr/lib/llvm-22";

pub fn llvm_prefix() -> PathBuf {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let prefix = env::var_os(VARIABLE).map_or(DEBIAN.into(), PathBuf::from);
    assert!(
        prefix.join("bin/llvm-config").is_file(),
        "LLVM 22 is not in {prefix:?}. On Debian, install clang-22, libclang-22-dev, libclc-22, \
         llvm-22-dev, libzstd-dev and zlib1g-dev; elsewhere, name its prefix in {VARIABLE}."
    );
    prefix
}
