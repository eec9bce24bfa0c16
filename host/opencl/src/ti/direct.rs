//! The `cl*` symbols, for programs that link this library in the place of TI's, with no loader.
//!
//! Each jumps through [`DIRECT`], and so needs no signature of its own.

use opencl_sys::*;
use sidecore_runtime::ti::become_drop_in;

use crate::dispatch::{DISPATCH, Dispatch};
use crate::error::Result;
use crate::ffi::shim::{Created, entry};
use crate::ffi::{ContextNotify, In, Out, Raw, UserData};
use crate::platform::Platform;
use crate::{context, platform};

/// A program gets its first handle from one of these three, and no loader calls them by name.
pub static DIRECT: Dispatch = Dispatch {
    clGetPlatformIDs: entry(platform_ids),
    clGetDeviceIDs: entry(device_ids),
    clCreateContextFromType: entry(context_from_type),
    ..DISPATCH
};

fn platform_ids(room: cl_uint, platforms: Out<cl_platform_id>, count: Out<cl_uint>) -> Result<()> {
    become_drop_in();
    platform::ids(room, platforms, count)
}

fn device_ids(
    platform: Raw<Platform>,
    wanted: cl_device_type,
    room: cl_uint,
    devices: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result<()> {
    become_drop_in();
    platform::device_ids(platform, wanted, room, devices, count)
}

fn context_from_type(
    properties: In<cl_context_properties>,
    wanted: cl_device_type,
    notify: ContextNotify,
    data: UserData,
) -> Result<Created> {
    become_drop_in();
    context::create_from_type(properties, wanted, notify, data)
}

/// Defines a symbol for each of these entries of the table.
macro_rules! export {
    ($($name:ident)*) => {$(
        $crate::ti::direct::export!("x86_64", $name, "jmp qword ptr [rip + {table} + {entry}]");
        $crate::ti::direct::export!("aarch64", $name,
            "adrp x16, {table} + {entry}",
            "ldr x16, [x16, :lo12:{table} + {entry}]",
            "br x16");
        $crate::ti::direct::export!("arm", $name,
            "push {{r0}}",
            "adr r0, 2f",
            "ldr ip, [r0]",
            "add ip, r0",
            "pop {{r0}}",
            "ldr pc, [ip]",
            ".p2align 2",
            "2: .word {table} + {entry} - .");
    )*};
    ($architecture:literal, $name:ident, $($line:literal),*) => {
        // SAFETY: the entry is a function of the signature that the name has, and the jump leaves
        // the stack and every register of an argument as they were.
        #[cfg(target_arch = $architecture)]
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                $($line,)*
                table = sym $crate::ti::direct::DIRECT,
                entry = const std::mem::offset_of!($crate::dispatch::Dispatch, $name),
            )
        }
    };
}

pub(crate) use export;
