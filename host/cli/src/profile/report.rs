//! The command's side: sums the tallies by source line.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use nix::sys::memfd::{MFdFlags, memfd_create};
use sidecore_abi::{Address, Size};
use sidecore_device::Kind;
use sidecore_runtime::image::{Lines, SourceLine};
use sidecore_runtime::{Device, Kernel};
use zerocopy::{FromZeros, IntoBytes};

use super::{Cost, Tally, WHOLE};

/// What the compiler calls source that it is given as text.
const UNNAMED: &str = "<source>";

pub struct Profile {
    /// The device to run on.
    pub device: Device,
    tallies: File,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin<'a> {
    Line(&'a SourceLine),
    /// Code with no lines.
    Function(&'a str),
}

impl Profile {
    pub fn start(like: &Device) -> Result<Self> {
        let mut description = like.description().clone();
        ensure!(
            description.kind == Kind::C66x,
            "--profile counts the simulator's cycles; set SIDECORE_DEVICE=c66x"
        );
        let tallies = File::from(memfd_create(c"sidecore-profile", MFdFlags::MFD_CLOEXEC)?);
        let path = format!("/proc/{}/fd/{}", std::process::id(), tallies.as_raw_fd());
        description.profile = Some(path.into());
        let device = Device::new(description);
        Ok(Self { device, tallies })
    }

    /// `kernel` was built from `source`, unless it came as a binary. Its one launch took `time`.
    pub fn print(
        &self,
        kernel: &Kernel,
        source: Option<&Path>,
        time: Duration,
        out: &mut impl Write,
    ) -> Result<()> {
        let (image, start) = kernel.code(&self.device)?;
        let lines = image.lines()?;
        let costs = self.sum(&lines, start);
        let mut total = Cost::default();
        costs.values().for_each(|it| total += *it);

        writeln!(
            out,
            "{:>12} {:>6} {:>10} {:>10}  line",
            "cycles", "share", "L1D misses", "L2 misses"
        )?;
        let mut row = |cost: [u64; 3], text: &str| {
            let share = 100.0 * (cost[0] * WHOLE) as f64 / total.cycles.max(1) as f64;
            let [cycles, l1d, l2] = cost;
            writeln!(out, "{cycles:>12} {share:>5.1}% {l1d:>10} {l2:>10}  {text}")
        };
        // Rounding the running sum keeps the columns adding up.
        let mut so_far = Cost::default();
        for (origin, cost) in &costs {
            let before = so_far.rounded();
            so_far += *cost;
            let after = so_far.rounded();
            row(
                [0, 1, 2].map(|it| after[it] - before[it]),
                &origin.describe(source),
            )?;
        }
        row(total.rounded(), "total, over all cores")?;

        let description = self.device.description();
        let cycles = time.as_nanos() * u128::from(description.board.dsp.clock_mhz) / 1000;
        let cores = match description.cores {
            1 => "1 core".into(),
            count => format!("{count} cores"),
        };
        writeln!(
            out,
            "The launch took {cycles} cycles on {cores}, the firmware's included."
        )?;
        if !costs.keys().any(|it| matches!(it, Origin::Line(_))) {
            writeln!(out, "The binary has no source lines; build it with -g.")?;
        }
        Ok(())
    }

    fn sum<'a>(&self, lines: &'a Lines, start: Address) -> BTreeMap<Origin<'a>, Cost> {
        let offset = |address: u32| Size(address.wrapping_sub(start.0));
        let (mut file, mut costs) = (BufReader::new(&self.tallies), BTreeMap::new());
        let mut tally = Tally::new_zeroed();
        while file.read_exact(tally.as_mut_bytes()).is_ok() && tally.stack[0] != 0 {
            let places = tally.stack.into_iter().map(offset);
            let line = places.clone().find_map(|it| lines.at(it));
            let function = places.clone().find_map(|it| lines.function_at(it));
            let origin = line.map_or(Origin::Function(function.unwrap_or("?")), Origin::Line);
            *costs.entry(origin).or_default() += tally.cost;
        }
        costs
    }
}

impl Cost {
    fn rounded(self) -> [u64; 3] {
        [self.cycles, self.l1d_misses, self.l2_misses].map(|it| (it + WHOLE / 2) / WHOLE)
    }
}

impl Origin<'_> {
    fn describe(&self, source: Option<&Path>) -> String {
        let SourceLine { file, line } = match self {
            Self::Line(line) => line,
            Self::Function(name) => return format!("in `{name}`"),
        };
        let path = source.filter(|_| file == UNNAMED).unwrap_or(file.as_ref());
        let text = path.is_file().then(|| fs::read(path).ok()).flatten();
        let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
        let text = text
            .trim_start_matches('\u{feff}')
            .lines()
            .nth(line.saturating_sub(1) as usize);
        let name = path.file_name().unwrap_or_default().display();
        let place = format!("{name}:{line}");
        format!(
            "{place:<14}{}",
            text.map_or(String::new(), |it| format!("  {}", it.trim()))
        )
        .trim_end()
        .into()
    }
}
