//! `sidecore doctor`: checks a machine's set-up, and says how to mend it.

mod self_test;

use std::io::Write;
use std::path::Path;
use std::{env, fs};

use anyhow::{Result, ensure};
use sidecore_device::{Description, Error, Kind, board, installation};
use sidecore_runtime::{Context, Device};

/// Check all that the devices need, and print the fix for whatever is missing
#[derive(clap::Args)]
pub struct Arguments {
    /// Then run kernels that try the doorbells, caches, lock and recovery. One faults on
    /// purpose, which on a board may fail other programs' commands
    #[arg(long)]
    self_test: bool,
}

struct Report<'a> {
    out: &'a mut dyn Write,
    failures: usize,
}

impl Report<'_> {
    fn line(&mut self, verdict: &str, subject: &str, text: &str) -> Result<()> {
        Ok(writeln!(self.out, "{verdict:5} {subject:12} {text}")?)
    }

    fn add(
        &mut self,
        subject: &str,
        outcome: Result<String, impl Into<anyhow::Error>>,
    ) -> Result<()> {
        let error = match outcome {
            Ok(found) => return self.line("ok", subject, &found),
            Err(error) => error.into(),
        };
        self.failures += 1;
        match error.downcast_ref() {
            Some(Error::Setup { problem, fix }) => {
                self.line("FAIL", subject, problem)?;
                self.line("", "", &format!("fix: {fix}"))
            }
            _ => self.line("FAIL", subject, &format!("{error:#}")),
        }
    }
}

pub fn examine(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let text = |path| {
        fs::read_to_string(path)
            .unwrap_or_default()
            .trim_matches(['\0', '\n'])
            .replace('\0', " ")
    };
    let (kernel, machine) = (
        text("/proc/sys/kernel/osrelease"),
        text("/proc/device-tree/compatible"),
    );
    writeln!(
        out,
        "Sidecore {} on Linux {kernel}, {} {machine}",
        env!("CARGO_PKG_VERSION"),
        env::consts::ARCH
    )?;
    let mut report = Report { out, failures: 0 };
    note_installation(&mut report)?;
    for device in Device::all()? {
        let before = report.failures;
        examine_device(device.description(), &mut report)?;
        if report.failures == before && arguments.self_test {
            self_test::run(device, &mut report)?;
        } else if device.description().kind != Kind::Board {
            report.add(
                "start",
                Context::new([device.clone()]).map(|_| "it answers".into()),
            )?;
        }
    }
    ensure!(
        report.failures == 0,
        "{} of the checks failed",
        report.failures
    );
    Ok(())
}

/// Programs can do without either of these, so their lack is no failure.
fn note_installation(report: &mut Report) -> Result<()> {
    match installation::compiler() {
        Ok(path) => report.line("ok", "compiler", &path.display().to_string())?,
        Err(_) => report.line(
            "note",
            "compiler",
            "not installed, so only binaries from `clocl` run",
        )?,
    }
    let vendors = env::var_os("OCL_ICD_VENDORS").unwrap_or("/etc/OpenCL/vendors".into());
    let vendors = Path::new(&vendors);
    let file = match vendors.ends_with("sidecore.icd") {
        true => vendors.into(),
        false => vendors.join("sidecore.icd"),
    };
    let fix = match fs::read_to_string(&file).as_deref().map(str::trim_end) {
        Ok(library) if library.starts_with('/') && !Path::new(library).exists() => format!(
            "{library} is gone; write the full path of libsidecore.so into {}",
            file.display()
        ),
        Ok(_) => return report.line("ok", "loader", &vendors.display().to_string()),
        Err(_) => {
            "copy the installation's etc/OpenCL/vendors/sidecore.icd to /etc/OpenCL/vendors".into()
        }
    };
    report.line("note", "loader", "OpenCL programs will not find Sidecore")?;
    report.line("", "", &format!("fix: {fix}"))
}

fn examine_device(device: &Description, report: &mut Report) -> Result<()> {
    report.line("ok", "device", &device.name())?;
    if device.kind == Kind::Board {
        for finding in board::examine(device) {
            report.add(&finding.subject, finding.outcome)?;
        }
    }
    Ok(())
}
