//! The folder that takes the place of TI OpenCL: its libraries, headers and commands.

use std::process::Command;

use support::*;

/// Runs `commands` in a shell that has opted in, and in which a loader would find no platform.
fn opted_in(commands: &str) -> String {
    Command::new("sh")
        .args(["-ec", &format!(". \"$0/env.sh\"; {commands}")])
        .args([ti_root(), repository().join("tests/programs/ti")])
        .env("OCL_ICD_VENDORS", "/dev/null")
        .env_remove("MAKEFLAGS")
        .run()
}

#[apply(once)]
fn a_program_in_tis_style_builds_with_cmake_and_runs() -> Verdict {
    let build = r#"cmake -S "$1" -B .; cmake --build .; clocl "$1/scale.cl""#;
    holds(&opted_in(build), &ti_root().join("usr/lib/libOpenCL.so").to_string_lossy());
    for device in device_names() {
        let report = opted_in(&format!("SIDECORE_DEVICE={device} ./functors"));
        holds(&report, "TI AM57x\n[core 0] scaling by 3\n");
        holds(&report, "scale : Start  to End   : ");
        holds(&report, "clCreateKernel: Invalid kernel name\nKernel timed out\n");
    }
    Ok(())
}

#[apply(once)]
fn a_c_program_for_beagleboards_package_links_its_names() -> Verdict {
    let build = r#"cc -Wall -Werror "$1/allocate.c" -lTIOpenCL -o allocate"#;
    holds(&opted_in(&format!("{build}; ./allocate")), "allocated");
    Ok(())
}

#[apply(once)]
fn a_program_that_was_linked_against_a_loader_gets_the_drop_in() -> Verdict {
    let report = opted_in("clinfo --list 2>&1");
    assert!(report.starts_with("Platform #0: TI AM57x\n"), "{report}");
    let loaded =
        "import ctypes; print(ctypes.CDLL('libTIOpenCL.so.1')['__is_in_malloced_region'](0))";
    assert_eq!(opted_in(&format!("/usr/bin/python3 -c \"{loaded}\"")), "0\n");
    Ok(())
}

#[apply(once)]
fn the_heap_check_has_nothing_to_do() -> Verdict {
    holds(&opted_in("ti-mct-heap-check -c"), "nothing to check");
    Ok(())
}

#[apply(once)]
fn nothing_outside_the_folder_shadows_the_systems_opencl() -> Verdict {
    assert!(ti_root().join("usr/lib/libOpenCL.so.1").exists());
    for path in ["lib/libOpenCL.so", "lib/libOpenCL.so.1", "include/CL/cl.h", "bin/cl6x"] {
        assert!(!stage().join(path).exists(), "{path}");
    }
    Ok(())
}
