//! The protocol of every `clGet*Info`: ask for the size, then for the value.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::{ptr, slice};

use opencl_sys::{CL_INVALID_VALUE, cl_bool, cl_uint};
use zerocopy::{Immutable, IntoBytes};

use super::Out;
use crate::error::{Error, Result, require};

/// Where the application wants an answer, and its size.
pub struct Reply {
    room: usize,
    value: *mut c_void,
    size: Out<usize>,
}

/// Only a [`Reply`] makes one, so a query cannot succeed without answering.
pub struct Answered(());

pub type Answer = Result<Answered>;

impl Reply {
    /// # Safety
    /// `value` must be null or have `room` bytes. For binaries, these hold pointers that are each
    /// null or have room for that binary.
    #[inline]
    pub(super) unsafe fn new(room: usize, value: *mut c_void, size: Out<usize>) -> Self {
        Self { room, value, size }
    }

    /// Tells the size, and has `write` fill that many bytes if they are wanted.
    #[inline]
    fn deliver(&self, size: usize, write: impl FnOnce(&mut [MaybeUninit<u8>])) -> Answer {
        if !self.value.is_null() {
            require(
                self.room >= size,
                CL_INVALID_VALUE,
                "the answer does not fit",
            )?;
            // SAFETY: the application gave at least this many.
            write(unsafe { slice::from_raw_parts_mut(self.value.cast(), size) });
        }
        self.size.put(size);
        Ok(Answered(()))
    }

    /// Callers name `T`, so that each query shows its C type.
    #[inline]
    pub fn put<T: IntoBytes + Immutable>(&self, value: T) -> Answer {
        self.list(&[value])
    }

    #[inline]
    pub fn list<T: IntoBytes + Immutable>(&self, values: &[T]) -> Answer {
        let bytes = values.as_bytes();
        self.deliver(bytes.len(), |to| _ = to.write_copy_of_slice(bytes))
    }

    #[inline]
    pub fn each<T: IntoBytes + Immutable>(
        &self,
        values: impl ExactSizeIterator<Item = T>,
    ) -> Answer {
        self.deliver(values.len() * size_of::<T>(), |to| {
            for (to, value) in to.chunks_exact_mut(size_of::<T>()).zip(values) {
                to.write_copy_of_slice(value.as_bytes());
            }
        })
    }

    /// With exactly one NUL, at the end.
    pub fn text(&self, text: impl AsRef<[u8]>) -> Answer {
        let text = text.as_ref();
        self.deliver(text.len() + 1, |to| {
            let (to, end) = to.split_at_mut(text.len());
            let to = to.write_copy_of_slice(text);
            if text.contains(&0) {
                to.iter_mut()
                    .filter(|it| **it == 0)
                    .for_each(|it| *it = b' ');
            }
            end[0].write(0);
        })
    }

    #[inline]
    pub fn flag(&self, value: bool) -> Answer {
        self.put::<cl_bool>(value.into())
    }

    /// None is a null handle.
    #[inline]
    pub fn handle(&self, handle: impl Into<Option<*mut c_void>>) -> Answer {
        self.put(handle.into().unwrap_or_default().expose_provenance())
    }

    #[inline]
    pub fn handles(&self, handles: impl ExactSizeIterator<Item = *mut c_void>) -> Answer {
        self.each(handles.map(|it| it.expose_provenance()))
    }

    /// Each goes where the application's array of pointers says.
    pub fn binaries(&self, binaries: &[&[u8]]) -> Answer {
        self.deliver(binaries.len() * size_of::<*mut u8>(), |pointers| {
            for (index, binary) in binaries.iter().enumerate() {
                // SAFETY: the array has a pointer for each binary, which is null or has room for it.
                unsafe {
                    let to = pointers.as_ptr().cast::<*mut u8>().add(index).read();
                    if !to.is_null() {
                        ptr::copy_nonoverlapping(binary.as_ptr(), to, binary.len());
                    }
                }
            }
        })
    }
}

pub fn unknown_query(name: cl_uint) -> Answer {
    let why = format_args!("unknown query {name:#x}");
    Err(Error::new(CL_INVALID_VALUE, why))
}
