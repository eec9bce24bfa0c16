//! The protocol of every `clGet*Info`: ask for the size, then for the value.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use opencl_sys::CL_INVALID_VALUE;
use sidecore_runtime::image::Image;
use smallvec::SmallVec;
use zerocopy::{Immutable, IntoBytes};

use super::Out;
use crate::error::{Result, require};

pub enum Answer {
    Bytes(SmallVec<[u8; 64]>),
    /// Each goes where the application's array of pointers says.
    Binaries(Vec<Option<Arc<Image>>>),
}

/// Callers name `T`, so that each query shows its C type.
#[inline]
pub fn answer<T: IntoBytes + Immutable>(value: T) -> Answer {
    answer_list(&[value])
}

#[inline]
pub fn answer_list<T: IntoBytes + Immutable>(values: &[T]) -> Answer {
    Answer::Bytes(SmallVec::from_slice(values.as_bytes()))
}

/// With exactly one NUL, at the end.
pub fn answer_text(text: impl AsRef<[u8]>) -> Answer {
    let mut bytes = SmallVec::from_slice(text.as_ref());
    for byte in &mut bytes {
        *byte = if *byte == 0 { b' ' } else { *byte };
    }
    bytes.push(0);
    Answer::Bytes(bytes)
}

impl Answer {
    pub fn handles(handles: impl IntoIterator<Item = *mut c_void>) -> Self {
        let addresses = handles.into_iter().map(|it| it.expose_provenance());
        answer_list(&SmallVec::<[usize; 8]>::from_iter(addresses))
    }

    pub fn handle(handle: Option<*mut c_void>) -> Self {
        answer(handle.unwrap_or_default().expose_provenance())
    }

    pub fn flag(value: bool) -> Self {
        answer::<opencl_sys::cl_bool>(value.into())
    }

    /// # Safety
    /// `value` must be null or have `room` bytes. For binaries, these hold pointers that are each
    /// null or have room for that binary.
    pub(super) unsafe fn deliver(
        self,
        room: usize,
        value: *mut c_void,
        size: Out<usize>,
    ) -> Result<()> {
        let needed = match &self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Binaries(binaries) => binaries.len() * size_of::<*mut u8>(),
        };
        let fits = value.is_null() || room >= needed;
        require(fits, CL_INVALID_VALUE, "the answer does not fit")?;
        size.put(needed);
        let copy = |bytes: &[u8], to: *mut u8| {
            if !to.is_null() {
                // SAFETY: there is room, as checked above or promised by the caller.
                unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), to, bytes.len()) }
            }
        };
        match self {
            Self::Bytes(bytes) => copy(&bytes, value.cast()),
            Self::Binaries(_) if value.is_null() => {}
            Self::Binaries(binaries) => {
                for (index, binary) in binaries.iter().enumerate() {
                    // SAFETY: the array has a pointer for each binary.
                    let to = unsafe { value.cast::<*mut u8>().add(index).read() };
                    copy(binary.as_ref().map_or(&[], |it| it.bytes()), to);
                }
            }
        }
        Ok(())
    }
}
