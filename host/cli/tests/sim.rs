//! `sidecore sim` and `sidecore inspect` on bare C6000 executables.

use std::process::Command;

use object::build::elf::{Builder, SectionData};
use object::{Endianness, elf};
use sidecore_c66x_isa::{Address, assemble};

const DDR: u32 = 0x8000_0000;
const FILE_OFFSET: u64 = 0x100;
const SOURCE: &str = "
    difference: stw .D2 a4,*b15
                sub .L1X a4,b4,a4
                bnop .S2 b3,5
    crash:      ldw .D1 *a4,a4
    forever:    bnop .S1 forever,5
    sleep:      idle";

fn executable(origin: u32) -> Vec<u8> {
    let program = assemble(SOURCE, Address(origin)).unwrap();
    let mut builder = Builder::new(Endianness::Little, false);
    (builder.header.e_type, builder.header.e_machine) = (elf::ET_EXEC, elf::EM_TI_C6000);
    builder.header.e_phoff = builder.file_header_size();
    let sections = [
        (
            ".text",
            elf::SHT_PROGBITS,
            SectionData::Data(program.bytes().into()),
        ),
        (".symtab", elf::SHT_SYMTAB, SectionData::Symbol),
        (".strtab", elf::SHT_STRTAB, SectionData::String),
        (".shstrtab", elf::SHT_STRTAB, SectionData::SectionString),
    ];
    let [text, ..] = sections.map(|(name, kind, data)| {
        let section = builder.sections.add();
        (section.name, section.sh_type, section.data) = (name.into(), kind, data);
        section.sh_addralign = 4;
        section.id()
    });
    let section = builder.sections.get_mut(text);
    section.sh_flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
    section.sh_size = program.bytes().len() as u64;
    let segment = builder.segments.add();
    (segment.p_type, segment.p_offset) = (elf::PT_LOAD, FILE_OFFSET);
    (segment.p_vaddr, segment.p_paddr) = (origin.into(), origin.into());
    segment.append_section(section);
    for (name, address) in program.labels {
        let symbol = builder.symbols.add();
        (symbol.name, symbol.section) = (name.into_bytes().into(), Some(text));
        symbol.st_value = address.0.into();
    }
    let mut file = Vec::new();
    builder.write(&mut file).unwrap();
    file
}

/// Whether the command succeeded, and its standard output and error.
fn sidecore(command: &str, file: &[u8], arguments: &str) -> (bool, String, String) {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, file).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_sidecore"))
        .env("SIDECORE_BOARD", "am572x")
        .arg(command)
        .arg(&path)
        .args(arguments.split_whitespace())
        .output()
        .unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|one| String::from_utf8(one).unwrap());
    (output.status.success(), out, error)
}

#[test]
fn a_call_prints_its_result_and_cycles() {
    let file = executable(DDR);
    let (succeeded, out, error) = sidecore("sim", &file, "--call difference -1 0x10");
    assert_eq!(
        (succeeded, &*out, &*error),
        (true, "result=4294967279 cycles=8\n", "")
    );

    let (_, out, trace) = sidecore("sim", &file, "--call difference --trace --counters");
    assert!(out.contains("\ninstructions=3 "), "{out}");
    let second = trace.lines().nth(1).unwrap().split_whitespace();
    assert!(
        second.eq("1 0x80000004 difference+0x4 sub .L1X a4,b4,a4".split(' ')),
        "{trace}"
    );
}

#[test]
fn failures_name_their_cause() {
    let file = executable(DDR);
    for (file, arguments, message) in [
        (
            &file[..],
            "--call crash 2",
            "misaligned 4-byte access to 0x00000002, at 0x8000000c <crash>: ldw",
        ),
        (
            &file,
            "--call forever --max-cycles 99",
            "still running at 0x80000010",
        ),
        (&file, "--call sleep", "nothing will wake it"),
        (&file, "--call main", "no symbol `main`"),
        (
            &executable(0x8000),
            "--call crash",
            "am572x has l2 at 0x800000",
        ),
        (
            &file[..FILE_OFFSET as usize],
            "--call crash",
            "not a valid ELF file",
        ),
        (
            &std::fs::read("/bin/sh").unwrap(),
            "--call main",
            "not a 32-bit little-endian C6000",
        ),
    ] {
        let (succeeded, out, error) = sidecore("sim", file, arguments);
        assert!(
            !succeeded && out.is_empty() && error.contains(message),
            "{error}"
        );
    }
}

#[test]
fn inspect_disassembles() {
    let (succeeded, out, _) = sidecore("inspect", &executable(DDR), "");
    let expected = "forever:\n80000010  0004a120     bnop .S1 0x80000010,5  ; forever\n";
    assert!(succeeded && out.contains(expected), "{out}");
}
