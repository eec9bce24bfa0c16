//! The calls that only answer.

use std::ptr::null_mut;
use std::time::Duration;

use anyhow::Result;
use opencl_client::sys::*;
use opencl_client::{Platform, Query, Session, api};

use super::calls::checked;
use super::{COUNT, Row, row};
use crate::timing::each;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("query-ids", "List the platforms and the devices", || each(|| Platform::first()?.devices())),
    row("query-device", "Query the platform and the device, per answer", device),
    row("query-objects", "A context, a queue and a buffer", objects),
    row("query-program", "A program, its build, a kernel, its argument and its group", program),
    row("query-event", "An event's status and time", event),
    row("query-binaries", "Get a program's binary", binaries),
    row("query-formats", "Count the image formats", image_formats),
    row("query-timers", "Read the device's and the host's timers", timers).alone(),
];

fn per_answer(queries: &[Query]) -> Result<Duration> {
    let mut room = [0; 256];
    let time = each(|| {
        queries
            .iter()
            .try_for_each(|it| it.fill(&mut room).map(drop))
    })?;
    Ok(time / queries.len() as u32)
}

fn device() -> Result<Duration> {
    let (platform, cl) = (Platform::first()?, Session::open()?);
    per_answer(&[
        platform.info(CL_PLATFORM_NAME),
        cl.device.info(CL_DEVICE_NAME),
        cl.device.info(CL_DEVICE_MAX_WORK_GROUP_SIZE),
        cl.device.info(CL_DEVICE_COMPILER_AVAILABLE),
    ])
}

fn objects() -> Result<Duration> {
    let cl = Session::open()?;
    let buffer = cl.zeros::<u32>(1)?;
    per_answer(&[
        cl.context.info(CL_CONTEXT_DEVICES),
        cl.queue.info(CL_QUEUE_CONTEXT),
        buffer.info(CL_MEM_SIZE),
    ])
}

fn program() -> Result<Duration> {
    let cl = Session::open()?;
    let program = cl.build(COUNT, "-cl-kernel-arg-info")?;
    let kernel = program.kernel("count")?;
    per_answer(&[
        program.info(CL_PROGRAM_KERNEL_NAMES),
        program.build_info(&cl.device, CL_PROGRAM_BUILD_STATUS),
        kernel.info(CL_KERNEL_FUNCTION_NAME),
        kernel.argument_info(0, CL_KERNEL_ARG_NAME),
        kernel.group_info(&cl.device, CL_KERNEL_WORK_GROUP_SIZE),
    ])
}

fn event() -> Result<Duration> {
    let cl = Session::open()?;
    let queue = cl.context.queue(&cl.device, CL_QUEUE_PROFILING_ENABLE)?;
    let buffer = cl.zeros::<u32>(1)?;
    let event = queue.track().write(&buffer, 0, &[1])?;
    event.wait()?;
    per_answer(&[
        event.info(CL_EVENT_COMMAND_EXECUTION_STATUS),
        event.profiling_info(CL_PROFILING_COMMAND_END),
    ])
}

fn binaries() -> Result<Duration> {
    let program = Session::open()?.build(COUNT, "")?;
    each(|| program.binaries())
}

fn image_formats() -> Result<Duration> {
    let (cl, mut count) = (Session::open()?, 0);
    let (context, kind) = (cl.context.raw(), CL_MEM_OBJECT_IMAGE2D);
    each(|| {
        let (flags, list) = (CL_MEM_READ_ONLY, null_mut());
        checked(api().clGetSupportedImageFormats(context, flags, kind, 0, list, &raw mut count))
    })
}

/// Optional in OpenCL 3.0, so a peer may refuse them.
fn timers() -> Result<Duration> {
    let cl = Session::open()?;
    let (device, mut theirs, mut ours) = (cl.device.raw(), 0, 0);
    each(|| {
        checked(api().clGetDeviceAndHostTimer(device, &raw mut theirs, &raw mut ours))?;
        checked(api().clGetHostTimer(device, &raw mut ours))
    })
}
