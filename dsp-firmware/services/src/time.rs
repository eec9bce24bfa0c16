//! The clock, in cycles.

use crate::Machine;

pub extern "C" fn clock<M: Machine>() -> u32 {
    M::cycles() as u32
}

pub extern "C" fn clock64<M: Machine>() -> u64 {
    M::cycles()
}

pub extern "C" fn megahertz<M: Machine>() -> u32 {
    M::monitor().setup().clock_mhz
}

pub extern "C" fn delay<M: Machine>(cycles: u64) {
    let end = M::cycles().saturating_add(cycles);
    while M::cycles() < end {
        M::pause();
    }
}
