//! GCC's `gcc.c-torture/execute`: programs that abort unless they compute the right thing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sidecore_board::Board;
use sidecore_c66x_isa::Register;
use sidecore_c66x_sim::{Executable, Stop};
use tempfile::{NamedTempFile, TempPath};

use crate::{Toolchain, boot, ddr, output_of, report, source_file};

const MUST_PASS: usize = 1540;
const MAX_CYCLES: u64 = 2_000_000_000;

/// Every program that does not pass, with a part of how it fails, and why.
const EXPLAINED: &str = include_str!("torture-failures.txt");

/// How each program fails, by name.
type Failures = BTreeMap<String, String>;

/// The options that a test asks for on every target.
pub fn own_options(source: &Path) -> Vec<String> {
    let text = String::from_utf8_lossy(&fs::read(source).unwrap()).into_owned();
    let asks = |line: &&str| line.contains("dg-options") || line.contains("dg-additional-options");
    (text.lines().filter(asks))
        .filter(|line| !line.contains("target"))
        .filter_map(|line| line.split('"').nth(1))
        .flat_map(str::split_whitespace)
        .map(String::from)
        .collect()
}

/// The object that starts a program, and gives newlib what it needs.
pub fn runtime(toolchain: &Toolchain) -> TempPath {
    let object = NamedTempFile::new().unwrap().into_temp_path();
    let mut gcc = toolchain.gcc();
    output_of(
        gcc.arg("-c")
            .arg(source_file("runtime.c"))
            .arg("-o")
            .arg(&object),
    )
    .unwrap();
    object
}

/// Runs a program that was linked with the [`runtime`].
pub fn run(program: &Path) -> Result<(), String> {
    let file = fs::read(program).unwrap();
    let executable = Executable::parse(&file).unwrap();
    let (mut core, stack) = boot(&executable);
    let caches = Board::default().corepac.unwrap().caches;
    let entry = executable.address_of("run").unwrap();
    core.prepare_call(entry, stack, &[caches, ddr().0]).unwrap();
    let stop = core.run(MAX_CYCLES).map_err(|fault| fault.to_string())?;
    match (stop, core.register(Register::a(4))) {
        (Stop::Returned, 0) => Ok(()),
        (Stop::Returned, status) => Err(format!("exit status {status}")),
        _ => Err("it does not end".into()),
    }
}

pub struct Suite {
    folder: PathBuf,
    pub sources: Vec<PathBuf>,
    pub runtime: TempPath,
}

impl Suite {
    pub fn new(toolchain: &Toolchain) -> Self {
        let folder = toolchain.0.join("suites/torture");
        let sources = fs::read_dir(&folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
            .collect();
        Self {
            folder,
            sources,
            runtime: runtime(toolchain),
        }
    }

    pub fn source(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.c"))
    }

    pub fn failures(&self, attempt: impl Fn(&Path) -> Result<(), String> + Sync) -> Failures {
        let (queue, failures) = (Mutex::new(self.sources.iter()), Mutex::new(Failures::new()));
        let next = || queue.lock().unwrap().next();
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().unwrap().get() {
                scope.spawn(|| {
                    while let Some(source) = next() {
                        if let Err(how) = attempt(source) {
                            let name = source.file_stem().unwrap().to_str().unwrap();
                            failures.lock().unwrap().insert(name.into(), how);
                        }
                    }
                });
            }
        });
        failures.into_inner().unwrap()
    }
}

/// Checks that the failures are exactly those of the list.
pub fn explain(mut failures: Failures, list: &str) {
    let mut surprises = Vec::new();
    for line in list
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
}

#[test]
fn gcc_torture_tests_pass() {
    let Some(toolchain) = Toolchain::find("gcc.c-torture") else {
        return;
    };
    let suite = Suite::new(&toolchain);
    let failures = suite.failures(|source| {
        let program = NamedTempFile::new().unwrap().into_temp_path();
        let mut gcc = toolchain.gcc();
        gcc.args(own_options(source)).args([source, &suite.runtime]);
        output_of(gcc.args(["-lm", "-o"]).arg(&program))?;
        run(&program)
    });
    let (passed, total) = (suite.sources.len() - failures.len(), suite.sources.len());
    report(format_args!(
        "gcc.c-torture/execute at -O2: {passed} of {total} pass"
    ));
    explain(failures, EXPLAINED);
    assert!(passed >= MUST_PASS);
}
