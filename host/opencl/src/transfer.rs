//! Commands on buffers.

#![expect(clippy::too_many_arguments, reason = "the signatures are OpenCL's")]

use std::ffi::c_void;

use opencl_sys::*;
use sidecore_runtime::{Blocking, MapMode, Rect};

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

/// The two sides of a command that has one offset and a size.
#[inline]
fn linear(offset: usize, size: usize) -> Result<[Rect; 2]> {
    Ok([Rect::linear(offset, size)?, Rect::linear(0, size)?])
}

/// The two sides of a rectangular command, each from its origin, row pitch and slice pitch.
fn rectangular(region: In<usize>, sides: [(In<usize>, usize, usize); 2]) -> Result<[Rect; 2]> {
    let region = region.triple()?;
    let [first, second] = sides.map(|(origin, row, slice)| -> Result<_> {
        Ok(Rect::new(origin.triple()?, region, row, slice)?)
    });
    Ok([first?, second?])
}

#[inline]
fn read_as(
    kind: cl_command_type,
    call: Call<'_>,
    buffer: &Memory,
    [from, to]: [Rect; 2],
    host: BytesMut,
    block: cl_bool,
) -> Result<Enqueued> {
    buffer.check_host_reads()?;
    let (from, to) = ((&buffer.inner, from), (host.lend()?, to));
    Ok(Enqueued(
        kind,
        call.queue
            .read_rect(from, to, blocking(block), call.after)?,
    ))
}

#[inline]
fn write_as(
    kind: cl_command_type,
    call: Call<'_>,
    buffer: &Memory,
    [to, from]: [Rect; 2],
    host: Bytes,
    block: cl_bool,
) -> Result<Enqueued> {
    buffer.check_host_writes()?;
    let (to, from) = ((&buffer.inner, to), (host.lend()?, from));
    Ok(Enqueued(
        kind,
        call.queue
            .write_rect(to, from, blocking(block), call.after)?,
    ))
}

pub fn read(
    call: Call<'_>,
    buffer: Raw<Memory>,
    block: cl_bool,
    offset: usize,
    size: usize,
    host: BytesMut,
) -> Result<Enqueued> {
    read_as(
        CL_COMMAND_READ_BUFFER,
        call,
        &*buffer.get()?,
        linear(offset, size)?,
        host,
        block,
    )
}

pub fn write(
    call: Call<'_>,
    buffer: Raw<Memory>,
    block: cl_bool,
    offset: usize,
    size: usize,
    host: Bytes,
) -> Result<Enqueued> {
    write_as(
        CL_COMMAND_WRITE_BUFFER,
        call,
        &*buffer.get()?,
        linear(offset, size)?,
        host,
        block,
    )
}

pub fn read_rect(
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
    host: BytesMut,
) -> Result<Enqueued> {
    let buffer = buffer.get()?;
    let sides = rectangular(
        region,
        [(origin, row, slice), (host_origin, host_row, host_slice)],
    )?;
    read_as(
        CL_COMMAND_READ_BUFFER_RECT,
        call,
        &buffer,
        sides,
        host,
        block,
    )
}

pub fn write_rect(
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
    host: Bytes,
) -> Result<Enqueued> {
    let buffer = buffer.get()?;
    let sides = rectangular(
        region,
        [(origin, row, slice), (host_origin, host_row, host_slice)],
    )?;
    write_as(
        CL_COMMAND_WRITE_BUFFER_RECT,
        call,
        &buffer,
        sides,
        host,
        block,
    )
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
    let [from, to] = rectangular(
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
