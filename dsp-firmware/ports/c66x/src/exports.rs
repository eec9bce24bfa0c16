//! The functions that kernels may call.

use sidecore_abi::kernel;
use sidecore_abi::mailbox::Export;
use sidecore_abi::services::CORE_DATA;
use sidecore_abi::{Address, Size, Span};
use sidecore_services::{Machine, exports_of};

use crate::port::C66x;
use crate::{caches, faults, lock};

pub fn all() -> impl Iterator<Item = Export> {
    let functions = [
        (kernel::ATOMIC_BEGIN, atomic_begin as *const ()),
        (kernel::ATOMIC_END, atomic_end as *const ()),
        (kernel::REFRESH, refresh as *const ()),
        (kernel::TRAP, faults::trap as *const ()),
    ];
    let export =
        |(name, code): (_, *const ())| Export::new(name, Address(code.expose_provenance() as u32));
    (functions
        .into_iter()
        .chain(exports_of::<C66x>().iter().copied()))
    .map(export)
    .chain([Export::new(CORE_DATA, C66x::core_data())])
}

fn is_global(address: u32) -> bool {
    caches::is_global(Span::new(Address(address), Size(1)))
}

extern "C" fn refresh(address: u32) {
    if is_global(address) {
        caches::invalidate_line(Address(address));
    }
}

#[unsafe(export_name = "__sidecore_atomic_begin")]
extern "C" fn atomic_begin(address: u32) {
    if is_global(address) {
        lock::acquire();
        caches::invalidate_line(Address(address));
    }
}

#[unsafe(export_name = "__sidecore_atomic_end")]
extern "C" fn atomic_end(address: u32) {
    if is_global(address) {
        lock::release();
    }
}
