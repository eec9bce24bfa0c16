//! `sidecore run`

mod array;
mod element;
mod values;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use sidecore_runtime::{Context, Device, Kernel, Program, Queue, QueueOptions, Range};

use crate::files;
use crate::profile::Profile;

/// Run one kernel on data files
#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C source, or a binary from `clocl`
    file: PathBuf,
    kernel: String,
    #[arg(help = values::HELP, allow_negative_numbers = true)]
    values: Vec<String>,
    /// The number of work-items, such as 1024 or 640,480
    #[arg(
        short,
        long,
        required = true,
        value_delimiter = ',',
        value_name = "SIZES"
    )]
    global: Vec<usize>,
    /// The size of a work-group [default: one that fills all cores]
    #[arg(short, long, value_delimiter = ',', value_name = "SIZES")]
    local: Option<Vec<usize>>,
    /// The id of the first work-item
    #[arg(long, value_delimiter = ',', value_name = "IDS")]
    offset: Option<Vec<usize>>,
    /// OpenCL build options, such as "-D N=8 -cl-fast-relaxed-math"
    #[arg(
        short,
        long,
        default_value = "",
        allow_hyphen_values = true,
        hide_default_value = true
    )]
    options: OsString,
    /// Print how long the kernel ran, on standard error
    #[arg(short, long)]
    time: bool,
    /// Print the cycles and cache misses of each source line, on standard error (c66x only)
    #[arg(short, long)]
    profile: bool,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let device = &Device::all()?[0];
    let profile = arguments
        .profile
        .then(|| Profile::start(device))
        .transpose()?;
    let device = profile.as_ref().map_or(device, |it| &it.device);
    let context = Context::new([device.clone()])?;
    let mut kernel = Kernel::new(&build(&context, device, arguments)?, &arguments.kernel)?;
    let buffers = values::bind(&mut kernel, &arguments.values, &arguments.global)?;

    let options = QueueOptions {
        profiling: true,
        ..Default::default()
    };
    let queue = Queue::new(&context, device, options)?;
    let launch = queue.launch(&kernel, &arguments.range(), &[])?;
    launch.wait()?;
    let time = Duration::from_nanos(launch.profile().map_or(0, |it| it.ended - it.started));
    if arguments.time {
        eprintln!("{} ran for {time:.1?}", arguments.kernel);
    }
    if let Some(profile) = &profile {
        profile.print(&kernel, arguments.source(), time, &mut io::stderr())?;
    }
    buffers
        .into_iter()
        .try_for_each(|it| it.deliver(&queue, out))
}

impl Arguments {
    /// The file, unless it is a binary.
    fn source(&self) -> Option<&Path> {
        files::has_extension(&self.file, &["cl", "clc"]).then_some(&self.file)
    }

    fn range(&self) -> Range<'_> {
        Range {
            global: &self.global,
            local: self.local.as_deref(),
            offset: self.offset.as_deref(),
        }
    }
}

fn build(context: &Context, device: &Device, arguments: &Arguments) -> Result<Program> {
    let path = &arguments.file;
    let bytes = files::read(path)?;
    let mut options = arguments.options.clone();
    let program = if arguments.source().is_some() {
        options.push(if arguments.profile { " -g" } else { "" });
        if let Some(folder) = path.parent().filter(|it| *it != Path::new("")) {
            let folder = shlex::bytes::try_quote(folder.as_os_str().as_bytes())?;
            options.extend([OsStr::new(" -I "), OsStr::from_bytes(&folder)]);
        }
        Program::from_source(context, bytes)
    } else {
        let image = Program::read_binary(device, bytes);
        let image =
            image.with_context(|| format!("{} (source must end in .cl)", path.display()))?;
        Program::from_binaries(context, &[(device.clone(), image)])?
    };
    program
        .build(options)
        .with_context(|| path.display().to_string())?;
    eprint!("{}", program.build_for(device)?.log);
    Ok(program)
}
