//! What the words after the kernel's name mean.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use sidecore_runtime::image::{AddressSpace, Argument};
use sidecore_runtime::{Buffer, Kernel, Queue};

use super::array::Array;
use super::element::Element;
use crate::inspect::{declaration, signature};

pub const HELP: &str = "\
One for each of the kernel's parameters:
  2.5  or  1,2,3,4    a scalar or a vector; for a pointer, its elements
  FILE                a .npy file or raw bytes, for a pointer or a struct
  out=FILE            a result with an element for each work-item; `-` prints it
  out:64x3=FILE       a result of that shape, which starts as zeros
  out:START=FILE      a result that starts as the file START
  1024                for a `local` pointer, its size in bytes
  null                a null pointer";

/// A buffer that an argument points to. The kernel does not keep it alive.
pub struct Bound<'a> {
    buffer: Buffer,
    /// For a result, its room on the host, and its file or `-`.
    result: Option<(Array, &'a str)>,
}

/// Sets all of the kernel's arguments. `global` is the shape of a result that is given none.
pub fn bind<'a>(
    kernel: &mut Kernel,
    values: &'a [String],
    global: &[usize],
) -> Result<Vec<Bound<'a>>> {
    let parameters = kernel.descriptor().arguments.clone();
    let (wanted, given) = (parameters.len(), values.len());
    let declared = signature(kernel.descriptor());
    ensure!(
        wanted == given,
        "{declared} takes {wanted} arguments, not {given}"
    );
    let mut buffers = Vec::new();
    for (index, (parameter, value)) in parameters.iter().zip(values).enumerate() {
        let bound = bind_one(kernel, index, parameter, value, global);
        buffers
            .extend(bound.with_context(|| format!("`{value}` for `{}`", declaration(parameter)))?);
    }
    Ok(buffers)
}

fn bind_one<'a>(
    kernel: &mut Kernel,
    index: usize,
    parameter: &Argument,
    value: &'a str,
    global: &[usize],
) -> Result<Option<Bound<'a>>> {
    let (element, output) = (Element::of(&parameter.base_type), Output::parse(value));
    match parameter.space {
        AddressSpace::Private => {
            ensure!(output.is_none(), "only a pointer can give a result");
            kernel.set_value(index, &Array::read(value, element)?.bytes[..])?
        }
        AddressSpace::Local => {
            kernel.set_local(index, value.parse().context("not a size in bytes")?)?
        }
        _ if value == "null" => kernel.set_buffer(index, None)?,
        _ => {
            let array = match output {
                Some(Output { to: "", .. }) => bail!("name a file for the result, or `-`"),
                Some(Output { start, .. }) => Array::for_result(start, element, global)?,
                None => Array::read(value, element)?,
            };
            let buffer = Buffer::from_slice(kernel.context(), &array.bytes)?;
            kernel.set_buffer(index, Some(&buffer))?;
            let result = output.map(|it| (array, it.to));
            return Ok(Some(Bound { buffer, result }));
        }
    }
    Ok(None)
}

/// `out=TO` or `out:START=TO`
#[derive(Clone, Copy)]
struct Output<'a> {
    start: &'a str,
    to: &'a str,
}

impl<'a> Output<'a> {
    fn parse(value: &'a str) -> Option<Self> {
        let (how, to) = value.split_once('=')?;
        let (word, start) = how.split_once(':').unwrap_or((how, ""));
        (word == "out").then_some(Self { start, to })
    }
}

impl Bound<'_> {
    /// Prints or saves it, if it is a result.
    pub fn deliver(self, queue: &Queue, out: &mut impl Write) -> Result<()> {
        let Some((mut array, to)) = self.result else {
            return Ok(());
        };
        queue.read(&self.buffer, 0, &mut array.bytes, &[])?;
        match to {
            "-" => array.print(out),
            path => array
                .save(path.as_ref())
                .with_context(|| format!("cannot write {path}")),
        }
    }
}
