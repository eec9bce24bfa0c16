//! The functions that every firmware exports for TI's programs, and the memory that they keep.
//!
//! The headers of `host/compiler/include` declare those whose names are TI's or C's.

use core::ops::BitOr;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{Address, LINE, Size, Slot, Span};

/// `Ticket NAME(from, to, uint bytes, uint lines, int from_pitch, int to_pitch)` starts a copy.
pub const COPY: &str = "__sidecore_copy";
/// `void NAME(Ticket)` returns once those copies can be read.
pub const AWAIT: &str = "__sidecore_await";
/// Not a function: where a program's `.mem_l2` lies while it runs, on whichever core.
pub const CORE_DATA: &str = "__sidecore_core_data";

/// Stands for any number of one core's copies. One that is out of date may only wait for more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(transparent)]
pub struct Ticket(pub u32);

impl Ticket {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
}

impl BitOr for Ticket {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a host must do for a program that calls a service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Nothing,
    /// Collect its output.
    Output,
    /// Provide the [roots](Heap::root) of the heaps, and [`Heap::Handles`].
    Heaps,
    /// That, and [`Heap::Standard`].
    StandardHeap,
}

const SERVICES: [(Demand, &str); 4] = [
    (
        Demand::Nothing,
        "__core_num __local_core_num __clock __clock64 __cycle_delay __dsp_frequency __mfence \
         __touch __cache_l1d_none __cache_l1d_4k __cache_l1d_8k __cache_l1d_16k __cache_l1d_all \
         __cache_l1d_flush __cache_l1d_size __cache_l2_none __cache_l2_32k __cache_l2_64k \
         __cache_l2_128k __cache_l2_256k __cache_l2_512k __cache_l2_flush __cache_l2_size \
         __cache_l2_wbinv __cache_l2_inv __ocl_cache_l1d_off __ocl_cache_l1d_half \
         __ocl_cache_l1d_std __ocl_cache_l1d_wbinvall __scratch_l1d_start __scratch_l1d_size \
         __scratch_l2_start __scratch_l2_size __heap_init_l2 __malloc_l2 abort exit \
         __kernel_abort __kernel_exit __copy_1D1D __copy_1D2D __copy_2D1D __copy_wait \
         __sidecore_copy __sidecore_await",
    ),
    (
        Demand::Output,
        "vprintf puts putchar __trace_print0 __trace_print1",
    ),
    (
        Demand::Heaps,
        "__heap_init_ddr __malloc_ddr __calloc_ddr __realloc_ddr __memalign_ddr __free_ddr \
         __heap_init_msmc __malloc_msmc __calloc_msmc __realloc_msmc __memalign_msmc __free_msmc \
         __ocl_EdmaMgr_alloc_crosskernel __ocl_EdmaMgr_alloc_intrakernel __ocl_EdmaMgr_free \
         __ocl_EdmaMgr_wait __ocl_EdmaMgr_copy1D1D __ocl_EdmaMgr_copy1D2D __ocl_EdmaMgr_copy2D1D \
         __ocl_EdmaMgr_copy2D2D __ocl_EdmaMgr_copy2D2DSep __ocl_EdmaMgr_copy1D2DLarge \
         __ocl_EdmaMgr_copy2D1DLarge __ocl_EdmaMgr_copyFast __ocl_EdmaMgr_copy1D1DLinked \
         __ocl_EdmaMgr_copy1D2DLinked __ocl_EdmaMgr_copy2D1DLinked __ocl_EdmaMgr_copy2D2DLinked \
         __ocl_EdmaMgr_copy2D2DSepLinked __ocl_EdmaMgr_copyLinkedFast",
    ),
    (
        Demand::StandardHeap,
        "malloc calloc realloc memalign aligned_alloc free _minit",
    ),
];

/// Every service. The `va_list` of `vprintf` is the C6000's on every device.
pub fn all() -> impl Iterator<Item = (&'static str, Demand)> {
    let group = |(demand, names): (_, &'static str)| names.split(' ').map(move |it| (it, demand));
    SERVICES.into_iter().flat_map(group)
}

/// `None` for a name that is no service's.
pub fn demand_of(name: &str) -> Option<Demand> {
    all().find(|it| it.0 == name).map(|it| it.1)
}

pub fn is_service(name: &str) -> bool {
    demand_of(name).is_some()
}

/// The heaps that all of one client's programs share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heap {
    /// `malloc`'s.
    Standard,
    Ddr,
    Msmc,
    /// EdmaMgr's.
    Handles,
}

impl Heap {
    /// Each root has a line, since a host may write one while cores use another.
    pub const ROOTS: Size = Size(4 * LINE.0);

    pub fn root(self, roots: Address) -> Slot<HeapRoot> {
        Slot::at(roots + LINE * self as u32)
    }
}

/// All zeros for a heap that has no memory.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct HeapRoot {
    pub first_free: Address,
    pub memory: Span,
    /// While this is 0 all the memory is free, whatever it and `first_free` hold.
    pub is_in_use: u32,
}

impl HeapRoot {
    pub fn over(memory: Span) -> Self {
        Self {
            first_free: Address(0),
            memory,
            is_in_use: 0,
        }
    }
}

/// The memory that a program keeps from one launch to the next, besides its own variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Lasting {
    /// The [roots](Heap::root) of the heaps, if it uses any.
    pub heaps: Address,
    /// Core 0's copy of its `.mem_l2`, in whole lines. Each other core's follows.
    pub core_data: Span,
}
