//! The driver's end of a split virtqueue, in which each descriptor has a buffer of its own.

use sidecore_c66x_isa::Address;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::table::RingEntry;
use crate::Soc;

pub const BUFFER_BYTES: u32 = 512;
const DEVICE_WRITES: u32 = 2;
/// In either half's flags.
const QUIET: u16 = 1;

pub struct Virtqueue {
    pub start: Address,
    entries: u32,
    available: Address,
    used: Address,
    buffers: Address,
    offered: u16,
    taken: u16,
}

pub fn get<T: FromBytes + IntoBytes>(soc: &Soc, address: Address) -> T {
    let mut value = T::new_zeroed();
    soc.read_memory(address, value.as_mut_bytes())
        .expect("the pool is memory");
    value
}

pub fn put<T: IntoBytes + Immutable + ?Sized>(soc: &Soc, address: Address, value: &T) {
    soc.write_memory(address, value.as_bytes())
        .expect("the pool is memory");
}

impl Virtqueue {
    /// Lays out a queue and its buffers from `start` on.
    pub fn new(entry: RingEntry, start: Address) -> Self {
        let RingEntry {
            entries, alignment, ..
        } = entry;
        let used = (18 * entries + 6).next_multiple_of(alignment);
        Self {
            start,
            entries,
            available: start + 16 * entries,
            used: start + used,
            buffers: start + (used + 8 * entries + 6).next_multiple_of(alignment),
            offered: 0,
            taken: 0,
        }
    }

    pub fn end(&self) -> Address {
        self.buffer(self.entries)
    }

    pub fn descriptors(&self) -> std::ops::Range<u32> {
        0..self.entries
    }

    pub fn buffer(&self, descriptor: u32) -> Address {
        self.buffers + BUFFER_BYTES * descriptor
    }

    /// Descriptors hold physical addresses, which are `offset` above the cores'.
    pub fn describe(&self, soc: &Soc, offset: u64, device_writes: bool) {
        for descriptor in self.descriptors() {
            let (place, buffer) = (self.start + 16 * descriptor, self.buffer(descriptor));
            put(soc, place, &(u64::from(buffer.0) + offset));
            put(
                soc,
                place + 8,
                &[BUFFER_BYTES, DEVICE_WRITES * u32::from(device_writes)],
            );
        }
        // Linux does not want to hear that a message has been read.
        put(soc, self.available, &(QUIET * u16::from(!device_writes)));
    }

    /// Returns whether the device wants a kick.
    pub fn offer(&mut self, soc: &Soc, descriptor: u32) -> bool {
        let slot = u32::from(self.offered) % self.entries;
        put(soc, self.available + 4 + 2 * slot, &(descriptor as u16));
        self.offered = self.offered.wrapping_add(1);
        put(soc, self.available + 2, &self.offered);
        get::<u16>(soc, self.used) & QUIET == 0
    }

    /// The next descriptor that the device has used.
    pub fn take(&mut self, soc: &Soc) -> Option<u32> {
        if get::<u16>(soc, self.used + 2) == self.taken {
            return None;
        }
        let slot = u32::from(self.taken) % self.entries;
        self.taken = self.taken.wrapping_add(1);
        Some(get::<u32>(soc, self.used + 4 + 8 * slot) % self.entries)
    }
}
