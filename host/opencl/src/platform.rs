use std::sync::LazyLock;

use opencl_sys::*;
use sidecore_runtime as runtime;
use smallvec::SmallVec;
use zerocopy::{Immutable, IntoBytes};

use crate::device::Device;
use crate::error::{Result, require};
use crate::ffi::{Answer, Class, Handle, Object, Out, Raw, Reply, unknown_query};
use crate::ti::identity;

pub const VERSION: &str = concat!("OpenCL 3.0 Sidecore ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = version(3, 0);
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_icd",
    "cl_ti_clmalloc",
    "cl_ti_kernel_timeout",
    "cl_ti_msmc_buffers",
];

pub static PLATFORM: LazyLock<Handle<Platform>> = LazyLock::new(|| Object::new(Platform));

/// Found only when asked for, so that a program that wants another platform hears nothing from us.
static DEVICES: LazyLock<Vec<Handle<Device>>> = LazyLock::new(|| {
    runtime::init_logging();
    let devices = runtime::Device::all().inspect_err(|error| log::error!("{error}"));
    let devices = devices.unwrap_or_default();
    let host = devices.first().filter(|_| runtime::ti::has_host_device());
    let accelerators = devices.iter().map(|it| Device::root(it.clone(), false));
    accelerators
        .chain(host.map(|it| Device::root(it.twin(), true)))
        .map(Object::new)
        .collect()
});

pub struct Platform;

impl Class for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << (CL_VERSION_MINOR_BITS + CL_VERSION_PATCH_BITS) | minor << CL_VERSION_PATCH_BITS
}

/// The full profile demands a compiler.
pub fn profile() -> &'static str {
    match runtime::compiler_available() {
        true => "FULL_PROFILE",
        false => "EMBEDDED_PROFILE",
    }
}

/// An array of `cl_name_version`.
pub fn answer_versions<'a>(
    reply: &Reply,
    items: impl IntoIterator<Item = (&'a str, cl_version)>,
) -> Answer {
    #[derive(IntoBytes, Immutable)]
    #[repr(C)]
    struct NameVersion(cl_version, [u8; CL_NAME_VERSION_MAX_NAME_SIZE]);

    let encode = |(name, version): (&str, _)| {
        let mut item = NameVersion(version, [0; _]);
        item.1[..name.len()].copy_from_slice(name.as_bytes());
        item
    };
    reply.list(&items.into_iter().map(encode).collect::<Vec<_>>())
}

pub fn answer_extensions(reply: &Reply, names: &[&str]) -> Answer {
    answer_versions(reply, names.iter().map(|&name| (name, version(1, 0))))
}

/// The rules that `clGetPlatformIDs` and `clGetDeviceIDs` share.
fn check_id_query<T>(room: cl_uint, ids: &Out<T>, count: &Out<cl_uint>) -> Result<()> {
    let sound = if ids.is_null() {
        !count.is_null()
    } else {
        room > 0
    };
    require(
        sound,
        CL_INVALID_VALUE,
        "there is nowhere to put the answer",
    )
}

pub fn ids(room: cl_uint, platforms: Out<cl_platform_id>, count: Out<cl_uint>) -> Result<()> {
    check_id_query(room, &platforms, &count)?;
    platforms.put(PLATFORM.raw());
    count.put(1);
    Ok(())
}

/// A null platform means ours.
fn check(platform: &Raw<Platform>) -> Result<()> {
    if platform.is_null() {
        Ok(())
    } else {
        platform.get().map(|_| ())
    }
}

pub fn info(platform: Raw<Platform>, name: cl_platform_info, reply: &Reply) -> Answer {
    check(&platform)?;
    match name {
        CL_PLATFORM_NAME => reply.text(&*identity::PLATFORM_NAME),
        CL_PLATFORM_VENDOR => reply.text(identity::vendor()),
        CL_PLATFORM_PROFILE => reply.text(profile()),
        CL_PLATFORM_VERSION => reply.text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => reply.put::<cl_version>(NUMERIC_VERSION),
        CL_PLATFORM_EXTENSIONS => reply.text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => answer_extensions(reply, EXTENSIONS),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => reply.put::<cl_ulong>(1),
        CL_PLATFORM_ICD_SUFFIX_KHR => reply.text("SIDECORE"),
        _ => unknown_query(name),
    }
}

/// Every device but the host is an accelerator, and the first is the default.
pub fn devices_of_type(wanted: cl_device_type) -> Result<SmallVec<[&'static Handle<Device>; 4]>> {
    const KNOWN: cl_device_type = CL_DEVICE_TYPE_DEFAULT
        | CL_DEVICE_TYPE_CPU
        | CL_DEVICE_TYPE_GPU
        | CL_DEVICE_TYPE_ACCELERATOR
        | CL_DEVICE_TYPE_CUSTOM;
    let known = wanted == CL_DEVICE_TYPE_ALL || (wanted != 0 && wanted & !KNOWN == 0);
    require(known, CL_INVALID_DEVICE_TYPE, "unknown device type")?;
    let types_of = |index, device: &Device| match index {
        _ if device.is_host => CL_DEVICE_TYPE_CPU,
        0 => CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT,
        _ => CL_DEVICE_TYPE_ACCELERATOR,
    };
    let found = DEVICES.iter().enumerate();
    let found = found.filter(|(index, device)| wanted & types_of(*index, device) != 0);
    let found = SmallVec::from_iter(found.map(|(_, device)| device));
    require(!found.is_empty(), CL_DEVICE_NOT_FOUND, "no such device")?;
    Ok(found)
}

pub fn device_ids(
    platform: Raw<Platform>,
    wanted: cl_device_type,
    room: cl_uint,
    devices: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    check(&platform)?;
    check_id_query(room, &devices, &count)?;
    count.put(0);
    let found = devices_of_type(wanted)?;
    devices.put_all(found.iter().take(room as usize).map(|it| it.raw()));
    count.put(found.len() as cl_uint);
    Ok(())
}

/// The compiler is a process that ends with each build, so there is nothing to unload.
pub fn unload_compiler(platform: Raw<Platform>) -> Result<()> {
    platform.get().map(|_| ())
}

pub fn unload_any_compiler() -> Result<()> {
    Ok(())
}
