//! Buffers, and the host memory that commands use after their call has returned.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{self, null_mut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use opencl_sys::*;

use crate::{Context, Plain, Result, callback};

handle!(Buffer, clRetainMemObject, clReleaseMemObject, clGetMemObjectInfo);

impl Context {
    pub fn buffer(&self, flags: cl_mem_flags, size: usize) -> Result<Buffer> {
        create!(clCreateBuffer(self.0, flags, size, null_mut())).map(Buffer)
    }

    /// A buffer that starts as a copy of `data`.
    pub fn buffer_from<T: Plain>(&self, data: &[T]) -> Result<Buffer> {
        let start = data.as_ptr().cast_mut().cast();
        create!(clCreateBuffer(self.0, CL_MEM_COPY_HOST_PTR, size_of_val(data), start)).map(Buffer)
    }

    pub fn buffer_over(&self, flags: cl_mem_flags, memory: HostMemory) -> Result<Buffer> {
        create!(clCreateBuffer(self.0, flags, memory.size(), memory.start())).map(Buffer)
    }
}

impl Buffer {
    pub fn part(&self, flags: cl_mem_flags, origin: usize, size: usize) -> Result<Self> {
        let region = cl_buffer_region { origin, size };
        let region = ptr::from_ref(&region).cast();
        create!(clCreateSubBuffer(self.0, flags, CL_BUFFER_CREATE_TYPE_REGION, region)).map(Self)
    }

    pub fn on_destruction(&self, action: impl Fn() + Send + Sync + 'static) -> Result {
        call!(clSetMemObjectDestructorCallback(
            self.0,
            Some(callback::without_status),
            callback::user_data(move |_| action())
        ))
    }
}

/// Words that an implementation may read and write at any time, and which are never freed.
#[derive(Clone, Copy)]
pub struct HostMemory(pub(crate) &'static [AtomicU32]);

impl HostMemory {
    /// The memory starts on a page boundary.
    pub fn new(words: &[u32]) -> Self {
        const PAGE: usize = 4096;
        let room = (0..words.len() + PAGE / 4).map(|_| AtomicU32::new(0));
        let room = Vec::leak(room.collect());
        let memory = Self(&room[room.as_ptr().align_offset(PAGE)..][..words.len()]);
        memory.store(words);
        memory
    }

    pub fn slice(self, words: Range<usize>) -> Self {
        Self(&self.0[words])
    }

    pub fn store(self, words: &[u32]) {
        for (cell, &word) in self.0.iter().zip(words) {
            cell.store(word, Relaxed);
        }
    }

    pub fn load(self) -> Vec<u32> {
        self.0.iter().map(|cell| cell.load(Relaxed)).collect()
    }

    pub fn address(self) -> usize {
        self.start().addr()
    }

    pub(crate) fn start(self) -> *mut c_void {
        self.0.as_ptr().cast_mut().cast()
    }

    pub(crate) fn size(self) -> usize {
        size_of_val(self.0)
    }
}
