//! The objects that nearly every program starts with, and short cuts over them.

use opencl_sys::*;

use crate::{
    Argument, Buffer, Context, Device, Event, Kernel, Plain, Platform, Program, Queue, Range,
    Result,
};

/// One device, with a context and an in-order queue.
pub struct Session {
    pub queue: Queue,
    pub context: Context,
    pub device: Device,
}

impl Session {
    /// Uses the first device of the first platform.
    pub fn open() -> Result<Self> {
        Self::on(&Platform::first()?.devices()?[0])
    }

    pub fn on(device: &Device) -> Result<Self> {
        Self::within(&Context::new(&[device])?, device)
    }

    pub fn within(context: &Context, device: &Device) -> Result<Self> {
        Ok(Self {
            queue: context.queue(device, 0)?,
            context: context.retain(),
            device: device.retain(),
        })
    }

    /// Prints the log if the build fails.
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Program> {
        let program = self.context.program(source)?;
        if let Err(error) = program.build(options) {
            eprintln!("{}", program.log(&self.device)?);
            return Err(error);
        }
        Ok(program)
    }

    /// Builds a source that defines a single kernel.
    pub fn kernel(&self, source: impl AsRef<[u8]>) -> Result<Kernel> {
        self.kernel_with(source, "")
    }

    pub fn kernel_with(&self, source: impl AsRef<[u8]>, options: &str) -> Result<Kernel> {
        let mut kernels = self.build(source, options)?.kernels()?;
        assert_eq!(kernels.len(), 1, "the number of kernels in the source");
        Ok(kernels.remove(0))
    }

    pub fn zeros<T: Plain>(&self, length: usize) -> Result<Buffer> {
        self.context.buffer_from(&vec![T::new_zeroed(); length])
    }

    pub fn read<T: Plain>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let size: usize = buffer.info(CL_MEM_SIZE).value()?;
        let mut data = vec![T::new_zeroed(); size / size_of::<T>()];
        self.queue.enqueue().read(buffer, 0, &mut data)?;
        Ok(data)
    }

    /// Waits for a command of a profiling queue, and gives its time by the device's clock.
    pub fn cycles_of(&self, event: &Event) -> Result<u64> {
        event.wait()?;
        let at = |moment| event.profiling_info(moment).value::<u64>();
        let megahertz: u32 = self.device.info(CL_DEVICE_MAX_CLOCK_FREQUENCY).value()?;
        let nanoseconds = at(CL_PROFILING_COMMAND_END)? - at(CL_PROFILING_COMMAND_START)?;
        Ok(nanoseconds * u64::from(megahertz) / 1000)
    }

    /// Sets the arguments, launches the kernel and waits for it.
    pub fn run<const N: usize>(
        &self,
        kernel: &mut Kernel,
        range: impl Into<Range<N>>,
        arguments: &[&dyn Argument],
    ) -> Result {
        kernel.set_all(arguments)?;
        self.queue.track().launch(kernel, range)?.wait()
    }

    /// Runs a kernel whose first argument takes one result for each work-item, and returns those.
    pub fn results<T: Plain, const N: usize>(
        &self,
        kernel: &mut Kernel,
        range: impl Into<Range<N>>,
        other_arguments: &[&dyn Argument],
    ) -> Result<Vec<T>> {
        let range = range.into();
        let results = self.zeros::<T>(range.global.iter().product())?;
        self.run(kernel, range, &[&[&results as &dyn Argument], other_arguments].concat())?;
        self.read(&results)
    }

    /// Runs one work-item of a kernel whose first argument takes its result, and returns that.
    pub fn result<T: Plain>(
        &self,
        kernel: &mut Kernel,
        other_arguments: &[&dyn Argument],
    ) -> Result<T> {
        Ok(self.results(kernel, 1, other_arguments)?[0])
    }
}
