//! pyopencl. One interpreter serves all the rows, and times each run that we ask of it.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use super::memory::{LARGE, SMALL};
use super::{Row, row};
use crate::contest::own_prefix;
use crate::timing::collect;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("python-launch-small", "Call a kernel and finish: 1", || time("launch", 1)),
    row("python-launch-large", "2,000", || time("launch", 2000)),
    row("python-copy-small", "`enqueue_copy` there and back: 4 KiB", || time("copy", SMALL)),
    row("python-copy-large", "64 MiB", || time("copy", LARGE)),
    row("python-map-small", "`enqueue_map_buffer` and release", || time("map", SMALL)),
    row("python-map-large", "", || time("map", LARGE)),
    row("python-array-small", "`to_device` and `get`", || time("array", SMALL)),
    row("python-array-large", "", || time("array", LARGE)),
    row("python-arithmetic-small", "`2 * a + a` on arrays", || time("arithmetic", SMALL)),
    row("python-arithmetic-large", "", || time("arithmetic", LARGE)),
    row("python-dot-small", "`array.dot`", || time("dot", SMALL)),
    row("python-dot-large", "", || time("dot", LARGE)),
    row("python-scan-small", "`array.cumsum`", || time("scan", SMALL)),
    row("python-scan-large", "", || time("scan", LARGE)),
];

/// Debian's, for which its pyopencl is installed.
const PYTHON: &str = "/usr/bin/python3";
const SCRIPT: &str = include_str!("../../python/jobs.py");

thread_local! {
    /// It ends when this process does, with its input.
    static INTERPRETER: RefCell<Option<Child>> = const { RefCell::new(None) };
}

fn time(job: &str, size: usize) -> Result<Duration> {
    INTERPRETER.with_borrow_mut(|interpreter| {
        let python = match interpreter {
            Some(running) => running,
            None => interpreter.insert(start()?),
        };
        let pipes = python.stdin.as_mut().zip(python.stdout.as_mut());
        let (requests, answers) = pipes.expect("both are piped");
        let mut answers = BufReader::new(answers).lines();
        let mut ask = |request: &str| {
            requests.write_all(format!("{request}\n").as_bytes())?;
            let answer = answers.next().context("Python has stopped")??;
            anyhow::Ok(Duration::from_nanos(answer.parse()?))
        };
        ask(&format!("prepare {job} {size}"))?;
        let samples = collect(|| ask("run"))?;
        ask("check").map(|_| samples.median())
    })
}

fn start() -> Result<Child> {
    let mut python = Command::new(PYTHON);
    python.args(["-c", SCRIPT]);
    // Intel's runtime needs the C++ library that came with it, not the one that NumPy would load.
    let library = own_prefix().map(|it| it.join("lib/libstdc++.so.6"));
    python.envs(
        library
            .filter(|it| it.exists())
            .map(|it| ("LD_PRELOAD", it)),
    );
    Ok(python
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?)
}
