use std::collections::BTreeMap;

use serde::Deserialize;

use crate::Region;

/// The memory map of a machine that runs the firmware in place of a DSP.
///
/// Firmware is linked against these, so unlike boards they cannot be replaced at run time.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Machine {
    pub memory: BTreeMap<String, Region>,
}

impl Machine {
    /// The process that hosts the `cpu` device.
    pub fn hosted() -> Self {
        Self::embedded(include_str!("../../../boards/machines/hosted.toml"))
    }

    /// The machine that QEMU emulates for the `qemu` device.
    pub fn mps3_an547() -> Self {
        Self::embedded(include_str!("../../../boards/machines/mps3-an547.toml"))
    }

    fn embedded(text: &str) -> Self {
        toml::from_str(text).expect("an embedded machine file is valid")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_see_only_separate_regions_below_2_gib() {
        for machine in [Machine::hosted(), Machine::mps3_an547()] {
            let (shared, private) = (machine.memory["shared"], machine.memory["private"]);
            assert!(shared.end().max(private.end()) <= 1 << 31);
            assert!(shared.end() <= private.base.into() || private.end() <= shared.base.into());
        }
    }
}
