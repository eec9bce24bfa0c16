//! Maps memory at the 32-bit addresses that kernels use. Nothing is ever unmapped.

use std::ffi::c_void;
use std::io;
use std::num::NonZeroUsize;
use std::os::fd::BorrowedFd;
use std::ptr::{self, NonNull};

use nix::sys::mman::{MapFlags, ProtFlags, mmap, mmap_anonymous, mprotect};
use sidecore_abi::futex::Party;
use sidecore_abi::{Address, Coherent, Size, Span, Window};

const READ_WRITE: ProtFlags = ProtFlags::PROT_READ.union(ProtFlags::PROT_WRITE);

/// Device addresses are this process's own.
pub fn pointer<T>(address: Address) -> *mut T {
    ptr::with_exposed_provenance_mut(address.0 as usize)
}

pub fn share(file: BorrowedFd<'_>, span: Span) -> io::Result<Window> {
    let flags = MapFlags::MAP_SHARED | MapFlags::MAP_FIXED_NOREPLACE;
    window(file, span, READ_WRITE | ProtFlags::PROT_EXEC, flags)
}

/// Lands high in the address space, out of a stray kernel's reach.
pub fn share_bell(file: BorrowedFd<'_>) -> io::Result<Window> {
    let anywhere = Span::new(Address(0), Size::of::<Party>());
    window(file, anywhere, READ_WRITE, MapFlags::MAP_SHARED)
}

fn window(
    file: BorrowedFd<'_>,
    span: Span,
    access: ProtFlags,
    flags: MapFlags,
) -> io::Result<Window> {
    let (address, length) = placement(span);
    // SAFETY: the mapping replaces nothing, and it stays for as long as the process does.
    unsafe {
        let base = mmap(address, length, access, flags, file, 0)?;
        Ok(Window::new(base.cast(), span, Coherent))
    }
}

pub fn reserve(span: Span) -> io::Result<()> {
    map_private(span).map(drop)
}

/// Maps `span` and makes it hold `code`, for good.
pub fn install_code(span: Span, code: &[u8]) -> io::Result<()> {
    assert!(code.len() <= span.size.bytes());
    let base = map_private(span)?;
    let executable = ProtFlags::PROT_READ | ProtFlags::PROT_EXEC;
    // SAFETY: the mapping is new, large enough and known to nobody else.
    unsafe {
        ptr::copy_nonoverlapping(code.as_ptr(), base.as_ptr().cast(), code.len());
        Ok(mprotect(base, span.size.bytes(), executable)?)
    }
}

fn map_private(span: Span) -> io::Result<NonNull<c_void>> {
    let (address, length) = placement(span);
    let flags = MapFlags::MAP_PRIVATE | MapFlags::MAP_FIXED_NOREPLACE | MapFlags::MAP_NORESERVE;
    // SAFETY: the mapping replaces nothing.
    Ok(unsafe { mmap_anonymous(address, length, READ_WRITE, flags) }?)
}

fn placement(span: Span) -> (Option<NonZeroUsize>, NonZeroUsize) {
    let length = NonZeroUsize::new(span.size.bytes()).expect("a region is not empty");
    (NonZeroUsize::new(span.start.0 as usize), length)
}
