//! The size-then-value protocol of the `clGet...Info` functions.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::Result;

/// A type that is nothing but its bytes.
pub trait Plain: FromBytes + IntoBytes + Immutable + Copy {}
impl<T: FromBytes + IntoBytes + Immutable + Copy> Plain for T {}

type Ask<'a> = dyn Fn(usize, *mut c_void, *mut usize) -> Result + 'a;

/// A question about an object. Reading the answer panics if it has the wrong shape.
pub struct Query<'a>(Box<Ask<'a>>);

impl<'a> Query<'a> {
    pub(crate) fn new(ask: impl Fn(usize, *mut c_void, *mut usize) -> Result + 'a) -> Self {
        Self(Box::new(ask))
    }

    pub fn size(&self) -> Result<usize> {
        let mut size = usize::MAX;
        self.0(0, null_mut(), &mut size)?;
        Ok(size)
    }

    /// Has the answer written to `room`, and returns its size.
    pub fn fill(&self, room: &mut [u8]) -> Result<usize> {
        let mut size = usize::MAX;
        self.0(room.len(), room.as_mut_ptr().cast(), &mut size)?;
        Ok(size)
    }

    #[track_caller]
    pub fn list<T: Plain>(&self) -> Result<Vec<T>> {
        let size = self.size()?;
        assert_eq!(size % size_of::<T>(), 0, "the size of the answer");
        let mut list = vec![T::new_zeroed(); size / size_of::<T>()];
        if size > 0 {
            // Whatever the implementation leaves unwritten stands out.
            list.as_mut_bytes().fill(0xa5);
            assert_eq!(self.fill(list.as_mut_bytes())?, size);
        }
        Ok(list)
    }

    #[track_caller]
    pub fn value<T: Plain>(&self) -> Result<T> {
        let list = self.list()?;
        assert_eq!(list.len(), 1, "the number of values in the answer");
        Ok(list[0])
    }

    #[track_caller]
    pub fn flag(&self) -> Result<bool> {
        Ok(self.value::<u32>()? != 0)
    }

    #[track_caller]
    pub fn text(&self) -> Result<String> {
        let bytes = self.list()?;
        let text = CStr::from_bytes_with_nul(&bytes).expect("one NUL, at the end, and counted");
        Ok(text.to_string_lossy().into_owned())
    }
}
