//! `clGetDeviceInfo`

use opencl_sys::*;
use sidecore_runtime::image::Target;
use sidecore_runtime::{LINE, built_in_kernels, compiler_available, language, reports_doubles};

use crate::device::Device;
use crate::ffi::{Answer, Raw, Reply, unknown_query};
use crate::host_device;
use crate::platform::{self, PLATFORM, answer_extensions, answer_versions, version};
use crate::ti::{self, identity};
use crate::time_limit::CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI;

pub const QUEUE_PROPERTIES: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
    | CL_QUEUE_PROFILING_ENABLE
    | CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI;

const FP_CONFIG: cl_device_fp_config = CL_FP_DENORM
    | CL_FP_INF_NAN
    | CL_FP_ROUND_TO_NEAREST
    | CL_FP_ROUND_TO_ZERO
    | CL_FP_ROUND_TO_INF
    | CL_FP_FMA;

/// The C66x flushes subnormals, and has only a slow routine for a fused multiply-add.
fn fp_config(device: &Device) -> cl_device_fp_config {
    match device.inner.description().target {
        Target::C66x => CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST,
        _ => FP_CONFIG,
    }
}

fn double_config(device: &Device) -> cl_device_fp_config {
    match reports_doubles(device.inner.description().target) {
        true => fp_config(device),
        false => 0,
    }
}

/// Whether the device owns up to an extension or a feature of the language.
fn offers(device: &Device, name: &str) -> bool {
    !name.ends_with("_fp64") || double_config(device) != 0
}

fn extensions(device: &Device) -> Vec<&'static str> {
    // The embedded profile has to say that it has 64-bit integers.
    let embedded = (!compiler_available()).then_some(&"cles_khr_int64");
    let names = language::EXTENSIONS.iter().chain(platform::EXTENSIONS);
    names
        .chain(&["cl_ti_kernel_timeout_compute_unit"])
        .chain(embedded)
        .copied()
        .filter(|name| offers(device, name))
        .collect()
}

/// The number of work-items that fills a vector register with 32-bit values.
pub fn preferred_group_multiple(device: &Device) -> usize {
    lanes(device, 4) as usize
}

fn lanes(device: &Device, element: u32) -> cl_uint {
    (device.inner.description().target.vector_bytes() / element).clamp(1, 16)
}

pub fn info(device: Raw<Device>, name: cl_device_info, reply: &Reply) -> Answer {
    let device = device.get()?;
    if let Some(answer) = device
        .is_host
        .then(|| host_device::info(name, reply))
        .flatten()
    {
        return answer;
    }
    let (inner, description) = (&device.inner, device.inner.description());
    match name {
        // Identity
        CL_DEVICE_NAME => reply.text(device.name()),
        CL_DEVICE_TYPE => reply.put::<cl_device_type>(CL_DEVICE_TYPE_ACCELERATOR),
        CL_DEVICE_VENDOR => reply.text(identity::vendor()),
        CL_DEVICE_VENDOR_ID => reply.put::<cl_uint>(0),
        CL_DEVICE_PLATFORM => reply.handle(PLATFORM.raw()),
        CL_DEVICE_PROFILE => reply.text(platform::profile()),
        CL_DEVICE_VERSION => reply.text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => reply.put::<cl_version>(platform::NUMERIC_VERSION),
        // Applications such as PyOpenCL key their own caches of binaries by this.
        CL_DRIVER_VERSION if sidecore_runtime::checks_kernels() => {
            reply.text(concat!(env!("CARGO_PKG_VERSION"), " (checking)"))
        }
        CL_DRIVER_VERSION => reply.text(env!("CARGO_PKG_VERSION")),
        // The date that stands for "none".
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => reply.text("v0000-01-01-00"),
        CL_DEVICE_EXTENSIONS => reply.text(extensions(&device).join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => answer_extensions(reply, &extensions(&device)),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => reply.flag(true),
        CL_DEVICE_REFERENCE_COUNT => reply.put::<cl_uint>(device.references()),

        // The language
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            reply.flag(compiler_available())
        }
        CL_DEVICE_OPENCL_C_VERSION => reply.text("OpenCL C 1.2 Sidecore"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let versions = language::VERSIONS.iter();
            answer_versions(
                reply,
                versions.map(|&(major, minor)| ("OpenCL C", version(major, minor))),
            )
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            let features = language::FEATURES
                .iter()
                .filter(|name| offers(&device, name));
            answer_versions(reply, features.map(|&name| (name, version(3, 0))))
        }
        CL_DEVICE_ADDRESS_BITS => reply.put::<cl_uint>(32),
        CL_DEVICE_MAX_PARAMETER_SIZE => reply.put::<usize>(1024),
        // Output is drained as it comes, so any amount arrives.
        CL_DEVICE_PRINTF_BUFFER_SIZE => reply.put::<usize>(1 << 20),
        CL_DEVICE_SINGLE_FP_CONFIG => reply
            .put::<cl_device_fp_config>(fp_config(&device) | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        CL_DEVICE_DOUBLE_FP_CONFIG => reply.put::<cl_device_fp_config>(double_config(&device)),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => reply.put::<cl_device_atomic_capabilities>(
            CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        ),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => reply.put::<cl_device_atomic_capabilities>(
            CL_DEVICE_ATOMIC_ORDER_RELAXED
                | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
                | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        ),

        // Execution
        CL_DEVICE_MAX_COMPUTE_UNITS => reply.put::<cl_uint>(inner.cores()),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => reply.put::<cl_uint>(description.board.dsp.clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => reply.put::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            reply.put::<[usize; 3]>([inner.max_group_size() as usize; 3])
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => reply.put::<usize>(inner.max_group_size() as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            reply.put::<usize>(preferred_group_multiple(&device))
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => reply.flag(true),
        CL_DEVICE_EXECUTION_CAPABILITIES => {
            reply.put::<cl_device_exec_capabilities>(CL_EXEC_KERNEL)
        }
        CL_DEVICE_BUILT_IN_KERNELS => reply.text(built_in_kernels(inner).join(";")),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => {
            answer_extensions(reply, built_in_kernels(inner))
        }
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => {
            reply.put::<cl_command_queue_properties>(QUEUE_PROPERTIES)
        }
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            reply.put::<usize>(description.timer_resolution().0 as usize)
        }
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => reply.flag(true),

        // Vectors. The compiler fills them with work-items, so kernels need not.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
            if double_config(&device) == 0 =>
        {
            reply.put::<cl_uint>(0)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE => reply.put::<cl_uint>(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => reply.put::<cl_uint>(lanes(&device, 1)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT => reply.put::<cl_uint>(lanes(&device, 2)),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => {
            reply.put::<cl_uint>(lanes(&device, 4))
        }
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            reply.put::<cl_uint>(lanes(&device, 8))
        }

        // Memory
        CL_DEVICE_GLOBAL_MEM_SIZE => reply.put::<cl_ulong>(inner.global_memory().0.into()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => reply.put::<cl_ulong>(inner.max_buffer_size().0.into()),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => reply.put::<cl_uint>(LINE.0 * 8),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE | CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => {
            reply.put::<cl_uint>(LINE.0)
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => {
            reply.put::<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE)
        }
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => reply.put::<cl_ulong>(128 << 10),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => reply.put::<cl_ulong>(1 << 20),
        CL_DEVICE_MAX_CONSTANT_ARGS => reply.put::<cl_uint>(8),
        CL_DEVICE_LOCAL_MEM_TYPE => reply.put::<cl_device_local_mem_type>(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => reply.put::<cl_ulong>(description.local_memory().0.into()),
        CL_DEVICE_HOST_UNIFIED_MEMORY => reply.flag(true),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => reply.put::<cl_uint>(0),

        // Fission
        CL_DEVICE_PARENT_DEVICE => reply.handle(device.parent.as_ref().map(|it| it.raw())),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            reply.put::<cl_uint>(if inner.cores() > 1 { inner.cores() } else { 0 })
        }
        CL_DEVICE_PARTITION_PROPERTIES => reply.list(device.partition_schemes()),
        CL_DEVICE_PARTITION_TYPE => reply.list(&device.partition),

        _ => ti::memory_info(&device, name, reply).unwrap_or_else(|| absent_feature(name, reply)),
    }
}

/// What the specification has a device say about each optional feature that it lacks.
fn absent_feature(name: cl_device_info, reply: &Reply) -> Answer {
    match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => reply.flag(false),

        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_NUM_SUB_GROUPS => reply.put::<cl_uint>(0),

        CL_DEVICE_IMAGE2D_MAX_WIDTH
        | CL_DEVICE_IMAGE2D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
        | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => reply.put::<usize>(0),

        CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => reply.put::<cl_bitfield>(0),

        CL_DEVICE_IL_VERSION => reply.text(""),
        CL_DEVICE_ILS_WITH_VERSION => answer_versions(reply, []),
        _ => unknown_query(name),
    }
}
