//! A core's share of an EDMA3 controller.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::Region;

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Edma {
    /// Of the channel controller, as the core sees it.
    pub base: u32,
    /// Each with the completion code of the same number.
    pub channels: Share,
    /// The parameter sets.
    pub sets: Share,
    /// Where the controller sees the core's L2. L1D is as far from there as it is for the core.
    pub l2: u32,
}

/// Some of a controller's numbered resources.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Share {
    pub first: u16,
    pub count: u16,
}

impl Share {
    pub fn numbers(self) -> Range<u32> {
        self.first.into()..u32::from(self.first) + u32::from(self.count)
    }
}

impl Edma {
    pub const CHANNELS: u32 = 64;
    pub const SETS: u32 = 512;

    pub fn registers(self) -> Region {
        Region {
            base: self.base,
            size: 0x8000,
        }
    }

    pub(crate) fn check(self) -> Result<(), &'static str> {
        if self.channels.count == 0 || self.channels.numbers().end > Self::CHANNELS {
            Err("`edma.channels` must be one or more of channels 0 to 63")
        } else if self.sets.count < self.channels.count || self.sets.numbers().end > Self::SETS {
            Err("`edma.sets` must be of sets 0 to 511, and at least one for each channel")
        } else {
            Ok(())
        }
    }
}
