//! The table through which the ICD loader calls us, and the symbols by which it finds that.

use std::ffi::{c_char, c_void};
use std::ptr;

use opencl_sys::cl_icd::_cl_icd_dispatch;
use opencl_sys::*;

use crate::context::{self, Context};
use crate::device::{self, Device};
use crate::event::{self, Event};
use crate::ffi::shim::{entry, refuse};
use crate::ffi::{Argument, Bytes, BytesMut, Text, release, retain};
use crate::kernel::{self, Kernel};
use crate::memory::{self, Memory};
use crate::program::{self, Program};
use crate::queue::{self, Queue};
use crate::ti::allocation;
use crate::ti::direct::export;
use crate::{command, device_info, host_device, platform, transfer};

pub type Dispatch = _cl_icd_dispatch;

/// Fills the table, and exports its entries. Each absent feature answers with the code that the
/// specification gives it.
macro_rules! table {
    (
        present { $($name:ident: $function:expr,)* }
        $(absent with $code:ident { $($absent:ident)* })*
        special { $($special:ident: $value:expr,)* }
    ) => {{
        export!($($name)* $($($absent)*)*);
        Dispatch {
            $($name: entry($function),)*
            $($($absent: refuse::<$code, _>(),)*)*
            $($special: $value,)*
        }
    }};
}

pub static DISPATCH: Dispatch = table! {
    present {
        clGetPlatformIDs: platform::ids,
        clGetPlatformInfo: platform::info,
        clUnloadCompiler: platform::unload_any_compiler,
        clUnloadPlatformCompiler: platform::unload_compiler,

        clGetDeviceIDs: platform::device_ids,
        clGetDeviceInfo: device_info::info,
        clCreateSubDevices: device::create_sub_devices,
        clRetainDevice: retain::<Device>,
        clReleaseDevice: release::<Device>,
        clGetDeviceAndHostTimer: device::timers,
        clGetHostTimer: device::host_timer,

        clCreateContext: context::create,
        clCreateContextFromType: context::create_from_type,
        clRetainContext: retain::<Context>,
        clReleaseContext: release::<Context>,
        clGetContextInfo: context::info,
        clSetContextDestructorCallback: context::set_destructor,
        clGetSupportedImageFormats: context::image_formats,

        clCreateCommandQueue: queue::create,
        clCreateCommandQueueWithProperties: queue::create_with_properties,
        clRetainCommandQueue: retain::<Queue>,
        clReleaseCommandQueue: release::<Queue>,
        clGetCommandQueueInfo: queue::info,
        clFlush: queue::flush,
        clFinish: queue::finish,

        clCreateBuffer: memory::create,
        clCreateBufferWithProperties: memory::create_with_properties,
        clCreateSubBuffer: memory::create_sub_buffer,
        clRetainMemObject: retain::<Memory>,
        clReleaseMemObject: release::<Memory>,
        clGetMemObjectInfo: memory::info,
        clSetMemObjectDestructorCallback: memory::set_destructor,

        clEnqueueReadBuffer: transfer::linear::<BytesMut>,
        clEnqueueWriteBuffer: transfer::linear::<Bytes>,
        clEnqueueCopyBuffer: transfer::copy,
        clEnqueueReadBufferRect: transfer::rectangular::<BytesMut>,
        clEnqueueWriteBufferRect: transfer::rectangular::<Bytes>,
        clEnqueueCopyBufferRect: transfer::copy_rect,
        clEnqueueFillBuffer: transfer::fill,
        clEnqueueMapBuffer: transfer::map,
        clEnqueueUnmapMemObject: transfer::unmap,
        clEnqueueMigrateMemObjects: transfer::migrate,

        clCreateProgramWithSource: program::create_with_source,
        clCreateProgramWithBinary: program::create_with_binary,
        clCreateProgramWithBuiltInKernels: program::create_with_built_in_kernels,
        clRetainProgram: retain::<Program>,
        clReleaseProgram: release::<Program>,
        clBuildProgram: program::build::build,
        clCompileProgram: program::build::compile,
        clLinkProgram: program::build::link,
        clGetProgramInfo: program::query::info,
        clGetProgramBuildInfo: program::query::build_info,

        clCreateKernel: kernel::create,
        clCreateKernelsInProgram: kernel::create_all,
        clCloneKernel: kernel::clone,
        clRetainKernel: retain::<Kernel>,
        clReleaseKernel: release::<Kernel>,
        clSetKernelArg: kernel::set_argument,
        clGetKernelInfo: kernel::info,
        clGetKernelArgInfo: kernel::argument_info,
        clGetKernelWorkGroupInfo: kernel::group_info,
        clEnqueueNDRangeKernel: kernel::enqueue_range,
        clEnqueueTask: kernel::enqueue_task,
        clEnqueueNativeKernel: host_device::enqueue_native,

        clCreateUserEvent: event::create_user,
        clSetUserEventStatus: event::set_user_status,
        clRetainEvent: retain::<Event>,
        clReleaseEvent: release::<Event>,
        clWaitForEvents: event::wait,
        clSetEventCallback: event::set_callback,
        clGetEventInfo: event::info,
        clGetEventProfilingInfo: event::profiling_info,

        clEnqueueMarkerWithWaitList: command::marker,
        clEnqueueBarrierWithWaitList: command::barrier,
        clEnqueueMarker: command::plain_marker,
        clEnqueueBarrier: command::plain_barrier,
        clEnqueueWaitForEvents: command::wait_for_events,
    }
    absent with CL_INVALID_OPERATION {
        clSetCommandQueueProperty clSetDefaultDeviceCommandQueue

        clCreateImage clCreateImage2D clCreateImage3D clCreateImageWithProperties
        clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueFillImage
        clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage clEnqueueMapImage
        clCreateSampler clCreateSamplerWithProperties clCreatePipe

        clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap
        clEnqueueSVMMigrateMem clSetKernelArgSVMPointer clSetKernelExecInfo

        clCreateProgramWithIL clSetProgramSpecializationConstant clSetProgramReleaseCallback
        clGetKernelSubGroupInfo clGetKernelSubGroupInfoKHR
        clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT

        clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D
        clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR
        clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clCreateEventFromGLsyncKHR
        clCreateFromEGLImageKHR clCreateEventFromEGLSyncKHR
        clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR

        clGetDeviceIDsFromD3D10KHR clCreateFromD3D10BufferKHR
        clCreateFromD3D10Texture2DKHR clCreateFromD3D10Texture3DKHR
        clEnqueueAcquireD3D10ObjectsKHR clEnqueueReleaseD3D10ObjectsKHR
        clGetDeviceIDsFromD3D11KHR clCreateFromD3D11BufferKHR
        clCreateFromD3D11Texture2DKHR clCreateFromD3D11Texture3DKHR
        clEnqueueAcquireD3D11ObjectsKHR clEnqueueReleaseD3D11ObjectsKHR
        clGetDeviceIDsFromDX9MediaAdapterKHR clCreateFromDX9MediaSurfaceKHR
        clEnqueueAcquireDX9MediaSurfacesKHR clEnqueueReleaseDX9MediaSurfacesKHR
    }
    absent with CL_INVALID_MEM_OBJECT { clGetImageInfo clGetPipeInfo }
    absent with CL_INVALID_SAMPLER { clRetainSampler clReleaseSampler clGetSamplerInfo }
    special {
        clSVMAlloc: Some(svm_alloc),
        clSVMFree: Some(svm_free),
        clGetExtensionFunctionAddress: Some(clGetExtensionFunctionAddress),
        clGetExtensionFunctionAddressForPlatform: Some(extension_function_for_platform),
        // OpenCL 3.1's, which the loader offers only on platforms of that version.
        clGetKernelSuggestedLocalWorkSize: 0,
    }
};

export!(clSVMAlloc clSVMFree clGetExtensionFunctionAddressForPlatform);

extern "C" fn svm_alloc(_: cl_context, _: cl_svm_mem_flags, _: usize, _: cl_uint) -> *mut c_void {
    ptr::null_mut()
}

extern "C" fn svm_free(_: cl_context, _: *mut c_void) {}

/// The one symbol that a loader needs: it asks this for the others.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes a string or null.
    let name = unsafe { Text::from_c(name) };
    match name.get() {
        Ok(b"clIcdGetPlatformIDsKHR") => DISPATCH.clGetPlatformIDs.map(|it| it as *mut c_void),
        Ok(b"clGetPlatformInfo") => DISPATCH.clGetPlatformInfo.map(|it| it as *mut c_void),
        Ok(b"__ti_set_kernel_timeout_ms") => {
            Some(crate::time_limit::__ti_set_kernel_timeout_ms as *mut c_void)
        }
        Ok(b"__malloc_ddr") => Some(allocation::__malloc_ddr as _),
        Ok(b"__malloc_msmc") => Some(allocation::__malloc_msmc as _),
        Ok(b"__free_ddr") => Some(allocation::__free_ddr as _),
        Ok(b"__free_msmc") => Some(allocation::__free_msmc as _),
        Ok(b"__is_in_malloced_region") => Some(allocation::__is_in_malloced_region as _),
        _ => None,
    }
    .unwrap_or_default()
}

unsafe extern "C" fn extension_function_for_platform(
    _: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the caller passes a string or null.
    unsafe { clGetExtensionFunctionAddress(name) }
}
