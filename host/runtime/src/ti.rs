//! What programs that were written for TI OpenCL expect, and the variables that they set.

use std::env;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use sidecore_abi::{CoreId, CoreSet, Size};
use sidecore_device::host::{parsed, switch};

use crate::{MAX_GROUP_SIZE, Result};

static IS_DROP_IN: AtomicBool = AtomicBool::new(false);
static IS_DROP_IN_BY_ORDER: LazyLock<Option<bool>> =
    LazyLock::new(|| switch("SIDECORE_TI_DROP_IN"));
static NAMES_CORES: LazyLock<Option<bool>> = LazyLock::new(|| switch("TI_OCL_PRINTF_COREID"));

/// Notes that the application has the library in the place of TI's, not behind an ICD loader.
pub fn become_drop_in() {
    IS_DROP_IN.store(true, Ordering::Relaxed);
}

/// Whether to do as TI's runtime did where that is slower, or would surprise other programs.
#[inline]
pub fn is_drop_in() -> bool {
    IS_DROP_IN_BY_ORDER.unwrap_or_else(|| IS_DROP_IN.load(Ordering::Relaxed))
}

/// Whether the platform has a device that runs native kernels.
pub fn has_host_device() -> bool {
    env::var_os("TI_OCL_CPU_DEVICE_ENABLE").is_some()
}

/// Whether a kernel's output starts with the number of its core.
pub(crate) fn names_cores() -> bool {
    NAMES_CORES.unwrap_or_else(is_drop_in)
}

pub(crate) fn keeps_files() -> bool {
    env::var_os("TI_OCL_KEEP_FILES").is_some()
}

/// How the environment narrows a device.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    cores: Option<CoreSet>,
    group_size: Option<u64>,
    buffer_size: Option<u64>,
}

impl Limits {
    /// For a device with this many `cores`.
    pub fn from_environment(cores: u32) -> Result<Self> {
        let number = |name| {
            let positive = |text: &str| text.parse().ok().filter(|&it| it > 0);
            parsed(name, "a positive number", positive)
        };
        let list = |text: &str| {
            let listed = text.split(',').map(|it| it.trim().parse().ok());
            let listed = listed.collect::<Option<Vec<u32>>>()?.into_iter();
            let present: CoreSet = listed.filter(|&it| it < cores).map(CoreId).collect();
            (!present.is_empty()).then_some(present)
        };
        let expected = "a comma list of numbers, one of which is a core of the device";
        Ok(Self {
            cores: parsed("TI_OCL_COMPUTE_UNIT_LIST", expected, list)?,
            group_size: number("TI_OCL_WG_SIZE_LIMIT")?,
            buffer_size: number("TI_OCL_LIMIT_DEVICE_MAX_MEM_ALLOC_SIZE")?,
        })
    }

    pub fn cores(&self, all: u32) -> CoreSet {
        self.cores.unwrap_or(CoreSet::first(all))
    }

    #[inline]
    pub fn group_size(&self) -> u32 {
        // TI's programs often give each core one group, however large.
        let most = if is_drop_in() {
            1 << 30
        } else {
            MAX_GROUP_SIZE
        };
        at_most(most, self.group_size)
    }

    pub fn buffer_size(&self, most: Size) -> Size {
        Size(at_most(most.0, self.buffer_size))
    }
}

#[inline]
fn at_most(value: u32, limit: Option<u64>) -> u32 {
    limit.map_or(value, |it| it.min(value.into()) as u32)
}
