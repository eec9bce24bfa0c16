//! OpenCL's objects, and the handles by which applications know them.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use opencl_sys::cl_int;

use super::Argument;
use crate::dispatch::{DISPATCH, Dispatch};
use crate::error::{Error, Result};

/// A type of OpenCL object.
pub trait Class: Send + Sync + 'static {
    /// The error for a handle that is not one of these. It also marks those that are.
    const INVALID: cl_int;

    /// Whether it lasts as long as the process, whatever is retained or released.
    fn is_permanent(&self) -> bool {
        false
    }
}

#[repr(C)]
struct Header {
    /// First, where the ICD loader looks for it.
    dispatch: &'static Dispatch,
    class: cl_int,
    /// The application's references. Each holds a [`Handle`], as do objects that need this one.
    references: AtomicU32,
}

#[repr(C)]
pub struct Object<T> {
    header: Header,
    value: T,
}

pub type Handle<T> = Arc<Object<T>>;

impl<T: Class> Object<T> {
    /// An object that the application has no reference to yet.
    #[inline]
    pub fn new(value: T) -> Handle<T> {
        let header = Header {
            dispatch: &DISPATCH,
            class: T::INVALID,
            references: AtomicU32::new(0),
        };
        Arc::new(Self { header, value })
    }

    /// The handle, with no new reference.
    #[inline]
    pub fn raw(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// Gives the application a reference.
    #[inline]
    pub fn give(self: Handle<T>) -> *mut c_void {
        self.header.references.fetch_add(1, Ordering::Relaxed);
        Arc::into_raw(self).cast_mut().cast()
    }

    /// Ends one of the application's references.
    #[inline]
    pub fn take_back(self: Handle<T>) -> Result<()> {
        let fewer = |references: u32| references.checked_sub(1);
        let taken = self
            .header
            .references
            .try_update(Ordering::Relaxed, Ordering::Relaxed, fewer);
        taken.map_err(|_| Error::new(T::INVALID, "released more often than retained"))?;
        // SAFETY: that reference held a count of the `Arc`, which `give` left behind.
        unsafe { Arc::decrement_strong_count(Arc::as_ptr(&self)) };
        Ok(())
    }

    pub fn references(&self) -> u32 {
        match self.is_permanent() {
            true => 1,
            false => self.header.references.load(Ordering::Relaxed),
        }
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.value
    }
}

/// A handle as the application passed it.
pub struct Raw<T>(*mut c_void, PhantomData<T>);

impl<T> Argument for Raw<T> {
    type C = *mut c_void;

    #[inline]
    unsafe fn from_c(handle: *mut c_void) -> Self {
        Self(handle, PhantomData)
    }
}

impl<T: Class> Raw<T> {
    #[inline]
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Borrows the application's reference for the length of the call.
    #[inline]
    pub fn get(&self) -> Result<ManuallyDrop<Handle<T>>> {
        let header = self.0.cast::<Header>().cast_const();
        // SAFETY: a handle that is not null is some platform's live object, so it starts with a
        // pointer to a dispatch table. If that is ours it has our header, and came from an `Arc`.
        unsafe {
            let ours = !header.is_null()
                && header.is_aligned()
                && header.cast::<*const Dispatch>().read() == &raw const DISPATCH;
            if !ours || (*header).class != T::INVALID {
                return Err(Error::new(T::INVALID, "not a handle of that type"));
            }
            Ok(ManuallyDrop::new(Arc::from_raw(header.cast())))
        }
    }

    /// A reference of our own.
    #[inline]
    pub fn share(&self) -> Result<Handle<T>> {
        Ok(Arc::clone(&*self.get()?))
    }
}

pub fn retain<T: Class>(handle: Raw<T>) -> Result<()> {
    let object = handle.share()?;
    if !object.is_permanent() {
        object.give();
    }
    Ok(())
}

pub fn release<T: Class>(handle: Raw<T>) -> Result<()> {
    let object = handle.share()?;
    if object.is_permanent() {
        Ok(())
    } else {
        object.take_back()
    }
}
