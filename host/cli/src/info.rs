//! `sidecore info`

use std::io::Write;
use std::time::Instant;

use anyhow::{Result, ensure};
use sidecore_device::installation;
use sidecore_runtime::{Context, Device};

pub fn show(out: &mut impl Write) -> Result<()> {
    writeln!(out, "Sidecore {}", env!("CARGO_PKG_VERSION"))?;
    match installation::compiler() {
        Ok(path) => writeln!(out, "Compiler: {}", path.display())?,
        Err(_) => writeln!(out, "Compiler: not installed, so only binaries run")?,
    }
    let mut all_start = true;
    for (index, device) in Device::all()?.iter().enumerate() {
        let description = device.description();
        writeln!(out, "\nDevice {index}: {}", description.name())?;
        writeln!(out, "  code           {}", description.target)?;
        writeln!(out, "  cores          {}", device.cores())?;
        writeln!(
            out,
            "  clock          {} MHz, as the board's",
            description.board.dsp.clock_mhz
        )?;
        writeln!(
            out,
            "  global memory  {} MiB",
            device.global_memory().0 >> 20
        )?;
        writeln!(
            out,
            "  local memory   {} KiB",
            description.local_memory().0 >> 10
        )?;
        let began = Instant::now();
        match Context::new([device.clone()]) {
            Ok(_running) => writeln!(out, "  starts         in {:.1?}", began.elapsed())?,
            Err(error) => {
                all_start = false;
                writeln!(out, "  does not start: {error}")?;
            }
        }
    }
    ensure!(all_start, "not every device starts");
    Ok(())
}
