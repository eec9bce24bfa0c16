//! What this process holds.

use std::time::Duration;
use std::{fmt, fs, thread};

use anyhow::{Context, Result};
use opencl_client::sys::CL_DEVICE_MAX_MEM_ALLOC_SIZE;
use opencl_client::{Session, processes};

/// Less than a byte for each launch of a full soak.
const SLACK_KIB: u64 = 2048;

pub struct Usage {
    /// Resident and private. Device memory that has once been touched is kept, so it is left out.
    kib: u64,
    helpers_kib: u64,
    descriptors: usize,
    threads: usize,
    helpers: usize,
}

impl Usage {
    pub const HEADING: &str = "KiB here  in helpers  descriptors  threads  helpers";

    /// Fails if device memory has been lost or broken up.
    pub fn now(cl: &Session) -> Result<Self> {
        let largest: u64 = cl.device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value()?;
        cl.context.buffer(0, largest.try_into()?).context("the largest buffer no longer fits")?;
        // Threads that have been joined take a moment more to leave /proc.
        thread::sleep(Duration::from_millis(200));
        let (count, helpers) =
            (|folder| fs::read_dir(folder).map(Iterator::count), processes::helpers());
        Ok(Self {
            kib: private_kib(std::process::id())?,
            helpers_kib: helpers.iter().map(|&it| private_kib(it)).sum::<Result<_>>()?,
            descriptors: count("/proc/self/fd")?,
            threads: count("/proc/self/task")?,
            helpers: helpers.len(),
        })
    }

    pub fn is_level_with(&self, earlier: &Self) -> bool {
        let counts = |it: &Self| (it.descriptors, it.threads, it.helpers);
        self.kib <= earlier.kib + SLACK_KIB && counts(self) == counts(earlier)
    }
}

fn private_kib(process: u32) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let field = status.split_once("RssAnon:").and_then(|it| it.1.split_whitespace().next());
    Ok(field.context("an odd /proc")?.parse()?)
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { kib, helpers_kib, descriptors, threads, helpers } = self;
        write!(f, "{kib:>8}{helpers_kib:>12}{descriptors:>13}{threads:>9}{helpers:>9}")
    }
}
