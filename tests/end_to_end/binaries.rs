//! Programs from binaries: our own, other devices', bitcode, and broken ones.

use std::fs;
use std::process::Command;

use support::*;

/// Needs constants, local memory, a barrier and a built-in, so that little can be lost unseen.
const MIRROR: &str = "
    constant float weights[4] = {1, 4, 9, 16};
    kernel void mirror(global float *out) {
        local float room[4];
        room[get_local_id(0)] = sqrt(weights[get_local_id(0)]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = rint(room[3 - get_local_id(0)]);
    }";

fn mirror_binary(cl: &Session) -> Result<Vec<u8>> {
    Ok(cl.build(MIRROR, "")?.binaries()?.remove(0))
}

fn check_mirror(cl: &Session, binary: &[u8], options: &str) -> Verdict<Program> {
    let (program, statuses) = cl.context.program_from_binaries(&[(&cl.device, binary)]);
    assert_eq!(statuses, [CL_SUCCESS]);
    let program = program?;
    program.build(options)?;
    let results =
        cl.results::<f32, 1>(&mut program.kernel("mirror")?, Range::in_groups(8, 4), &[])?;
    assert_eq!(results, [4.0, 3.0, 2.0, 1.0].repeat(2));
    Ok(program)
}

fn clang(arguments: &[&str]) -> Verdict<Vec<u8>> {
    fs::write("mirror.cl", MIRROR)?;
    Command::new("clang-22")
        .args(["-c", "-emit-llvm", "-o", "mirror.bc", "mirror.cl"])
        .args(arguments)
        .run();
    Ok(fs::read("mirror.bc")?)
}

#[track_caller]
fn check_refused(cl: &Session, binary: &[u8]) {
    let (program, statuses) = cl.context.program_from_binaries(&[(&cl.device, binary)]);
    assert_eq!(statuses, [CL_INVALID_BINARY], "for {} bytes", binary.len());
    fails(program, CL_INVALID_BINARY);
}

#[apply(on_each_device)]
fn a_binary_is_a_mixed_elf_that_runs_again(cl: &Session) -> Verdict {
    let binary = mirror_binary(cl)?;
    fs::write("mirror.out", &binary)?;
    let sections = Command::new("readelf").args(["--section-headers", "mirror.out"]).run();
    holds(&sections, ".llvmir");
    holds(&sections, ".text");

    let program = check_mirror(cl, &binary, "")?;
    assert_eq!(program.info(CL_PROGRAM_SOURCE).text()?, "");
    check_mirror(cl, &program.binaries()?[0], "")?;
    Ok(())
}

#[apply(on_each_device)]
fn a_binary_may_lie_at_any_address(cl: &Session) -> Verdict {
    let shifted = [vec![0], mirror_binary(cl)?].concat();
    check_mirror(cl, &shifted[1..], "").map(drop)
}

#[apply(once)]
fn a_binary_for_one_device_runs_on_every_other() -> Verdict {
    let devices = Platform::first()?.devices()?;
    skip_unless(devices.len() > 1, "it needs two devices")?;
    for origin in &devices {
        let binary = mirror_binary(&Session::on(origin)?)?;
        for destination in &devices {
            check_mirror(&Session::on(destination)?, &binary, "")?;
        }
    }
    Ok(())
}

#[apply(on_each_device)]
fn clocl_writes_a_binary_that_runs(cl: &Session) -> Verdict {
    fs::write("my mirror.cl", MIRROR)?;
    installed("clocl").args(["--device", &device_names()[0], "my mirror.cl"]).run();
    check_mirror(cl, &fs::read("my mirror.out")?, "").map(drop)
}

#[apply(on_each_device)]
fn bitcode_and_spir_are_binaries(cl: &Session) -> Verdict {
    for optimisation in ["-O0", "-O2"] {
        let bitcode = clang(&["-target", "spir-unknown-unknown", "-cl-std=CL1.2", optimisation])?;
        check_mirror(cl, &bitcode, "")?;
        let program = check_mirror(cl, &bitcode, "-x spir -spir-std=1.2")?;
        check_mirror(cl, &program.binaries()?[0], "")?;
    }
    Ok(())
}

#[apply(application)]
fn runs_a_binary_with_no_compiler(cl: &Session) -> Verdict {
    assert_eq!(cl.device.info(CL_DEVICE_PROFILE).text()?, "EMBEDDED_PROFILE");
    assert_eq!(Platform::first()?.info(CL_PLATFORM_PROFILE).text()?, "EMBEDDED_PROFILE");
    assert!(!cl.device.info(CL_DEVICE_COMPILER_AVAILABLE).flag()?);
    assert!(!cl.device.info(CL_DEVICE_LINKER_AVAILABLE).flag()?);
    check_mirror(cl, &fs::read("mirror.out")?, "")?;

    let source = cl.context.program(ANSWER)?;
    fails(source.build(""), CL_COMPILER_NOT_AVAILABLE);
    fails(source.compile("", &[]), CL_COMPILER_NOT_AVAILABLE);
    let object = from_binary(cl, &fs::read("answer.o")?)?;
    fails(cl.context.link(&[&object], ""), CL_LINKER_NOT_AVAILABLE);
    Ok(())
}

#[apply(on_each_device)]
fn a_binary_needs_no_compiler_on_its_own_device(cl: &Session) -> Verdict {
    fs::write("mirror.out", mirror_binary(cl)?)?;
    let object = cl.context.program(ANSWER)?;
    object.compile("", &[])?;
    fs::write("answer.o", &object.binaries()?[0])?;

    Installation::without_compiler()?
        .start(runs_a_binary_with_no_compiler)
        .env("SIDECORE_CACHE_DIR", "empty cache")
        .run();
    Ok(())
}

#[apply(on_each_device)]
fn a_binary_cut_anywhere_is_refused(cl: &Session) -> Verdict {
    let binary = mirror_binary(cl)?;
    for length in (1..binary.len()).step_by(7).chain([binary.len() - 1]) {
        check_refused(cl, &binary[..length]);
    }
    let (program, statuses) = cl.context.program_from_binaries(&[(&cl.device, &binary[..0])]);
    fails(program, CL_INVALID_VALUE);
    assert_eq!(statuses, [CL_INVALID_VALUE]);
    check_mirror(cl, &binary, "").map(drop)
}

#[apply(on_each_device)]
fn foreign_files_are_refused(cl: &Session) -> Verdict {
    let random: Vec<u8> = noise(4096).into_iter().map(|word| word as u8).collect();
    check_refused(cl, MIRROR.as_bytes());
    check_refused(cl, &random);
    check_refused(cl, &[b"\x7fELF\x01\x01\x01", &random[..]].concat());
    check_refused(cl, &fs::read("/bin/sh")?);
    check_refused(cl, &fs::read(stage().join("share/sidecore/firmware/cortex-m.elf"))?);
    Ok(())
}

#[apply(on_each_device)]
fn cut_or_foreign_bitcode_is_refused_by_the_build_at_the_latest(cl: &Session) -> Verdict {
    let whole = clang(&["-target", "spir-unknown-unknown"])?;
    let wide = clang(&["-target", "spir64-unknown-unknown"])?;
    let native = clang(&["-target", "x86_64-linux-gnu"])?;
    for bitcode in [&whole[..whole.len() / 2], &whole[..4], &wide, &native] {
        fails(from_binary(cl, bitcode).and_then(|program| program.build("")), CL_INVALID_BINARY);
    }
    Ok(())
}

/// These were made from [`MIRROR`] by the first release of their format, and must never change.
#[apply(on_each_device)]
fn stored_binaries_of_every_format_still_run(cl: &Session) -> Verdict {
    for format in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/stored"))? {
        let folder = format?.path();
        for executable in ["x86-64.out", "cortex-m.out"] {
            check_mirror(cl, &fs::read(folder.join(executable))?, "")?;
        }
        for input in ["mirror.obj", "mirror.lib"] {
            let input = from_binary(cl, &fs::read(folder.join(input))?)?;
            check_mirror(cl, &cl.context.link(&[&input], "")?.binaries()?[0], "")?;
        }
    }
    Ok(())
}
