//! The calls that make and release objects, and the rest that move no data.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use opencl_client::sys::*;
use opencl_client::{Context, Error, Local, Platform, Session, api};

use super::{COUNT, Counter, Row, row};
use crate::timing::{each, repeat};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("call-first-context", "Create and release the only context", first_context),
    row("call-context", "Create and release another context", || with(|cl| Context::new(&[&cl.device]))),
    row("call-context-type", "The same from a device type", context_from_type),
    row("call-context-destructor", "A context with a destructor callback", context_destructor),
    row("call-sub-devices", "Partition the device and release the parts", sub_devices),
    row("call-queue", "Create and release a queue", || with(|cl| cl.context.queue(&cl.device, 0))),
    row("call-buffer", "Create and release a buffer", || with(|cl| cl.context.buffer(0, 4096))),
    row("call-buffer-properties", "The same with a list of properties", buffer_with_properties),
    row("call-sub-buffer", "Create and release a sub-buffer", sub_buffer),
    row("call-destructor", "A buffer with a destructor callback", destructor),
    row("call-program", "Create and release a program", || with(|cl| cl.context.program(COUNT))),
    row("call-kernel", "Create a kernel in each of three ways", kernels),
    row("call-arguments", "Set a buffer, a value and local memory as arguments", arguments),
    row("call-retain", "Retain and release each kind of object", retain),
    row("call-user-event", "Create, set, await and release a user event", || with(user_event)),
    row("call-finish", "Flush and finish an empty queue", || with(|cl| cl.queue.flush().and(cl.queue.finish()))),
    row("call-marker", "Enqueue a marker and a barrier, and finish", || with(marker_and_barrier)),
    row("call-task", "Enqueue a task and finish", task),
    row("call-built-in", "Create a program and a kernel that are built in", built_in).alone(),
    row("call-unload", "Unload the compiler", unload_compiler),
    row("call-old", "OpenCL 1.1's queue, marker, wait and barrier", old_calls).alone(),
    row("call-old-unload", "OpenCL 1.1's call to unload the compiler", || each(|| checked(api().clUnloadCompiler()))),
    row("call-extension", "Look up an extension's function", extension_function),
    row("call-absent", "Be refused a sampler and shared virtual memory, like any absent feature", absent).alone(),
];

/// Times a call that needs only a session, and the release of what it makes.
fn with<T>(call: impl Fn(&Session) -> opencl_client::Result<T>) -> Result<Duration> {
    let cl = Session::open()?;
    each(|| call(&cl))
}

fn first_context() -> Result<Duration> {
    let devices = Platform::first()?.devices()?;
    Ok(repeat(|| Context::new(&[&devices[0]]).map(drop))?.median())
}

fn context_from_type() -> Result<Duration> {
    let platform = Platform::first()?;
    with(|_| Context::from_type(platform, CL_DEVICE_TYPE_ALL))
}

fn sub_devices() -> Result<Duration> {
    with(|cl| cl.device.partition(&[CL_DEVICE_PARTITION_EQUALLY, 1]))
}

fn sub_buffer() -> Result<Duration> {
    let cl = Session::open()?;
    let whole = cl.zeros::<u32>(4096)?;
    each(|| whole.part(0, 4096, 4096))
}

fn buffer_with_properties() -> Result<Duration> {
    let cl = Session::open()?;
    let (api, context, properties) = (api(), cl.context.raw(), [0]);
    each(|| {
        let buffer = api.clCreateBufferWithProperties(
            context,
            properties.as_ptr(),
            0,
            4096,
            null_mut(),
            null_mut(),
        );
        checked(buffer.and_then(|it| api.clReleaseMemObject(it)))
    })
}

fn destructor() -> Result<Duration> {
    let cl = Session::open()?;
    with_destructor(|count| cl.context.buffer(0, 4096)?.on_destruction(count))
}

fn context_destructor() -> Result<Duration> {
    let cl = Session::open()?;
    with_destructor(|count| Context::new(&[&cl.device])?.on_destruction(count))
}

/// Times the life of an object that is given a destructor, which must be called.
pub fn with_destructor<E: Into<anyhow::Error>>(
    life: impl Fn(fn()) -> Result<(), E>,
) -> Result<Duration> {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let before = CALLS.load(Relaxed);
    let time = each(|| life(|| _ = CALLS.fetch_add(1, Relaxed)))?;
    ensure!(CALLS.load(Relaxed) > before, "no destructor was called");
    Ok(time)
}

fn kernels() -> Result<Duration> {
    let program = Session::open()?.build(COUNT, "")?;
    each(|| program.kernel("count")?.duplicate().and(program.kernels()))
}

fn arguments() -> Result<Duration> {
    let cl = Session::open()?;
    let mut kernel = cl.kernel("kernel void k(global int *a, int b, local int *c) { *a = b; }")?;
    let result = cl.zeros::<i32>(1)?;
    let time = each(|| kernel.set_all(&[&result, &7, &Local(64)]))?;
    cl.queue.enqueue().launch(&kernel, 1)?;
    ensure!(cl.read::<i32>(&result)? == [7], "the value did not arrive");
    Ok(time)
}

fn retain() -> Result<Duration> {
    let cl = Session::open()?;
    let (program, counter) = (cl.context.program(COUNT)?, Counter::new(&cl, 1)?);
    let event = cl.queue.track().marker()?;
    cl.queue.finish()?;
    each(|| {
        drop((cl.device.retain(), cl.context.retain(), cl.queue.retain()));
        drop((program.retain(), counter.kernel.retain()));
        opencl_client::Result::Ok((counter.words.retain(), event.retain()))
    })
}

fn user_event(cl: &Session) -> opencl_client::Result {
    let event = cl.context.user_event()?;
    event.complete()?;
    event.wait()
}

fn marker_and_barrier(cl: &Session) -> opencl_client::Result {
    cl.queue.enqueue().marker()?;
    cl.queue.enqueue().barrier()?;
    cl.queue.finish()
}

fn task() -> Result<Duration> {
    let cl = Session::open()?;
    let counter = Counter::new(&cl, 1)?;
    let samples = repeat(|| {
        cl.queue.enqueue().task(&counter.kernel)?;
        cl.queue.finish()
    })?;
    counter.check(&cl, samples.runs)?;
    Ok(samples.median())
}

fn built_in() -> Result<Duration> {
    with(|cl| {
        let program = (cl.context).program_from_built_in_kernels(&cl.device, c"tiocl_bik_vecadd");
        program?.kernel("tiocl_bik_vecadd")
    })
}

fn unload_compiler() -> Result<Duration> {
    let platform = Platform::first()?;
    each(|| platform.unload_compiler())
}

/// PoCL ends the process in `clEnqueueWaitForEvents`.
fn old_calls() -> Result<Duration> {
    let cl = Session::open()?;
    let (api, context, device) = (api(), cl.context.raw(), cl.device.raw());
    each(|| {
        let mut event = null_mut();
        let queue = api.clCreateCommandQueue(context, device, 0, null_mut());
        let queue = queue.context("the loader lacks a call")?;
        [
            api.clEnqueueMarker(queue, &raw mut event),
            api.clEnqueueWaitForEvents(queue, 1, &raw mut event),
            api.clEnqueueBarrier(queue),
            api.clFinish(queue),
            api.clReleaseEvent(event),
            api.clReleaseCommandQueue(queue),
        ]
        .into_iter()
        .try_for_each(checked)
    })
}

fn extension_function() -> Result<Duration> {
    let (platform, name) = (Platform::first()?.id() as _, c"clIcdGetPlatformIDsKHR");
    each(|| {
        let address = api().clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr());
        address
            .filter(|it| !it.is_null())
            .context("it was not found")
    })
}

fn absent() -> Result<Duration> {
    let cl = Session::open()?;
    let (api, context) = (api(), cl.context.raw());
    each(|| {
        let mut status = CL_SUCCESS;
        api.clCreateSampler(
            context,
            0,
            CL_ADDRESS_NONE,
            CL_FILTER_NEAREST,
            &raw mut status,
        );
        let memory = api.clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
        ensure!(
            status == CL_INVALID_OPERATION && memory == Some(null_mut()),
            "one was granted"
        );
        Ok(())
    })
}

/// The status of a call that the client does not wrap.
pub fn checked(status: Option<cl_int>) -> Result<()> {
    Ok(Error::check(status.context("the loader lacks a call")?)?)
}
