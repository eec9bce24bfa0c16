//! `sidecore run`

mod array;
mod element;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use array::Array;
use element::Element;
use sidecore_runtime::image::{AddressSpace, Argument};
use sidecore_runtime::{Buffer, Context, Device, Kernel, Program, Queue, QueueOptions, Range};

use crate::inspect::{declaration, signature};
use crate::profile::Profile;

const VALUES: &str = "\
One for each of the kernel's parameters:
  2.5  or  1,2,3,4    a scalar or a vector; for a pointer, its elements
  FILE                a .npy file or raw bytes, for a pointer or a struct
  out=FILE            a result with an element for each work-item; `-` prints it
  out:64x3=FILE       a result of that shape, which starts as zeros
  out:START=FILE      a result that starts as the file START
  1024                for a `local` pointer, its size in bytes
  null                a null pointer";

/// Run one kernel on data files
#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C source, or a binary from `clocl`
    file: PathBuf,
    kernel: String,
    #[arg(help = VALUES, allow_negative_numbers = true)]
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

/// A buffer, and where it goes afterwards if it is a result.
struct Bound<'a> {
    buffer: Buffer,
    result: Option<(Array, &'a str)>,
}

pub fn run(arguments: &Arguments, out: &mut impl Write) -> Result<()> {
    let device = &Device::all()?[0];
    let profile = arguments
        .profile
        .then(|| Profile::start(device))
        .transpose()?;
    let device = profile.as_ref().map_or(device, |it| &it.device);
    let context = Context::new([device.clone()])?;
    let program = build(&context, device, arguments)?;
    let mut kernel = Kernel::new(&program, &arguments.kernel)?;

    let parameters = kernel.descriptor().arguments.clone();
    let (wanted, given) = (parameters.len(), arguments.values.len());
    let declared = signature(kernel.descriptor());
    ensure!(
        wanted == given,
        "{declared} takes {wanted} arguments, not {given}"
    );
    let mut buffers = Vec::new();
    for (index, (parameter, value)) in parameters.iter().zip(&arguments.values).enumerate() {
        let bound = bind(&mut kernel, index, parameter, value, &arguments.global);
        buffers
            .extend(bound.with_context(|| format!("`{value}` for `{}`", declaration(parameter)))?);
    }

    let profiling = true;
    let queue = Queue::new(
        &context,
        device,
        QueueOptions {
            profiling,
            ..Default::default()
        },
    )?;
    let range = Range {
        global: &arguments.global,
        local: arguments.local.as_deref(),
        offset: arguments.offset.as_deref(),
    };
    let launch = queue.launch(&kernel, &range, &[])?;
    launch.wait()?;
    let time = Duration::from_nanos(launch.profile().map_or(0, |it| it.ended - it.started));
    if arguments.time {
        eprintln!("{} ran for {time:.1?}", arguments.kernel);
    }
    if let Some(profile) = &profile {
        profile.print(&kernel, &arguments.file, time, &mut io::stderr())?;
    }

    for Bound { buffer, result } in buffers {
        if let Some((mut array, destination)) = result {
            queue.read(&buffer, 0, &mut array.bytes, &[])?;
            match destination {
                "-" => array.print(out)?,
                path => array
                    .save(path.as_ref())
                    .with_context(|| format!("cannot write {path}"))?,
            }
        }
    }
    Ok(())
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "cl" || it == "clc")
}

fn build(context: &Context, device: &Device, arguments: &Arguments) -> Result<Program> {
    let path = &arguments.file;
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut options = arguments.options.clone();
    let program = if is_source(path) {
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

fn bind<'a>(
    kernel: &mut Kernel,
    index: usize,
    parameter: &Argument,
    value: &'a str,
    global: &[usize],
) -> Result<Option<Bound<'a>>> {
    let element = Element::of(&parameter.base_type);
    match parameter.space {
        AddressSpace::Private => {
            kernel.set_value(index, &Array::read(value, element)?.bytes[..])?
        }
        AddressSpace::Local => {
            kernel.set_local(index, value.parse().context("not a size in bytes")?)?
        }
        _ if value == "null" => kernel.set_buffer(index, None)?,
        _ => {
            let output = value
                .split_once('=')
                .map(|(how, to)| (how.split_once(':').unwrap_or((how, "")), to));
            let (array, destination) = match output {
                Some((("out", start), to)) => {
                    (Array::for_result(start, element, global)?, Some(to))
                }
                _ => (Array::read(value, element)?, None),
            };
            let buffer = Buffer::from_slice(kernel.context(), &array.bytes)?;
            kernel.set_buffer(index, Some(&buffer))?;
            let result = destination.map(|to| (array, to));
            return Ok(Some(Bound { buffer, result }));
        }
    }
    Ok(None)
}
