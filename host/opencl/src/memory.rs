use opencl_sys::*;
use sidecore_runtime::{Access, Buffer, Location};

use crate::context::Context;
use crate::error::{Recode, Result, require};
use crate::ffi::shim::Created;
use crate::ffi::{
    Answer, Bytes, BytesMut, Class, Handle, In, Notify, Raw, Reply, UserData, unknown_query,
};
use crate::ti::{CL_MEM_USE_MSMC_TI, allocation};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const ORIGIN: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    pub inner: Buffer,
    parent: Option<Handle<Memory>>,
    context: Handle<Context>,
    flags: cl_mem_flags,
    properties: Vec<cl_mem_properties>,
}

impl Class for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Memory {
    #[inline]
    pub fn check_host_reads(&self) -> Result<()> {
        let allowed = self.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        require(
            allowed,
            CL_INVALID_OPERATION,
            "the host may not read this buffer",
        )
    }

    #[inline]
    pub fn check_host_writes(&self) -> Result<()> {
        let allowed = self.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0;
        require(
            allowed,
            CL_INVALID_OPERATION,
            "the host may not write this buffer",
        )
    }
}

fn check_flags(flags: cl_mem_flags, known: cl_mem_flags) -> Result<()> {
    let one_at_most = |group: cl_mem_flags| (flags & group).count_ones() <= 1;
    let uses_alone = flags & CL_MEM_USE_HOST_PTR == 0 || one_at_most(ORIGIN);
    let sound =
        flags & !known == 0 && one_at_most(KERNEL_ACCESS) && one_at_most(HOST_ACCESS) && uses_alone;
    require(sound, CL_INVALID_VALUE, "unknown or contradictory flags")
}

fn access(flags: cl_mem_flags) -> Access {
    match flags & CL_MEM_READ_ONLY {
        0 => Access::ReadWrite,
        _ => Access::ReadOnly,
    }
}

pub fn create(
    context: Raw<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: BytesMut,
) -> Result<Created> {
    new(context.share()?, Vec::new(), flags, size, host)
}

pub fn create_with_properties(
    context: Raw<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: BytesMut,
) -> Result<Created> {
    let (context, properties) = (context.share()?, properties.properties());
    require(
        properties.len() <= 1,
        CL_INVALID_PROPERTY,
        "buffers have no properties",
    )?;
    new(context, properties, flags, size, host)
}

fn new(
    context: Handle<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: BytesMut,
) -> Result<Created> {
    check_flags(
        flags,
        KERNEL_ACCESS | HOST_ACCESS | ORIGIN | CL_MEM_USE_MSMC_TI,
    )?;
    let needs_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    require(
        needs_host != host.is_null(),
        CL_INVALID_HOST_PTR,
        "the host pointer and the flags disagree",
    )?;
    let inner = buffer(&context, flags, size, &host)?;
    let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
    let memory = Memory {
        inner,
        parent: None,
        context,
        flags,
        properties,
    };
    Created::object(memory)
}

fn buffer(context: &Context, flags: cl_mem_flags, size: usize, host: &BytesMut) -> Result<Buffer> {
    let (context, access) = (&context.inner, access(flags));
    if flags & CL_MEM_USE_HOST_PTR != 0 {
        return match allocation::holding(host.address()) {
            Some((memory, offset)) => Buffer::sharing(context, (&memory, offset), size, access)
                .recode(&[(CL_INVALID_VALUE, CL_INVALID_BUFFER_SIZE)]),
            None => Ok(Buffer::mirroring(context, host.lend()?, size, access)?),
        };
    }
    let location = match flags & CL_MEM_USE_MSMC_TI {
        0 => Location::Global,
        _ => Location::OnChip,
    };
    let buffer = Buffer::located(context, size, access, location)?;
    Ok(match flags & CL_MEM_COPY_HOST_PTR {
        0 => buffer,
        _ => buffer.filled_from(host.lend()?),
    })
}

pub fn create_sub_buffer(
    parent: Raw<Memory>,
    mut flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: Bytes,
) -> Result<Created> {
    let parent = parent.share()?;
    require(
        parent.parent.is_none(),
        Memory::INVALID,
        "a sub-buffer cannot be divided",
    )?;
    check_flags(flags, KERNEL_ACCESS | HOST_ACCESS)?;
    // It may do less than its parent, but not more.
    let (kernel_access, host_access) = (parent.flags & KERNEL_ACCESS, parent.flags & HOST_ACCESS);
    let kernel_allowed = matches!(kernel_access, 0 | CL_MEM_READ_WRITE)
        || flags & KERNEL_ACCESS & !kernel_access == 0;
    let host_allowed =
        host_access == 0 || flags & HOST_ACCESS & !(host_access | CL_MEM_HOST_NO_ACCESS) == 0;
    require(
        kernel_allowed && host_allowed,
        CL_INVALID_VALUE,
        "the flags allow more than the parent's",
    )?;
    for group in [KERNEL_ACCESS, HOST_ACCESS, ORIGIN, CL_MEM_USE_MSMC_TI] {
        if flags & group == 0 {
            flags |= parent.flags & group;
        }
    }
    require(
        kind == CL_BUFFER_CREATE_TYPE_REGION,
        CL_INVALID_VALUE,
        "not a region",
    )?;
    let cl_buffer_region { origin, size } = region.region()?;
    let memory = Memory {
        inner: parent.inner.sub_buffer(origin, size, access(flags))?,
        context: parent.context.clone(),
        parent: Some(parent),
        flags,
        properties: Vec::new(),
    };
    Created::object(memory)
}

pub fn info(memory: Raw<Memory>, name: cl_mem_info, reply: &Reply) -> Answer {
    let memory = memory.get()?;
    match name {
        CL_MEM_TYPE => reply.put::<cl_mem_object_type>(CL_MEM_OBJECT_BUFFER),
        CL_MEM_FLAGS => reply.put::<cl_mem_flags>(memory.flags),
        CL_MEM_PROPERTIES => reply.list(&memory.properties),
        CL_MEM_SIZE => reply.put::<usize>(memory.inner.size()),
        CL_MEM_OFFSET => reply.put::<usize>(memory.inner.offset()),
        CL_MEM_HOST_PTR => reply.handle(memory.inner.mirror().map(|it| it.as_ptr().cast())),
        CL_MEM_MAP_COUNT => reply.put::<cl_uint>(memory.inner.map_count() as cl_uint),
        CL_MEM_REFERENCE_COUNT => reply.put::<cl_uint>(memory.references()),
        CL_MEM_CONTEXT => reply.handle(memory.context.raw()),
        CL_MEM_ASSOCIATED_MEMOBJECT => reply.handle(memory.parent.as_ref().map(|it| it.raw())),
        CL_MEM_USES_SVM_POINTER => reply.flag(false),
        _ => unknown_query(name),
    }
}

pub fn set_destructor(memory: Raw<Memory>, notify: Notify, data: UserData) -> Result<()> {
    let memory = memory.get()?;
    memory.inner.on_drop(notify.bind(memory.raw(), data)?);
    Ok(())
}
