//! Running other processes from a test.

use std::any::type_name_of_val;
use std::env;
use std::process::{Command, Stdio};

use crate::harness::ENTRY_FLAG;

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

pub trait Run {
    /// Runs the command, which must succeed, and returns what it printed.
    fn run(&mut self) -> String;
}

impl Run for Command {
    #[track_caller]
    fn run(&mut self) -> String {
        let output = match self.stderr(Stdio::inherit()).output() {
            Ok(output) => output,
            Err(error) => panic!("cannot start {self:?}: {error}"),
        };
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        assert!(output.status.success(), "{self:?} ended with {}:\n{printed}", output.status);
        printed
    }
}
