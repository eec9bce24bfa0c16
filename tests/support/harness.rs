//! Finds the tests and runs each in a process of its own.

use std::fs::{self, File};
use std::process::{ExitCode, Stdio};
use std::{env, io};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use sidecore_board::Board;

use crate::checks::{PATIENCE, within};
use crate::commands::command_for_entry;
use crate::verdict::Stop;
use crate::{Verdict, stage};

pub(crate) const ENTRY_FLAG: &str = "--entry";
const DEFAULT_DEVICES: &str = "cpu,qemu,c66x";
/// By default these modules, which bear on the number of cores, also run on one DSP and on eight.
const ON_OTHER_BOARDS: [&str; 6] = ["atomics", "dsp", "faults", "fission", "printf", "queues"];
const OTHER_BOARDS: [&str; 2] = ["c66x@am571x", "c66x@k2h"];
const SKIPPED: u8 = 77;

pub enum Schedule {
    OnEachDevice,
    Once,
    OnRequest,
}

pub struct Entry {
    pub path: &'static str,
    pub schedule: Schedule,
    pub body: fn() -> Verdict,
}

inventory::collect!(Entry);

#[macro_export]
macro_rules! on_each_device {
    ($($function:tt)*) => { $crate::register!(OnEachDevice $($function)*); };
}

#[macro_export]
macro_rules! once {
    ($($function:tt)*) => { $crate::register!(Once $($function)*); };
}

#[macro_export]
macro_rules! application {
    ($($function:tt)*) => { $crate::register!(OnRequest $($function)*); };
}

#[doc(hidden)]
#[macro_export]
macro_rules! register {
    (
        $schedule:ident
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($($session:ident: &$Session:ty)?) -> $Verdict:ty $body:block
    ) => {
        $(#[$attribute])*
        $visibility fn $name($($session: &$Session)?) -> $Verdict $body

        $crate::inventory::submit!($crate::Entry {
            path: concat!(module_path!(), "::", stringify!($name)),
            schedule: $crate::Schedule::$schedule,
            body: || $name($(&<$Session>::open()?)?),
        });
    };
}

/// In a test, the names of the platform's devices.
pub fn device_names() -> Vec<String> {
    let list = env::var("SIDECORE_DEVICE").expect("the harness names the devices");
    list.split(',').map(String::from).collect()
}

/// In a test, whether the platform's only device is a C66x.
pub fn is_dsp() -> bool {
    device_names() == ["c66x"]
}

/// In a test, the board that its devices stand for.
pub fn board() -> Verdict<Board> {
    Ok(env::var_os("SIDECORE_BOARD").map(Board::open).transpose()?.unwrap_or_default())
}

/// All that has reached the test's standard output, which is a file.
pub fn printed() -> io::Result<String> {
    fs::read_to_string("/proc/self/fd/1")
}

pub fn main() -> ExitCode {
    match &env::args().collect::<Vec<_>>()[1..] {
        [flag, path] if flag == ENTRY_FLAG => run_here(path),
        _ => libtest_mimic::run(&Arguments::from_args(), trials()).exit_code(),
    }
}

fn trials() -> Vec<Trial> {
    let chosen = env::var("SIDECORE_TEST_DEVICES").ok();
    let devices = chosen.as_deref().unwrap_or(DEFAULT_DEVICES);
    let plain = Vec::from_iter(devices.split(',').filter(|it| !it.contains('@'))).join(",");
    let mut trials = Vec::new();
    for entry in inventory::iter::<Entry> {
        let (_crate, test) = entry.path.split_once("::").expect("a module path");
        let trial = |name: String, devices: &str| {
            let devices = devices.to_owned();
            Trial::ignorable_test(name, move || run_apart(entry.path, &devices))
        };
        let module = test.split("::").next().unwrap_or_default();
        let boards =
            (chosen.is_none() && ON_OTHER_BOARDS.contains(&module)).then_some(OTHER_BOARDS);
        let each = devices.split(',').chain(boards.into_iter().flatten());
        match entry.schedule {
            Schedule::OnEachDevice => {
                trials.extend(each.map(|device| trial(format!("{device}::{test}"), device)))
            }
            Schedule::Once if plain.is_empty() => {}
            Schedule::Once => trials.push(trial(format!("all::{test}"), &plain)),
            Schedule::OnRequest => {}
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    trials
}

fn run_here(path: &str) -> ExitCode {
    let entry = inventory::iter::<Entry>().find(|entry| entry.path == path);
    match (entry.expect("a function marked as an application").body)() {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Failed(message)) => {
            eprintln!("{message}");
            ExitCode::FAILURE
        }
        Err(Stop::Skipped(reason)) => {
            eprintln!("skipped: {reason}");
            ExitCode::from(SKIPPED)
        }
    }
}

fn run_apart(path: &str, devices: &str) -> Result<Completion, Failed> {
    let vendors = match env::var_os("SIDECORE_TEST_ICD") {
        Some(other) => other.into(),
        None => stage().join("etc/OpenCL/vendors"),
    };
    if !vendors.exists() {
        return Err(format!("{} is missing: run `make stage`", vendors.display()).into());
    }

    // The space is there to catch careless quoting.
    let folder = tempfile::Builder::new().prefix("sidecore test ").tempdir()?;
    let [output, errors] = ["stdout", "stderr"].map(|name| folder.path().join(name));
    let (devices, board) =
        devices.split_once('@').map_or((devices, None), |(it, on)| (it, Some(on)));
    let mut child = command_for_entry(path)
        .envs(board.map(|name| ("SIDECORE_BOARD", name)))
        .current_dir(&folder)
        .env("OCL_ICD_VENDORS", vendors)
        .env("SIDECORE_DEVICE", devices)
        .env("SIDECORE_CACHE_DIR", folder.path().join("cache"))
        // An installation must work with no variable set.
        .env_remove("SIDECORE_PREFIX")
        .stdin(Stdio::null())
        .stdout(File::create(&output)?)
        .stderr(File::create(&errors)?)
        .spawn()?;

    let ended = within(2 * PATIENCE, || !matches!(child.try_wait(), Ok(None)));
    if !ended {
        child.kill()?;
    }
    let status = child.wait()?;
    let text = |file| io::Result::Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned());
    match status.code() {
        Some(0) => Ok(Completion::Completed),
        Some(code) if code == SKIPPED.into() => Ok(Completion::ignored_with(text(&errors)?.trim())),
        _ if ended => Err(format!("{status}\n{}{}", text(&output)?, text(&errors)?).into()),
        _ => Err(format!("it hung\n{}{}", text(&output)?, text(&errors)?).into()),
    }
}
