//! Kernels and their arguments.

use std::ffi::{CString, c_void};
use std::ptr::{self, null};

use zerocopy::{Immutable, IntoBytes};

use crate::call::handles;
use crate::{Buffer, Device, Program, Query, Result};

handle!(Kernel, clRetainKernel, clReleaseKernel, clGetKernelInfo);

pub trait Argument {
    fn size_and_value(&self) -> (usize, *const c_void);
}

/// So many bytes of local memory.
pub struct Local(pub usize);

/// A null pointer in place of a buffer.
pub struct NoBuffer;

impl<T: IntoBytes + Immutable> Argument for T {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<T>(), ptr::from_ref(self).cast())
    }
}

impl Argument for Buffer {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<Self>(), ptr::from_ref(self).cast())
    }
}

impl Argument for Local {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (self.0, null())
    }
}

impl Argument for NoBuffer {
    fn size_and_value(&self) -> (usize, *const c_void) {
        (size_of::<Buffer>(), null())
    }
}

impl Program {
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = CString::new(name).expect("a name without NUL");
        create!(clCreateKernel(self.0, name.as_ptr())).map(Kernel)
    }

    pub fn kernels(&self) -> Result<Vec<Kernel>> {
        handles(Kernel, |room, list, length| {
            call!(clCreateKernelsInProgram(self.0, room, list, length))
        })
    }
}

impl Kernel {
    pub fn set(&mut self, index: u32, argument: &dyn Argument) -> Result {
        let (size, value) = argument.size_and_value();
        call!(clSetKernelArg(self.0, index, size, value))
    }

    pub fn set_all(&mut self, arguments: &[&dyn Argument]) -> Result {
        (0..).zip(arguments).try_for_each(|(index, &argument)| self.set(index, argument))
    }

    /// A new kernel with the same arguments.
    pub fn duplicate(&self) -> Result<Self> {
        create!(clCloneKernel(self.0)).map(Self)
    }

    pub fn argument_info(&self, index: u32, name: u32) -> Query<'_> {
        query!(clGetKernelArgInfo(self.0, index, name))
    }

    pub fn group_info<'a>(&'a self, device: &'a Device, name: u32) -> Query<'a> {
        query!(clGetKernelWorkGroupInfo(self.0, device.0, name))
    }
}
