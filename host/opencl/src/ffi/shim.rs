//! Gives plain functions the C signatures of the dispatch table.
//!
//! A shim converts the arguments, stops panics, and delivers the result in one of OpenCL's four
//! ways. Its type follows from the function's, so a mismatch with the table does not compile.

#![allow(non_snake_case, reason = "arguments are named after their types")]

use std::any::type_name;
use std::ffi::c_void;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};

use opencl_sys::{CL_OUT_OF_HOST_MEMORY, CL_SUCCESS, cl_command_queue, cl_event, cl_int, cl_uint};

use super::{Answer, Argument, Class, In, Object, Out, Raw, Reply};
use crate::command::{self, Call, Enqueued};
use crate::error::{Error, Result};

/// A function of the form `Form`, which names its way of returning and its arguments.
pub trait Entry<Form> {
    type C;
    const SHIM: Self::C;
}

pub const fn entry<F: Entry<Form> + Copy, Form>(_: F) -> Option<F::C> {
    Some(F::SHIM)
}

/// A C signature that can be answered with the error `CODE`, whatever the arguments.
pub trait Refusable<const CODE: cl_int> {
    const SHIM: Self;
}

pub const fn refuse<const CODE: cl_int, C: Refusable<CODE>>() -> Option<C> {
    Some(C::SHIM)
}

/// A new object or a mapped pointer, and possibly an error as well.
pub struct Created {
    pub pointer: *mut c_void,
    pub outcome: Result<()>,
}

impl Created {
    #[inline]
    pub fn object(value: impl Class) -> Result<Self> {
        Ok(Object::give_new(value).into())
    }
}

impl From<*mut c_void> for Created {
    fn from(pointer: *mut c_void) -> Self {
        let outcome = Ok(());
        Self { pointer, outcome }
    }
}

/// Runs `call` on the function `F`, and gives the code of its result.
#[inline]
fn guard<F: Copy>(call: impl FnOnce(F) -> Result<()>) -> cl_int {
    const { assert!(size_of::<F>() == 0, "an entry point is a plain function") };
    // SAFETY: `F` has no size, and `entry` was shown a value of it.
    let function = unsafe { mem::zeroed() };
    let outcome = catch_unwind(AssertUnwindSafe(|| call(function)));
    match outcome.unwrap_or_else(|_| Err(Error::new(CL_OUT_OF_HOST_MEMORY, "internal error"))) {
        Ok(()) => CL_SUCCESS,
        Err(error) => refusal(type_name::<F>(), error),
    }
}

#[cold]
fn refusal(function: &str, Error { code, why }: Error) -> cl_int {
    log::info!("{function} returns {code}: {why}");
    code
}

macro_rules! shims {
    () => { shims!(@arity); };
    ($first:ident $($rest:ident)*) => {
        shims!(@arity $first $($rest)*);
        shims!($($rest)*);
    };
    (@arity $($A:ident)*) => {
        // Returns a code.
        impl<F, $($A: Argument),*> Entry<((), $($A),*)> for F
        where
            F: Fn($($A),*) -> Result<()> + Copy,
        {
            type C = unsafe extern "C" fn($($A::C),*) -> cl_int;
            const SHIM: Self::C = {
                unsafe extern "C" fn shim<F, $($A: Argument),*>($($A: $A::C),*) -> cl_int
                where
                    F: Fn($($A),*) -> Result<()> + Copy,
                {
                    guard(|function: F| function($(argument!($A)),*))
                }
                shim::<F, $($A),*>
            };
        }

        // Returns a pointer, and the code through a last argument.
        impl<F, $($A: Argument),*> Entry<(Created, $($A),*)> for F
        where
            F: Fn($($A),*) -> Result<Created> + Copy,
        {
            type C = unsafe extern "C" fn($($A::C,)* *mut cl_int) -> *mut c_void;
            const SHIM: Self::C = {
                unsafe extern "C" fn shim<F, $($A: Argument),*>(
                    $($A: $A::C,)*
                    code: *mut cl_int,
                ) -> *mut c_void
                where
                    F: Fn($($A),*) -> Result<Created> + Copy,
                {
                    let (mut pointer, code): (_, Out<_>) = (std::ptr::null_mut(), argument!(code));
                    code.put(guard(|function: F| {
                        let created = function($(argument!($A)),*)?;
                        pointer = created.pointer;
                        created.outcome
                    }));
                    pointer
                }
                shim::<F, $($A),*>
            };
        }

        // Answers a query through three last arguments.
        impl<F, $($A: Argument),*> Entry<(Answer, $($A),*)> for F
        where
            F: Fn($($A,)* &Reply) -> Answer + Copy,
        {
            type C = unsafe extern "C" fn($($A::C,)* usize, *mut c_void, *mut usize) -> cl_int;
            const SHIM: Self::C = {
                unsafe extern "C" fn shim<F, $($A: Argument),*>(
                    $($A: $A::C,)*
                    room: usize,
                    value: *mut c_void,
                    size: *mut usize,
                ) -> cl_int
                where
                    F: Fn($($A,)* &Reply) -> Answer + Copy,
                {
                    let size = argument!(size);
                    // SAFETY: this is what the specification demands of these arguments.
                    let reply = unsafe { Reply::new(room, value, size) };
                    guard(|function: F| function($(argument!($A),)* &reply).map(drop))
                }
                shim::<F, $($A),*>
            };
        }

        // Enqueues a command: the queue comes first, and the wait list and the event last.
        impl<F, $($A: Argument),*> Entry<(Enqueued, $($A),*)> for F
        where
            F: Fn(Call<'_>, $($A),*) -> Result<Enqueued> + Copy,
        {
            type C = unsafe extern "C" fn(
                cl_command_queue, $($A::C,)* cl_uint, *const cl_event, *mut cl_event,
            ) -> cl_int;
            const SHIM: Self::C = {
                unsafe extern "C" fn shim<F, $($A: Argument),*>(
                    queue: cl_command_queue,
                    $($A: $A::C,)*
                    count: cl_uint,
                    waits: *const cl_event,
                    event: *mut cl_event,
                ) -> cl_int
                where
                    F: Fn(Call<'_>, $($A),*) -> Result<Enqueued> + Copy,
                {
                    let waits: In<Raw<_>> = argument!(waits);
                    guard(|function: F| {
                        command::enqueue(argument!(queue), (count, waits), argument!(event), |call| {
                            function(call, $(argument!($A)),*)
                        })
                    })
                }
                shim::<F, $($A),*>
            };
        }

        impl<const CODE: cl_int, $($A),*> Refusable<CODE> for unsafe extern "C" fn($($A),*) -> cl_int {
            const SHIM: Self = {
                unsafe extern "C" fn shim<const CODE: cl_int, $($A),*>($(_: $A),*) -> cl_int {
                    CODE
                }
                shim::<CODE, $($A),*>
            };
        }

        impl<const CODE: cl_int, $($A),*> Refusable<CODE>
            for unsafe extern "C" fn($($A,)* *mut cl_int) -> *mut c_void
        {
            const SHIM: Self = {
                unsafe extern "C" fn shim<const CODE: cl_int, $($A),*>(
                    $(_: $A,)*
                    code: *mut cl_int,
                ) -> *mut c_void {
                    let code: Out<_> = argument!(code);
                    code.put(CODE);
                    std::ptr::null_mut()
                }
                shim::<CODE, $($A),*>
            };
        }
    };
}

macro_rules! argument {
    ($value:expr) => {
        // SAFETY: the application passed this, and answers for it.
        unsafe { Argument::from_c($value) }
    };
}

shims!(A B C D E G H I J K L M N O);
