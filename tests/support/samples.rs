//! Small programs and data for the tests that are about something else.

use opencl_client::{Program, Result, Session};

use crate::{Verdict, same};

/// Stores `VALUE`, which is 42 unless an option or an earlier line defines it.
pub const ANSWER: &str = "
#ifndef VALUE
#define VALUE 42
#endif
kernel void answer(global int *out) { *out = VALUE; }
";

pub const INCREMENT: &str =
    "kernel void increment(global uint *data) { data[get_global_id(0)] += 1; }";

/// Runs the program's kernel `answer` and returns what it stores.
pub fn answer_of(cl: &Session, program: &Program) -> Result<i32> {
    cl.result(&mut program.kernel("answer")?, &[])
}

/// A program that is not yet built.
pub fn from_binary(cl: &Session, binary: &[u8]) -> Result<Program> {
    cl.context.program_from_binaries(&[(&cl.device, binary)]).0
}

/// Checks that the session can still build, allocate, launch and read.
pub fn still_works(cl: &Session) -> Verdict {
    let data = cl.context.buffer_from(&ascending(64))?;
    cl.run(&mut cl.kernel(INCREMENT)?, 64, &[&data])?;
    same(&cl.read::<u32>(&data)?, 1..=64);
    Ok(())
}

pub fn ascending(length: u32) -> Vec<u32> {
    (0..length).collect()
}

/// The same scrambled words on every run.
pub fn noise(length: usize) -> Vec<u32> {
    let scramble = |index: u64| {
        let spread = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((spread ^ spread >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
    };
    (1..).map(scramble).take(length).collect()
}
