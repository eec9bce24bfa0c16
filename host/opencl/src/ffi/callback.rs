//! The application's callbacks. The specification lets any thread call them.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{self, NonNull};

use opencl_sys::{CL_INVALID_VALUE, cl_int};
use zerocopy::IntoBytes;

use super::Argument;
use crate::error::{Error, Result, require};

/// A pointer that is only ever given back.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    /// A handle that a callback may compare but not use, as its object is gone.
    pub fn of(handle: *mut c_void) -> Self {
        Self(handle.expose_provenance())
    }

    pub fn pointer(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.0)
    }
}

impl Argument for UserData {
    type C = *mut c_void;

    unsafe fn from_c(pointer: *mut c_void) -> Self {
        Self::of(pointer)
    }
}

pub struct Callback<F>(Option<F>);

/// Told of a program, a buffer or a context.
pub type Notify = Callback<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
pub type EventNotify = Callback<unsafe extern "C" fn(*mut c_void, cl_int, *mut c_void)>;
pub type ContextNotify =
    Callback<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;
pub type NativeKernel = Callback<unsafe extern "C" fn(*mut c_void)>;

impl<F: Copy> Argument for Callback<F> {
    type C = Option<F>;

    unsafe fn from_c(function: Option<F>) -> Self {
        Self(function)
    }
}

impl<F> Callback<F> {
    fn optional(self, data: UserData) -> Result<Option<F>> {
        let consistent = self.0.is_some() || data.0 == 0;
        require(consistent, CL_INVALID_VALUE, "user data without a callback")?;
        Ok(self.0)
    }
}

fn missing() -> Error {
    Error::new(CL_INVALID_VALUE, "the callback is null")
}

impl Notify {
    pub fn bind_optional(self, data: UserData) -> Result<Option<impl FnOnce(*mut c_void) + Send>> {
        let bind = |function: unsafe extern "C" fn(_, _)| {
            // SAFETY: the application gave this function for this call.
            move |it| unsafe { function(it, data.pointer()) }
        };
        Ok(self.optional(data)?.map(bind))
    }

    /// For a destructor of `object`.
    pub fn bind(self, object: *mut c_void, data: UserData) -> Result<impl FnOnce() + Send> {
        let (call, object) = (
            self.bind_optional(data)?.ok_or_else(missing)?,
            UserData::of(object),
        );
        Ok(move || call(object.pointer()))
    }
}

impl EventNotify {
    pub fn bind(self, data: UserData) -> Result<impl FnOnce(*mut c_void, cl_int) + Send> {
        let function = self.0.ok_or_else(missing)?;
        // SAFETY: the application gave this function for this call.
        Ok(move |event, status| unsafe { function(event, status, data.pointer()) })
    }
}

impl ContextNotify {
    pub fn bind_optional(self, data: UserData) -> Result<Option<impl Fn(&str) + Send + Sync>> {
        Ok(self.optional(data)?.map(|function| {
            move |message: &str| {
                let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
                // SAFETY: the application gave this function for this call.
                unsafe { function(message.as_ptr(), ptr::null(), 0, data.pointer()) }
            }
        }))
    }
}

impl NativeKernel {
    /// A call on a copy of `arguments`, with a pointer written at each of `offsets`.
    pub fn bind(
        self,
        arguments: &[u8],
        offsets: Vec<usize>,
    ) -> Result<impl FnOnce(&[NonNull<u8>]) + Send + use<>> {
        let function = self.0.ok_or_else(missing)?;
        // The arguments may be a structure of any of OpenCL's types.
        #[derive(Clone, zerocopy::FromBytes, IntoBytes)]
        #[repr(C, align(128))]
        struct Aligned([u8; 128]);

        let mut copy = vec![Aligned([0; _]); arguments.len().div_ceil(size_of::<Aligned>())];
        copy.as_mut_bytes()[..arguments.len()].copy_from_slice(arguments);
        Ok(move |pointers: &[NonNull<u8>]| {
            let copy = copy.as_mut_bytes();
            for (offset, pointer) in offsets.into_iter().zip(pointers) {
                let address = pointer.as_ptr().expose_provenance().to_ne_bytes();
                copy[offset..][..address.len()].copy_from_slice(&address);
            }
            let start = (!copy.is_empty()).then_some(copy.as_mut_ptr());
            // SAFETY: the application gave this function for these arguments.
            unsafe { function(start.unwrap_or_default().cast()) }
        })
    }
}
