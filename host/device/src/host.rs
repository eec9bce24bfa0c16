//! What this process asks of its own machine: variables, cores and threads.

use std::ffi::OsString;
use std::num::NonZero;
use std::sync::LazyLock;
use std::thread::JoinHandle;
use std::{env, thread};

use crate::{Error, system};

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|it| !it.is_empty())
}

pub(crate) fn text(name: &str) -> Option<String> {
    Some(variable(name)?.to_string_lossy().trim().into())
}

/// Anything but 0 turns it on.
pub fn switch(name: &str) -> Option<bool> {
    text(name).map(|it| it != "0")
}

pub fn parsed<T>(
    name: &'static str,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Error> {
    let parse = |value: String| {
        parse(&value).ok_or(Error::Variable {
            name,
            value,
            expected,
        })
    };
    text(name).map(parse).transpose()
}

/// How many threads the host can run at once.
pub fn cores() -> u32 {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));
    *COUNT as u32
}

pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>, Error> {
    let spawned = thread::Builder::new().name(name.into()).spawn(body);
    spawned.map_err(system("start a thread"))
}
