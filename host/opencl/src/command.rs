//! What every `clEnqueue*` call has in common, and the commands that only order others.

use std::sync::Arc;

use opencl_sys::*;
use sidecore_runtime as runtime;
use smallvec::SmallVec;

use crate::context::Context;
use crate::error::{Recode, Result, require};
use crate::event::Event;
use crate::ffi::{Handle, In, Object, Out, Raw};
use crate::queue::Queue;

/// A call's queue and wait list, both checked.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub queue: &'a runtime::Queue,
    pub after: &'a [runtime::Event],
    /// Whether the queue's device is the host.
    pub is_on_host: bool,
}

impl Call<'_> {
    #[inline]
    pub fn check_runs_kernels(&self) -> Result<()> {
        let why = "the host device runs only native kernels";
        require(!self.is_on_host, CL_INVALID_OPERATION, why)
    }
}

pub struct Enqueued(pub cl_command_type, pub runtime::Event);

#[inline]
pub fn enqueue(
    queue: Raw<Queue>,
    (count, waits): (cl_uint, In<Raw<Event>>),
    event: Out<cl_event>,
    command: impl FnOnce(Call<'_>) -> Result<Enqueued>,
) -> Result<()> {
    const BAD_LIST: cl_int = CL_INVALID_EVENT_WAIT_LIST;
    let queue = queue.get()?;
    let after = waits
        .list(count)
        .and_then(|waits| events_of(&queue.context, waits));
    let after = &after.recode(&[(CL_INVALID_VALUE, BAD_LIST), (CL_INVALID_EVENT, BAD_LIST)])?;
    let Enqueued(kind, inner) = command(Call {
        queue: &queue.inner,
        after,
        is_on_host: queue.device.is_host,
    })?;
    event.put_with(|| Object::give_new(Event::of_command(&queue, kind, inner)));
    Ok(())
}

/// The runtime's events for handles that must all belong to `context`.
#[inline]
pub fn events_of(
    context: &Handle<Context>,
    handles: impl Iterator<Item = Raw<Event>>,
) -> Result<SmallVec<[runtime::Event; 4]>> {
    let mut events = SmallVec::new();
    for handle in handles {
        let event = handle.get()?;
        let ours = Arc::ptr_eq(event.context(), context);
        require(
            ours,
            CL_INVALID_CONTEXT,
            "an event belongs to another context",
        )?;
        events.push(event.inner().clone());
    }
    Ok(events)
}

pub fn marker(call: Call<'_>) -> Result<Enqueued> {
    Ok(Enqueued(CL_COMMAND_MARKER, call.queue.marker(call.after)))
}

pub fn barrier(call: Call<'_>) -> Result<Enqueued> {
    Ok(Enqueued(CL_COMMAND_BARRIER, call.queue.barrier(call.after)))
}

// The forms of OpenCL 1.1

pub fn plain_marker(queue: Raw<Queue>, event: Out<cl_event>) -> Result<()> {
    let queue = queue.get()?;
    require(
        !event.is_null(),
        CL_INVALID_VALUE,
        "a marker needs an event",
    )?;
    let marker = Event::of_command(&queue, CL_COMMAND_MARKER, queue.inner.marker(&[]));
    event.put(Object::give_new(marker));
    Ok(())
}

pub fn plain_barrier(queue: Raw<Queue>) -> Result<()> {
    queue.get()?.inner.barrier(&[]);
    Ok(())
}

pub fn wait_for_events(queue: Raw<Queue>, count: cl_uint, events: In<Raw<Event>>) -> Result<()> {
    let queue = queue.get()?;
    queue
        .inner
        .barrier(&events_of(&queue.context, events.filled(count)?)?);
    Ok(())
}
