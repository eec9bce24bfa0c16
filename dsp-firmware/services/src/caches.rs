//! The data caches, and the scratch memory that they leave.

use sidecore_abi::platform::{L1D, L2_CACHE};
use sidecore_abi::{Address, Size, Span};

use crate::memory::Pointer;
use crate::{Lock, Machine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CacheSizes {
    pub l1d: Size,
    pub l2: Size,
}

impl CacheSizes {
    pub const USUAL: Self = Self {
        l1d: L1D,
        l2: L2_CACHE,
    };
}

/// Gives C's truth value.
fn resize<M: Machine>(sizes: CacheSizes) -> i32 {
    let state = M::state().changing();
    let lacks_l1d = sizes.l1d != L1D && M::l1d().is_none();
    if lacks_l1d || sizes.l2 > state.scratch.get().size + L2_CACHE {
        return 0;
    }
    if sizes.l1d != L1D {
        M::lock(Lock::L1d);
    }
    if state.caches.replace(sizes) != sizes {
        M::resize_caches(sizes);
    }
    1
}

pub extern "C" fn resize_l1d<M: Machine, const KIB: u32>() -> i32 {
    resize::<M>(CacheSizes {
        l1d: Size(KIB << 10),
        ..M::state().caches.get()
    })
}

pub extern "C" fn resize_l2<M: Machine, const KIB: u32>() -> i32 {
    resize::<M>(CacheSizes {
        l2: Size(KIB << 10),
        ..M::state().caches.get()
    })
}

pub extern "C" fn l1d_size<M: Machine>() -> Size {
    M::state().caches.get().l1d
}

pub extern "C" fn l2_size<M: Machine>() -> Size {
    M::state().caches.get().l2
}

pub extern "C" fn l1d_scratch<M: Machine>() -> Pointer {
    M::l1d().into()
}

pub extern "C" fn l1d_scratch_size<M: Machine>() -> Size {
    L1D - l1d_size::<M>()
}

pub extern "C" fn l2_scratch<M: Machine>() -> Pointer {
    Some(M::state().scratch.get().start).into()
}

pub extern "C" fn l2_scratch_size<M: Machine>() -> Size {
    M::state().scratch.get().size + L2_CACHE - l2_size::<M>()
}

pub extern "C" fn fence<M: Machine>() {
    M::fence();
}

pub extern "C" fn flush<M: Machine>() {
    M::fence();
    M::monitor().port().invalidate_data();
}

/// Global memory is write-through, so there is never anything to write back or to lose.
pub extern "C" fn flush_range<M: Machine>(start: Address, size: Size) {
    M::fence();
    M::refresh(Span::new(start, size));
}

pub extern "C" fn touch<M: Machine>(start: Address, size: Size) {
    M::touch(Span::new(start, size));
}
