//! Memory that other threads and processes may change at any time.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use memmap2::{MmapOptions, MmapRaw};

/// Simulated memory. Clones share it.
///
/// An aligned access of up to eight bytes is one access on the host, so a peer never sees half of it.
#[derive(Clone)]
pub struct Ram {
    start: *mut u8,
    bytes: usize,
    _mapping: Arc<MmapRaw>,
}

// SAFETY: the mapping outlives every clone, and is reached only by volatile accesses.
unsafe impl Send for Ram {}
// SAFETY: as above.
unsafe impl Sync for Ram {}

impl From<MmapRaw> for Ram {
    fn from(mapping: MmapRaw) -> Self {
        Self {
            start: mapping.as_mut_ptr(),
            bytes: mapping.len(),
            _mapping: Arc::new(mapping),
        }
    }
}

impl Ram {
    /// Zeros, which take no room on the host until they are written.
    pub fn zeroed(bytes: usize) -> io::Result<Self> {
        let mapping = MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?;
        Ok(MmapRaw::from(mapping).into())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The first `bytes`, and the rest.
    pub(crate) fn split(self, bytes: usize) -> (Self, Self) {
        let bytes = bytes.min(self.bytes);
        let rest = Self {
            start: self.start.wrapping_add(bytes),
            bytes: self.bytes - bytes,
            ..self.clone()
        };
        (Self { bytes, ..self }, rest)
    }

    #[inline(always)]
    fn pointer(&self, offset: usize, bytes: usize) -> *mut u8 {
        assert!(
            offset
                .checked_add(bytes)
                .is_some_and(|end| end <= self.bytes)
        );
        self.start.wrapping_add(offset)
    }

    #[inline(always)]
    pub(crate) fn read(&self, offset: usize, into: &mut [u8]) {
        let from = self.pointer(offset, into.len());
        // SAFETY: `pointer` checked the range.
        unsafe {
            match widest(into.len()) {
                8 => read_as::<u64>(from, into),
                4 => read_as::<u32>(from, into),
                2 => read_as::<u16>(from, into),
                _ => read_as::<u8>(from, into),
            }
        }
        fence(Ordering::Acquire);
    }

    #[inline(always)]
    pub(crate) fn write(&self, offset: usize, from: &[u8]) {
        let to = self.pointer(offset, from.len());
        fence(Ordering::Release);
        // SAFETY: as in `read`.
        unsafe {
            match widest(from.len()) {
                8 => write_as::<u64>(to, from),
                4 => write_as::<u32>(to, from),
                2 => write_as::<u16>(to, from),
                _ => write_as::<u8>(to, from),
            }
        }
    }
}

/// The largest size, up to eight, that divides `bytes`.
#[inline(always)]
fn widest(bytes: usize) -> usize {
    1 << (bytes | 8).trailing_zeros()
}

/// Lets a volatile access go to any address.
#[repr(C, packed)]
struct Unaligned<T>(T);

/// # Safety
/// `T` is an integer, and `from` is valid for `into.len()` bytes.
#[inline(always)]
unsafe fn read_as<T>(from: *const u8, into: &mut [u8]) {
    for (index, chunk) in into.chunks_exact_mut(size_of::<T>()).enumerate() {
        // SAFETY: the caller vouches for the source, and the chunk has the size of a `T`.
        unsafe {
            let value = from.cast::<Unaligned<T>>().add(index).read_volatile();
            chunk.as_mut_ptr().cast::<Unaligned<T>>().write(value);
        }
    }
}

/// # Safety
/// `T` is an integer, and `to` is valid for `from.len()` bytes.
#[inline(always)]
unsafe fn write_as<T>(to: *mut u8, from: &[u8]) {
    for (index, chunk) in from.chunks_exact(size_of::<T>()).enumerate() {
        // SAFETY: the caller vouches for the destination, and the chunk has the size of a `T`.
        unsafe {
            let value = chunk.as_ptr().cast::<Unaligned<T>>().read();
            to.cast::<Unaligned<T>>().add(index).write_volatile(value);
        }
    }
}
