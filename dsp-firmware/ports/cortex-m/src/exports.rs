//! The functions that kernels may call.

use core::slice;

use sidecore_abi::Address;
use sidecore_abi::kernel::{self, Groups};
use sidecore_abi::mailbox::Export;
use sidecore_abi::services::CORE_DATA;
use sidecore_services::{Machine, exports_of};

use crate::port::CortexM;

/// Helpers that the code generator calls. Rust's own runtime library has them all.
macro_rules! helpers {
    ($($name:ident)*) => {{
        unsafe extern "C" {
            $(fn $name();)*
        }
        [$((stringify!($name), $name as *const ())),*]
    }};
}

pub fn all() -> impl Iterator<Item = Export> {
    let helpers = helpers!(
        memcpy memmove memset fmod fmodf
        __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8
        __aeabi_memmove __aeabi_memmove4 __aeabi_memmove8
        __aeabi_memset __aeabi_memset4 __aeabi_memset8
        __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8
        __aeabi_ldivmod __aeabi_uldivmod __aeabi_llsl __aeabi_llsr __aeabi_lasr
        __aeabi_l2f __aeabi_ul2f __aeabi_l2d __aeabi_ul2d
        __aeabi_f2lz __aeabi_f2ulz __aeabi_d2lz __aeabi_d2ulz
    );
    let services = [(kernel::PRINT, print as *const ())];
    let functions = services.into_iter().chain(helpers);
    (functions.chain(exports_of::<CortexM>().iter().copied()))
        .map(|(name, code)| Export::new(name, Address(code.expose_provenance() as u32)))
        .chain([Export::new(CORE_DATA, CortexM::core_data())])
}

unsafe extern "C" fn print(groups: &Groups, message: *const u8, size: usize) -> i32 {
    // SAFETY: the kernel passes a message on its stack.
    CortexM::monitor().print(groups, unsafe { slice::from_raw_parts(message, size) })
}
