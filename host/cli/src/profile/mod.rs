//! `sidecore run --profile`. The simulator's process keeps [`Tally`]s in a file that it shares with
//! the command, so they are complete as soon as a kernel is.

mod record;
mod report;

use std::ops::AddAssign;

pub use record::record;
pub use report::Profile;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Divides evenly among the instructions of a packet, however many of eight there are.
const WHOLE: u64 = 840;
/// The most instructions that are told apart.
const CAPACITY: usize = 1 << 19;

/// An instruction's address, those of the calls that led there with the latest first, and zeros.
/// In a service of the firmware it starts with the call.
type Stack = [u32; 8];

/// What one instruction has cost. The file is a row of these, up to one whose stack is empty.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Tally {
    stack: Stack,
    cost: Cost,
}

/// In parts of [`WHOLE`].
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Cost {
    cycles: u64,
    l1d_misses: u64,
    l2_misses: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.l1d_misses += other.l1d_misses;
        self.l2_misses += other.l2_misses;
    }
}
