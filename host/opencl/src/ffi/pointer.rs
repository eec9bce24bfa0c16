use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use std::slice;

use opencl_sys::{CL_INVALID_VALUE, cl_buffer_region};
use sidecore_runtime::HostMemory;

use super::{Argument, Class, Raw};
use crate::error::{Error, Result, require};

macro_rules! pointer {
    ($(#[$doc:meta])* $name:ident $(<$parameter:ident $(: $bound:ident)?>)?, $c:ty) => {
        $(#[$doc])*
        pub struct $name$(<$parameter $(: $bound)?>)?($c);

        impl$(<$parameter $(: $bound)?>)? Argument for $name$(<$parameter>)? {
            type C = $c;

            #[inline]
            unsafe fn from_c(pointer: $c) -> Self {
                Self(pointer)
            }
        }

        impl$(<$parameter $(: $bound)?>)? $name$(<$parameter>)? {
            #[inline]
            #[allow(dead_code, reason = "not every kind of pointer is optional")]
            pub fn is_null(&self) -> bool {
                self.0.is_null()
            }
        }
    };
}

pointer! {
    /// An array that the application gives.
    In<T: Argument>, *const T::C
}
pointer! {
    /// Where the application wants one value or several, if it does.
    Out<T>, *mut T
}
pointer!(Bytes, *const c_void);
pointer!(BytesMut, *mut c_void);
pointer!(Binary, *const u8);
pointer!(Text, *const c_char);

/// An array of pointers, which C spells as mutable although nothing writes it.
pub struct Strings<T: Argument>(pub In<T>);

impl<T: Argument> Argument for Strings<T> {
    type C = *mut T::C;

    unsafe fn from_c(pointer: Self::C) -> Self {
        Self(In(pointer))
    }
}

#[cold]
fn null() -> Error {
    Error::new(CL_INVALID_VALUE, "a pointer is null")
}

impl<T: Argument> In<T> {
    /// The first `count` elements, as another argument of the call says. None, if it is null.
    #[inline]
    pub fn take(&self, count: u32) -> impl Iterator<Item = T> + use<T> {
        let (start, count) = (self.0, if self.is_null() { 0 } else { count as usize });
        // SAFETY: the application gave this many, and each is an argument like any other.
        (0..count).map(move |index| unsafe { T::from_c(start.add(index).read()) })
    }

    /// The elements of a list that is either null and empty, or neither.
    #[inline]
    pub fn list(&self, count: u32) -> Result<impl Iterator<Item = T> + use<T>> {
        match self.is_null() == (count == 0) {
            true => Ok(self.take(count)),
            false => Err(Error::new(
                CL_INVALID_VALUE,
                "a list and its length disagree",
            )),
        }
    }

    /// The elements of a list that cannot be empty.
    #[inline]
    pub fn filled(&self, count: u32) -> Result<impl Iterator<Item = T> + use<T>> {
        match count {
            0 => Err(Error::new(CL_INVALID_VALUE, "a list is empty")),
            _ => self.list(count),
        }
    }
}

impl<T: Argument<C = T> + Copy + Default + PartialEq> In<T> {
    /// The array as it is, unless it is null.
    #[inline]
    pub fn slice(&self, count: u32) -> Option<&[T]> {
        // SAFETY: the application gave this many.
        (!self.is_null()).then(|| unsafe { slice::from_raw_parts(self.0, count as usize) })
    }

    /// A list of names and values with the 0 that ends it, or nothing if it is null.
    pub fn properties(&self) -> Vec<T> {
        let (mut list, mut rest) = (Vec::new(), self.take(u32::MAX));
        while let Some(name) = rest.next() {
            list.push(name);
            if name == T::default() {
                break;
            }
            list.extend(rest.next());
        }
        list
    }
}

impl In<usize> {
    pub fn triple(&self) -> Result<[usize; 3]> {
        self.slice(3)
            .and_then(|it| it.try_into().ok())
            .ok_or_else(null)
    }
}

impl<T> Out<T> {
    /// Makes the value only if it is wanted.
    #[inline]
    pub fn put_with(&self, value: impl FnOnce() -> T) {
        self.put_all(std::iter::once_with(value));
    }

    #[inline]
    pub fn put(&self, value: T) {
        self.put_with(|| value);
    }

    /// The caller has checked that the application gave room for all of `values`.
    #[inline]
    pub fn put_all(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: there is room, and `write` does not read what was there.
                unsafe { self.0.add(index).write(value) }
            }
        }
    }
}

impl Bytes {
    #[inline]
    pub fn take(&self, size: usize) -> Result<&[u8]> {
        bytes(self, self.0, size)
    }

    /// For as long as the command that it is given to runs.
    #[inline]
    pub fn lend(&self) -> Result<HostMemory> {
        BytesMut(self.0.cast_mut()).lend()
    }

    pub fn address(&self) -> *const u8 {
        self.0.cast()
    }

    /// The handle that this points at, if neither is null.
    #[inline]
    pub fn handle<T: Class>(&self) -> Option<Raw<T>> {
        // SAFETY: the caller has checked that the application gave a handle's worth of bytes.
        let handle =
            unsafe { Raw::from_c(NonNull::new(self.0.cast_mut())?.cast().read_unaligned()) };
        (!handle.is_null()).then_some(handle)
    }

    pub fn region(&self) -> Result<cl_buffer_region> {
        let bytes = self.take(size_of::<cl_buffer_region>())?;
        // SAFETY: there are enough bytes, and any are valid.
        Ok(unsafe { bytes.as_ptr().cast::<cl_buffer_region>().read_unaligned() })
    }
}

impl BytesMut {
    pub fn take(&self, size: usize) -> Result<&[u8]> {
        bytes(self, self.0.cast_const(), size)
    }

    /// For as long as the command or the buffer that it is given to lasts.
    #[inline]
    pub fn lend(&self) -> Result<HostMemory> {
        let start = NonNull::new(self.0).ok_or_else(null)?;
        // SAFETY: the specification asks of applications just what `HostMemory` does.
        Ok(unsafe { HostMemory::new(start.cast()) })
    }

    pub fn address(&self) -> *mut u8 {
        self.0.cast()
    }
}

impl Text {
    /// Up to its NUL.
    pub fn get(&self) -> Result<&[u8]> {
        let start = NonNull::new(self.0.cast_mut()).ok_or_else(null)?;
        // SAFETY: the application ends its strings.
        Ok(unsafe { CStr::from_ptr(start.as_ptr()) }.to_bytes())
    }

    pub fn take(&self, length: usize) -> Result<&[u8]> {
        bytes(self, self.0, length)
    }
}

impl Binary {
    pub fn take(&self, size: usize) -> Result<&[u8]> {
        bytes(self, self.0, size)
    }
}

/// The `size` bytes at an argument, as another argument of the call says.
#[inline]
fn bytes<A, T>(_argument: &A, start: *const T, size: usize) -> Result<&[u8]> {
    require(!start.is_null(), CL_INVALID_VALUE, "a pointer is null")?;
    require(
        size <= isize::MAX as usize,
        CL_INVALID_VALUE,
        "a size is too large",
    )?;
    // SAFETY: the application gave this many.
    Ok(unsafe { slice::from_raw_parts(start.cast(), size) })
}
