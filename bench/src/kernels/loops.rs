//! Calling the C loops.

use std::fs;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use super::catalogue::Workload;
use super::problem::{Argument, Problem};
use crate::process::output_of;

/// C statements that declare a function and call it, with the buffers at these addresses.
pub fn call(
    function: &str,
    problem: &Problem,
    mut addresses: impl Iterator<Item = String>,
) -> String {
    let typed = problem.arguments.iter().map(|it| match it {
        Argument::Int(value) => ("int", value.to_string()),
        Argument::Float(value) => ("float", format!("{value:e}f")),
        Argument::Buffer(_) => ("void *", addresses.next().expect("one for each buffer")),
    });
    let (types, values): (Vec<_>, Vec<_>) = typed.unzip();
    let (types, values) = (types.join(", "), values.join(", "));
    format!("void {function}({types}); {function}({values});")
}

/// All the buffers, one after the other, as the loop leaves them on the host.
pub fn reference(workload: &Workload, problem: &Problem) -> Result<Vec<u8>> {
    let (mut data, mut addresses) = (Vec::new(), Vec::new());
    for buffer in problem.buffers() {
        addresses.push(format!("data + {}", data.len()));
        data.extend_from_slice(&buffer.bytes);
    }
    let (size, call) = (
        data.len(),
        call(workload.name, problem, addresses.into_iter()),
    );
    let main = format!(
        "#include <stdio.h>
        _Alignas(16) static char data[{size}];
        int main(void) {{
            if (!fread(data, sizeof data, 1, stdin)) return 1;
            {call}
            return !fwrite(data, sizeof data, 1, stdout);
        }}"
    );
    let directory = TempDir::new()?;
    let [source, input, program] = ["main.c", "input", "main"].map(|it| directory.path().join(it));
    fs::write(&source, main)?;
    fs::write(&input, data)?;
    let mut cc = Command::new("cc");
    cc.args(["-O1", "-ffp-contract=off", "-o"]);
    output_of(cc.args([&program, &source, &workload.file("c")]).arg("-lm"))?;
    Ok(output_of(Command::new(program).stdin(fs::File::open(input)?))?.stdout)
}
