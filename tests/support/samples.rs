//! Small programs and data for the tests that are about something else.

use std::sync::mpsc::Receiver;

use opencl_client::{Buffer, Context, Event, Kernel, Platform, Program, Result, Session};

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

/// A kernel that adds one to a counter, and that counter.
pub fn counter(cl: &Session) -> Result<(Kernel, Buffer)> {
    let (mut kernel, count) = (cl.kernel(INCREMENT)?, cl.zeros::<u32>(1)?);
    kernel.set(0, &count)?;
    Ok((kernel, count))
}

/// A session, and the messages for its context's callback.
pub fn listening() -> Result<(Session, Receiver<String>)> {
    let device = &Platform::first()?.devices()?[0];
    let (context, messages) = Context::with_messages(device)?;
    Ok((Session::within(&context, device)?, messages))
}

pub fn start_endless_kernel(cl: &Session) -> Verdict<Event> {
    let (mut kernel, flag) = (
        cl.kernel("kernel void k(global volatile int *go) { while (!*go); }")?,
        cl.zeros::<i32>(1)?,
    );
    kernel.set(0, &flag)?;
    let event = cl.queue.track().task(&kernel)?;
    cl.queue.flush()?;
    Ok(event)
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
