//! An optional feature that is missing is reported absent, and its calls fail as specified.

use std::ptr::{null, null_mut};

use support::*;

/// The status of a call that should have made an object and must not.
fn refusal(create: impl FnOnce(*mut cl_int) -> Option<cl_mem>) -> cl_int {
    let mut status = CL_SUCCESS;
    assert_eq!(create(&mut status), Some(null_mut()));
    status
}

#[apply(on_each_device)]
fn images(cl: &Session) -> Verdict {
    assert!(!cl.device.info(CL_DEVICE_IMAGE_SUPPORT).flag()?);
    assert_eq!(cl.device.info(CL_DEVICE_MAX_SAMPLERS).value::<u32>()?, 0);

    let context = cl.context.raw();
    let mut format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
    let image = refusal(|status| {
        api().clCreateImage2D(context, 0, &mut format, 4, 4, 0, null_mut(), status)
    });
    assert_eq!(image, CL_INVALID_OPERATION);
    let sampler = refusal(|status| {
        api().clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, status)
    });
    assert_eq!(sampler, CL_INVALID_OPERATION);

    let mut formats = 1;
    let status = api().clGetSupportedImageFormats(
        context,
        CL_MEM_READ_ONLY,
        CL_MEM_OBJECT_IMAGE2D,
        0,
        null_mut(),
        &mut formats,
    );
    assert_eq!((status, formats), (Some(CL_SUCCESS), 0));
    Ok(())
}

#[apply(on_each_device)]
fn shared_virtual_memory(cl: &Session) -> Verdict {
    assert_eq!(cl.device.info(CL_DEVICE_SVM_CAPABILITIES).value::<u64>()?, 0);
    assert_eq!(api().clSVMAlloc(cl.context.raw(), CL_MEM_READ_WRITE, 64, 0), Some(null_mut()));
    let kernel = cl.kernel(ANSWER)?;
    assert_eq!(api().clSetKernelArgSVMPointer(kernel.raw(), 0, null()), Some(CL_INVALID_OPERATION));
    Ok(())
}

#[apply(on_each_device)]
fn pipes(cl: &Session) -> Verdict {
    assert!(!cl.device.info(CL_DEVICE_PIPE_SUPPORT).flag()?);
    let pipe = refusal(|status| api().clCreatePipe(cl.context.raw(), 0, 4, 4, null(), status));
    assert_eq!(pipe, CL_INVALID_OPERATION);
    Ok(())
}

#[apply(on_each_device)]
fn spir_v(cl: &Session) -> Verdict {
    assert_eq!(cl.device.info(CL_DEVICE_IL_VERSION).text()?, "");
    let header = [0x0723_0203_u32, 0x0001_0000, 0, 1, 0];
    let program = refusal(|status| {
        api().clCreateProgramWithIL(
            cl.context.raw(),
            header.as_ptr().cast(),
            size_of_val(&header),
            status,
        )
    });
    assert_eq!(program, CL_INVALID_OPERATION);
    assert_eq!(cl.context.program(ANSWER)?.info(CL_PROGRAM_IL).size()?, 0);
    Ok(())
}

#[apply(on_each_device)]
fn device_side_enqueue(cl: &Session) -> Verdict {
    assert_eq!(cl.device.info(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES).value::<u64>()?, 0);
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    fails(cl.context.queue(&cl.device, on_device), CL_INVALID_QUEUE_PROPERTIES);
    let status =
        api().clSetDefaultDeviceCommandQueue(cl.context.raw(), cl.device.raw(), cl.queue.raw());
    assert_eq!(status, Some(CL_INVALID_OPERATION));
    Ok(())
}

#[apply(on_each_device)]
fn their_macros_are_undefined(cl: &Session) -> Verdict {
    let source = "
        #if defined __IMAGE_SUPPORT__ || defined __opencl_c_images || defined __opencl_c_pipes \\
            || defined __opencl_c_device_enqueue || defined cl_khr_3d_image_writes
        #define VALUE 0
        #endif"
        .to_owned()
        + ANSWER;
    for language in ["-cl-std=CL1.2", "-cl-std=CL3.0"] {
        assert_eq!(answer_of(cl, &cl.build(&source, language)?)?, 42, "{language}");
    }
    Ok(())
}
