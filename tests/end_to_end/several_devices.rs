//! Contexts that hold more than one device.

use support::*;

/// Sessions on the first and the last device, in one context.
fn pair() -> Verdict<[Session; 2]> {
    let devices = Platform::first()?.devices()?;
    skip_unless(devices.len() > 1, "it needs two devices")?;
    let (first, last) = (&devices[0], &devices[devices.len() - 1]);
    let context = Context::new(&[first, last])?;
    Ok([Session::within(&context, first)?, Session::within(&context, last)?])
}

#[apply(once)]
fn a_buffer_follows_the_work_from_device_to_device() -> Verdict {
    let sessions = pair()?;
    let (mut kernel, buffer) =
        (sessions[0].kernel(INCREMENT)?, sessions[0].context.buffer_from(&ascending(512))?);
    kernel.set(0, &buffer)?;
    let mut last = sessions[0].queue.track().marker()?;
    for cl in sessions.iter().cycle().take(20) {
        last = cl.queue.after(&[&last]).launch(&kernel, 512)?;
        cl.queue.flush()?;
    }
    last.wait()?;
    for cl in &sessions {
        same(&cl.read::<u32>(&buffer)?, 20..532);
    }
    Ok(())
}

#[apply(once)]
fn partial_changes_on_each_device_add_up() -> Verdict {
    let [first, second] = pair()?;
    let (mut kernel, buffer) = (first.kernel(INCREMENT)?, first.zeros::<u32>(4)?);
    first.run(&mut kernel, 4, &[&buffer])?;
    second.queue.track().fill(&buffer, 7_u32, 0, 4)?.wait()?;
    first.queue.enqueue().write(&buffer, 4, &[8_u32])?;
    let mut mapping = second.queue.enqueue().map(&buffer, CL_MAP_WRITE, 8, 4)?;
    mapping.words()[0] += 8;
    second.queue.track().unmap(mapping)?.wait()?;
    first.queue.track().migrate(&buffer, 0)?.wait()?;
    assert_eq!(first.read::<u32>(&buffer)?, [7, 8, 9, 1]);
    Ok(())
}

#[apply(once)]
fn each_device_works_on_its_own_sub_buffer_at_once() -> Verdict {
    let sessions = pair()?;
    let (mut kernel, whole) =
        (sessions[0].kernel(INCREMENT)?, sessions[0].context.buffer_from(&ascending(2048))?);
    for (half, cl) in sessions.iter().enumerate() {
        let part = whole.part(0, half * 4096, 4096)?;
        kernel.set(0, &part)?;
        cl.queue.enqueue().launch(&kernel, 1024)?;
    }
    sessions.iter().try_for_each(|cl| cl.queue.finish())?;
    same(&sessions[0].read::<u32>(&whole)?, 1..=2048);
    Ok(())
}

#[apply(once)]
fn status_options_and_log_belong_to_a_device() -> Verdict {
    let [first, second] = pair()?;
    let program = first.context.program(ANSWER)?;
    program.build(Build::from("-D VALUE=1").only_for(&first.device))?;
    assert_eq!(program.status(&second.device)?, CL_BUILD_NONE);
    assert_eq!(program.binary_type(&second.device)?, CL_PROGRAM_BINARY_TYPE_NONE);
    assert!(program.binaries()?[1].is_empty());
    fails(answer_of(&second, &program), CL_INVALID_PROGRAM_EXECUTABLE);

    fails(
        program.build(Build::from("-D VALUE=missing").only_for(&second.device)),
        CL_BUILD_PROGRAM_FAILURE,
    );
    assert_eq!(
        [program.status(&first.device)?, program.status(&second.device)?],
        [CL_BUILD_SUCCESS, CL_BUILD_ERROR]
    );
    holds(&program.log(&second.device)?, "missing");
    assert!(!program.log(&first.device)?.contains("missing"));

    program.build(Build::from("-D VALUE=2").only_for(&second.device))?;
    for (cl, value) in [(&first, 1), (&second, 2)] {
        let options = program.build_info(&cl.device, CL_PROGRAM_BUILD_OPTIONS).text()?;
        assert_eq!(options, format!("-D VALUE={value}"));
        assert_eq!(answer_of(cl, &program)?, value);
    }
    Ok(())
}

#[apply(once)]
fn a_kernel_must_look_the_same_on_every_device() -> Verdict {
    let [first, second] = pair()?;
    let program = first.context.program("kernel void k(TYPE x) {}")?;
    program.build(Build::from("-D TYPE=int").only_for(&first.device))?;
    program.build(Build::from("-D TYPE=long").only_for(&second.device))?;
    fails(program.kernel("k"), CL_INVALID_KERNEL_DEFINITION);
    Ok(())
}

#[apply(once)]
fn each_binary_has_its_own_status() -> Verdict {
    let [first, second] = pair()?;
    let binaries = first.build(ANSWER, "")?.binaries()?;
    let load = |for_second: &[u8]| {
        first
            .context
            .program_from_binaries(&[(&first.device, &binaries[0]), (&second.device, for_second)])
    };
    let (program, statuses) = load(b"not a binary");
    fails(program, CL_INVALID_BINARY);
    assert_eq!(statuses, [CL_SUCCESS, CL_INVALID_BINARY]);

    let program = load(&binaries[1]).0?;
    program.build("")?;
    assert_eq!([answer_of(&first, &program)?, answer_of(&second, &program)?], [42; 2]);
    Ok(())
}

#[apply(once)]
fn a_link_covers_the_devices_that_have_objects() -> Verdict {
    let [first, second] = pair()?;
    let object = first.context.program(ANSWER)?;
    object.compile(Build::PLAIN.only_for(&second.device), &[])?;
    let program = first.context.link(&[&object], "")?;
    assert_eq!(answer_of(&second, &program)?, 42);
    fails(answer_of(&first, &program), CL_INVALID_PROGRAM_EXECUTABLE);
    Ok(())
}

#[apply(once)]
fn a_device_outside_the_context_is_refused() -> Verdict {
    let [first, second] = pair()?;
    let alone = Context::new(&[&first.device])?;
    let program = alone.program(ANSWER)?;
    fails(alone.queue(&second.device, 0), CL_INVALID_DEVICE);
    fails(program.build(Build::PLAIN.only_for(&second.device)), CL_INVALID_DEVICE);
    fails(program.status(&second.device), CL_INVALID_DEVICE);
    Ok(())
}

#[apply(application)]
fn builds_for_both_devices() -> Verdict {
    let sessions = pair()?;
    assert_ne!(sessions[0].device, sessions[1].device);
    let program = sessions[0].build(ANSWER, "")?;
    for cl in &sessions {
        assert_eq!(answer_of(cl, &program)?, 42);
    }
    Ok(())
}

#[apply(on_each_device)]
fn identical_devices_compile_once_even_with_no_cache() -> Verdict {
    std::fs::write("a file", "")?;
    let installation = Installation::counting()?;
    installation
        .start(builds_for_both_devices)
        .env("SIDECORE_DEVICE", [device_names(), device_names()].concat().join(","))
        .env("SIDECORE_CACHE_DIR", "a file/cache")
        .run();
    assert_eq!(installation.compilations(), 1);
    Ok(())
}
