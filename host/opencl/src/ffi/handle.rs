//! OpenCL's objects, and the handles by which applications know them.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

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
    /// The application's references. Together they hold one [`Handle`], as does each object that
    /// needs this one.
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
        Self::with_references(0, value)
    }

    /// Makes an object, and gives the application its first reference.
    #[inline]
    pub fn give_new(value: T) -> *mut c_void {
        Arc::into_raw(Self::with_references(1, value))
            .cast_mut()
            .cast()
    }

    #[inline]
    fn with_references(references: u32, value: T) -> Handle<T> {
        let header = Header {
            dispatch: &DISPATCH,
            class: T::INVALID,
            references: references.into(),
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
    pub fn give(self: &Handle<T>) -> *mut c_void {
        if self.header.references.fetch_add(1, Relaxed) == 0 {
            mem::forget(self.clone());
        }
        self.raw()
    }

    /// Ends one of the application's references.
    #[inline]
    pub fn take_back(self: Handle<T>) -> Result<()> {
        // SAFETY: `self` keeps the object alive.
        unsafe { Self::end_reference(Arc::as_ptr(&self)) }
    }

    /// # Safety
    /// `object` must be that of a live [`Handle`]. It may be gone afterwards.
    #[inline]
    unsafe fn end_reference(object: *const Self) -> Result<()> {
        // SAFETY: as the caller promises. The last reference had a count that was left behind.
        unsafe {
            let references = &(*object).header.references;
            match references.try_update(AcqRel, Relaxed, |it| it.checked_sub(1)) {
                Ok(1) => Arc::decrement_strong_count(object),
                Ok(_) => {}
                Err(_) => return Err(Error::new(T::INVALID, "released more often than retained")),
            }
        }
        Ok(())
    }

    pub fn references(&self) -> u32 {
        match self.is_permanent() {
            true => 1,
            false => self.header.references.load(Relaxed),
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
    let object = handle.get()?;
    if !object.is_permanent() {
        object.give();
    }
    Ok(())
}

pub fn release<T: Class>(handle: Raw<T>) -> Result<()> {
    if handle.get()?.is_permanent() {
        return Ok(());
    }
    // SAFETY: `get` has found it to be one of ours.
    unsafe { Object::<T>::end_reference(handle.0.cast()) }
}
