//! Calls between our objects and GCC's.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::{clocl, in_repository, linker, make};
use crate::torture::{run, runtime};
use crate::{Toolchain, output_of};

/// The callee goes to L2 SRAM, which no branch from DDR reaches.
const CALLEE_APART: &str = "SECTIONS { .apart : ALIGN(32) { *(.apart) } > l2";

/// A caller and a callee, one from each compiler, for each way round and each level.
fn pairs(toolchain: &Toolchain, folder: &TempDir) -> Vec<[PathBuf; 2]> {
    let compile = |name: &str, by_gcc: bool, level: &str| {
        let mut compiler = if by_gcc {
            toolchain.gcc()
        } else {
            toolchain.clocl()
        };
        compiler.args(by_gcc.then_some("-c")).arg(level);
        compiler.arg(in_repository(&format!("host/compiler/tests/c/{name}.c")));
        make(
            &mut compiler,
            folder.path().join(format!("{name}-{by_gcc}{level}.o")),
        )
        .unwrap()
    };
    let both_ways = |level| {
        [false, true].map(|it| [compile("caller", it, level), compile("callee", !it, level)])
    };
    ["-O0", "-O2"].into_iter().flat_map(both_ways).collect()
}

#[test]
fn our_objects_and_gccs_call_each_other() {
    let Some(toolchain) = Toolchain::find("calls to and from GCC's code") else {
        return;
    };
    let folder = TempDir::new().unwrap();
    let (runtime, libraries) = (runtime(&toolchain), toolchain.libraries());
    let path = |name| folder.path().join(name);
    let helpers = make(clocl().args(["--bare", "--helpers"]), path("helpers.o")).unwrap();
    let script = fs::read_to_string(in_repository("linker-scripts/c66x-program.ld")).unwrap();
    let script = script.split_once('{').unwrap().1;
    fs::write(path("apart.ld"), format!("{CALLEE_APART}{script}")).unwrap();

    for [caller, callee] in pairs(&toolchain, &folder) {
        let check = |how: &str, linker: &mut std::process::Command| {
            let program = make(linker.arg(&runtime).args(&libraries), path("program"));
            let outcome = program.and_then(|it| run(&it));
            assert_eq!(outcome, Ok(()), "{caller:?} and {callee:?}, linked {how}");
        };
        check("by GNU ld", toolchain.gcc().args([&caller, &callee]));
        check("by clocl", &mut linker([&caller, &callee]));
        check(
            "with our helpers",
            &mut linker([&caller, &callee, &helpers]),
        );

        let mut objcopy = toolchain.tool("objcopy");
        objcopy.args(["--rename-section", ".text=.apart"]);
        output_of(objcopy.args([&callee, &path("apart.o")])).unwrap();
        let mut apart = linker([&caller, &path("apart.o")]);
        check("far apart", apart.arg("-T").arg(path("apart.ld")));
    }
}
