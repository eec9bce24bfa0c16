//! The names, variables, devices and built-in kernels that TI's programs look for.

use std::ffi::c_void;
use std::sync::Barrier;
use std::time::Duration;
use std::{fs, path, slice, thread};

use support::*;

#[apply(application)]
fn prints_its_names(cl: &Session) -> Verdict {
    let platform = Platform::first()?.info(CL_PLATFORM_NAME).text()?;
    print!("{platform}:{}", cl.device.info(CL_DEVICE_NAME).text()?);
    Ok(())
}

#[apply(on_each_device)]
fn the_names_hold_tis_and_own_up_to_simulation(cl: &Session) -> Verdict {
    for (board, drop_in, platform) in [
        ("am572x", "0", "Sidecore for TI AM57x"),
        ("am571x", "1", "TI AM57x"),
        ("k2e", "1", "TI KeyStone II"),
    ] {
        let variables = [("SIDECORE_BOARD", board), ("SIDECORE_TI_DROP_IN", drop_in)];
        let names = start(prints_its_names).envs(variables).run();
        assert!(names.starts_with(&format!("{platform}:")), "{names}");
        holds(&names, "TI Multicore C66 DSP");
        holds(&names, "simulated");
    }
    let extensions = cl.device.info(CL_DEVICE_EXTENSIONS).text()?;
    for name in ["cl_ti_msmc_buffers", "cl_ti_clmalloc", "cl_ti_kernel_timeout_compute_unit"] {
        holds(&extensions, name);
    }
    Ok(())
}

#[apply(application)]
fn is_narrowed(cl: &Session) -> Verdict {
    assert_eq!(cl.device.cores()?, 1);
    assert_eq!(cl.device.info(CL_DEVICE_MAX_WORK_GROUP_SIZE).value::<usize>()?, 48);
    assert_eq!(cl.device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value::<u64>()?, 100_000);
    fails(cl.context.buffer(0, 100_001), CL_INVALID_BUFFER_SIZE);
    let mut kernel = cl.kernel(r#"kernel void k() { printf("%d\n", (int)get_global_id(0)); }"#)?;
    fails(cl.run(&mut kernel, Range::in_groups(49, 49), &[]), CL_INVALID_WORK_GROUP_SIZE);
    Ok(cl.run(&mut kernel, Range::in_groups(2, 1), &[])?)
}

#[apply(on_each_device)]
fn the_variables_narrow_a_device_and_keep_its_files() -> Verdict {
    let core = u32::from(device_names() != ["qemu"]);
    fs::create_dir("kept")?;
    let printed = start(is_narrowed)
        .env("SIDECORE_BOARD", "am572x")
        .env("TI_OCL_COMPUTE_UNIT_LIST", format!("{core}, 5"))
        .env("TI_OCL_WG_SIZE_LIMIT", "48")
        .env("TI_OCL_LIMIT_DEVICE_MAX_MEM_ALLOC_SIZE", "100000")
        .env("TI_OCL_PRINTF_COREID", "1")
        .env("TI_OCL_KEEP_FILES", "1")
        .env("TMPDIR", path::absolute("kept")?)
        .run();
    assert_eq!(printed, format!("[core {core}] 0\n[core {core}] 1\n"));
    let kept = fs::read_dir("kept")?.next().expect("a folder")?.path();
    holds(&fs::read_to_string(kept.join("program.cl"))?, "kernel void k()");
    assert!(fs::read(kept.join("program.out"))?.starts_with(b"\x7fELF"));
    Ok(())
}

#[apply(once)]
fn a_variable_with_a_bad_value_is_named() -> Verdict {
    for (name, value) in [
        ("TI_OCL_COMPUTE_UNIT_LIST", "0;1"),
        ("TI_OCL_COMPUTE_UNIT_LIST", "99"),
        ("TI_OCL_WG_SIZE_LIMIT", "0"),
    ] {
        holds(&start(prints_its_names).env(name, value).refusal(), &format!("{name} is `{value}`"));
    }
    Ok(())
}

#[apply(application)]
fn runs_two_huge_groups(cl: &Session) -> Verdict {
    let source = "kernel void k(global uint *out) { out[get_global_id(0)] = get_local_id(0); }";
    let range = Range::in_groups(140_000, 70_000);
    same(&cl.results::<u32, 1>(&mut cl.kernel(source)?, range, &[])?, (0..70_000).chain(0..70_000));
    Ok(())
}

#[apply(on_each_device)]
fn as_a_drop_in_a_group_can_be_huge() -> Verdict {
    start(runs_two_huge_groups).env("SIDECORE_TI_DROP_IN", "1").run();
    Ok(())
}

#[apply(application)]
fn makes_an_input_in_a_callback(cl: &Session) -> Verdict {
    let (input, gate) = (HostMemory::new(&[0; 64]), cl.context.user_event()?);
    gate.on(CL_COMPLETE, move |_| {
        thread::sleep(Duration::from_millis(50));
        input.store(&ascending(64));
    })?;
    let buffer = cl.zeros::<u32>(64)?;
    cl.queue.after(&[&gate]).start_write(&buffer, 0, input)?;
    gate.complete()?;
    same(&cl.read::<u32>(&buffer)?, 0..64);
    Ok(())
}

#[apply(once)]
fn as_a_drop_in_a_user_events_callbacks_come_before_its_commands() -> Verdict {
    start(makes_an_input_in_a_callback).env("SIDECORE_TI_DROP_IN", "1").run();
    Ok(())
}

#[apply(application)]
fn rounds_a_product_before_adding(cl: &Session) -> Verdict {
    let source = "kernel void k(global float *out, float a, float c) { *out = a * a + c; }";
    fs::write("k.cl", source)?;
    installed("clocl").arg("k.cl").run();
    let (rebuilt, a) = (from_binary(cl, &fs::read("k.out")?)?, 1.0 + 0.5_f32.powi(13));
    rebuilt.build("")?;
    for mut kernel in [cl.kernel(source)?, rebuilt.kernel("k")?] {
        assert_eq!(cl.result::<f32>(&mut kernel, &[&a, &-(a * a)])?, 0.0);
    }
    Ok(())
}

#[apply(on_each_device)]
fn as_a_drop_in_no_device_fuses_a_multiply_and_an_add() -> Verdict {
    start(rounds_a_product_before_adding).env("SIDECORE_TI_DROP_IN", "1").run();
    Ok(())
}

/// Its arguments are a buffer of 64 words and a factor.
unsafe extern "C" fn scale(arguments: *mut c_void) {
    // SAFETY: the tests pass just these.
    let (words, factor) = unsafe {
        let [start, factor] = *arguments.cast::<[usize; 2]>();
        (slice::from_raw_parts_mut(start as *mut u32, 64), factor as u32)
    };
    words.iter_mut().for_each(|it| *it *= factor);
}

static MEETING: Barrier = Barrier::new(2);

extern "C" fn meet(_: *mut c_void) {
    MEETING.wait();
}

#[apply(application)]
fn mixes_native_kernels_with_the_devices() -> Verdict {
    let platform = Platform::first()?;
    let context = Context::from_type(platform, CL_DEVICE_TYPE_ALL)?;
    let [cl, host] = [CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU]
        .map(|kind| Session::within(&context, &platform.devices_of_type(kind)?[0]));
    let (cl, host) = (cl?, host?);
    let (data, mut increment) = (context.buffer_from(&ascending(64))?, cl.kernel(INCREMENT)?);
    increment.set(0, &data)?;
    fails(host.queue.enqueue().launch(&increment, 64), CL_INVALID_OPERATION);
    fails(cl.queue.enqueue().native(scale, &data, &mut [0, 3]), CL_INVALID_OPERATION);

    // A native kernel that waits for this thread must not be run by it.
    host.queue.enqueue().native(meet, &cl.zeros::<u32>(1)?, &mut [0])?;
    let (first, mut arguments) = (cl.queue.track().launch(&increment, 64)?, [0, 3]);
    let scaled = host.queue.after(&[&first]).native(scale, &data, &mut arguments)?;
    arguments.fill(0);
    first.wait()?;
    cl.queue.after(&[&scaled]).launch(&increment, 64)?;
    MEETING.wait();
    same(&cl.read::<u32>(&data)?, (0..64).map(|it| (it + 1) * 3 + 1));
    assert_eq!(scaled.info(CL_EVENT_COMMAND_TYPE).value::<u32>()?, CL_COMMAND_NATIVE_KERNEL);
    Ok(())
}

#[apply(on_each_device)]
fn the_host_device_runs_native_kernels() -> Verdict {
    start(mixes_native_kernels_with_the_devices).env("TI_OCL_CPU_DEVICE_ENABLE", "1").run();
    Ok(())
}

#[apply(application)]
fn runs_the_built_in_kernels(cl: &Session) -> Verdict {
    let offered = cl.device.info(CL_DEVICE_BUILT_IN_KERNELS).text()?;
    assert_eq!(offered, "tiocl_bik_memcpy_test;tiocl_bik_vecadd");
    let program = |names| cl.context.program_from_built_in_kernels(&cl.device, names);
    let both = program(c"tiocl_bik_vecadd; tiocl_bik_memcpy_test")?;
    let (a, b) = (cl.context.buffer_from(&ascending(100))?, cl.zeros::<u32>(100)?);
    cl.run(&mut both.kernel("tiocl_bik_memcpy_test")?, 1, &[&b, &a, &200_i32])?;
    cl.run(&mut both.kernel("tiocl_bik_vecadd")?, 1, &[&a, &b, &b, &100_i32])?;
    same(&cl.read::<u32>(&b)?, (0..100).map(|it| if it < 50 { 2 * it } else { it }));

    let one = program(c"tiocl_bik_vecadd")?;
    assert_eq!(one.info(CL_PROGRAM_KERNEL_NAMES).text()?, "tiocl_bik_vecadd");
    fails(one.kernel("tiocl_bik_memcpy_test"), CL_INVALID_KERNEL_NAME);
    fails(one.build(""), CL_INVALID_OPERATION);
    fails(program(c"tiocl_bik_vecadd;ocl_tidl_setup"), CL_INVALID_VALUE);
    Ok(())
}

#[apply(on_each_device)]
fn the_generic_built_in_kernels_run_and_tidls_are_refused_by_name() -> Verdict {
    let mut application = match is_dsp() {
        true => Installation::without_compiler()?.start(runs_the_built_in_kernels),
        false => start(runs_the_built_in_kernels),
    };
    holds(&application.log(), "`ocl_tidl_setup` is part of TIDL");
    Ok(())
}
