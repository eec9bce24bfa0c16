//! Commands on buffers.

#![expect(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

use std::ffi::c_void;

use opencl_sys::*;
use sidecore_runtime::{self as runtime, Blocking, MapMode, Rect};

use crate::command::{self, Call, Enqueued};
use crate::error::{Error, Result, require};
use crate::event::Event;
use crate::ffi::shim::Created;
use crate::ffi::{Bytes, BytesMut, In, Out, Raw};
use crate::memory::Memory;
use crate::queue::Queue;

fn blocking(flag: cl_bool) -> Blocking {
    if flag == CL_FALSE {
        Blocking::No
    } else {
        Blocking::Yes
    }
}

/// The two sides of a rectangular command, each from its origin, row pitch and slice pitch.
fn rectangles(region: In<usize>, sides: [(In<usize>, usize, usize); 2]) -> Result<[Rect; 2]> {
    let region = region.triple()?;
    let [first, second] = sides.map(|(origin, row, slice)| -> Result<_> {
        Ok(Rect::new(origin.triple()?, region, row, slice)?)
    });
    Ok([first?, second?])
}

/// The application's side of a transfer. A read has bytes to fill, and a write bytes to take.
pub trait HostSide {
    const LINEAR: cl_command_type;
    const RECTANGULAR: cl_command_type;

    /// The buffer's rectangle comes first.
    fn enqueue(
        self,
        call: Call<'_>,
        buffer: &Memory,
        sides: [Rect; 2],
        blocking: Blocking,
    ) -> Result<runtime::Event>;
}

impl HostSide for BytesMut {
    const LINEAR: cl_command_type = CL_COMMAND_READ_BUFFER;
    const RECTANGULAR: cl_command_type = CL_COMMAND_READ_BUFFER_RECT;

    #[inline]
    fn enqueue(
        self,
        call: Call<'_>,
        buffer: &Memory,
        [from, to]: [Rect; 2],
        blocking: Blocking,
    ) -> Result<runtime::Event> {
        buffer.check_host_reads()?;
        let (from, to) = ((&buffer.inner, from), (self.lend()?, to));
        Ok(call.queue.read_rect(from, to, blocking, call.after)?)
    }
}

impl HostSide for Bytes {
    const LINEAR: cl_command_type = CL_COMMAND_WRITE_BUFFER;
    const RECTANGULAR: cl_command_type = CL_COMMAND_WRITE_BUFFER_RECT;

    #[inline]
    fn enqueue(
        self,
        call: Call<'_>,
        buffer: &Memory,
        [to, from]: [Rect; 2],
        blocking: Blocking,
    ) -> Result<runtime::Event> {
        buffer.check_host_writes()?;
        let (to, from) = ((&buffer.inner, to), (self.lend()?, from));
        Ok(call.queue.write_rect(to, from, blocking, call.after)?)
    }
}

pub fn linear<H: HostSide>(
    call: Call<'_>,
    buffer: Raw<Memory>,
    block: cl_bool,
    offset: usize,
    size: usize,
    host: H,
) -> Result<Enqueued> {
    let buffer = buffer.get()?;
    let sides = [Rect::linear(offset, size)?, Rect::linear(0, size)?];
    let event = host.enqueue(call, &buffer, sides, blocking(block))?;
    Ok(Enqueued(H::LINEAR, event))
}

pub fn rectangular<H: HostSide>(
    call: Call<'_>,
    buffer: Raw<Memory>,
    block: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: H,
) -> Result<Enqueued> {
    let buffer = buffer.get()?;
    let sides = [(origin, row, slice), (host_origin, host_row, host_slice)];
    let event = host.enqueue(call, &buffer, rectangles(region, sides)?, blocking(block))?;
    Ok(Enqueued(H::RECTANGULAR, event))
}

pub fn copy(
    call: Call<'_>,
    source: Raw<Memory>,
    target: Raw<Memory>,
    from: usize,
    to: usize,
    size: usize,
) -> Result<Enqueued> {
    let (source, target) = (source.get()?, target.get()?);
    let from = (&source.inner, Rect::linear(from, size)?);
    let to = (&target.inner, Rect::linear(to, size)?);
    Ok(Enqueued(
        CL_COMMAND_COPY_BUFFER,
        call.queue.copy(from, to, call.after)?,
    ))
}

pub fn copy_rect(
    call: Call<'_>,
    source: Raw<Memory>,
    target: Raw<Memory>,
    from: In<usize>,
    to: In<usize>,
    region: In<usize>,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
) -> Result<Enqueued> {
    let (source, target) = (source.get()?, target.get()?);
    let [from, to] = rectangles(
        region,
        [(from, from_row, from_slice), (to, to_row, to_slice)],
    )?;
    let event = call
        .queue
        .copy((&source.inner, from), (&target.inner, to), call.after)?;
    Ok(Enqueued(CL_COMMAND_COPY_BUFFER_RECT, event))
}

pub fn fill(
    call: Call<'_>,
    buffer: Raw<Memory>,
    pattern: Bytes,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Enqueued> {
    let buffer = buffer.get()?;
    let pattern = pattern.take(pattern_size)?;
    let event = call
        .queue
        .fill(&buffer.inner, pattern, offset, size, call.after)?;
    Ok(Enqueued(CL_COMMAND_FILL_BUFFER, event))
}

pub fn map(
    queue: Raw<Queue>,
    buffer: Raw<Memory>,
    block: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<Raw<Event>>,
    event: Out<cl_event>,
) -> Result<Created> {
    const READ_AND_WRITE: cl_map_flags = CL_MAP_READ | CL_MAP_WRITE;
    let mut mapped: *mut c_void = std::ptr::null_mut();
    command::enqueue(queue, (count, waits), event, |call| {
        let buffer = buffer.get()?;
        let mode = match flags {
            CL_MAP_READ => MapMode::Read,
            0 | CL_MAP_WRITE | READ_AND_WRITE => MapMode::ReadWrite,
            CL_MAP_WRITE_INVALIDATE_REGION => MapMode::Replace,
            _ => {
                return Err(Error::new(
                    CL_INVALID_VALUE,
                    "unknown or contradictory flags",
                ));
            }
        };
        if flags & CL_MAP_READ != 0 {
            buffer.check_host_reads()?;
        }
        if flags & !CL_MAP_READ != 0 {
            buffer.check_host_writes()?;
        }
        let part = (&buffer.inner, Rect::linear(offset, size)?);
        let (pointer, event) = call.queue.map(part, mode, blocking(block), call.after)?;
        mapped = pointer.as_ptr().cast();
        Ok(Enqueued(CL_COMMAND_MAP_BUFFER, event))
    })?;
    Ok(mapped.into())
}

pub fn unmap(call: Call<'_>, buffer: Raw<Memory>, mapped: BytesMut) -> Result<Enqueued> {
    let event = call
        .queue
        .unmap(&buffer.get()?.inner, mapped.address(), call.after)?;
    Ok(Enqueued(CL_COMMAND_UNMAP_MEM_OBJECT, event))
}

pub fn migrate(
    call: Call<'_>,
    count: cl_uint,
    buffers: In<Raw<Memory>>,
    flags: cl_mem_migration_flags,
) -> Result<Enqueued> {
    let buffers = buffers.filled(count)?.map(|it| Ok(it.get()?.inner.clone()));
    let buffers: Vec<_> = buffers.collect::<Result<_>>()?;
    // The host reaches every device's memory, so neither flag changes where a buffer goes.
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, CL_INVALID_VALUE, "an unknown flag")?;
    let event = call.queue.migrate(&buffers, call.after)?;
    Ok(Enqueued(CL_COMMAND_MIGRATE_MEM_OBJECTS, event))
}
