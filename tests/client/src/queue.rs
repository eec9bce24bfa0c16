//! Command queues and the commands that go in them.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr::{null, null_mut};
use std::slice;

use opencl_sys::*;

use crate::call::{count, first};
use crate::{Buffer, Context, Device, Event, HostMemory, Kernel, Plain, Range, Result, Window};

handle!(Queue, clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo);

impl Context {
    pub fn queue(&self, device: &Device, flags: cl_command_queue_properties) -> Result<Queue> {
        let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        create!(clCreateCommandQueueWithProperties(self.0, device.0, properties.as_ptr()))
            .map(Queue)
    }
}

impl Queue {
    /// Enqueues a command without asking for its event.
    pub fn enqueue(&self) -> Commands<'_, ()> {
        self.commands(&[])
    }

    /// Enqueues a command and returns its event.
    pub fn track(&self) -> Commands<'_, Event> {
        self.commands(&[])
    }

    /// Enqueues a command that waits for `events`, and returns its own.
    pub fn after<'a>(&'a self, events: &[&'a Event]) -> Commands<'a, Event> {
        self.commands(events)
    }

    pub fn flush(&self) -> Result {
        call!(clFlush(self.0))
    }

    pub fn finish(&self) -> Result {
        call!(clFinish(self.0))
    }

    fn commands<'a, O>(&'a self, events: &[&'a Event]) -> Commands<'a, O> {
        Commands {
            queue: self,
            wait_list: events.iter().map(|event| event.0).collect(),
            outcome: PhantomData,
        }
    }
}

/// What enqueueing gives back: an event, or nothing.
pub trait Outcome: Sized {
    fn collect(enqueue: impl FnOnce(*mut cl_event) -> Result) -> Result<Self>;
}

impl Outcome for () {
    fn collect(enqueue: impl FnOnce(*mut cl_event) -> Result) -> Result {
        enqueue(null_mut())
    }
}

impl Outcome for Event {
    fn collect(enqueue: impl FnOnce(*mut cl_event) -> Result) -> Result<Self> {
        let mut event = null_mut();
        enqueue(&mut event).map(|()| Self(event))
    }
}

/// The commands. Those that borrow host memory block, and the others do not. Offsets and sizes
/// are in bytes.
pub struct Commands<'a, O> {
    queue: &'a Queue,
    wait_list: Vec<cl_event>,
    outcome: PhantomData<O>,
}

/// Calls a `clEnqueue...` function, adding the queue, the wait list and the event.
macro_rules! enqueue {
    ($commands:ident, $function:ident($($argument:expr),* $(,)?)) => {
        O::collect(|event| {
            let list = &$commands.wait_list;
            call!($function($commands.queue.0, $($argument,)* count(list), first(list), event))
        })
    };
}

/// The rectangular reads and writes differ in name and in the type of the host pointer alone.
macro_rules! enqueue_box {
    (
        $commands:ident, $function:ident,
        $buffer:ident, $window:ident, $host:expr, $host_window:ident, $region:ident
    ) => {
        enqueue!(
            $commands,
            $function(
                $buffer.0,
                CL_BLOCKING,
                $window.origin.as_ptr(),
                $host_window.origin.as_ptr(),
                $region.as_ptr(),
                $window.row_pitch,
                $window.slice_pitch,
                $host_window.row_pitch,
                $host_window.slice_pitch,
                $host.cast(),
            )
        )
    };
}

impl<O: Outcome> Commands<'_, O> {
    pub fn launch<const N: usize>(self, kernel: &Kernel, range: impl Into<Range<N>>) -> Result<O> {
        let range = range.into();
        let optional =
            |sizes: &Option<[usize; N]>| sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr());
        enqueue!(
            self,
            clEnqueueNDRangeKernel(
                kernel.0,
                count(&range.global),
                optional(&range.offset),
                range.global.as_ptr(),
                optional(&range.local),
            )
        )
    }

    /// Runs `function` on a copy of `words`, whose first becomes the address of `buffer`.
    pub fn native(
        self,
        function: unsafe extern "C" fn(*mut c_void),
        buffer: &Buffer,
        words: &mut [usize],
    ) -> Result<O> {
        let (start, size) = (words.as_mut_ptr().cast::<c_void>(), size_of_val(words));
        let mut place = start.cast_const();
        enqueue!(self, clEnqueueNativeKernel(Some(function), start, size, 1, &buffer.0, &mut place))
    }

    pub fn task(self, kernel: &Kernel) -> Result<O> {
        enqueue!(self, clEnqueueTask(kernel.0))
    }

    pub fn write<T: Plain>(self, buffer: &Buffer, offset: usize, data: &[T]) -> Result<O> {
        let (size, start) = (size_of_val(data), data.as_ptr().cast());
        enqueue!(self, clEnqueueWriteBuffer(buffer.0, CL_BLOCKING, offset, size, start))
    }

    pub fn read<T: Plain>(self, buffer: &Buffer, offset: usize, data: &mut [T]) -> Result<O> {
        let (size, start) = (size_of_val(data), data.as_mut_ptr().cast());
        enqueue!(self, clEnqueueReadBuffer(buffer.0, CL_BLOCKING, offset, size, start))
    }

    pub fn start_write(self, buffer: &Buffer, offset: usize, data: HostMemory) -> Result<O> {
        let (size, start) = (data.size(), data.start());
        enqueue!(self, clEnqueueWriteBuffer(buffer.0, CL_NON_BLOCKING, offset, size, start))
    }

    pub fn start_read(self, buffer: &Buffer, offset: usize, data: HostMemory) -> Result<O> {
        let (size, start) = (data.size(), data.start());
        enqueue!(self, clEnqueueReadBuffer(buffer.0, CL_NON_BLOCKING, offset, size, start))
    }

    pub fn fill<T: Plain>(
        self,
        buffer: &Buffer,
        pattern: T,
        offset: usize,
        size: usize,
    ) -> Result<O> {
        let start = pattern.as_bytes().as_ptr().cast();
        enqueue!(self, clEnqueueFillBuffer(buffer.0, start, size_of::<T>(), offset, size))
    }

    pub fn copy(
        self,
        (source, from): (&Buffer, usize),
        (target, to): (&Buffer, usize),
        size: usize,
    ) -> Result<O> {
        enqueue!(self, clEnqueueCopyBuffer(source.0, target.0, from, to, size))
    }

    pub fn write_box(
        self,
        (host, from): (&[u8], Window),
        (buffer, to): (&Buffer, Window),
        region: [usize; 3],
    ) -> Result<O> {
        assert!(from.extent(region) <= host.len());
        enqueue_box!(self, clEnqueueWriteBufferRect, buffer, to, host.as_ptr(), from, region)
    }

    pub fn read_box(
        self,
        (buffer, from): (&Buffer, Window),
        (host, to): (&mut [u8], Window),
        region: [usize; 3],
    ) -> Result<O> {
        assert!(to.extent(region) <= host.len());
        enqueue_box!(self, clEnqueueReadBufferRect, buffer, from, host.as_mut_ptr(), to, region)
    }

    pub fn copy_box(
        self,
        (source, from): (&Buffer, Window),
        (target, to): (&Buffer, Window),
        region: [usize; 3],
    ) -> Result<O> {
        enqueue!(
            self,
            clEnqueueCopyBufferRect(
                source.0,
                target.0,
                from.origin.as_ptr(),
                to.origin.as_ptr(),
                region.as_ptr(),
                from.row_pitch,
                from.slice_pitch,
                to.row_pitch,
                to.slice_pitch,
            )
        )
    }

    pub fn migrate(self, buffer: &Buffer, flags: cl_mem_migration_flags) -> Result<O> {
        enqueue!(self, clEnqueueMigrateMemObjects(1, &buffer.0, flags))
    }

    pub fn marker(self) -> Result<O> {
        enqueue!(self, clEnqueueMarkerWithWaitList())
    }

    pub fn barrier(self) -> Result<O> {
        enqueue!(self, clEnqueueBarrierWithWaitList())
    }

    /// Blocks, and asks for no event.
    pub fn map(
        self,
        buffer: &Buffer,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
    ) -> Result<Mapping<'_>> {
        let start = create!(clEnqueueMapBuffer(
            self.queue.0,
            buffer.0,
            CL_BLOCKING,
            flags,
            offset,
            size,
            count(&self.wait_list),
            first(&self.wait_list),
            null_mut(),
        ))?;
        Ok(Mapping { buffer, start, size })
    }

    pub fn unmap(self, mapping: Mapping) -> Result<O> {
        enqueue!(self, clEnqueueUnmapMemObject(mapping.buffer.0, mapping.start))
    }
}

/// Part of a buffer in the host's address space.
pub struct Mapping<'a> {
    buffer: &'a Buffer,
    start: *mut c_void,
    size: usize,
}

impl Mapping<'_> {
    pub fn address(&self) -> usize {
        self.start.addr()
    }

    pub fn words(&mut self) -> &mut [u32] {
        let start = self.start.cast::<u32>();
        assert!(start.is_aligned() && !start.is_null());
        // SAFETY: these bytes are the host's until they are unmapped, which consumes `self`.
        unsafe { slice::from_raw_parts_mut(start, self.size / 4) }
    }
}
