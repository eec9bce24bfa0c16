//! How the objects look under `{:?}`.

use std::fmt::{Debug, Display, Formatter, Result};

use crate::{Buffer, Context, Device, Error, Event, Kernel, Program, Queue};

/// Its message, as this is what `unwrap` and a failing `main` print.
impl Debug for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Display::fmt(self, f)
    }
}

/// Shows an object by one thing that tells it from others.
macro_rules! shown_by {
    ($($object:ident: |$it:ident| $feature:expr,)*) => {
        $(impl Debug for $object {
            fn fmt(&self, f: &mut Formatter<'_>) -> Result {
                let $it = self;
                f.debug_tuple(stringify!($object)).field(&$feature).finish()
            }
        })*
    };
}

shown_by! {
    Buffer: |it| format_args!("{} bytes", it.size()),
    Context: |it| it.devices(),
    Device: |it| it.description().name(),
    Event: |it| it.failure().map_or(Ok(it.reached()), |failure| Err(failure.error.clone())),
    Kernel: |it| it.descriptor().name,
    Program: |it| it.kernel_names().unwrap_or_default(),
    Queue: |it| it.context(),
}
