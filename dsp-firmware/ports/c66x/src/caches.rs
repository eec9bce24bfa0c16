//! The caches, which nothing keeps coherent with the host or the other cores.
//!
//! Global memory is write-through, as two cores' work-groups may share a line. So nothing there is
//! ever dirty, and any of it may be invalidated at any time.

use sidecore_abi::platform::{CACHE_REGION, L2_CACHE};
use sidecore_abi::{Address, Caches, CoreId, Size, Span};
use sidecore_services::CacheSizes;

use crate::cpu::{self, Volatile};
use crate::image::{division, platform};

const L2_SIZE: u32 = 0x0000;
const L1P_SIZE: u32 = 0x0020;
const L1D_SIZE: u32 = 0x0040;
const INVALIDATE_START: u32 = 0x4018;
const INVALIDATE_WORDS: u32 = 0x401c;
const FLUSH_DATA: u32 = 0x5004;
const INVALIDATE_CODE: u32 = 0x5028;
const ATTRIBUTES: u32 = 0x8000;

const CACHEABLE: u32 = 1;
const WRITE_THROUGH: u32 = 2;
const PREFETCHABLE: u32 = 8;
const L1_ALL_CACHE: u32 = 4;
/// The least cache of each kind, whose code is 1. Each further code doubles it.
const LEAST_L1D: Size = Size(4 << 10);
const LEAST_L2: Size = Size(32 << 10);
const L1D_LINE: u32 = 64;

// In the extended memory controller.
const THIRD_SEGMENT: u32 = 0x10;
const LAST_SEGMENT: u32 = 0x78;
const PREFETCH_COMMAND: u32 = 0x300;

fn register(offset: u32) -> Volatile {
    Volatile::at(platform().caches, offset)
}

pub fn configure() {
    let segments = platform().segments.iter().filter(|words| **words != [0; 2]);
    for (index, &word) in (0..).zip(segments.flatten()) {
        Volatile::at(platform().xmc, THIRD_SEGMENT + 4 * index).write(word);
    }
    // The low word has the physical address shifted right by four, and the high one the core's.
    let (guard, [low, high]) = (|core| division().stack(core).start, platform().stack_guard);
    let offset = (guard(cpu::core()) - guard(CoreId(0))).0;
    Volatile::at(platform().xmc, LAST_SEGMENT).write(low + (offset >> 4));
    Volatile::at(platform().xmc, LAST_SEGMENT + 4).write(high + offset);
    resize(CacheSizes::USUAL);
    set_attributes(platform().code, CACHEABLE | WRITE_THROUGH);
    set_attributes(platform().on_chip, CACHEABLE | WRITE_THROUGH);
    set_attributes(
        division().cached(),
        CACHEABLE | WRITE_THROUGH | PREFETCHABLE,
    );
    cpu::settle();
}

pub fn resize(sizes: CacheSizes) {
    let code = |size: Size, least: Size| u32::BITS - (size.0 / least.0).leading_zeros();
    for (offset, code) in [
        (L1P_SIZE, L1_ALL_CACHE),
        (L1D_SIZE, code(sizes.l1d, LEAST_L1D)),
        (L2_SIZE, code(sizes.l2, LEAST_L2)),
    ] {
        register(offset).write(code);
        // The read stalls until the change is made.
        register(offset).read();
    }
    cpu::settle();
}

fn set_attributes(span: Span, attributes: u32) {
    let first = span.start.0 / CACHE_REGION.0;
    for region in first..first + span.size.0.div_ceil(CACHE_REGION.0) {
        register(ATTRIBUTES + 4 * region).write(attributes);
    }
}

/// Starts an operation on so many words, or with 1 on a whole cache, and waits for its end.
fn operate(offset: u32, count: u32) {
    let (operation, prefetcher) = (
        register(offset),
        Volatile::at(platform().xmc, PREFETCH_COMMAND),
    );
    operation.write(count);
    cpu::settle();
    operation.wait_for(0);
    // It would serve the old data again.
    prefetcher.write(1_u32);
}

/// Dirty lines of L2 SRAM are written back first, as a plain invalidation would lose them.
pub fn invalidate_data() {
    operate(FLUSH_DATA, 1);
}

pub fn invalidate_code() {
    operate(INVALIDATE_CODE, 1);
}

/// Drops the line that holds `address`, which must be in global memory.
pub fn invalidate_line(address: Address) {
    register(INVALIDATE_START).write(address.0 & !3);
    operate(INVALIDATE_WORDS, 1);
}

/// Whether cores share it. Local memory, and the firmware's own, belong to one core.
pub fn is_global(span: Span) -> bool {
    division().cached().contains(span) || platform().on_chip.contains(span)
}

/// Drops at least the lines of `span`, wherever it is.
#[inline(never)]
pub fn invalidate(span: Span) {
    if span.size >= L2_CACHE || !is_global(span) {
        return invalidate_data();
    }
    let start = span.start.0 & !3;
    register(INVALIDATE_START).write(start);
    operate(INVALIDATE_WORDS, (span.end().0 - start).div_ceil(4));
}

/// Loads from each line of `span`, if it is global memory.
pub fn touch(span: Span) {
    if is_global(span) {
        for line in span.start.0 / L1D_LINE..span.end().0.div_ceil(L1D_LINE) {
            Volatile::<u32>::at(Address(line * L1D_LINE), 0).read();
        }
    }
}

/// The monitor's view. The mailbox is never cached, and before it copies a buffer the monitor
/// invalidates everything.
pub struct WriteThrough;

impl Caches for WriteThrough {
    fn write_back(&self, _: Span) {
        cpu::fence();
    }

    fn invalidate(&self, _: Span) {}
}
