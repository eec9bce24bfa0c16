//! Binaries of TI's `clocl`. These are made here, in its format.

use std::fs;
use std::process::Command;

use sidecore_c66x_isa::assemble_relocatable;
use support::*;
use zerocopy::IntoBytes;

const TEXT: u32 = 0x8000_0000;
const DATA: u32 = 0x8001_0000;
/// The second is what `scale` multiplies by.
const NEAR_DATA: [u32; 2] = [0, 30];
const SCALE: &str = "int scale(int x) { return 10 * x; }";

/// A table of names.
struct Strings(Vec<u8>);

impl Strings {
    fn add(&mut self, name: &str) -> u32 {
        let at = self.0.len() as u32;
        self.0.extend([name.as_bytes(), &[0]].concat());
        at
    }
}

/// Each section is its name, its address if it is loaded, and its bytes.
fn elf(kind: u16, sections: &[(&str, Option<u32>, &[u8])]) -> Vec<u8> {
    let mut names = Strings(vec![0]);
    let (mut file, mut headers, mut segments) = (vec![0; 52], vec![[0; 10]], Vec::new());
    let strings = sections.iter().position(|it| it.0 == ".dynstr").map_or(0, |it| it as u32 + 1);
    for &(name, address, bytes) in sections {
        let (at, size, start) = (file.len() as u32, bytes.len() as u32, address.unwrap_or(0));
        headers.push([names.add(name), 1, 0, start, at, size, strings, 0, 1, 0]);
        let access = if name == ".text" { 5 } else { 6 };
        segments.extend(address.map(|_| [1, at, start, start, size, size, access, 32]));
        file.extend(bytes);
    }
    headers.push([0, 3, 0, 0, file.len() as u32, names.0.len() as u32, 0, 0, 1, 0]);
    file.extend(names.0);
    let tables = [file.len(), file.len() + segments.as_bytes().len()].map(|it| it as u32);
    file.extend([segments.as_bytes(), headers.as_bytes()].concat());
    let (segments, sections) = (segments.len() as u16, headers.len() as u16);
    let header = [
        b"\x7fELF\x01\x01\x01\x40\0\0\0\0\0\0\0\0",
        [kind, 140].as_bytes(),
        [1, 0, tables[0], tables[1], 0].as_bytes(),
        [52, 32, segments, 40, sections, sections - 1].as_bytes(),
    ]
    .concat();
    file[..52].copy_from_slice(&header);
    file
}

fn bitcode() -> Verdict<Vec<u8>> {
    Command::new("llvm-as-22").arg(ti_sample("kernels.ll")).args(["-o", "kernels.bc"]).run();
    Ok(fs::read("kernels.bc")?)
}

fn executable(assembly: &str) -> Verdict<Vec<u8>> {
    const LOCAL_FUNCTION: u32 = 0x02;
    const GLOBAL_FUNCTION: u32 = 0x12;
    let code = assemble_relocatable(assembly)?;
    let mut text = code.program.bytes();
    text.resize(text.len().next_multiple_of(32) + 32, 0);
    let trampolines = TEXT + text.len() as u32 - 32;
    let (mut names, mut symbols) = (Strings(vec![0]), vec![[0; 4]]);
    let mut add = |name: &str, address, kind: u32| {
        symbols.push([names.add(name), address, 0, kind | 1 << 16]);
        symbols.len() as u32 - 1
    };
    let mut relocations = Vec::new();
    for reference in &code.references {
        let symbol = match code.program.labels.get(&reference.symbol) {
            Some(offset) => add(&reference.symbol, TEXT + offset.0, LOCAL_FUNCTION),
            None => add(&format!("$Tramp$S$${}", reference.symbol), trampolines, LOCAL_FUNCTION),
        };
        relocations.push([TEXT + reference.address.0, symbol << 8 | reference.kind as u32, 0]);
    }
    add("__TI_STATIC_BASE", DATA, 0);
    add("mirror", TEXT, GLOBAL_FUNCTION);
    let sections = [
        (".text", Some(TEXT), &text[..]),
        (".neardata", Some(DATA), NEAR_DATA.as_bytes()),
        (".llvmir", None, &bitcode()?),
        (".rela.dyn", None, relocations.as_bytes()),
        (".dynsym", None, symbols.as_bytes()),
        (".dynstr", None, &names.0),
    ];
    Ok(elf(2, &sections))
}

fn usual_executable() -> Verdict<Vec<u8>> {
    executable(&fs::read_to_string(ti_sample("text.s"))?)
}

/// As TI's CL_PROGRAM_BINARIES gives it.
fn wrapped(kind: u32, code: &[u8], rest: &[u8]) -> Vec<u8> {
    [[kind, 3, code.len() as u32, rest.len() as u32].as_bytes(), code, rest].concat()
}

fn check_mirror(cl: &Session, program: &Program) -> Verdict {
    let squares = cl.context.buffer_from(&[1, 4, 9, 16, 25, 36, 49, 64])?;
    let results =
        cl.results::<i32, 1>(&mut program.kernel("mirror")?, Range::in_groups(8, 4), &[&squares])?;
    assert_eq!(results, [8014, 8043, 8092, 8161, 8258, 8367, 8496, 8645]);
    Ok(())
}

#[apply(on_each_device)]
fn an_executable_runs_bare_or_wrapped(cl: &Session) -> Verdict {
    fs::write("scale.c", SCALE)?;
    let bare = usual_executable()?;
    for binary in [wrapped(4, &bare, &[]), wrapped(4, &bare, &bitcode()?), bare] {
        let program = from_binary(cl, &binary)?;
        program.build(if is_dsp() { "" } else { "scale.c" })?;
        check_mirror(cl, &program)?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn other_devices_name_the_functions_that_they_lack(cl: &Session) -> Verdict {
    skip_unless(!is_dsp(), "the C66x has them")?;
    let program = from_binary(cl, &usual_executable()?)?;
    fails(program.build(""), CL_BUILD_PROGRAM_FAILURE);
    let log = program.log(&cl.device)?;
    holds(&log, "TI's binary has `scale` only as C66x machine code");
    holds(&log, "name C sources that define them");
    Ok(())
}

#[apply(on_each_device)]
fn objects_and_libraries_link(cl: &Session) -> Verdict {
    fs::write("scale.c", SCALE)?;
    let object = elf(1, &[(".llvmir", None, &bitcode()?)]);
    for binary in [wrapped(2, &elf(1, &[]), &object), wrapped(3, b"!<arch>\n", &bitcode()?)] {
        check_mirror(cl, &cl.context.link(&[&from_binary(cl, &binary)?], "scale.c")?)?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_call_of_sys_bios_is_named(cl: &Session) -> Verdict {
    skip_unless(is_dsp(), "only the C66x takes the machine code")?;
    let assembly = fs::read_to_string(ti_sample("text.s"))?;
    let binary = executable(&assembly.replace("abs,b3", "ti_sysbios_knl_Task_yield__E,b3"))?;
    let program = from_binary(cl, &binary)?;
    fails(program.build(""), CL_BUILD_PROGRAM_FAILURE);
    holds(&program.log(&cl.device)?, "SYS/BIOS");
    Ok(())
}

#[apply(once)]
fn a_binary_that_is_cut_short_is_refused(cl: &Session) -> Verdict {
    let bare = usual_executable()?;
    for binary in [wrapped(4, &bare, &[]), bare] {
        for length in (1..binary.len()).step_by(509) {
            fails(from_binary(cl, &binary[..length]), CL_INVALID_BINARY);
        }
    }
    Ok(())
}
