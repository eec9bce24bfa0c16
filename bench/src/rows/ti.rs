//! What the library has for programs that were written for TI OpenCL.

use std::ffi::{CStr, c_void};
use std::fs;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use opencl_client::sys::{CL_DEVICE_TYPE_CPU, CL_MEM_USE_HOST_PTR};
use opencl_client::ti::{CL_MEM_USE_MSMC_TI, CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI};
use opencl_client::{HostMemory, Platform, Session};
use tempfile::TempDir;

use super::memory::{LARGE, SMALL, change_through_maps, creations};
use super::{Counter, Row, check_counts, row};
use crate::contest::own_prefix;
use crate::process::{output_of, own_time};
use crate::timing::{collect, each, repeat};

/// All that the default board has.
const ON_CHIP: usize = 1 << 20;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("malloc-small", "`__malloc_ddr` and `__free_ddr`: 4 KiB", || DDR.allocations(SMALL)).alone(),
    row("malloc-large", "64 MiB", || DDR.allocations(LARGE)).alone(),
    row("zero-copy-small", "Map and unmap such memory", || DDR.maps(SMALL)).alone(),
    row("zero-copy-large", "", || DDR.maps(LARGE)).alone(),
    row("msmc-malloc-small", "`__malloc_msmc` and `__free_msmc`: 4 KiB", || MSMC.allocations(SMALL)).alone(),
    row("msmc-malloc-large", "1 MiB", || MSMC.allocations(ON_CHIP)).alone(),
    row("msmc-map-small", "Map and unmap such memory", || MSMC.maps(SMALL)).alone(),
    row("msmc-map-large", "", || MSMC.maps(ON_CHIP)).alone(),
    row("msmc-buffer-small", "Create with `CL_MEM_USE_MSMC_TI`, write and release", || on_chip(SMALL)).alone(),
    row("msmc-buffer-large", "", || on_chip(ON_CHIP)).alone(),
    row("native-small", "Enqueue native kernels and finish: 1", || native(1)),
    row("native-large", "1,000", || native(1000)),
    row("ti-region", "`__is_in_malloced_region`", region).alone(),
    row("ti-time-limit", "`__ti_set_kernel_timeout_ms`, a launch under it, and finish", limited_launch).alone(),
    row("ti-helpers", "The four functions of `ocl_util.h`, as a drop-in", helpers).alone(),
];

struct Heap {
    allocate: &'static CStr,
    free: &'static CStr,
}

const DDR: Heap = Heap {
    allocate: c"__malloc_ddr",
    free: c"__free_ddr",
};
const MSMC: Heap = Heap {
    allocate: c"__malloc_msmc",
    free: c"__free_msmc",
};

impl Heap {
    fn lend<T>(&self, size: usize, job: impl FnOnce(HostMemory) -> Result<T>) -> Result<T> {
        let platform = Platform::first()?;
        let memory = platform.allocate(self.allocate, size / 4);
        let memory = memory.context("there is no room")?;
        let outcome = job(memory);
        // SAFETY: the job has finished its commands and released its buffer.
        unsafe { platform.free(self.free, memory) };
        outcome
    }

    fn allocations(&self, size: usize) -> Result<Duration> {
        let _running = Session::open()?;
        Ok(repeat(|| self.lend(size, |_| Ok(())))?.median())
    }

    fn maps(&self, size: usize) -> Result<Duration> {
        let cl = Session::open()?;
        self.lend(size, |host| {
            host.store(&[0]);
            let buffer = cl.context.buffer_over(CL_MEM_USE_HOST_PTR, host)?;
            change_through_maps(&cl, &buffer, size)
        })
    }
}

fn on_chip(size: usize) -> Result<Duration> {
    creations(size, |cl, data| {
        let buffer = cl.context.buffer(CL_MEM_USE_MSMC_TI, size)?;
        cl.queue.enqueue().write(&buffer, 0, data).map(|()| buffer)
    })
}

fn region() -> Result<Duration> {
    let platform = Platform::first()?;
    DDR.lend(SMALL, |memory| {
        each(|| {
            ensure!(platform.is_allocated(memory.address()), "it was not found");
            Ok(())
        })
    })
}

fn limited_launch() -> Result<Duration> {
    let cl = Session::open()?;
    let queue = (cl.context).queue(&cl.device, CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI)?;
    let mut counter = Counter::new(&cl, 1)?;
    let samples = repeat(|| {
        counter.kernel.set_timeout_ms(60_000)?;
        queue.enqueue().launch(&counter.kernel, 1)?;
        queue.finish()
    })?;
    counter.check(&cl, samples.runs)?;
    Ok(samples.median())
}

unsafe extern "C" fn count(arguments: *mut c_void) {
    // SAFETY: `native` passes the address of a word, which one kernel has at a time.
    unsafe { **arguments.cast::<*mut u32>() += 1 }
}

/// On Sidecore's host device, and on a peer's only one.
fn native(per_finish: u32) -> Result<Duration> {
    let cl = Session::on(&Platform::first()?.devices_of_type(CL_DEVICE_TYPE_CPU)?[0])?;
    let word = cl.zeros::<u32>(1)?;
    let samples = repeat(|| {
        for _ in 0..per_finish {
            cl.queue.enqueue().native(count, &word, &mut [word.id()])?;
        }
        cl.queue.finish()
    })?;
    check_counts(&cl.read(&word)?, samples.runs * per_finish)?;
    Ok(samples.median())
}

fn helpers() -> Result<Duration> {
    let (folder, prefix) = (TempDir::new()?, own_prefix().context("no installation")?);
    fs::write(
        folder.path().join("helpers.cpp"),
        include_str!("../../ti/helpers.cpp"),
    )?;
    let opted_in = |line: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!(". \"$0\"; {line}")]);
        shell
            .arg(prefix.join("lib/sidecore/ti/env.sh"))
            .current_dir(&folder);
        shell
    };
    output_of(&mut opted_in("c++ helpers.cpp -locl_util -lOpenCL"))?;
    Ok(collect(|| own_time(&mut opted_in("./a.out")))?.median())
}
