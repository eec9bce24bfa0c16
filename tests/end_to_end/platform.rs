//! What the platform, its devices and contexts say about themselves.

use support::*;

#[apply(once)]
fn the_platform_is_a_full_opencl_3() -> Verdict {
    let platform = Platform::first()?;
    holds(&platform.info(CL_PLATFORM_NAME).text()?, "Sidecore");
    assert!(platform.info(CL_PLATFORM_VERSION).text()?.starts_with("OpenCL 3.0 "));
    assert_eq!(platform.info(CL_PLATFORM_NUMERIC_VERSION).value::<u32>()?, make_version(3, 0, 0));
    assert_eq!(platform.info(CL_PLATFORM_PROFILE).text()?, "FULL_PROFILE");
    holds(&platform.info(CL_PLATFORM_EXTENSIONS).text()?, "cl_khr_icd");
    Ok(())
}

#[apply(once)]
fn every_named_device_is_an_accelerator() -> Verdict {
    let platform = Platform::first()?;
    let devices = platform.devices()?;
    assert_eq!(devices.len(), device_names().len());
    assert_eq!(platform.devices_of_type(CL_DEVICE_TYPE_ACCELERATOR)?, devices);
    assert_eq!(platform.devices_of_type(CL_DEVICE_TYPE_DEFAULT)?[0], devices[0]);
    fails(platform.devices_of_type(CL_DEVICE_TYPE_GPU), CL_DEVICE_NOT_FOUND);
    fails(platform.devices_of_type(CL_DEVICE_TYPE_CPU), CL_DEVICE_NOT_FOUND);
    fails(platform.devices_of_type(0), CL_INVALID_DEVICE_TYPE);
    Ok(())
}

#[apply(application)]
fn prints_its_devices() -> Verdict {
    for platform in Platform::all().unwrap_or_default() {
        for device in platform.devices().unwrap_or_default() {
            println!("{}", device.info(CL_DEVICE_NAME).text()?);
        }
    }
    Ok(())
}

#[apply(once)]
fn a_misspelt_device_is_named_and_not_replaced() -> Verdict {
    let output = start(prints_its_devices).env("SIDECORE_DEVICE", "qmeu").output()?;
    assert!(output.status.success());
    assert_eq!(String::from_utf8(output.stdout)?, "");
    holds(&String::from_utf8(output.stderr)?, "qmeu");
    Ok(())
}

#[apply(once)]
fn the_default_device_off_a_board_is_cpu() -> Verdict {
    let default = start(prints_its_devices).env_remove("SIDECORE_DEVICE").run();
    holds(&default.to_lowercase(), "simulat");
    assert_eq!(default, start(prints_its_devices).env("SIDECORE_DEVICE", "cpu").run());
    Ok(())
}

#[apply(on_each_device)]
fn the_device_is_32_bit_and_little_endian(cl: &Session) -> Verdict {
    assert_eq!(cl.device.info(CL_DEVICE_ADDRESS_BITS).value::<u32>()?, 32);
    assert!(cl.device.info(CL_DEVICE_ENDIAN_LITTLE).flag()?);
    let mut kernel = cl.kernel(
        "kernel void sizes(global uint4 *out) {
            *out = (uint4)(sizeof(size_t), sizeof(ptrdiff_t), sizeof(global int *), as_uchar4(1).x);
        }",
    )?;
    assert_eq!(cl.result::<[u32; 4]>(&mut kernel, &[])?, [4, 4, 4, 1]);
    Ok(())
}

/// The entries of a list of `cl_name_version`.
fn named_versions(query: Query) -> Result<Vec<(String, u32)>> {
    let entry = |bytes: [u8; 68]| {
        let (version, name) = bytes.split_first_chunk().expect("four bytes");
        let name = String::from_utf8_lossy(name);
        let name = name.split('\0').next().unwrap_or_default();
        (name.to_owned(), u32::from_ne_bytes(*version))
    };
    Ok(query.list()?.into_iter().map(entry).collect())
}

#[apply(on_each_device)]
fn the_device_is_a_full_opencl_3_with_c_1_2_and_3_0(cl: &Session) -> Verdict {
    let info = |name| cl.device.info(name);
    assert!(info(CL_DEVICE_VERSION).text()?.starts_with("OpenCL 3.0 "));
    assert_eq!(info(CL_DEVICE_PROFILE).text()?, "FULL_PROFILE");
    for name in [CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE] {
        assert!(info(name).flag()?, "{name:#x}");
    }
    let languages = named_versions(info(CL_DEVICE_OPENCL_C_ALL_VERSIONS))?;
    for version in [make_version(1, 2, 0), make_version(3, 0, 0)] {
        assert!(languages.contains(&("OpenCL C".into(), version)), "{languages:?}");
    }
    Ok(())
}

#[apply(on_each_device)]
fn limits_reach_the_full_profiles_minimums(cl: &Session) -> Verdict {
    let info = |name| cl.device.info(name);
    let memory: u64 = info(CL_DEVICE_GLOBAL_MEM_SIZE).value()?;
    let largest: u64 = info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value()?;
    assert!(((memory / 4).clamp(32 << 20, 1 << 30)..=memory).contains(&largest));
    assert!(info(CL_DEVICE_LOCAL_MEM_SIZE).value::<u64>()? >= 32 << 10);
    assert!(info(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE).value::<u64>()? >= 64 << 10);
    assert!(info(CL_DEVICE_MAX_CONSTANT_ARGS).value::<u32>()? >= 8);
    assert!(info(CL_DEVICE_MAX_PARAMETER_SIZE).value::<usize>()? >= 1024);
    assert!(info(CL_DEVICE_PRINTF_BUFFER_SIZE).value::<usize>()? >= 1 << 20);
    assert!(info(CL_DEVICE_MEM_BASE_ADDR_ALIGN).value::<u32>()? >= 1024);
    Ok(())
}

#[apply(on_each_device)]
fn extensions_and_features_are_macros_too(cl: &Session) -> Verdict {
    let names = |name| -> Result<Vec<String>> {
        let entries = named_versions(cl.device.info(name))?;
        Ok(entries.into_iter().map(|(name, _)| name).collect())
    };
    let extensions = names(CL_DEVICE_EXTENSIONS_WITH_VERSION)?;
    let listed = cl.device.info(CL_DEVICE_EXTENSIONS).text()?;
    same(&extensions, listed.split_whitespace().map(String::from));
    holds(&listed, "cl_khr_byte_addressable_store");

    let is_about_the_language = |name: &String| {
        ["fp", "atomics", "byte_addressable"].iter().any(|part| name.contains(part))
    };
    let macros = extensions
        .into_iter()
        .filter(is_about_the_language)
        .chain(names(CL_DEVICE_OPENCL_C_FEATURES)?);
    let checks: String =
        macros.map(|name| format!("#ifndef {name}\n#error {name}\n#endif\n")).collect();
    assert_eq!(answer_of(cl, &cl.build(checks + ANSWER, "-cl-std=CL3.0")?)?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn every_string_has_one_nul_and_needs_room_for_it(cl: &Session) -> Verdict {
    let platform = Platform::first()?;
    let program = cl.build(ANSWER, "-cl-kernel-arg-info")?;
    let kernel = program.kernel("answer")?;
    let of_platform =
        (CL_PLATFORM_PROFILE..=CL_PLATFORM_EXTENSIONS).map(|name| platform.info(name));
    let of_device = (CL_DEVICE_NAME..=CL_DEVICE_EXTENSIONS)
        .chain([
            CL_DEVICE_OPENCL_C_VERSION,
            CL_DEVICE_BUILT_IN_KERNELS,
            CL_DEVICE_IL_VERSION,
            CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED,
        ])
        .map(|name| cl.device.info(name));
    let others = [
        program.info(CL_PROGRAM_SOURCE),
        program.info(CL_PROGRAM_KERNEL_NAMES),
        program.build_info(&cl.device, CL_PROGRAM_BUILD_OPTIONS),
        program.build_info(&cl.device, CL_PROGRAM_BUILD_LOG),
        kernel.info(CL_KERNEL_FUNCTION_NAME),
        kernel.info(CL_KERNEL_ATTRIBUTES),
        kernel.argument_info(0, CL_KERNEL_ARG_NAME),
        kernel.argument_info(0, CL_KERNEL_ARG_TYPE_NAME),
    ];
    for query in of_platform.chain(of_device).chain(others) {
        let length = query.text()?.len();
        let mut room = vec![0; length + 100];
        assert_eq!(query.fill(&mut room)?, length + 1);
        fails(query.fill(&mut room[..length]), CL_INVALID_VALUE);
    }
    Ok(())
}

#[apply(once)]
fn unknown_queries_are_refused(cl: &Session) -> Verdict {
    const UNKNOWN: u32 = 0x7fff;
    let platform = Platform::first()?;
    let program = cl.build(ANSWER, "-cl-kernel-arg-info")?;
    let kernel = program.kernel("answer")?;
    let buffer = cl.zeros::<u8>(1)?;
    let event = cl.context.user_event()?;
    for query in [
        platform.info(UNKNOWN),
        cl.device.info(UNKNOWN),
        cl.context.info(UNKNOWN),
        cl.queue.info(UNKNOWN),
        buffer.info(UNKNOWN),
        event.info(UNKNOWN),
        program.info(UNKNOWN),
        program.build_info(&cl.device, UNKNOWN),
        kernel.info(UNKNOWN),
        kernel.argument_info(0, UNKNOWN),
        kernel.group_info(&cl.device, UNKNOWN),
    ] {
        fails(query.size(), CL_INVALID_VALUE);
    }
    Ok(())
}

#[apply(once)]
fn a_handle_of_the_wrong_kind_is_refused(cl: &Session) -> Verdict {
    let (context, queue) = (cl.context.raw(), cl.queue.raw());
    assert_eq!(api().clRetainContext(queue), Some(CL_INVALID_CONTEXT));
    assert_eq!(api().clRetainDevice(context), Some(CL_INVALID_DEVICE));
    assert_eq!(api().clFinish(context), Some(CL_INVALID_COMMAND_QUEUE));
    assert_eq!(api().clRetainMemObject(context), Some(CL_INVALID_MEM_OBJECT));
    assert_eq!(api().clRetainProgram(context), Some(CL_INVALID_PROGRAM));
    assert_eq!(api().clRetainKernel(context), Some(CL_INVALID_KERNEL));
    assert_eq!(api().clRetainEvent(context), Some(CL_INVALID_EVENT));
    Ok(())
}

#[apply(once)]
fn a_context_from_a_type_holds_every_such_device() -> Verdict {
    let platform = Platform::first()?;
    let context = Context::from_type(platform, CL_DEVICE_TYPE_ACCELERATOR)?;
    let devices = platform.devices()?;
    same(&context.info(CL_CONTEXT_DEVICES).list()?, devices.iter().map(Device::id));
    assert_eq!(
        context.info(CL_CONTEXT_PROPERTIES).list::<isize>()?,
        [CL_CONTEXT_PLATFORM, platform.id().cast_signed(), 0]
    );
    fails(Context::from_type(platform, CL_DEVICE_TYPE_GPU), CL_DEVICE_NOT_FOUND);
    Ok(())
}

#[apply(on_each_device)]
fn a_context_lives_until_its_last_object_goes() -> Verdict {
    let Session { context, queue, .. } = Session::open()?;
    let destroyed = Tally::default();
    context.on_destruction(destroyed.callback())?;
    let buffer = context.buffer_from(&[7_u32])?;
    drop(context);

    let mut word = [0_u32];
    queue.enqueue().read(&buffer, 0, &mut word)?;
    assert_eq!((word, destroyed.count()), ([7], 0));
    drop((queue, buffer));
    destroyed.reaches(1);
    Ok(())
}
