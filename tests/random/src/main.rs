//! Runs seeded random kernels on every device of every platform, and compares their outputs bit
//! for bit.

mod expression;
mod float;
mod integer;
mod kernel;
mod runner;
mod scope;
mod statement;
mod types;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;
use opencl_client::Platform;
use opencl_client::sys::CL_PLATFORM_NAME;

use kernel::Kernel;
use runner::{Outcome, PRELUDE, Runner};

const KERNELS_PER_PROGRAM: usize = 25;

/// Compares random kernels' results on all the OpenCL devices
#[derive(Parser)]
struct Arguments {
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to run
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// How many devices there must be
    #[arg(long, default_value_t = 2)]
    devices: usize,
    /// Build options for the devices that are not Sidecore's
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    peer_options: String,
    /// Cut a kernel on which devices differ down to the statements that matter
    #[arg(long)]
    reduce: bool,
    /// Where to write such kernels
    #[arg(long, default_value = "target/random-kernels")]
    failures: PathBuf,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut runners = open_devices(&arguments)?;
    let seeds = Vec::from_iter((arguments.seed..).take(arguments.count as usize));
    let mut failed = 0;
    for seeds in seeds.chunks(KERNELS_PER_PROGRAM) {
        let kernels = Vec::from_iter(seeds.iter().copied().map(Kernel::new));
        for (kernel, complaint) in kernels.iter().zip(compare(&mut runners, &kernels)) {
            let Some(complaint) = complaint else { continue };
            let mut kernel = kernel.clone();
            if arguments.reduce {
                reduce(&mut runners, &mut kernel, &complaint);
            }
            let file = arguments.failures.join(kernel.name()).with_extension("cl");
            fs::create_dir_all(&arguments.failures)?;
            fs::write(&file, format!("{PRELUDE}{}", kernel.source()))?;
            println!("{}:\n{}", file.display(), complaint.details);
            failed += 1;
        }
    }
    for runner in &runners {
        println!("{}: {:.1?}", runner.name, runner.time);
    }
    let (count, devices) = (arguments.count, runners.len());
    println!("{} of {count} kernels give the same results on {devices} devices", count - failed);
    ensure!(failed == 0, "`--seed N --count 1 --reduce` cuts the kernel random_N down");
    Ok(())
}

fn open_devices(arguments: &Arguments) -> Result<Vec<Runner>> {
    let mut runners = Vec::new();
    for platform in Platform::all()? {
        let is_ours = platform.info(CL_PLATFORM_NAME).text()?.contains("Sidecore");
        let options = if is_ours { "" } else { &arguments.peer_options };
        for device in platform.devices()? {
            runners.push(Runner::new(&device, options)?);
        }
    }
    let (found, wanted) = (runners.len(), arguments.devices.max(2));
    ensure!(found >= wanted, "found {found} devices, not {wanted}");
    Ok(runners)
}

struct Complaint {
    /// For each device, whether it gave an output.
    ran: Vec<bool>,
    details: String,
}

fn compare(runners: &mut [Runner], kernels: &[Kernel]) -> Vec<Option<Complaint>> {
    let by_device = Vec::from_iter(runners.iter_mut().map(|it| it.run(kernels)));
    let of_kernel = |index: usize| Vec::from_iter(by_device.iter().map(|it| &it[index]));
    (0..kernels.len()).map(|index| complaint(runners, &of_kernel(index))).collect()
}

fn complaint(runners: &[Runner], outcomes: &[&Outcome]) -> Option<Complaint> {
    let outputs = Vec::from_iter(outcomes.iter().copied().flatten());
    let differs = |&at: &usize| outputs.iter().any(|it| it[at] != outputs[0][at]);
    let first_difference = (0..outputs.first().map_or(0, |it| it.len())).find(differs);
    if first_difference.is_none() && outputs.len() == outcomes.len() {
        return None;
    }
    let at = first_difference.unwrap_or(0) / 8 * 8;
    let describe = |(runner, outcome): (&Runner, &&Outcome)| match outcome {
        Ok(output) => format!("  {:02x?} at byte {at} on {}\n", &output[at..][..8], runner.name),
        Err(error) => format!("  on {}: {}\n", runner.name, error.trim_end()),
    };
    Some(Complaint {
        ran: outcomes.iter().map(|it| it.is_ok()).collect(),
        details: runners.iter().zip(outcomes).map(describe).collect(),
    })
}

/// Takes out each statement, with any block that it opens, if the devices still differ without it.
fn reduce(runners: &mut [Runner], kernel: &mut Kernel, original: &Complaint) {
    let mut start = 0;
    while let Some(line) = kernel.lines.get(start) {
        let end = match line.ends_with('{') {
            true => format!("{}}}", &line[..line.len() - line.trim_start().len()]),
            false => line.clone(),
        };
        let length = kernel.lines[start..].iter().position(|it| *it == end);
        let mut shorter = [kernel.clone()];
        shorter[0].lines.drain(start..=start + length.expect("every block is closed"));
        let is_statement = end.trim() != "}" || line.ends_with('{');
        match is_statement.then(|| compare(runners, &shorter).remove(0)).flatten() {
            Some(complaint) if complaint.ran == original.ran => [*kernel] = shorter,
            _ => start += 1,
        }
    }
}
