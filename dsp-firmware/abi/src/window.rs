use core::marker::PhantomData;
use core::ptr::{self, NonNull};
use core::sync::atomic::{AtomicU32, Ordering};

use zerocopy::{FromBytes, Immutable, IntoBytes, transmute};

use crate::{Address, LINE, Size, Span};

/// One processor's cache maintenance. Both calls act on every line that the span touches.
pub trait Caches {
    /// Makes this processor's writes visible to the others.
    fn write_back(&self, span: Span);
    /// Makes the others' writes visible to this processor.
    fn invalidate(&self, span: Span);
    /// Comes before a write. Caches that write back whole lines must refresh those that it only
    /// partly covers, or their stale bytes would overwrite another processor's.
    #[inline]
    fn prepare_write(&self, _span: Span) {}
}

/// Caches that the hardware keeps coherent.
#[derive(Clone, Copy, Debug)]
pub struct Coherent;

impl Caches for Coherent {
    #[inline]
    fn write_back(&self, _: Span) {}
    #[inline]
    fn invalidate(&self, _: Span) {}
}

/// The place of a `T` in shared memory.
#[derive(Debug)]
pub struct Slot<T>(pub Address, PhantomData<fn() -> T>);

/// The place of a 32-bit `T` that is read while it may be written.
#[derive(Debug)]
pub struct Word<T = u32>(pub Address, PhantomData<fn() -> T>);

impl<T> Slot<T> {
    pub const fn at(address: Address) -> Self {
        Self(address, PhantomData)
    }
}

impl<T> Clone for Word<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Word<T> {}

impl<T> Word<T> {
    pub const fn at(address: Address) -> Self {
        Self(address, PhantomData)
    }

    pub const fn span(&self) -> Span {
        Span::new(self.0, Size::of::<u32>())
    }
}

/// One processor's view of shared memory.
///
/// It copies data in and out, and never lends it: a peer may write at any time. An access outside
/// the window panics, so an address that came from a peer is first checked against [`Self::span`].
#[derive(Debug)]
pub struct Window<C = Coherent> {
    base: NonNull<u8>,
    span: Span,
    caches: C,
}

// SAFETY: the memory is shared with other processors anyway, so no access relies on being alone.
unsafe impl<C: Send> Send for Window<C> {}
// SAFETY: as for `Send`.
unsafe impl<C: Sync> Sync for Window<C> {}

impl<C: Caches> Window<C> {
    /// # Safety
    /// `span.size` bytes at `base` must stay mapped, readable and writable, while this window
    /// lives. `base` must be aligned like `span.start`, up to a page.
    pub const unsafe fn new(base: NonNull<u8>, span: Span, caches: C) -> Self {
        Self { base, span, caches }
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn caches(&self) -> &C {
        &self.caches
    }

    /// Where `span` lies for this processor. Its caller sees to the caches.
    #[inline]
    pub fn pointer(&self, span: Span) -> NonNull<u8> {
        if !self.span.contains(span) {
            refuse(span);
        }
        // SAFETY: the offset was just checked to lie within the mapping.
        unsafe { self.base.add((span.start - self.span.start).bytes()) }
    }

    #[inline]
    pub fn read(&self, from: Address, into: &mut [u8]) {
        let span = Span::new(from, Size::of_val(into));
        let source = self.pointer(span).as_ptr();
        self.caches.invalidate(span);
        // SAFETY: both ranges are valid for `into.len()` bytes, and any byte value is sound.
        unsafe { ptr::copy(source, into.as_mut_ptr(), into.len()) }
    }

    #[inline]
    pub fn write(&self, to: Address, bytes: &[u8]) {
        let span = Span::new(to, Size::of_val(bytes));
        self.caches.prepare_write(span);
        // SAFETY: both ranges are valid for `bytes.len()` bytes.
        unsafe { ptr::copy(bytes.as_ptr(), self.pointer(span).as_ptr(), bytes.len()) }
        self.caches.write_back(span);
    }

    /// Copies `from` to the same number of bytes at `to`.
    pub fn copy(&self, from: Span, to: Address) {
        self.copy_to(from, self, to);
    }

    /// The same, with `to` in another memory.
    pub fn copy_to(&self, from: Span, other: &Self, to: Address) {
        let to = Span::new(to, from.size);
        let (source, target) = (self.pointer(from), other.pointer(to));
        self.caches.invalidate(from);
        other.caches.prepare_write(to);
        // SAFETY: `pointer` checked both ranges, and `copy_to` allows them to overlap.
        unsafe { source.copy_to(target, from.size.bytes()) }
        other.caches.write_back(to);
    }

    /// Repeats `line` over `span`, which may end part of the way through it.
    pub fn fill(&self, span: Span, line: &[u8; LINE.bytes()]) {
        let start = self.pointer(span).cast::<[u8; LINE.bytes()]>();
        let (whole, rest) = (
            span.size.bytes() / line.len(),
            span.size.bytes() % line.len(),
        );
        self.caches.prepare_write(span);
        // SAFETY: `pointer` checked the range, and bytes need no alignment.
        unsafe {
            (0..whole).for_each(|index| start.add(index).write(*line));
            ptr::copy_nonoverlapping(line.as_ptr(), start.add(whole).as_ptr().cast(), rest);
        }
        self.caches.write_back(span);
    }

    #[inline]
    pub fn get<T: FromBytes + IntoBytes>(&self, slot: Slot<T>) -> T {
        let mut value = T::new_zeroed();
        self.read(slot.0, value.as_mut_bytes());
        value
    }

    #[inline]
    pub fn put<T: IntoBytes + Immutable>(&self, slot: Slot<T>, value: &T) {
        self.write(slot.0, value.as_bytes());
    }

    /// Reads a word. Whatever its writer wrote before it can be read afterwards.
    #[inline]
    pub fn load<T: FromBytes + IntoBytes>(&self, word: Word<T>) -> T {
        self.caches.invalidate(word.span());
        let bytes: [u8; 4] = transmute!(self.atomic(word).load(Ordering::Acquire));
        T::read_from_bytes(&bytes).expect("a word has 32 bits")
    }

    /// Publishes a word, and with it everything written before.
    #[inline]
    pub fn store<T: IntoBytes + Immutable>(&self, word: Word<T>, value: T) {
        let bits = u32::read_from_bytes(value.as_bytes()).expect("a word has 32 bits");
        self.atomic(word).store(bits, Ordering::Release);
        self.caches.write_back(word.span());
    }

    /// The word itself, for processors that have atomic instructions and coherent caches.
    #[inline]
    pub fn atomic<T>(&self, word: Word<T>) -> &AtomicU32 {
        let span = word.span();
        // One branch for both tests, as each costs a C66x six cycles.
        if !(self.span.contains(span) & span.start.0.is_multiple_of(span.size.0)) {
            refuse(span);
        }
        // SAFETY: in bounds, aligned as its address is, and an atomic may change behind a shared
        // reference.
        unsafe { self.pointer(span).cast().as_ref() }
    }
}

/// Apart, so that an access that passes spends nothing on the message.
#[cold]
#[inline(never)]
fn refuse(span: Span) -> ! {
    panic!("{span:?} is not shared memory, or is a word that is not aligned")
}
