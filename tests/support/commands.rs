//! Running other processes from a test.

use std::any::type_name_of_val;
use std::env;
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};

use crate::harness::ENTRY_FLAG;
use crate::repository;

/// A command that runs a function marked `#[apply(application)]` in a process of its own. It
/// shares the test's folder, variables and build cache.
pub fn start<F>(application: F) -> Command {
    command_for_entry(type_name_of_val(&application))
}

pub(crate) fn command_for_entry(path: &str) -> Command {
    let mut command = Command::new(env::current_exe().expect("the test program's path"));
    command.args([ENTRY_FLAG, path]);
    command
}

/// Compiles a C program from `tests/programs`.
pub fn c_program(name: &str) -> Command {
    let source = repository().join(format!("tests/programs/{name}.c"));
    Command::new("cc").arg(source).args(["-Wall", "-Werror", "-o", name, "-lOpenCL"]).run();
    Command::new(Path::new(".").join(name))
}

pub trait Run {
    /// Runs the command, which must succeed, and returns what it printed.
    fn run(&mut self) -> String;
    /// The same, but returns its standard error.
    fn log(&mut self) -> String;
    /// Runs the command, which must fail, and returns its standard error.
    fn refusal(&mut self) -> String;
}

impl Run for Command {
    #[track_caller]
    fn run(&mut self) -> String {
        streams(self.stderr(Stdio::inherit()), ExitStatus::success).printed
    }

    #[track_caller]
    fn log(&mut self) -> String {
        streams(self, ExitStatus::success).log
    }

    #[track_caller]
    fn refusal(&mut self) -> String {
        streams(self, |status| !status.success()).log
    }
}

struct Streams {
    printed: String,
    log: String,
}

#[track_caller]
fn streams(command: &mut Command, is_expected: fn(&ExitStatus) -> bool) -> Streams {
    let Output { status, stdout, stderr } = match command.output() {
        Ok(output) => output,
        Err(error) => panic!("cannot start {command:?}: {error}"),
    };
    let [printed, log] = [stdout, stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
    assert!(is_expected(&status), "{command:?} ended with {status}:\n{printed}{log}");
    Streams { printed, log }
}
