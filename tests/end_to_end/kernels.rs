//! Kernel objects and their queries.

use support::*;

const STORE: &str = "kernel void store(global int *out, int value) { *out = value; }";

#[apply(on_each_device)]
fn a_kernel_describes_itself(cl: &Session) -> Verdict {
    let program = cl.build(STORE, "")?;
    let kernel = program.kernel("store")?;
    assert_eq!(kernel.info(CL_KERNEL_FUNCTION_NAME).text()?, "store");
    assert_eq!(kernel.info(CL_KERNEL_NUM_ARGS).value::<u32>()?, 2);
    assert_eq!(kernel.info(CL_KERNEL_PROGRAM).value::<usize>()?, program.id());
    assert_eq!(kernel.info(CL_KERNEL_CONTEXT).value::<usize>()?, cl.context.id());
    assert_eq!(kernel.info(CL_KERNEL_ATTRIBUTES).text()?, "");
    assert_eq!(kernel.retain().info(CL_KERNEL_REFERENCE_COUNT).value::<u32>()?, 2);
    Ok(())
}

#[apply(on_each_device)]
fn only_kernels_can_be_created(cl: &Session) -> Verdict {
    let program = cl.build(format!("void helper(void) {{}}\n{STORE}\n{INCREMENT}"), "")?;
    for name in ["helper", "stor", "store2", ""] {
        fails(program.kernel(name), CL_INVALID_KERNEL_NAME);
    }
    let name = |kernel: &Kernel| kernel.info(CL_KERNEL_FUNCTION_NAME).text();
    let mut names = program.kernels()?.iter().map(name).collect::<Result<Vec<_>>>()?;
    names.sort();
    assert_eq!(names, ["increment", "store"]);

    let mut room_for_one = [std::ptr::null_mut()];
    let status =
        api().clCreateKernelsInProgram(program.raw(), 1, room_for_one.as_mut_ptr(), &mut 0);
    assert_eq!(status, Some(CL_INVALID_VALUE));
    Ok(())
}

#[apply(on_each_device)]
fn kernels_and_clones_keep_their_own_arguments(cl: &Session) -> Verdict {
    let program = cl.build(STORE, "")?;
    let (mut first, second) = (program.kernel("store")?, program.kernel("store")?);
    let out = cl.zeros::<i32>(1)?;
    first.set_all(&[&out, &1_i32])?;
    fails(cl.queue.enqueue().task(&second), CL_INVALID_KERNEL_ARGS);

    let clone = first.duplicate()?;
    first.set(1, &2_i32)?;
    for (kernel, value) in [(&clone, 1), (&first, 2)] {
        cl.queue.enqueue().task(kernel)?;
        assert_eq!(cl.read::<i32>(&out)?, [value]);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_launch_outlives_its_kernel_program_and_input(cl: &Session) -> Verdict {
    let (gate, out) = (cl.context.user_event()?, cl.zeros::<u32>(1)?);
    {
        let input = cl.context.buffer_from(&[7_u32])?;
        let mut kernel =
            cl.kernel("kernel void copy(global int *out, global int *in) { *out = *in; }")?;
        kernel.set_all(&[&out, &input])?;
        cl.queue.after(&[&gate]).task(&kernel)?;
    }
    // These would take over any memory that was freed too early.
    let _others = (cl.zeros::<u32>(1)?, cl.kernel(ANSWER)?);
    gate.complete()?;
    assert_eq!(cl.read::<u32>(&out)?, [7]);
    Ok(())
}

#[apply(on_each_device)]
fn arguments_describe_themselves(cl: &Session) -> Verdict {
    let source = "
        typedef struct { int x; } Point;
        struct Tagged { int y; };
        kernel void k(global const float *restrict a, local volatile int4 *b, constant uchar *c,
                      const unsigned int d, Point e, global struct Tagged *f) {}";
    let (constant, restrict) = (CL_KERNEL_ARG_TYPE_CONST, CL_KERNEL_ARG_TYPE_RESTRICT);
    let expected = [
        ("a", "float*", CL_KERNEL_ARG_ADDRESS_GLOBAL, constant | restrict),
        ("b", "int4*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_VOLATILE),
        ("c", "uchar*", CL_KERNEL_ARG_ADDRESS_CONSTANT, constant),
        ("d", "uint", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
        ("e", "Point", CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_TYPE_NONE),
        ("f", "struct Tagged*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_NONE),
    ];
    fails(
        cl.kernel(source)?.argument_info(0, CL_KERNEL_ARG_NAME).size(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    );
    let kernel = cl.kernel_with(source, "-cl-kernel-arg-info")?;
    for (index, (name, type_name, space, qualifiers)) in (0..).zip(expected) {
        let info = |name| kernel.argument_info(index, name);
        assert_eq!(info(CL_KERNEL_ARG_NAME).text()?, name);
        assert_eq!(info(CL_KERNEL_ARG_TYPE_NAME).text()?, type_name);
        assert_eq!(info(CL_KERNEL_ARG_ADDRESS_QUALIFIER).value::<u32>()?, space, "{name}");
        assert_eq!(
            info(CL_KERNEL_ARG_TYPE_QUALIFIER).value::<u64>()?,
            u64::from(qualifiers),
            "{name}"
        );
        assert_eq!(info(CL_KERNEL_ARG_ACCESS_QUALIFIER).value::<u32>()?, CL_KERNEL_ARG_ACCESS_NONE);
    }
    fails(kernel.argument_info(6, CL_KERNEL_ARG_NAME).size(), CL_INVALID_ARG_INDEX);
    Ok(())
}

#[apply(on_each_device)]
fn attributes_are_reported(cl: &Session) -> Verdict {
    let attributes =
        ["reqd_work_group_size(4,2,1)", "work_group_size_hint(8,1,1)", "vec_type_hint(float4)"];
    let kernel =
        cl.kernel(format!("__attribute__(({})) kernel void k(void) {{}}", attributes.join(", ")))?;
    let reported = kernel.info(CL_KERNEL_ATTRIBUTES).text()?;
    for attribute in attributes {
        holds(&reported, attribute);
    }
    let required = kernel.group_info(&cl.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    assert_eq!(required.list::<usize>()?, [4, 2, 1]);
    Ok(())
}

#[apply(on_each_device)]
fn work_group_queries_follow_the_kernel(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global int *out, local int *more) {
            local int room[256];
            int own[100];
            for (int i = 0; i < 100; i++) own[i] = out[i];
            room[get_local_id(0)] = own[out[0]];
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = room[out[1]] + *more + own[out[2]];
        }",
    )?;
    let local_bytes =
        |kernel: &Kernel| kernel.group_info(&cl.device, CL_KERNEL_LOCAL_MEM_SIZE).value::<u64>();
    assert!((1024..2048).contains(&local_bytes(&kernel)?));
    kernel.set(1, &Local(4096))?;
    assert!((5120..6144).contains(&local_bytes(&kernel)?));

    let info = |name| kernel.group_info(&cl.device, name);
    let largest: usize = info(CL_KERNEL_WORK_GROUP_SIZE).value()?;
    assert!((1..=cl.device.info(CL_DEVICE_MAX_WORK_GROUP_SIZE).value()?).contains(&largest));
    assert!((1..=largest).contains(&info(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE).value()?));
    assert!(info(CL_KERNEL_PRIVATE_MEM_SIZE).value::<u64>()? >= 400);
    assert_eq!(info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).list::<usize>()?, [0; 3]);
    fails(info(CL_KERNEL_GLOBAL_WORK_SIZE).size(), CL_INVALID_VALUE);
    Ok(())
}
