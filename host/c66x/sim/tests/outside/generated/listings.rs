//! The instructions that the generator emits, against GNU `objdump`'s reading of them.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use sidecore_c66x_isa::{Address, FetchPacket, Operand, Source};
use sidecore_c66x_sim::Executable;

use super::{clocl, in_repository, make};
use crate::objdump::objdump;
use crate::torture::Suite;
use crate::{Toolchain, report};

const ONE_TORTURE_TEST_IN: usize = 4;
const LEAST_INSTRUCTIONS: usize = 30_000;

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(in_repository(folder)).unwrap();
    let paths = entries.map(|it| it.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect()
}

/// The code of the helpers, of the benchmarks and of some torture tests, in whole fetch packets.
fn corpus(toolchain: &Toolchain) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let code = |compiler: &mut Command| {
        let file = fs::read(make(compiler, folder.path().join("code.o"))?).unwrap();
        let sections = Executable::parse(&file).unwrap().code_sections().unwrap();
        Ok::<_, String>(Vec::from_iter(
            sections.iter().flat_map(|it| it.code).copied(),
        ))
    };
    let mut all = code(clocl().args(["--bare", "--helpers"])).unwrap();
    for source in files("bench/functions", "c") {
        all.extend(code(toolchain.clocl().arg(source)).unwrap());
    }
    for source in ["tuning", "dsplib"]
        .map(|it| files(&format!("bench/kernels/{it}"), "cl"))
        .concat()
    {
        all.extend(code(clocl().args(["--device", "c66x"]).arg(source)).unwrap());
    }
    let mut sources = Suite::new(toolchain).sources;
    sources.sort();
    for source in sources.iter().step_by(ONE_TORTURE_TEST_IN) {
        all.extend(code(toolchain.clocl().arg(source)).unwrap_or_default());
    }
    all
}

#[test]
fn objdump_reads_generated_code_as_we_do() {
    let Some(toolchain) = Toolchain::find("objdump on generated code") else {
        return;
    };
    let code = corpus(&toolchain);
    let words = Vec::from_iter(code.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    let listing = objdump(&toolchain, &words);
    let packets = code
        .as_chunks()
        .0
        .iter()
        .zip((0..).step_by(32).map(Address));
    let (mut agreed, mut newer, mut forms, mut interval) = (0, 0, HashSet::new(), 1);
    for ours in packets.flat_map(|(&bytes, at)| FetchPacket(bytes).codes(at)) {
        let text = ours.in_loop(interval).to_string();
        let instruction = ours
            .instruction
            .as_ref()
            .unwrap_or_else(|| panic!("`{text}` is no instruction"));
        if let (true, [Operand::Constant(cycles)]) = (
            instruction.mnemonic().starts_loop(),
            &instruction.operands[..],
        ) {
            interval = cycles.cast_unsigned();
        }
        let theirs = listing[&ours.place.address.0].as_deref();
        match instruction.form.source() {
            Source::Unconfirmed => panic!("nothing confirms the encoding of `{text}`"),
            Source::Binutils => {
                assert_eq!(Some(&*text), theirs, "{:#010x}", ours.code);
                forms.insert(instruction.form);
                agreed += 1;
            }
            _ => newer += 1,
        }
    }
    report(format_args!(
        "objdump agrees on {agreed} generated instructions of {} forms; {newer} are the C66x's own",
        forms.len()
    ));
    assert!(agreed >= LEAST_INSTRUCTIONS);
}
