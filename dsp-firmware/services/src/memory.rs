//! Memory at the addresses that kernels pass. A kernel answers for those as it does for its own
//! loads and stores, and a bad one faults in the same way.

use core::{ptr, slice};

use sidecore_abi::{Address, Size, Span};
use zerocopy::{FromBytes, IntoBytes};

pub const NULL: Address = Address(0);

/// An address as a result. x32 code counts on the upper half of its register being zero.
#[repr(transparent)]
pub struct Pointer(usize);

impl From<Option<Address>> for Pointer {
    fn from(address: Option<Address>) -> Self {
        Self(address.unwrap_or(NULL).0 as usize)
    }
}

fn pointer<T>(address: Address) -> *mut T {
    ptr::with_exposed_provenance_mut(address.0 as usize)
}

/// `address` is aligned for a `T`.
pub fn read<T: FromBytes>(address: Address) -> T {
    // SAFETY: no Rust value lives in a kernel's memory, and any bytes are a `T`.
    unsafe { pointer::<T>(address).read_volatile() }
}

/// The `index`-th of an array.
pub fn element<T: FromBytes>(array: Address, index: u32) -> T {
    read(array + Size::of::<T>() * index)
}

/// `address` is aligned for a `T`. Such writes are made in their order.
pub fn write<T: IntoBytes>(address: Address, value: T) {
    // SAFETY: as in `read`.
    unsafe { pointer::<T>(address).write_volatile(value) }
}

/// The two may overlap.
pub fn copy(from: Span, to: Address) {
    // SAFETY: as in `read`.
    unsafe { pointer::<u8>(from.start).copy_to(pointer(to), from.size.bytes()) }
}

pub fn clear(span: Span) {
    // SAFETY: as in `read`.
    unsafe { pointer::<u8>(span.start).write_bytes(0, span.size.bytes()) }
}

/// To be used only until the service returns.
pub fn bytes(span: Span) -> &'static [u8] {
    if span.size == Size(0) {
        return &[];
    }
    // SAFETY: as in `read`, and the kernel that owns them waits for the service.
    unsafe { slice::from_raw_parts(pointer(span.start), span.size.bytes()) }
}

/// A C string's characters, up to a limit.
pub fn string(start: Address, limit: u32) -> &'static [u8] {
    let length = (0..limit).find(|&index| element::<u8>(start, index) == 0);
    bytes(Span::new(start, Size(length.unwrap_or(limit))))
}
