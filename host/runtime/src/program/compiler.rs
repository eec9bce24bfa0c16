//! Runs `clocl`, unless the cache knows what it would say.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use nix::sys::memfd::{MFdFlags, memfd_create};
use sidecore_build::{Failure, Message, Reply, Request, SERVE};
use sidecore_device::installation;
use sidecore_device::trace::{Category, Slice};

use super::cache::Entry;
use crate::{Error, Result};

/// Without one, only binaries with native code for the device can be built.
pub fn compiler_available() -> bool {
    // Applications ask often, and a device's profile should not change under them.
    static FOUND: LazyLock<bool> = LazyLock::new(|| installation::compiler().is_ok());
    *FOUND
}

/// Fails only if there is no compiler. Any other trouble is in the reply.
pub fn ask(request: &Request) -> Result<Reply> {
    let compiler = installation::compiler().map_err(Error::NoCompiler)?;
    let request = request.encode();
    let entry = Entry::new(&compiler, &request);
    if let Some(reply) = entry.as_ref().and_then(Entry::read) {
        return Ok(reply);
    }
    let reply = run(&compiler, &request).unwrap_or_else(|cause| Reply {
        outcome: Err(Failure::Compiler),
        log: format!("error: {} failed: {cause}\n", compiler.display()),
        dependencies: None,
    });
    if let Some(entry) = entry {
        entry.write(&reply);
    }
    Ok(reply)
}

fn run(compiler: &Path, request: &[u8]) -> io::Result<Reply> {
    let _slice = Slice::begin(Category::Build, "clocl");
    // Files, not pipes: these cannot fill up, nor raise SIGPIPE in the application.
    let scratch = || {
        io::Result::Ok(File::from(memfd_create(
            c"sidecore-build",
            MFdFlags::MFD_CLOEXEC,
        )?))
    };
    let (mut input, mut complaints) = (scratch()?, scratch()?);
    input.write_all(request)?;
    input.rewind()?;
    let mut child = Command::new(compiler)
        .arg(SERVE)
        .stdin(input)
        .stdout(Stdio::piped())
        .stderr(complaints.try_clone()?)
        // A Ctrl-C that the application handles must not fail its build.
        .process_group(0)
        .spawn()?;
    let mut reply = Vec::new();
    let read = child
        .stdout
        .take()
        .expect("it was piped")
        .read_to_end(&mut reply);
    // Reaping it later would save 2 ms, but a `wait` of the application's might then find it.
    // There is no status if the application reaps children itself, so only the reply counts.
    let status = child.wait().map(|it| it.to_string()).unwrap_or_default();
    read?;
    Reply::decode(&reply).or_else(|_| {
        let mut said = Vec::new();
        complaints.rewind()?;
        complaints.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        Err(io::Error::other(format!(
            "it gave no answer ({status})\n{said}"
        )))
    })
}
