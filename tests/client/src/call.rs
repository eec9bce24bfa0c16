//! The calling conventions that all of OpenCL shares.

use std::{fmt, ptr};

use opencl_sys::{CL_SUCCESS, cl_int};

/// An OpenCL error code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Error(pub cl_int);

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    pub fn check(status: cl_int) -> Result {
        match status {
            CL_SUCCESS => Ok(()),
            code => Err(Self(code)),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({})", cl3::error_codes::error_text(self.0), self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The loader's entry points, for the calls that this crate does not wrap.
pub fn api() -> &'static cl3::OpenCl {
    cl3::load_library().as_ref().expect("an OpenCL loader is installed")
}

/// Calls a function that returns its status.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        crate::Error::check(crate::api().$function($($argument),*).expect(stringify!($function)))
    };
}

/// Calls a function that returns an object, and its status through one more argument.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        // Not a status, so an implementation that forgets to store one is caught.
        let mut status = 1;
        let object = crate::api().$function($($argument,)* &mut status);
        crate::Error::check(status).map(|()| object.expect(stringify!($function)))
    }};
}

/// Prepares a call to a `clGet...Info` function, leaving out its last three arguments.
macro_rules! query {
    ($function:ident($($argument:expr),*)) => {
        crate::Query::new(move |room, value, size| {
            call!($function($($argument,)* room, value, size))
        })
    };
}

/// Defines the owner of one reference to an object.
macro_rules! handle {
    ($name:ident, $retain:ident, $release:ident, $info:ident) => {
        #[derive(Debug, PartialEq, Eq)]
        #[repr(transparent)]
        pub struct $name(pub(crate) *mut std::ffi::c_void);

        // SAFETY: OpenCL calls are thread-safe. Setting a kernel's arguments is the exception,
        // and takes `&mut self`.
        unsafe impl Send for $name {}
        // SAFETY: as for `Send`.
        unsafe impl Sync for $name {}

        impl $name {
            pub fn raw(&self) -> *mut std::ffi::c_void {
                self.0
            }

            /// The handle as it appears in the answers to queries.
            pub fn id(&self) -> usize {
                self.0.addr()
            }

            pub fn info(&self, name: u32) -> crate::Query<'_> {
                query!($info(self.0, name))
            }

            /// Another reference to the same object.
            pub fn retain(&self) -> Self {
                call!($retain(self.0)).expect(stringify!($retain));
                Self(self.0)
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                let released = call!($release(self.0));
                if !std::thread::panicking() {
                    released.expect(stringify!($release));
                }
            }
        }
    };
}

/// The start of a list, which must be null when the list is empty.
pub(crate) fn first<T>(list: &[T]) -> *const T {
    list.first().map_or(ptr::null(), |_| list.as_ptr())
}

pub(crate) fn count<T>(list: &[T]) -> u32 {
    list.len().try_into().expect("a short list")
}

/// Asks how many handles there are, and then for the handles.
pub(crate) fn handles<T>(
    wrap: fn(*mut std::ffi::c_void) -> T,
    ask: impl Fn(u32, *mut *mut std::ffi::c_void, *mut u32) -> Result,
) -> Result<Vec<T>> {
    let mut length = 0;
    ask(0, ptr::null_mut(), &mut length)?;
    let mut list = vec![ptr::null_mut(); length as usize];
    if length > 0 {
        ask(length, list.as_mut_ptr(), ptr::null_mut())?;
    }
    Ok(list.into_iter().map(wrap).collect())
}
