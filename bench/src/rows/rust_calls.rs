//! The Rust calls under [the typed ones](super::rust), which match OpenCL's one for one.

use std::ptr::NonNull;
use std::slice;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use sidecore_runtime::{
    Access, Array, Blocking, Buffer, Context, Device, HostMemory, Kernel, Location, MapMode,
    Program, Queue, QueueOptions, Range, Rect, SharedMemory, Status, UserEvent,
};

use super::calls::with_destructor;
use super::memory::{self, SMALL};
use super::{COUNT, Row, check_counts, row};
use crate::timing::{each, repeat};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("rust-open", "`Queue::open`, with no device running", || Ok(repeat(|| Queue::open().map(drop))?.median())).like("call-first-context"),
    row("rust-context", "`Context::new`, `on_fault` and `on_drop`", context).like("call-context-destructor"),
    row("rust-partition", "`Device::partition`", || with(|_, it| it.partition(&vec![1; it.cores() as usize]))).like("call-sub-devices"),
    row("rust-queue", "`Queue::new`", || with(|queue, it| Queue::new(queue.context(), it, QueueOptions::default()))).like("call-queue"),
    row("rust-buffer", "`Buffer::new`, `sub_buffer` and `on_drop`", buffer).alone(),
    row("rust-kernel", "`Kernel::new`, and its limits and memory", kernel).alone(),
    row("rust-built-in", "`Program::built_in` and `kernel_names`", built_in).alone(),
    row("rust-marker", "`Queue::marker`, `barrier` and `finish`", || with(marker_and_barrier)).like("call-marker"),
    row("rust-user-event", "`UserEvent::complete` and `Event::wait`", || with(user_event)).like("call-user-event"),
    row("rust-callback", "A launch with `Event::on`", callback).like("callback-small"),
    row("rust-profile", "A launch under `set_time_limit`, with `status` and `profile`", profile).alone(),
    row("rust-call", "`Queue::call` and `finish`", call).like("native-small"),
    row("rust-rows", "`Queue::write_rect` and `read_rect`: 4 KiB", half_rows).like("rows-small"),
    row("rust-migrate", "`Queue::migrate`", migrate).like("migrate-small"),
    row("rust-map", "`Queue::map` and `unmap`", map).like("map-small"),
    row("rust-mirror", "The same on `Buffer::mirroring`", map_mirror).like("mirror-small"),
    row("rust-shared", "`SharedMemory::new` and `Buffer::sharing`", || with(share)).alone(),
];

/// Times a call that needs only a queue and its device, and dropping what it makes.
fn with<T>(call: impl Fn(&Queue, &Device) -> sidecore_runtime::Result<T>) -> Result<Duration> {
    let queue = Queue::open()?;
    each(|| call(&queue, &queue.context().devices()[0]))
}

/// Times a job that must add one to a word, and gives it a kernel that does.
fn counting(
    queue: &Queue,
    word: &Array<u32>,
    mut job: impl FnMut(&mut Kernel) -> Result<()>,
) -> Result<Duration> {
    let mut count = Kernel::new(&Program::compile(queue.context(), COUNT, "")?, "count")?;
    count.set(0, word)?;
    let samples = repeat(|| job(&mut count))?;
    check_counts(&word.to_vec(queue)?[..1], samples.runs)?;
    Ok(samples.median())
}

fn context() -> Result<Duration> {
    let running = Queue::open()?;
    with_destructor(|count| {
        Context::new(running.context().devices().to_vec()).map(|context| {
            context.on_fault(|_| {});
            context.on_drop(count);
        })
    })
}

fn buffer() -> Result<Duration> {
    let queue = Queue::open()?;
    with_destructor(|count| {
        let whole = Buffer::new(queue.context(), 2 * SMALL, Access::ReadWrite)?;
        whole
            .sub_buffer(SMALL, SMALL, Access::ReadWrite)
            .map(|it| it.on_drop(count))
    })
}

fn kernel() -> Result<Duration> {
    let queue = Queue::open()?;
    let (program, device) = (
        Program::compile(queue.context(), COUNT, "")?,
        &queue.context().devices()[0],
    );
    each(|| {
        let kernel = Kernel::new(&program, "count")?;
        ensure!(kernel.max_group_size(device)? > 0, "it has no group");
        Ok(kernel.local_memory(device)? + kernel.private_memory(device)?)
    })
}

fn built_in() -> Result<Duration> {
    let (queue, names) = (Queue::open()?, ["tiocl_bik_vecadd"]);
    each(|| {
        let program = Program::built_in(queue.context(), queue.context().devices(), &names)?;
        ensure!(program.kernel_names()? == names, "it has other kernels");
        Ok(())
    })
}

fn marker_and_barrier(queue: &Queue, _: &Device) -> sidecore_runtime::Result<()> {
    queue.marker(&[]);
    queue.barrier(&[]);
    queue.finish()
}

fn user_event(_: &Queue, _: &Device) -> sidecore_runtime::Result<()> {
    let gate = UserEvent::new();
    gate.complete()?;
    gate.event().wait()
}

fn callback() -> Result<Duration> {
    let (queue, (report, reports)) = (Queue::open()?, mpsc::channel());
    counting(&queue, &Array::zeros(&queue, 1)?, |count| {
        let (launch, report) = (queue.launch(count, &Range::new(&[1]), &[])?, report.clone());
        launch.on(Status::Complete, move |outcome| _ = report.send(outcome));
        queue.flush();
        Ok(reports.recv()??)
    })
}

fn profile() -> Result<Duration> {
    let context = Queue::open()?.context().clone();
    let options = QueueOptions {
        profiling: true,
        ..Default::default()
    };
    let queue = Queue::new(&context, &context.devices()[0], options)?;
    counting(&queue, &Array::zeros(&queue, 1)?, |count| {
        count.set_time_limit(Some(Duration::from_secs(60)));
        let launch = queue.launch(count, &Range::new(&[1]), &[])?;
        launch.wait()?;
        ensure!(launch.status()? == Status::Complete, "it is not over");
        launch.profile().map(drop).context("it has no times")
    })
}

/// # Safety
/// `word` is mapped for writing.
unsafe fn increment(word: NonNull<u8>) {
    // SAFETY: the caller's promise, and buffers are aligned.
    unsafe { *word.cast::<u32>().as_mut() += 1 }
}

fn call() -> Result<Duration> {
    let queue = Queue::open()?;
    let word = Array::zeros(&queue, 1)?;
    // SAFETY: `call` maps the buffer.
    let count = |mapped: &[NonNull<u8>]| unsafe { increment(mapped[0]) };
    counting(&queue, &word, |_| {
        queue.call(count, slice::from_ref(word.buffer()), &[])?;
        Ok(queue.finish()?)
    })
}

/// Memory that is never freed, and that only the runtime uses from now on.
fn lend(words: Vec<u32>) -> HostMemory {
    // SAFETY: no reference to it is kept.
    unsafe { HostMemory::new(NonNull::from(words.leak()).cast()) }
}

fn half_rows() -> Result<Duration> {
    let (queue, data, side) = (Queue::open()?, memory::words(SMALL), SMALL.isqrt());
    let (target, host) = (Array::<u32>::zeros(&queue, data.len())?, lend(data.clone()));
    let half = Rect::new([0; 3], [side / 2, side, 1], side, 0)?;
    let samples = repeat(|| {
        queue.write_rect((target.buffer(), half), (host, half), Blocking::Yes, &[])?;
        queue
            .read_rect((target.buffer(), half), (host, half), Blocking::Yes, &[])
            .map(drop)
    })?;
    let expected = (0..)
        .zip(data)
        .map(|(at, word)| word * u32::from(4 * at % side < side / 2));
    ensure!(expected.eq(target.to_vec(&queue)?), "wrong data arrived");
    Ok(samples.median())
}

fn migrate() -> Result<Duration> {
    let (queue, data) = (Queue::open()?, memory::words(SMALL));
    let array = Array::from_slice(queue.context(), &data)?;
    let time = each(|| queue.migrate(slice::from_ref(array.buffer()), &[])?.wait())?;
    ensure!(array.to_vec(&queue)? == data, "the data has changed");
    Ok(time)
}

fn map() -> Result<Duration> {
    let queue = Queue::open()?;
    change_through_maps(&queue, &Array::zeros(&queue, SMALL / 4)?)
}

fn map_mirror() -> Result<Duration> {
    let (queue, host) = (Queue::open()?, lend(vec![0; SMALL / 4]));
    let buffer = Buffer::mirroring(queue.context(), host, SMALL, Access::ReadWrite)?;
    change_through_maps(&queue, &Array::from_buffer(buffer)?)
}

fn change_through_maps(queue: &Queue, words: &Array<u32>) -> Result<Duration> {
    let whole = (words.buffer(), Rect::linear(0, SMALL)?);
    counting(queue, words, |_| {
        let (start, _) = queue.map(whole, MapMode::ReadWrite, Blocking::Yes, &[])?;
        // SAFETY: it has just been mapped.
        unsafe { increment(start) };
        queue.unmap(words.buffer(), start.as_ptr(), &[])?;
        Ok(queue.finish()?)
    })
}

fn share(queue: &Queue, device: &Device) -> sidecore_runtime::Result<Buffer> {
    let memory = SharedMemory::new(device, SMALL, Location::Global)?;
    Buffer::sharing(queue.context(), (&memory, 0), SMALL, Access::ReadWrite)
}
