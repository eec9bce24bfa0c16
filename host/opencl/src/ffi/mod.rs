//! Everything that touches the application's pointers.
//!
//! Only a [shim](shim) makes an [`Argument`], from a call by an application that keeps the
//! specification's rules about pointers. That promise is what makes the arguments' methods safe.

mod callback;
mod handle;
mod pointer;
mod reply;
pub mod shim;

pub use callback::{ContextNotify, EventNotify, NativeKernel, Notify, UserData};
pub use handle::{Class, Handle, Object, Raw, release, retain};
pub use pointer::{Binary, Bytes, BytesMut, In, Out, Strings, Text};
pub use reply::{Answer, Reply, unknown_query};

/// What a C argument becomes in an entry point.
pub trait Argument {
    type C: Copy;

    /// # Safety
    /// `value` must be as the specification demands of that argument, null where it allows.
    unsafe fn from_c(value: Self::C) -> Self;
}

macro_rules! plain {
    ($($type:ty)*) => {$(
        impl Argument for $type {
            type C = Self;

            #[inline]
            unsafe fn from_c(value: Self) -> Self {
                value
            }
        }
    )*};
}

plain!(i32 u32 u64 isize usize);
