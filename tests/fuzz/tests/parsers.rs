//! Whatever a file or a string holds, its reader gives a result or an error, and never panics.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sidecore_abi::Address;
use sidecore_board::Board;
use sidecore_build::options::{BuildOptions, LinkOptions};
use sidecore_device::{Description, Kind, installation};
use sidecore_fuzz::{Samples, fuzz};
use sidecore_image::link::{Linker, Script};
use sidecore_image::{Image, firmware, ti};
use zerocopy::IntoBytes;

const KERNELS: &str = "constant int table[] = {1, 2, 3}; constant int *constant first = table;
    kernel __attribute__((reqd_work_group_size(4, 1, 1)))
    void k(global int *x, local float4 *room, char c) { x[c] = first[*x]; printf(\"%d\", *x / c); }";
const C: &str = "int shared, ready = 1; int other(int);
    __attribute__((weak)) int other(int x) { return x * shared; }
    int main(void) { return other(ready); }";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The files of a folder whose names end with one of `endings`.
fn files(folder: impl AsRef<Path>, endings: &[&str]) -> Vec<Vec<u8>> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|it| endings.iter().any(|end| it == *end)));
    paths.sort();
    paths.iter().map(|it| fs::read(it).unwrap()).collect()
}

/// The same, of the samples in the folder that FUZZ_CORPUS names.
fn corpus(endings: &[&str]) -> Vec<Vec<u8>> {
    env::var_os("FUZZ_CORPUS").map_or_else(Vec::new, |folder| files(folder, endings))
}

fn compiled(name: &str, source: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), source).unwrap();
    let mut clocl = Command::new(installation::compiler().unwrap());
    clocl.current_dir(&folder).args(flags).args([name, "-o", "output"]);
    assert!(clocl.status().unwrap().success());
    fs::read(folder.path().join("output")).unwrap()
}

fn binary(device: &str) -> Vec<u8> {
    compiled("k.cl", KERNELS, &["-g", "--device", device])
}

fn firmware_image(board: &str) -> Vec<u8> {
    fs::read(installation::firmware(&format!("sidecore-{board}.xe66")).unwrap()).unwrap()
}

fn replaced(mut bytes: Vec<u8>, old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).rposition(|it| it == old.as_bytes()).unwrap();
    bytes[at..][..new.len()].copy_from_slice(new.as_bytes());
    bytes
}

/// Where the header of the section at `start` has that place, and then the section's size.
fn header_of(file: &[u8], start: usize) -> usize {
    let headers = u32::from_le_bytes(*file[32..].first_chunk().unwrap()) as usize;
    let is_place = |at: &usize| file[*at..].starts_with((start as u32).as_bytes());
    (headers + 16..file.len()).step_by(40).find(is_place).unwrap()
}

/// Does all that the runtime does with a binary.
fn load(bytes: Vec<u8>) -> bool {
    let Ok(image) = Image::parse(bytes) else {
        return false;
    };
    for kernel in image.manifest().kernels() {
        let end = kernel.apart_flag().unwrap_or(kernel.arguments_size());
        assert!(end <= sidecore_abi::kernel::MAX_ARGUMENTS);
    }
    // The loader places only what it has found room for.
    if let Some(layout) = image.layout().ok().filter(|it| it.size().0 < 16 << 20)
        && let Ok(placed) = layout.place(Address(0xa200_0000), |_| Some(Address(0x9500_0000)))
    {
        assert_eq!(placed.entries.len(), image.manifest().kernels().len());
        let _ = image.lines().map(|it| it.at(sidecore_abi::Size(8)).cloned());
    }
    true
}

#[test]
fn fuzz_binaries() {
    let stored = files(repository("tests/stored/format-1"), &["out", "obj", "lib"]);
    let samples = Samples::new(["c66x", "qemu", "cpu"].map(binary).into_iter().chain(stored), &[]);
    fuzz("binaries", 20_000, |random| load(samples.mutant(random)));
}

#[test]
fn a_binary_past_the_limits_is_refused() {
    let sound = binary("qemu");
    let mut huge = vec![0; (1 << 30) + 1];
    huge[..sound.len()].copy_from_slice(&sound);
    let mut overlapping = sound.clone();
    let is_bitcode = |it: &[u8]| it == b"BC\xc0\xde";
    let header = header_of(&sound, sound.windows(4).position(is_bitcode).unwrap());
    overlapping[header..][..8].copy_from_slice([0, sound.len() as u32].as_bytes());
    for (bytes, reason) in [(huge, "larger than 1 GiB"), (overlapping, "overlap")] {
        let error = Image::parse(bytes).map(drop).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn fuzz_descriptors() {
    const WORDS: [&str; 8] = ["[", "{\"a\":", "null", "-", "\"local\"", ",", "1e999", "\\ud800"];
    let file = binary("qemu");
    let manifest = Image::parse(file.clone()).unwrap().manifest().clone();
    let find = |part: &[u8]| file.windows(part.len()).position(|it| it == part).unwrap();
    let start = find(b"\"version\"");
    let start = file[..start].iter().rposition(|&it| it == b'{').unwrap();
    let header = header_of(&file, start);
    let size = u32::from_le_bytes(*file[header + 4..].first_chunk().unwrap()) as usize;
    let with = |text: &[u8]| {
        let mut bytes = [&file, text].concat();
        bytes[header..][..8].copy_from_slice([file.len() as u32, text.len() as u32].as_bytes());
        bytes
    };
    let text = &file[start..][..size];
    assert_eq!(Image::parse(with(text)).unwrap().manifest(), &manifest);
    let samples = Samples::new([text.to_vec()], &WORDS);
    fuzz("descriptors", 5000, |random| load(with(&samples.mutant(random))));
}

#[test]
fn fuzz_objects_and_archives() {
    let object = compiled("main.c", C, &["--bare"]);
    let member = |name: &str| {
        let header =
            format!("{name:<16}{:<32}{:<10}`\n", "0           0     0     644", object.len());
        [header.as_bytes(), &object, &b"\n"[..object.len() % 2]].concat()
    };
    let archive = [b"!<arch>\n".to_vec(), member("one.o/"), member("two.o/")].concat();
    let others = corpus(&["obj", "ae66", "a"]);
    let samples = Samples::new([object.clone(), archive].into_iter().chain(others), &[]);
    let script = "ENTRY(main) SECTIONS { .all : ALIGN(32) { *(*) } > l2 }";
    let (script, board) = (Script::parse(script).unwrap(), Board::default());
    fuzz("objects and archives", 10_000, |random| {
        let (bytes, mut linker) = (samples.mutant(random), Linker::default());
        let is_read = linker.add_file("input", &bytes).is_ok();
        let _ = linker.link(&script, &board.link_regions());
        is_read
    });
}

#[test]
fn fuzz_tis_binaries() {
    // With these names, files of ours have the shapes of TI's.
    let object = replaced(binary("c66x"), ".sidecore", ".whatever");
    let linked =
        replaced(replaced(firmware_image("k2g"), ".symtab", ".dynsym"), ".strtab", ".llvmir");
    let bare = Vec::from_iter([object, linked].into_iter().chain(corpus(&["out"])));
    let wrapped = bare.iter().flat_map(|file| {
        let size = file.len() as u32;
        [[2, 0, 0, size], [3, 0, 0, size], [4, 0, size, 0]].map(|it| [it.as_bytes(), file].concat())
    });
    let samples = Samples::new(bare.iter().cloned().chain(wrapped), &[]);
    fuzz("TI's binaries", 3000, |random| {
        let bytes = samples.mutant(random);
        let binary = ti::Binary::parse(&bytes);
        let linked = binary.as_ref().and_then(|it| it.executable);
        let _ = (ti::lacks_bitcode(&bytes), linked.map(|it| ti::unlink("input", it)));
        binary.is_some()
    });
}

#[test]
fn fuzz_build_options() {
    const WORDS: [&str; 12] = [
        " ",
        "\"",
        "'",
        "\\",
        "-D",
        " -I",
        " -x",
        "#",
        "\u{e9}",
        " -cl-std=",
        " a.ae66",
        " -create-library",
    ];
    let options =
        ["-D N=4 -I 'a b' -cl-std=CL1.2 -g -x spir -cl-fast-relaxed-math", "-enable-link-options"];
    let samples = Samples::new(options.map(Vec::from), &WORDS);
    fuzz("build options", 10_000, |random| {
        let text = samples.mutant(random);
        let text = OsStr::from_bytes(&text);
        BuildOptions::parse(text).is_ok() | LinkOptions::parse(text).is_ok()
    });
}

#[test]
fn fuzz_board_files() {
    const WORDS: [&str; 8] = ["[", "{a=", "\n", "#", "\"", "\n[[mailbox]]\n", "a.", "-"];
    let samples = Samples::new(files(repository("boards"), &["toml"]), &WORDS);
    let (file, images) =
        (tempfile::NamedTempFile::new().unwrap(), ["am572x", "k2h"].map(firmware_image));
    fuzz("board files", 3000, |random| {
        fs::write(&file, samples.mutant(random)).unwrap();
        let Ok(board) = Board::open(file.path()) else {
            return false;
        };
        for kind in [Kind::C66x, Kind::Qemu] {
            if let Ok(device) = Description::new(kind, board.clone(), board.dsp.cores) {
                assert!(device.shared.contains(device.heap()) && device.timer_resolution().0 > 0);
            }
        }
        for image in &images {
            let _ = firmware::configure(&mut image.clone(), &board);
        }
        true
    });
}
