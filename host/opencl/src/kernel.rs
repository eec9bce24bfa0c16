use opencl_sys::*;
use parking_lot::RwLock;
use sidecore_runtime::image::{AddressSpace, Argument};
use sidecore_runtime::{self as runtime, Range};

use crate::command::{Call, Enqueued};
use crate::device::Device;
use crate::device_info::preferred_group_multiple;
use crate::error::{Recode, Result, require};
use crate::ffi::shim::Created;
use crate::ffi::{Answer, Bytes, Class, Handle, In, Object, Out, Raw, Reply, Text, unknown_query};
use crate::memory::Memory;
use crate::program::Program;

pub struct Kernel {
    pub inner: RwLock<runtime::Kernel>,
    program: Handle<Program>,
}

impl Class for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

fn give(program: &Handle<Program>, kernel: runtime::Kernel) -> cl_kernel {
    let (inner, program) = (RwLock::new(kernel), program.clone());
    Object::give_new(Kernel { inner, program })
}

pub fn create(program: Raw<Program>, name: Text) -> Result<Created> {
    let program = program.get()?;
    let kernel = runtime::Kernel::new(&program.inner, &String::from_utf8_lossy(name.get()?))?;
    Ok(give(&program, kernel).into())
}

pub fn create_all(
    program: Raw<Program>,
    room: cl_uint,
    kernels: Out<cl_kernel>,
    count: Out<cl_uint>,
) -> Result<()> {
    let program = program.get()?;
    let names = program.inner.kernel_names()?;
    let fits = kernels.is_null() || room as usize >= names.len();
    require(fits, CL_INVALID_VALUE, "there is no room for every kernel")?;
    let all = names
        .iter()
        .map(|name| runtime::Kernel::new(&program.inner, name));
    let all: Vec<_> = all.collect::<runtime::Result<_>>()?;
    count.put(all.len() as cl_uint);
    kernels.put_all(all.into_iter().map(|kernel| give(&program, kernel)));
    Ok(())
}

pub fn clone(kernel: Raw<Kernel>) -> Result<Created> {
    let kernel = kernel.get()?;
    let copy = kernel.inner.read().clone();
    Ok(give(&kernel.program, copy).into())
}

pub fn set_argument(kernel: Raw<Kernel>, index: cl_uint, size: usize, value: Bytes) -> Result<()> {
    let (kernel, index) = (kernel.get()?, index as usize);
    let mut kernel = kernel.inner.write();
    match kernel.argument(index)?.space {
        AddressSpace::Private => {
            let value = value
                .take(size)
                .recode(&[(CL_INVALID_VALUE, CL_INVALID_ARG_VALUE)])?;
            Ok(kernel.set_value(index, value)?)
        }
        AddressSpace::Local => {
            require(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "local memory takes only a size",
            )?;
            Ok(kernel.set_local(index, size)?)
        }
        AddressSpace::Global | AddressSpace::Constant => {
            require(
                size == size_of::<cl_mem>(),
                CL_INVALID_ARG_SIZE,
                "not the size of a cl_mem",
            )?;
            let memory = value.handle::<Memory>().map(|it| it.get()).transpose()?;
            let set = kernel.set_buffer(index, memory.as_ref().map(|it| &it.inner));
            set.recode(&[(CL_INVALID_CONTEXT, Memory::INVALID)])
        }
    }
}

pub fn enqueue_range(
    call: Call<'_>,
    kernel: Raw<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<Enqueued> {
    let kernel = kernel.get()?;
    call.check_runs_kernels()?;
    if !(1..=3).contains(&dimensions) {
        return Err(runtime::Error::Dimensions.into());
    }
    let range = Range {
        // No size is an empty range.
        global: global
            .slice(dimensions)
            .unwrap_or(&[0; 3][..dimensions as usize]),
        local: local.slice(dimensions),
        offset: offset.slice(dimensions),
    };
    let event = call
        .queue
        .launch(&kernel.inner.read(), &range, call.after)?;
    Ok(Enqueued(CL_COMMAND_NDRANGE_KERNEL, event))
}

pub fn enqueue_task(call: Call<'_>, kernel: Raw<Kernel>) -> Result<Enqueued> {
    call.check_runs_kernels()?;
    let range = Range::new(&[1]).in_groups_of(&[1]);
    let event = call
        .queue
        .launch(&kernel.get()?.inner.read(), &range, call.after)?;
    Ok(Enqueued(CL_COMMAND_TASK, event))
}

pub fn info(kernel: Raw<Kernel>, name: cl_kernel_info, reply: &Reply) -> Answer {
    let kernel = kernel.get()?;
    let inner = kernel.inner.read();
    let descriptor = inner.descriptor();
    match name {
        CL_KERNEL_FUNCTION_NAME => reply.text(&descriptor.name),
        CL_KERNEL_NUM_ARGS => reply.put::<cl_uint>(descriptor.arguments.len() as cl_uint),
        CL_KERNEL_ATTRIBUTES => reply.text(&descriptor.attributes),
        CL_KERNEL_REFERENCE_COUNT => reply.put::<cl_uint>(kernel.references()),
        CL_KERNEL_CONTEXT => reply.handle(kernel.program.context.raw()),
        CL_KERNEL_PROGRAM => reply.handle(kernel.program.raw()),
        _ => unknown_query(name),
    }
}

pub fn argument_info(
    kernel: Raw<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    reply: &Reply,
) -> Answer {
    let kernel = kernel.get()?;
    let inner = kernel.inner.read();
    let argument = inner.argument(index as usize)?;
    require(
        describes_arguments(&kernel.program.inner),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program was built without -cl-kernel-arg-info",
    )?;
    match name {
        CL_KERNEL_ARG_NAME => reply.text(&argument.name),
        CL_KERNEL_ARG_TYPE_NAME => reply.text(&argument.type_name),
        // The bindings' own type for this is too narrow.
        CL_KERNEL_ARG_TYPE_QUALIFIER => reply.put::<cl_bitfield>(qualifiers(argument).into()),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => {
            reply.put::<cl_kernel_arg_access_qualifier>(CL_KERNEL_ARG_ACCESS_NONE)
        }
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => {
            reply.put::<cl_kernel_arg_address_qualifier>(match argument.space {
                AddressSpace::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE,
                AddressSpace::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            })
        }
        _ => unknown_query(name),
    }
}

fn describes_arguments(program: &runtime::Program) -> bool {
    let describes = |device| {
        matches!(
            program.with_build(device, |it| it.describes_arguments),
            Ok(true)
        )
    };
    program.devices().iter().any(describes)
}

fn qualifiers(argument: &Argument) -> cl_kernel_arg_type_qualifier {
    let bits = [
        (argument.qualifiers.constant, CL_KERNEL_ARG_TYPE_CONST),
        (argument.qualifiers.restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
        (argument.qualifiers.volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    bits.iter()
        .filter(|(set, _)| *set)
        .map(|(_, bit)| bit)
        .sum()
}

pub fn group_info(
    kernel: Raw<Kernel>,
    device: Raw<Device>,
    name: cl_kernel_work_group_info,
    reply: &Reply,
) -> Answer {
    let kernel = kernel.get()?;
    let device: &Handle<Device> = match &kernel.program.devices[..] {
        [only] if device.is_null() => only,
        _ => &*device.get()?,
    };
    let inner = kernel.inner.read();
    let limit = inner.max_group_size(&device.inner);
    let limit = limit.recode(&[(CL_INVALID_PROGRAM_EXECUTABLE, Device::INVALID)])? as usize;
    match name {
        CL_KERNEL_WORK_GROUP_SIZE => reply.put::<usize>(limit),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            reply.put::<usize>(preferred_group_multiple(device).min(limit))
        }
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            let required = inner.descriptor().required_local_size.unwrap_or_default();
            reply.put::<[usize; 3]>(required.map(|it| it as usize))
        }
        // Each is a task.
        CL_KERNEL_GLOBAL_WORK_SIZE if kernel.program.inner.is_built_in() => {
            reply.put::<[usize; 3]>([1; 3])
        }
        CL_KERNEL_LOCAL_MEM_SIZE => reply.put::<cl_ulong>(inner.local_memory(&device.inner)?),
        CL_KERNEL_PRIVATE_MEM_SIZE => reply.put::<cl_ulong>(inner.private_memory(&device.inner)?),
        _ => unknown_query(name),
    }
}
