//! Each service by its name.

use sidecore_abi::fault::{Cause, Fault};
use sidecore_abi::kernel::PRINT;
use sidecore_abi::services::{AWAIT, COPY};

use crate::edma_manager::{self as edma, BOTH, FROM, TO};
use crate::heaps::{Ddr, Msmc, Standard};
use crate::{Machine, caches, copies, heaps, print, time};

/// Functions that the firmware is linked with, by their own names.
#[macro_export]
macro_rules! linked {
    ($($name:ident)*) => {{
        unsafe extern "C" {
            $(fn $name();)*
        }
        [$((stringify!($name), $name as *const ())),*]
    }};
}

macro_rules! table {
    ($($name:expr => $function:expr,)*) => {
        &[$(($name, $function as *const ())),*]
    };
}

#[rustfmt::skip]
pub fn exports_of<M: Machine>() -> &'static [(&'static str, *const ())] {
    const { table! {
        "__core_num" => core_number::<M>,
        "__local_core_num" => rank::<M>,
        "abort" => abort::<M>,
        "__kernel_abort" => abort::<M>,
        "exit" => exit::<M>,
        "__kernel_exit" => exit::<M>,

        "__clock" => time::clock::<M>,
        "__clock64" => time::clock64::<M>,
        "__cycle_delay" => time::delay::<M>,
        "__dsp_frequency" => time::megahertz::<M>,

        PRINT => print::forward::<M>,
        "vprintf" => print::vprintf::<M>,
        "puts" => print::puts::<M>,
        "putchar" => print::putchar::<M>,
        "__trace_print0" => print::trace,
        "__trace_print1" => print::trace_value,

        "__mfence" => caches::fence::<M>,
        "__touch" => caches::touch::<M>,
        "__cache_l1d_none" => caches::resize_l1d::<M, 0>,
        "__cache_l1d_4k" => caches::resize_l1d::<M, 4>,
        "__cache_l1d_8k" => caches::resize_l1d::<M, 8>,
        "__cache_l1d_16k" => caches::resize_l1d::<M, 16>,
        "__cache_l1d_all" => caches::resize_l1d::<M, 32>,
        "__cache_l1d_flush" => caches::flush::<M>,
        "__cache_l1d_size" => caches::l1d_size::<M>,
        "__ocl_cache_l1d_off" => caches::resize_l1d::<M, 0>,
        "__ocl_cache_l1d_half" => caches::resize_l1d::<M, 16>,
        "__ocl_cache_l1d_std" => caches::resize_l1d::<M, 32>,
        "__ocl_cache_l1d_wbinvall" => caches::flush::<M>,
        "__cache_l2_none" => caches::resize_l2::<M, 0>,
        "__cache_l2_32k" => caches::resize_l2::<M, 32>,
        "__cache_l2_64k" => caches::resize_l2::<M, 64>,
        "__cache_l2_128k" => caches::resize_l2::<M, 128>,
        "__cache_l2_256k" => caches::resize_l2::<M, 256>,
        "__cache_l2_512k" => caches::resize_l2::<M, 512>,
        "__cache_l2_flush" => caches::flush::<M>,
        "__cache_l2_size" => caches::l2_size::<M>,
        "__cache_l2_wbinv" => caches::flush_range::<M>,
        "__cache_l2_inv" => caches::flush_range::<M>,
        "__scratch_l1d_start" => caches::l1d_scratch::<M>,
        "__scratch_l1d_size" => caches::l1d_scratch_size::<M>,
        "__scratch_l2_start" => caches::l2_scratch::<M>,
        "__scratch_l2_size" => caches::l2_scratch_size::<M>,

        "_minit" => heaps::init_standard::<M>,
        "malloc" => heaps::malloc::<M, Standard>,
        "calloc" => heaps::calloc::<M, Standard>,
        "realloc" => heaps::realloc::<M, Standard>,
        "memalign" => heaps::memalign::<M, Standard>,
        "aligned_alloc" => heaps::memalign::<M, Standard>,
        "free" => heaps::free::<M, Standard>,
        "__heap_init_ddr" => heaps::init::<M, Ddr>,
        "__malloc_ddr" => heaps::malloc::<M, Ddr>,
        "__calloc_ddr" => heaps::calloc::<M, Ddr>,
        "__realloc_ddr" => heaps::realloc::<M, Ddr>,
        "__memalign_ddr" => heaps::memalign::<M, Ddr>,
        "__free_ddr" => heaps::free::<M, Ddr>,
        "__heap_init_msmc" => heaps::init::<M, Msmc>,
        "__malloc_msmc" => heaps::malloc::<M, Msmc>,
        "__calloc_msmc" => heaps::calloc::<M, Msmc>,
        "__realloc_msmc" => heaps::realloc::<M, Msmc>,
        "__memalign_msmc" => heaps::memalign::<M, Msmc>,
        "__free_msmc" => heaps::free::<M, Msmc>,
        "__heap_init_l2" => heaps::init_l2::<M>,
        "__malloc_l2" => heaps::malloc_l2::<M>,

        COPY => copies::start::<M>,
        AWAIT => copies::wait::<M>,
        "__copy_1D1D" => copies::plain::<M>,
        "__copy_1D2D" => copies::strided::<M, false>,
        "__copy_2D1D" => copies::strided::<M, true>,
        "__copy_wait" => copies::wait::<M>,

        "__ocl_EdmaMgr_alloc_crosskernel" => edma::alloc::<M, false>,
        "__ocl_EdmaMgr_alloc_intrakernel" => edma::alloc::<M, true>,
        "__ocl_EdmaMgr_free" => edma::free::<M>,
        "__ocl_EdmaMgr_wait" => edma::wait::<M>,
        "__ocl_EdmaMgr_copy1D1D" => edma::plain::<M>,
        "__ocl_EdmaMgr_copy1D2D" => edma::pitched::<M, TO>,
        "__ocl_EdmaMgr_copy2D1D" => edma::pitched::<M, FROM>,
        "__ocl_EdmaMgr_copy2D2D" => edma::pitched::<M, BOTH>,
        "__ocl_EdmaMgr_copy2D2DSep" => edma::separate::<M>,
        "__ocl_EdmaMgr_copy1D2DLarge" => edma::pitched::<M, TO>,
        "__ocl_EdmaMgr_copy2D1DLarge" => edma::pitched::<M, FROM>,
        "__ocl_EdmaMgr_copyFast" => edma::again::<M>,
        "__ocl_EdmaMgr_copy1D1DLinked" => edma::plain_linked::<M>,
        "__ocl_EdmaMgr_copy1D2DLinked" => edma::pitched_linked::<M, TO>,
        "__ocl_EdmaMgr_copy2D1DLinked" => edma::pitched_linked::<M, FROM>,
        "__ocl_EdmaMgr_copy2D2DLinked" => edma::pitched_linked::<M, BOTH>,
        "__ocl_EdmaMgr_copy2D2DSepLinked" => edma::separate_linked::<M>,
        "__ocl_EdmaMgr_copyLinkedFast" => edma::again_linked::<M>,
    } }
}

extern "C" fn core_number<M: Machine>() -> u32 {
    M::monitor().port().core().0
}

extern "C" fn rank<M: Machine>() -> u32 {
    M::state().rank.get()
}

pub extern "C" fn abort<M: Machine>() -> ! {
    M::leave(Fault::new(Cause::ABORT))
}

extern "C" fn exit<M: Machine>(code: i32) -> ! {
    M::leave(Fault::exit(code))
}
