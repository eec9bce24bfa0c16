//! Buffers and arguments that know their types, over the calls that deal in bytes.

mod argument;
mod array;
mod element;

use std::ffi::OsString;

pub use argument::{Argument, Local};
pub use array::Array;
pub use element::Element;

use crate::{Context, Device, Event, Kernel, Program, Queue, QueueOptions, Range, Result};

impl Queue {
    /// An in-order queue on the first of [`Device::all`], in a context of its own.
    pub fn open() -> Result<Self> {
        let device = &Device::all()?[0];
        let context = Context::new([device.clone()])?;
        Self::new(&context, device, QueueOptions::default())
    }

    /// [Sets all the arguments](Kernel::set_arguments) and [launches](Self::launch) the kernel.
    ///
    /// It does not wait. On an in-order queue, a later read waits for the kernel and fails if that
    /// did:
    ///
    /// ```
    /// # use sidecore_runtime::{Array, Kernel, Program, Queue, Range};
    /// # let queue = Queue::open()?;
    /// let source = "kernel void stray(global int *x, global int *y) { *x = *y; }";
    /// let mut stray = Kernel::new(&Program::compile(queue.context(), source, "")?, "stray")?;
    /// let (x, null) = (Array::from_slice(queue.context(), &[7])?, None::<&Array<i32>>);
    /// queue.run(&mut stray, &Range::new(&[1]), &[&x, &null])?;
    ///
    /// assert!(x.to_vec(&queue).unwrap_err().to_string().contains("kernel `stray`"));
    /// assert_eq!(x.to_vec(&queue)?, [7]); // The failure is told once.
    /// # Ok::<(), sidecore_runtime::Error>(())
    /// ```
    pub fn run(
        &self,
        kernel: &mut Kernel,
        range: &Range<'_>,
        arguments: &[&dyn Argument],
    ) -> Result<Event> {
        kernel.set_arguments(arguments)?;
        self.launch(kernel, range, &[])
    }
}

impl Program {
    /// Builds OpenCL C for all of the context's devices, with OpenCL's build options. It needs
    /// `clocl`, and the result is cached on disk.
    ///
    /// ```
    /// # use sidecore_runtime::{Program, Queue};
    /// # let queue = Queue::open()?;
    /// let source = "kernel void fill(global int *x) { x[0] = VALUE; }";
    /// let program = Program::compile(queue.context(), source, "-D VALUE=3")?;
    /// assert_eq!(program.kernel_names()?, ["fill"]);
    ///
    /// let error = Program::compile(queue.context(), source, "").unwrap_err();
    /// assert!(error.to_string().contains("undeclared identifier 'VALUE'"));
    /// # Ok::<(), sidecore_runtime::Error>(())
    /// ```
    pub fn compile(
        context: &Context,
        source: impl Into<Vec<u8>>,
        options: impl Into<OsString>,
    ) -> Result<Self> {
        let program = Self::from_source(context, source);
        program.build(options).map(|()| program)
    }

    /// Loads a binary from `clocl` or [`include_kernels!`](crate::include_kernels) on all of the
    /// context's devices. Only a device that it has no native code for needs `clocl`.
    pub fn load(context: &Context, binary: impl Into<Vec<u8>>) -> Result<Self> {
        Self::built_from(context, context.devices(), binary.into())
    }
}

/// The binary that this crate's build script made with `sidecore-embed`, for [`Program::load`].
/// Its argument is the name of the source file, without folder or extension.
#[macro_export]
macro_rules! include_kernels {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".out"))
    };
}
