//! GCC's `gcc.c-torture/execute`: programs that abort unless they compute the right thing.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

use sidecore_board::Board;
use sidecore_c66x_isa::Register;
use sidecore_c66x_sim::{Executable, Stop};

use crate::{Toolchain, boot, ddr, output_of, report, source_file};

const MUST_PASS: usize = 1540;
const MAX_CYCLES: u64 = 2_000_000_000;

/// Every program that does not pass, with a part of how it fails, and why.
const EXPLAINED: &str = include_str!("torture-failures.txt");

/// The options that a test asks for on every target.
fn own_options(source: &str) -> impl Iterator<Item = &str> {
    let asks = |line: &&str| line.contains("dg-options") || line.contains("dg-additional-options");
    (source.lines().filter(asks))
        .filter(|line| !line.contains("target"))
        .filter_map(|line| line.split('"').nth(1))
        .flat_map(str::split_whitespace)
}

fn build_and_run(toolchain: &Toolchain, source: &Path, runtime: &Path) -> Result<(), String> {
    let text = String::from_utf8_lossy(&fs::read(source).unwrap()).into_owned();
    let program = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let mut gcc = toolchain.gcc();
    gcc.args(own_options(&text)).args([source, runtime]);
    output_of(gcc.args(["-lm", "-o"]).arg(&program))?;

    let file = fs::read(&program).unwrap();
    let executable = Executable::parse(&file).unwrap();
    let (mut core, stack) = boot(&executable);
    let caches = Board::default().corepac.unwrap().caches;
    core.prepare_call(executable.entry(), stack, &[caches, ddr().0])
        .unwrap();
    let stop = core.run(MAX_CYCLES).map_err(|fault| fault.to_string())?;
    match (stop, core.register(Register::a(4))) {
        (Stop::Returned, 0) => Ok(()),
        (Stop::Returned, status) => Err(format!("exit status {status}")),
        _ => Err("it does not end".into()),
    }
}

#[test]
fn gcc_torture_tests_pass() {
    let Some(toolchain) = Toolchain::find("gcc.c-torture") else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let runtime = folder.path().join("runtime.o");
    output_of(
        toolchain
            .gcc()
            .arg("-c")
            .arg(source_file("runtime.c"))
            .arg("-o")
            .arg(&runtime),
    )
    .unwrap();

    let sources: Vec<_> = fs::read_dir(toolchain.0.join("suites/torture"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        .collect();
    let (queue, failures) = (Mutex::new(sources.iter()), Mutex::new(BTreeMap::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let Some(source) = next() {
                    if let Err(how) = build_and_run(&toolchain, source, &runtime) {
                        let name = source.file_stem().unwrap().to_str().unwrap();
                        failures.lock().unwrap().insert(name, how);
                    }
                }
            });
        }
    });

    let mut failures = failures.into_inner().unwrap();
    let (passed, total) = (sources.len() - failures.len(), sources.len());
    report(format_args!(
        "gcc.c-torture/execute at -O2: {passed} of {total} pass"
    ));
    let mut surprises = Vec::new();
    for line in EXPLAINED
        .lines()
        .filter(|line| line.starts_with(char::is_alphanumeric))
    {
        let (name, symptom) = line.split_once(": ").unwrap();
        match failures.remove(name) {
            Some(how) if how.contains(symptom) => {}
            Some(how) => surprises.push(format!("{name} fails in another way: {how}")),
            None => surprises.push(format!("{name} now passes")),
        }
    }
    surprises.extend(failures.iter().map(|(name, how)| format!("{name}: {how}")));
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
    assert!(passed >= MUST_PASS);
}
