//! The hardware lock that stands in for atomic instructions.

use core::cell::Cell;

use crate::cpu::{self, OneCore, Volatile};
use crate::image::platform;

static IS_HELD: OneCore<Cell<bool>> = OneCore(Cell::new(false));

pub fn acquire() {
    if platform().cores > 1 {
        Volatile::at(platform().lock, 0).wait_for(platform().unlocked);
    }
    IS_HELD.0.set(true);
}

/// A kernel may be stopped in the middle of an atomic operation.
pub fn release_if_held() {
    if IS_HELD.0.get() {
        release();
    }
}

/// Whatever this core has written reaches memory first.
pub fn release() {
    cpu::fence();
    IS_HELD.0.set(false);
    if platform().cores > 1 {
        Volatile::at(platform().lock, 0).write(platform().unlocked);
    }
}
