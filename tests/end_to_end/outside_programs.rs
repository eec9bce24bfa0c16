//! Unmodified programs, the examples and the installation itself.

use std::fs;
use std::process::Command;

use support::*;

fn make(target: &str) -> Command {
    let mut make = Command::new("make");
    // What is under test has been built already.
    make.arg("-C").arg(repository()).args(["--assume-old=build", "--assume-old=setup", target]);
    make.env_remove("MAKEFLAGS");
    make
}

#[apply(on_each_device)]
fn clinfo_gets_an_answer_to_every_query(cl: &Session) -> Verdict {
    let report = Command::new("clinfo").run();
    holds(&report, &cl.device.info(CL_DEVICE_NAME).text()?);
    // For this one it builds a kernel.
    holds(&report, "Preferred work group size multiple (kernel)");
    assert!(!report.contains(": error ") && !report.contains("size mismatch"), "{report}");
    Ok(())
}

#[apply(on_each_device)]
fn the_pyopencl_example_multiplies_and_reduces() -> Verdict {
    // The second run takes its binaries from pyopencl's own cache.
    for _ in 0..2 {
        let report = Command::new("/usr/bin/python3")
            .arg(repository().join("examples/linear_algebra.py"))
            .env("XDG_CACHE_HOME", std::path::absolute("python cache")?)
            .run();
        assert_eq!(report.matches("matches NumPy").count(), 2, "{report}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn the_spectrogram_example_matches_the_host(cl: &Session) -> Verdict {
    let report = Command::new(repository().join("target/examples/spectrogram"))
        .arg(repository().join("examples/spectrogram.cl"))
        .run();
    holds(&report, &cl.device.info(CL_DEVICE_NAME).text()?);
    holds(&report, "matches the host");
    Ok(())
}

#[apply(application)]
fn uses_the_moved_installation(cl: &Session) -> Verdict {
    holds(&fs::read_to_string("/proc/self/maps")?, "my prefix/lib/libsidecore.so");
    still_works(cl)
}

#[apply(once)]
fn an_installation_made_under_destdir_works_at_its_prefix() -> Verdict {
    let (root, prefix) = (std::path::absolute("package root")?, std::path::absolute("my prefix")?);
    make("install")
        .arg(format!("DESTDIR={}", root.display()))
        .arg(format!("PREFIX={}", prefix.display()))
        .run();
    assert!(!prefix.exists());
    fs::rename(root.join(prefix.strip_prefix("/")?), &prefix)?;

    assert!(prefix.join("share/sidecore/boards/am572x.toml").is_file());
    for device in device_names() {
        start(uses_the_moved_installation)
            .env("OCL_ICD_VENDORS", prefix.join("etc/OpenCL/vendors"))
            .env("SIDECORE_DEVICE", device)
            .run();
    }
    Ok(())
}
