use std::any;
use std::marker::PhantomData;

use super::element::stands_for;
use super::{Array, Element};
use crate::{Buffer, Error, Kernel, Result};

/// What a kernel's parameter can be set to.
///
/// | Parameter | Argument |
/// |---|---|
/// | A scalar, vector or struct | An [`Element`] of the same size, made of the same scalar |
/// | A `global` or `constant` pointer | An [`Array`] made of the same scalar; `None` for null; a [`Buffer`], whose type is not checked |
/// | A `local` pointer | A [`Local`] made of the same scalar |
#[diagnostic::on_unimplemented(
    note = "kernels take an `Array`, a `Local`, or an `Element` such as `u32`, `f32` or `[f32; 4]`"
)]
pub trait Argument {
    /// Makes this the argument at `index`.
    fn set(&self, kernel: &mut Kernel, index: usize) -> Result<()>;
}

/// Local memory for each work-group.
///
/// ```
/// # use sidecore_runtime::{Array, Kernel, Local, Program, Queue, Range};
/// # let queue = Queue::open()?;
/// let source = "kernel void swap(global int *x, local int *pair) {
///     pair[get_local_id(0)] = x[get_global_id(0)];
///     barrier(CLK_LOCAL_MEM_FENCE);
///     x[get_global_id(0)] = pair[1 - get_local_id(0)];
/// }";
/// let mut swap = Kernel::new(&Program::compile(queue.context(), source, "")?, "swap")?;
/// let x = Array::from_slice(queue.context(), &[1, 2, 3, 4])?;
/// let range = Range::new(&[4]).in_groups_of(&[2]);
/// queue.run(&mut swap, &range, &[&x, &Local::<i32>::new(2)])?;
/// assert_eq!(x.to_vec(&queue)?, [2, 1, 4, 3]);
/// # Ok::<(), sidecore_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Local<T> {
    /// Room for `len` elements.
    pub const fn new(len: usize) -> Self {
        let element = PhantomData;
        Self { len, element }
    }
}

impl Kernel {
    /// Sets every [`Argument`], and checks each against the kernel's declaration.
    ///
    /// ```
    /// # use sidecore_runtime::{Array, Kernel, Program, Queue};
    /// # let queue = Queue::open()?;
    /// let source = "kernel void scale(global float *x, float by) { *x *= by; }";
    /// let mut scale = Kernel::new(&Program::compile(queue.context(), source, "")?, "scale")?;
    /// let x = Array::<f32>::zeros(&queue, 1)?;
    /// scale.set_arguments(&[&x, &2.0_f32])?;
    ///
    /// let error = scale.set_arguments(&[&x, &2]).unwrap_err();
    /// assert_eq!(
    ///     error.to_string(),
    ///     "argument `by` of kernel `scale` is a `float`, which cannot be set to a value of `i32`",
    /// );
    /// # Ok::<(), sidecore_runtime::Error>(())
    /// ```
    pub fn set_arguments(&mut self, arguments: &[&dyn Argument]) -> Result<()> {
        let declared = self.descriptor();
        if arguments.len() != declared.arguments.len() {
            let declarations = declared.arguments.iter();
            let declarations = declarations.map(|it| format!("{} {}", it.type_name, it.name));
            return Err(Error::ArgumentCount {
                kernel: format!(
                    "{}({})",
                    declared.name,
                    Vec::from_iter(declarations).join(", ")
                ),
                given: arguments.len(),
            });
        }
        (arguments.iter().enumerate()).try_for_each(|(index, it)| it.set(self, index))
    }

    /// Sets one [`Argument`], and checks it against the kernel's declaration.
    pub fn set(&mut self, index: usize, argument: &dyn Argument) -> Result<()> {
        argument.set(self, index)
    }

    #[inline]
    fn check_type<T: Element>(&self, index: usize, what: &'static str) -> Result<()> {
        let declared = self.argument(index)?;
        if stands_for::<T>(&declared.base_type) {
            return Ok(());
        }
        Err(Error::ArgumentType {
            argument: format!("`{}` of kernel `{}`", declared.name, self.descriptor().name),
            type_name: declared.type_name.clone(),
            given: format!("{what} of `{}`", any::type_name::<T>()),
        })
    }
}

impl<T: Element> Argument for T {
    fn set(&self, kernel: &mut Kernel, index: usize) -> Result<()> {
        kernel.check_type::<T>(index, "a value")?;
        kernel.set_value(index, self)
    }
}

impl<T: Element> Argument for Array<T> {
    fn set(&self, kernel: &mut Kernel, index: usize) -> Result<()> {
        Some(self).set(kernel, index)
    }
}

impl<T: Element> Argument for Option<&Array<T>> {
    fn set(&self, kernel: &mut Kernel, index: usize) -> Result<()> {
        kernel.check_type::<T>(index, "an array")?;
        kernel.set_buffer(index, self.map(Array::buffer))
    }
}

impl Argument for Buffer {
    fn set(&self, kernel: &mut Kernel, index: usize) -> Result<()> {
        kernel.set_buffer(index, Some(self))
    }
}

impl<T: Element> Argument for Local<T> {
    fn set(&self, kernel: &mut Kernel, index: usize) -> Result<()> {
        kernel.check_type::<T>(index, "local memory")?;
        kernel.set_local(index, self.len.saturating_mul(size_of::<T>()))
    }
}
