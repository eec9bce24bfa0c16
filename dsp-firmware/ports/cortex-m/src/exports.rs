//! The functions that kernels may call.

use sidecore_abi::Address;
use sidecore_abi::mailbox::Export;
use sidecore_abi::services::CORE_DATA;
use sidecore_services::{Machine, exports_of, linked};

use crate::port::CortexM;

pub fn all() -> impl Iterator<Item = Export> {
    // What the code generator calls. Rust's own runtime library has them all.
    let helpers = linked!(
        memcpy memmove memset fmod fmodf
        __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8
        __aeabi_memmove __aeabi_memmove4 __aeabi_memmove8
        __aeabi_memset __aeabi_memset4 __aeabi_memset8
        __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8
        __aeabi_ldivmod __aeabi_uldivmod __aeabi_llsl __aeabi_llsr __aeabi_lasr
        __aeabi_l2f __aeabi_ul2f __aeabi_l2d __aeabi_ul2d
        __aeabi_f2lz __aeabi_f2ulz __aeabi_d2lz __aeabi_d2ulz
    );
    (exports_of::<CortexM>().iter().copied().chain(helpers))
        .map(|(name, code)| Export::new(name, Address(code.expose_provenance() as u32)))
        .chain([Export::new(CORE_DATA, CortexM::core_data())])
}
