//! The hardware lock that stands in for atomic instructions.

use crate::cpu::{self, Volatile};
use crate::image::platform;

pub fn acquire() {
    let (lock, unlocked) = (Volatile::<u32>::at(platform().lock, 0), platform().unlocked);
    while platform().cores > 1 && lock.read() != unlocked {}
}

/// Whatever this core has written reaches memory first.
pub fn release() {
    cpu::fence();
    if platform().cores > 1 {
        Volatile::at(platform().lock, 0).write(platform().unlocked);
    }
}
