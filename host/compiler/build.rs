//! Prepares the built-in library as many small units of bitcode with an index, so that a build
//! reads only the units that it calls into; and the C66x's helpers as one more.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[path = "../llvm/prefix.rs"]
mod prefix;
#[path = "src/frontend/target.rs"]
mod target;

const LIBCLC: &str = "/usr/lib/clc/nvptx64--.bc";
/// These assume a 64-bit `size_t`, or a GPU's way of running work-items.
const UNFIT_IN_LIBCLC: &[&str] = &[
    "async_",
    "atom",
    "get_",
    "prefetch",
    "vload",
    "vstore",
    "wait_group",
];
const FUNCTIONS_PER_UNIT: usize = 80;

fn main() {
    println!("cargo::rerun-if-changed=builtins");
    println!("cargo::rerun-if-changed=helpers");
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=libc");
    println!("cargo::rerun-if-changed=start-up.ld");
    println!("cargo::rerun-if-changed={LIBCLC}");

    // Relocating LLVM's tables would take a tenth of a small build's time.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    // Cargo corrects a path under OUT_DIR when the checkout moves, but no other.
    let script = out.join("start-up.ld");
    fs::copy("start-up.ld", &script).unwrap();
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());

    let headers = output(tool("clang").arg("-print-resource-dir"));
    let headers = Path::new(headers.trim()).join("include");
    println!("cargo::rustc-env=CLANG={}", tool_path("clang").display());
    println!("cargo::rustc-env=CLANG_HEADERS={}", headers.display());

    let mut units = split_libclc(&out);
    units.extend(compile_our_own("builtins", &out, &headers));
    units.extend(compile_our_own("builtins/intrinsics", &out, &headers));
    let variants = compile_our_own("builtins/c66x", &out, &headers);
    fs::write(out.join("library.rs"), index(&units, &variants)).unwrap();
    compile_helpers(&out, &headers);
    compile_libc(&out, &headers);
    fs::write(out.join("headers.rs"), embedded_headers()).unwrap();
}

/// Rust source for the headers that device code can include.
fn embedded_headers() -> String {
    let entry = |header: PathBuf| {
        let name = header.file_name().unwrap().display();
        let text = fs::read_to_string(&header).unwrap();
        format!(
            "File::new(c\"{}{name}\", c{text:?}),\n",
            target::OWN_HEADERS
        )
    };
    let entries = String::from_iter(sources("include", "h").into_iter().map(entry));
    format!("&[\n{entries}]\n")
}

fn split_libclc(out: &Path) -> Vec<PathBuf> {
    let mut functions = symbols(Path::new(LIBCLC), "TtWw");
    functions.retain(|symbol| {
        let name = symbol.trim_start_matches(|c| matches!(c, '_' | 'Z' | '0'..='9'));
        !UNFIT_IN_LIBCLC.iter().any(|it| name.starts_with(it))
    });
    let functions = functions.chunks(FUNCTIONS_PER_UNIT);
    let selections = functions.map(|names| names.iter().map(|it| format!("--func={it}")).collect());
    let tables = vec!["--rglob=.*".to_owned()];
    let extract = |(number, selection): (usize, Vec<String>)| {
        let unit = out.join(format!("libclc-{number}.bc"));
        let mut extract = tool("llvm-extract");
        output(extract.args(selection).args([LIBCLC, "-o"]).arg(&unit));
        unit
    };
    selections
        .chain([tables])
        .enumerate()
        .map(extract)
        .collect()
}

fn sources(directory: &str, extension: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(directory).unwrap();
    let mut sources: Vec<_> = files.map(|it| it.unwrap().path()).collect();
    sources.retain(|it| it.extension().is_some_and(|it| it == extension));
    sources.sort();
    sources
}

fn unit_for(source: &Path, out: &Path) -> PathBuf {
    out.join(source.to_str().unwrap().replace('/', "-") + ".bc")
}

fn compile_our_own(directory: &str, out: &Path, headers: &Path) -> Vec<PathBuf> {
    let compile = |source: &PathBuf| {
        let unit = unit_for(source, out);
        let flags = "-cc1 -triple spir-unknown-unknown -cl-std=CL3.0 \
            -cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+__opencl_c_int64 \
            -finclude-default-header -fdeclare-opencl-builtins -Wall -Werror \
            -O2 -disable-llvm-passes -relaxed-aliasing -ffp-contract=off -discard-value-names \
            -emit-llvm-bc -internal-isystem";
        let mut clang = tool("clang");
        clang.args(flags.split_whitespace()).arg(headers);
        output(clang.arg(source).arg("-o").arg(&unit));
        let tidy = "-passes=sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>";
        output(tool("opt").arg(tidy).arg(&unit).arg("-o").arg(&unit));
        unit
    };
    sources(directory, "cl").iter().map(compile).collect()
}

fn compile_c(directory: &str, out: &Path, headers: &Path) -> Vec<PathBuf> {
    let compile = |source: &PathBuf| {
        let unit = unit_for(source, out);
        // The lanes of a vector that nothing uses may be undefined.
        let flags = "-ffreestanding -fno-builtin -Wall -Werror -O2 -disable-llvm-passes \
            -no-enable-noundef-analysis -internal-isystem include";
        let mut clang = tool("clang");
        clang.args(["-cc1", "-emit-llvm-bc"]);
        clang.args(target::C_FLAGS.split_whitespace());
        clang.args(target::MACROS.split_whitespace());
        clang.args(flags.split_whitespace());
        clang.arg("-internal-isystem").arg(headers);
        output(clang.arg(source).arg("-o").arg(&unit));
        unit
    };
    sources(directory, "c").iter().map(compile).collect()
}

fn link(units: &[PathBuf], library: &Path) {
    output(tool("llvm-link").args(units).arg("-o").arg(library));
}

fn compile_libc(out: &Path, headers: &Path) {
    let units = [compile_our_own, compile_c].map(|it| it("libc", out, headers));
    link(&units.concat(), &out.join("libc.bc"));
}

fn compile_helpers(out: &Path, headers: &Path) {
    let library = out.join("helpers.bc");
    link(&compile_c("helpers", out, headers), &library);
    // A `?:` becomes a `select` before anything can sink into its arms.
    let passes = "-passes=always-inline,globaldce,function(sroa,simplifycfg,early-cse,\
        instcombine<no-verify-fixpoint>,loop(loop-rotate,loop-unroll-full),simplifycfg,sroa,gvn,\
        instcombine<no-verify-fixpoint>),cgscc(function-attrs)";
    let mut opt = tool("opt");
    opt.args([passes, "-phi-node-folding-threshold=16"]);
    opt.arg("-two-entry-phi-node-folding-threshold=16");
    output(opt.arg(&library).arg("-o").arg(&library));
}

/// Rust source for the units and the symbols in them. Where ours overrides libclc's, theirs stays
/// available with a prefix. The C66x's variants have the target's name before theirs.
fn index(common: &[PathBuf], variants: &[PathBuf]) -> String {
    let mut source = String::from("static UNITS: &[&[u8]] = &[\n");
    let mut homes = BTreeMap::new();
    for (number, unit) in common.iter().chain(variants).enumerate() {
        let prefix = if number < common.len() { "" } else { "c66x/" };
        writeln!(source, "include_bytes!({unit:?}),").unwrap();
        for symbol in symbols(unit, "TWDR") {
            if let Some(earlier) = homes.insert(format!("{prefix}{symbol}"), number) {
                homes.insert(format!("libclc.{symbol}"), earlier);
            }
        }
    }
    let homes = Vec::from_iter(homes);
    source + &format!("];\nstatic SYMBOLS: &[(&str, u8)] = &{homes:?};\n")
}

/// The symbols whose kind, as `nm` abbreviates it, is one of `kinds`.
fn symbols(bitcode: &Path, kinds: &str) -> Vec<String> {
    let listing = output(tool("llvm-nm").arg("--format=posix").arg(bitcode));
    let wanted = |line: &str| {
        let (name, rest) = line.split_once(' ')?;
        kinds.contains(&rest[..1]).then(|| name.to_owned())
    };
    listing.lines().filter_map(wanted).collect()
}

fn tool_path(name: &str) -> PathBuf {
    prefix::llvm_prefix().join("bin").join(name)
}

fn tool(name: &str) -> Command {
    Command::new(tool_path(name))
}

fn output(command: &mut Command) -> String {
    let program = command.get_program().display().to_string();
    let output = command.output();
    let output = output.unwrap_or_else(|cause| panic!("{program}: {cause}; try `make setup`"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{program} failed:\n{errors}");
    String::from_utf8(output.stdout).unwrap()
}
