//! Sharing a process with the application, and ending with it.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use nix::sys::signal::{Signal, raise};
use support::*;

#[apply(on_each_device)]
fn an_idle_context_uses_no_cpu(cl: &Session) -> Verdict {
    still_works(cl)?;
    // Work that waits for the application is idle too.
    let gate = cl.context.user_event()?;
    cl.queue.after(&[&gate]).marker()?;
    cl.queue.flush()?;

    const WINDOW: Duration = Duration::from_millis(500);
    eventually("every thread and helper is at rest", || {
        processes::cpu_time_during(|| thread::sleep(WINDOW)) < WINDOW / 1000
    });
    gate.complete()?;
    still_works(cl)
}

fn record_helpers(cl: &Session) -> Verdict {
    still_works(cl)?;
    let helpers: Vec<_> = processes::helpers().iter().map(u32::to_string).collect();
    Ok(fs::write("helpers", helpers.join(" "))?)
}

pub fn check_that_helpers_end() -> Verdict {
    let helpers = fs::read_to_string("helpers")?;
    assert_ne!(helpers, "", "the cores run in another process");
    for helper in helpers.split(' ') {
        let helper = helper.parse()?;
        eventually("the helper is gone", || !processes::is_alive(helper));
    }
    Ok(())
}

#[apply(application)]
fn ends_tidily(cl: &Session) -> Verdict {
    record_helpers(cl)
}

#[apply(application)]
fn exits_while_a_kernel_runs(cl: &Session) -> Verdict {
    record_helpers(cl)?;
    start_endless_kernel(cl)?;
    std::process::exit(0)
}

#[apply(application)]
fn is_killed_while_a_kernel_runs(cl: &Session) -> Verdict {
    record_helpers(cl)?;
    start_endless_kernel(cl)?;
    Ok(raise(Signal::SIGKILL)?)
}

#[apply(on_each_device)]
fn no_process_outlives_the_application() -> Verdict {
    for (mut application, signal) in [
        (start(ends_tidily), None),
        (start(exits_while_a_kernel_runs), None),
        (start(is_killed_while_a_kernel_runs), Some(Signal::SIGKILL as i32)),
    ] {
        let status = application.status()?;
        assert!(status.signal() == signal && (status.success() || signal.is_some()), "{status}");
        check_that_helpers_end()?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn contexts_come_and_go_without_piling_up_resources() -> Verdict {
    let in_use = || -> Verdict<[usize; 3]> {
        let count = |folder| fs::read_dir(folder).map(Iterator::count);
        Ok([count("/proc/self/fd")?, count("/proc/self/task")?, processes::helpers().len()])
    };
    let first = Session::open()?;
    still_works(&first)?;
    let with_one = in_use()?;
    drop(first);
    for _ in 0..20 {
        still_works(&Session::open()?)?;
    }
    eventually("files, threads and processes are given back", || {
        in_use().is_ok_and(|now| now.iter().zip(with_one).all(|(&now, before)| now <= before))
    });
    Ok(())
}

#[apply(on_each_device)]
fn objects_may_be_used_and_released_at_exit() -> Verdict {
    assert_eq!(c_program("release_at_exit").run(), "main returns\nreleased after 1000 launches\n");
    Ok(())
}

#[apply(on_each_device)]
fn the_applications_signal_settings_do_no_harm() -> Verdict {
    assert_eq!(c_program("signals").run(), "1000 launches\n");
    Ok(())
}

#[apply(once)]
fn the_library_exports_only_opencl_and_loads_no_llvm(cl: &Session) -> Verdict {
    let symbols = Command::new("nm")
        .args(["--dynamic", "--defined-only", "--just-symbols"])
        .arg(stage().join("lib/libsidecore.so"))
        .run();
    holds(&symbols, "clGetExtensionFunctionAddress");
    assert!(
        symbols.lines().all(|name| name.starts_with("cl") || name.starts_with("__")),
        "{symbols}"
    );

    still_works(cl)?;
    let mapped = fs::read_to_string("/proc/self/maps")?;
    assert!(!mapped.contains("libLLVM") && !mapped.contains("libclang"), "{mapped}");
    Ok(())
}

#[apply(application)]
fn builds_on_both_platforms() -> Verdict {
    let platforms = Platform::all()?;
    assert_eq!(platforms.len(), 2);
    for platform in platforms.iter().chain(platforms.iter().rev()) {
        still_works(&Session::on(&platform.devices()?[0])?)?;
    }
    holds(&fs::read_to_string("/proc/self/maps")?, "libLLVM");
    Ok(())
}

#[apply(on_each_device)]
fn another_implementation_and_its_llvm_may_share_the_process() -> Verdict {
    let pocl = Path::new("/etc/OpenCL/vendors/pocl.icd");
    skip_unless(pocl.exists(), "PoCL is not installed")?;
    fs::create_dir("vendors")?;
    fs::copy(pocl, "vendors/pocl.icd")?;
    fs::copy(stage().join("etc/OpenCL/vendors/sidecore.icd"), "vendors/sidecore.icd")?;
    start(builds_on_both_platforms)
        .env("OCL_ICD_VENDORS", "vendors")
        .env("POCL_CACHE_DIR", "pocl")
        .run();
    Ok(())
}
