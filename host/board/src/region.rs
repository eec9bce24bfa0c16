use serde::{Deserialize, Serialize};

/// A range of a core's 32-bit address space.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub base: u32,
    pub size: u32,
}

impl Region {
    /// One past the last address, which may be 2^32.
    pub fn end(self) -> u64 {
        u64::from(self.base) + u64::from(self.size)
    }

    /// How far into the region `address` lies, if it does.
    #[inline]
    pub fn offset_of(self, address: u32) -> Option<u32> {
        Some(address.wrapping_sub(self.base)).filter(|&offset| offset < self.size)
    }
}
