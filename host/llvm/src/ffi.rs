//! Conversions to and from the C API's types, and the macros that make every call into it.

use std::ffi::{CStr, CString, c_char};
use std::{ptr, slice};

use llvm_sys::core::*;
use llvm_sys::prelude::*;

pub trait ToC<C> {
    fn to_c(self) -> C;
}

pub trait FromC<C> {
    fn from_c(raw: C) -> Self;
}

/// Calls a function of the C API, converting its arguments and its result.
macro_rules! ffi {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: handles are live and of the right kind, by the rule of this layer, and every
        // pointer is borrowed from an argument that outlives the call.
        let raw = unsafe { $function($($crate::ffi::ToC::to_c($argument)),*) };
        raw
    }};
}

/// Defines functions that are each one call of the C API.
macro_rules! bind {
    ($(
        $(#[$doc:meta])*
        $visibility:vis fn $name:ident $parameters:tt $(-> $result:ty)?
            = $function:ident $arguments:tt;
    )*) => {$(
        $(#[$doc])*
        $visibility fn $name $parameters $(-> $result)? {
            $crate::ffi::FromC::from_c(ffi!($function $arguments))
        }
    )*};
}

/// Defines a handle, which slices can pass to C as it is.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name($raw);

        impl $crate::ffi::ToC<$raw> for $name {
            fn to_c(self) -> $raw {
                self.0
            }
        }

        impl $crate::ffi::ToC<*mut $raw> for &[$name] {
            fn to_c(self) -> *mut $raw {
                self.as_ptr().cast_mut().cast()
            }
        }

        impl $crate::ffi::FromC<$raw> for $name {
            fn from_c(raw: $raw) -> Self {
                assert!(!raw.is_null(), concat!("LLVM gave no ", stringify!($name)));
                Self(raw)
            }
        }

        impl $crate::ffi::FromC<$raw> for Option<$name> {
            fn from_c(raw: $raw) -> Self {
                (!raw.is_null()).then_some($name(raw))
            }
        }
    };
}

impl<T> ToC<T> for T {
    fn to_c(self) -> T {
        self
    }
}

impl<T> FromC<T> for T {
    fn from_c(raw: T) -> T {
        raw
    }
}

impl ToC<LLVMBool> for bool {
    fn to_c(self) -> LLVMBool {
        self.into()
    }
}

impl FromC<LLVMBool> for bool {
    fn from_c(raw: LLVMBool) -> Self {
        raw != 0
    }
}

impl<T> FromC<*mut T> for bool {
    fn from_c(raw: *mut T) -> Self {
        !raw.is_null()
    }
}

impl ToC<u32> for usize {
    fn to_c(self) -> u32 {
        self.try_into().expect("LLVM counts in 32 bits")
    }
}

impl<T> ToC<*mut T> for &mut T {
    fn to_c(self) -> *mut T {
        self
    }
}

impl ToC<*const c_char> for &CStr {
    fn to_c(self) -> *const c_char {
        self.as_ptr()
    }
}

/// For functions that also take the length.
impl ToC<*const c_char> for &str {
    fn to_c(self) -> *const c_char {
        self.as_ptr().cast()
    }
}

pub fn c_string(text: &str) -> CString {
    CString::new(text).expect("the text has no NUL")
}

/// Copies text that LLVM keeps. `get` returns it and stores its length.
pub fn counted_text<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> String {
    String::from_utf8_lossy(&counted_bytes(get)).into()
}

pub fn counted_bytes<N: Default + TryInto<usize>>(
    get: impl FnOnce(&mut N) -> *const c_char,
) -> Vec<u8> {
    let mut length = N::default();
    let start = get(&mut length);
    copy(start, length.try_into().unwrap_or(0))
}

/// Copies a C string that LLVM keeps.
pub fn borrowed_text(text: *const c_char) -> String {
    // SAFETY: LLVM's strings end in a NUL.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}

/// Takes over a message that LLVM allocated.
pub fn owned_text(message: *mut c_char) -> String {
    let text = borrowed_text(message);
    ffi!(LLVMDisposeMessage(message));
    text
}

/// Runs a call that reports failure by its result and a message.
pub fn checked(call: impl FnOnce(&mut *mut c_char) -> LLVMBool) -> Result<(), String> {
    let mut message = ptr::null_mut();
    let failed = call(&mut message) != 0;
    let message = (!message.is_null()).then(|| owned_text(message));
    if failed {
        return Err(message.unwrap_or_default());
    }
    Ok(())
}

/// Takes over a buffer that LLVM allocated.
pub fn owned_bytes(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let start = ffi!(LLVMGetBufferStart(buffer));
    let bytes = copy(start, ffi!(LLVMGetBufferSize(buffer)));
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}

fn copy(start: *const c_char, length: usize) -> Vec<u8> {
    if length == 0 {
        return Vec::new();
    }
    // SAFETY: LLVM gave the pointer and the length together.
    unsafe { slice::from_raw_parts(start.cast(), length) }.to_vec()
}

/// Collects one of LLVM's linked lists, so that the caller may change it while walking it.
pub fn list<T: Copy>(first: Option<T>, next: impl Fn(T) -> Option<T>) -> Vec<T> {
    std::iter::successors(first, |it| next(*it)).collect()
}

/// Collects an array of `count` handles, which `fill` writes.
pub fn array<R, T: FromC<*mut R>>(count: u32, fill: impl FnOnce(*mut *mut R)) -> Vec<T> {
    let mut raw = vec![ptr::null_mut(); count as usize];
    fill(raw.as_mut_ptr());
    raw.into_iter().map(T::from_c).collect()
}
