//! What an application leaves on the machine, and who may see it.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{fs, thread};

use nix::sys::signal::{Signal, kill, raise};
use nix::unistd::Pid;
use support::*;

use crate::process::check_that_helpers_end;

/// The preprocessor would take years over this, in little memory.
fn endless_source() -> String {
    let level =
        |n| format!("#if __INCLUDE_LEVEL__ < 60\n#include \"{n}\"\n#include \"{n}\"\n#endif\n");
    fs::write("endless.h", level("endless.h")).expect("the test's folder can be written");
    "#include \"endless.h\"".into()
}

/// Waits until a compiler is at work for this process, beside the `helpers` that it had.
fn compiler(helpers: &[u32]) -> u32 {
    let is_new = |id: &u32| !helpers.contains(id);
    let has_begun = |id: &u32| {
        let files = fs::read_to_string(format!("/proc/{id}/fdinfo/0"));
        files.is_ok_and(|it| !it.starts_with("pos:\t0\n"))
            && fs::read_link(format!("/proc/{id}/exe")).is_ok_and(|it| it.ends_with("clocl"))
    };
    let find = || processes::helpers().into_iter().filter(is_new).find(has_begun);
    eventually("the compiler has read its request", || find().is_some());
    find().expect("it never ends")
}

#[apply(application)]
fn is_killed_in_a_build_and_a_kernel(cl: &Session) -> Verdict {
    start_endless_kernel(cl)?;
    let (program, helpers) = (cl.context.program(endless_source())?, processes::helpers());
    thread::spawn(move || program.build("-I ."));
    let all = helpers.iter().copied().chain([compiler(&helpers)]);
    fs::write("helpers", Vec::from_iter(all.map(|it| it.to_string())).join(" "))?;
    Ok(raise(Signal::SIGKILL)?)
}

#[apply(on_each_device)]
fn a_killed_application_leaves_no_process_and_no_file() -> Verdict {
    fs::create_dir("temporary")?;
    let temporary = fs::canonicalize("temporary")?;
    let variables = ["TMPDIR", "HOME", "XDG_RUNTIME_DIR"].map(|name| (name, &temporary));
    assert!(!start(is_killed_in_a_build_and_a_kernel).envs(variables).status()?.success());
    check_that_helpers_end()?;
    let files =
        Command::new("find").args([".", "-type", "f", "-not", "-path", "./cache/builds/*"]).run();
    let mut files = Vec::from_iter(files.lines());
    files.sort();
    assert_eq!(files, ["./endless.h", "./helpers", "./stderr", "./stdout"]);
    Ok(())
}

#[apply(on_each_device)]
fn a_killed_compiler_fails_only_its_build() -> Verdict {
    let (cl, messages) = listening()?;
    let (program, helpers) = (cl.context.program(endless_source())?, processes::helpers());
    let killer = thread::spawn(move || {
        kill(Pid::from_raw(compiler(&helpers).cast_signed()), Signal::SIGKILL)
    });
    fails(program.build("-I ."), CL_BUILD_PROGRAM_FAILURE);
    killer.join().expect("it found the compiler")?;
    holds(&program.log(&cl.device)?, "SIGKILL");
    holds(&messages.recv()?, "SIGKILL");
    still_works(&cl)
}

#[apply(on_each_device)]
fn shared_memory_has_no_name_and_like_the_cache_is_the_users_own(cl: &Session) -> Verdict {
    still_works(cl)?;
    for process in processes::helpers().into_iter().chain([std::process::id()]) {
        let maps = fs::read_to_string(format!("/proc/{process}/maps"))?;
        let shared = Vec::from_iter(
            maps.lines().filter(|it| it.contains(" rw-s ") || it.contains(" rwxs ")),
        );
        assert!(
            !shared.is_empty() && shared.iter().all(|it| it.ends_with("(deleted)")),
            "{shared:#?}"
        );
    }
    let is_ours = |path: &_| {
        fs::read_link(path).is_ok_and(|it| it.to_string_lossy().contains("memfd:sidecore"))
    };
    let descriptors = fs::read_dir("/proc/self/fd")?.flatten().map(|it| it.path());
    let modes =
        descriptors.filter(is_ours).map(|it| Ok(fs::metadata(it)?.permissions().mode() & 0o777));
    assert_eq!(modes.collect::<Verdict<Vec<_>>>()?, [0o600; 2], "the memory and the doorbell");
    assert_eq!(Command::new("find").args(["cache", "-perm", "/077"]).run(), "");
    Ok(())
}
