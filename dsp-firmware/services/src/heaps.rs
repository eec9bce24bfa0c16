//! `malloc` and its family, for each heap.

use core::marker::PhantomData;
use core::mem::offset_of;

use sidecore_abi::services::{Heap, HeapRoot};
use sidecore_abi::{Address, Size, Span};

use crate::allocator::{Allocator, Misuse, Words};
use crate::exports::abort;
use crate::memory::{self, NULL, Pointer};
use crate::{Lock, Machine};

/// Enough for any of C's types.
const ALIGNMENT: Size = Size(8);

/// A heap as a type, so that each has functions of its own.
pub trait Which {
    const HEAP: Heap;
}

macro_rules! heaps {
    ($($name:ident)*) => {$(
        pub struct $name;

        impl Which for $name {
            const HEAP: Heap = Heap::$name;
        }
    )*};
}

heaps!(Standard Ddr Msmc);

/// Memory that another core may have written.
pub struct Shared<M>(PhantomData<M>);

impl<M: Machine> Words for Shared<M> {
    fn get(&self, address: u32) -> u32 {
        M::refresh(Span::new(Address(address), Size::of::<u32>()));
        memory::read(Address(address))
    }

    fn set(&self, address: u32, value: u32) {
        memory::write(Address(address), value);
    }
}

fn root_of<M: Machine>(heap: Heap) -> Address {
    heap.root(M::state().heaps.get()).0
}

fn exclusively<M: Machine, T>(work: impl FnOnce() -> T) -> T {
    M::state().changing();
    M::lock(Lock::Heaps);
    let outcome = work();
    M::unlock(Lock::Heaps);
    outcome
}

pub fn memory_of<M: Machine>(heap: Heap) -> Span {
    memory::read::<HeapRoot>(root_of::<M>(heap)).memory
}

/// Its caller has the lock.
#[inline(never)]
fn open<M: Machine>(heap: Heap) -> Allocator<Shared<M>> {
    let place = root_of::<M>(heap);
    let field = |offset: usize| place + Size(offset as u32);
    M::refresh(Span::new(place, Size::of::<HeapRoot>()));
    let root = memory::read::<HeapRoot>(place);
    let head = field(offset_of!(HeapRoot, first_free));
    let allocator = Allocator::new(Shared(PhantomData), head, root.memory);
    if root.is_in_use == 0 {
        allocator.reset();
        memory::write(field(offset_of!(HeapRoot, is_in_use)), 1_u32);
    }
    allocator
}

pub fn attempt<M: Machine, T>(heap: Heap, work: impl FnOnce(&Allocator<Shared<M>>) -> T) -> T {
    exclusively::<M, _>(|| work(&open(heap)))
}

/// Misuse aborts the kernel.
fn with<M: Machine, T>(
    heap: Heap,
    work: impl FnOnce(&Allocator<Shared<M>>) -> Result<T, Misuse>,
) -> T {
    attempt(heap, work).unwrap_or_else(|misuse| refuse::<M>(heap, misuse))
}

#[cold]
fn refuse<M: Machine>(heap: Heap, misuse: Misuse) -> ! {
    let name = match heap {
        Heap::Standard => "malloc",
        Heap::Ddr => "__malloc_ddr",
        Heap::Msmc => "__malloc_msmc",
        Heap::Handles => "EdmaMgr_alloc",
    };
    match misuse {
        Misuse::NotAllocated(at) => log::error!("{at:?} is not from `{name}`, or has been freed"),
        Misuse::Overwritten(at) => log::error!("the heap of `{name}` is overwritten near {at:?}"),
    }
    abort::<M>()
}

#[inline(never)]
pub fn allocate<M: Machine>(heap: Heap, size: Size, alignment: Size) -> Option<Address> {
    with::<M, _>(heap, |it| it.allocate(size, alignment))
}

#[inline(never)]
fn release<M: Machine>(heap: Heap, block: Address) {
    if block != NULL {
        with::<M, _>(heap, |it| it.free(block));
    }
}

#[inline(never)]
fn reallocate<M: Machine>(heap: Heap, block: Address, size: Size) -> Option<Address> {
    if block == NULL {
        return allocate::<M>(heap, size, ALIGNMENT);
    } else if size == Size(0) {
        release::<M>(heap, block);
        return None;
    }
    let attempt = |it: &Allocator<_>| Ok((it.capacity(block)?, it.resize(block, size)?));
    let (old, false) = with::<M, _>(heap, attempt) else {
        return Some(block);
    };
    let (contents, new) = (Span::new(block, old), allocate::<M>(heap, size, ALIGNMENT)?);
    M::refresh(contents);
    memory::copy(contents, new);
    release::<M>(heap, block);
    Some(new)
}

pub extern "C" fn init<M: Machine, H: Which>(start: Address, size: Size) {
    let size = if start == NULL { Size(0) } else { size };
    let root = HeapRoot::over(Span::new(start, size));
    exclusively::<M, _>(|| memory::write(root_of::<M>(H::HEAP), root));
}

/// Frees all of `malloc`'s heap.
pub extern "C" fn init_standard<M: Machine>() {
    attempt::<M, _>(Heap::Standard, Allocator::reset);
}

pub extern "C" fn malloc<M: Machine, H: Which>(size: Size) -> Pointer {
    allocate::<M>(H::HEAP, size, ALIGNMENT).into()
}

pub extern "C" fn calloc<M: Machine, H: Which>(count: u32, each: Size) -> Pointer {
    let size = Size(each.0.saturating_mul(count));
    let block = allocate::<M>(H::HEAP, size, ALIGNMENT);
    (block.inspect(|&it| memory::clear(Span::new(it, size)))).into()
}

pub extern "C" fn memalign<M: Machine, H: Which>(alignment: Size, size: Size) -> Pointer {
    let alignment = Some(alignment).filter(|it| it.0.is_power_of_two());
    (alignment.and_then(|it| allocate::<M>(H::HEAP, size, it))).into()
}

pub extern "C" fn realloc<M: Machine, H: Which>(block: Address, size: Size) -> Pointer {
    reallocate::<M>(H::HEAP, block, size).into()
}

pub extern "C" fn free<M: Machine, H: Which>(block: Address) {
    release::<M>(H::HEAP, block);
}

pub extern "C" fn init_l2<M: Machine>(start: Address, size: Size) {
    M::state().changing().l2_heap.set(Span::new(start, size));
}

pub extern "C" fn malloc_l2<M: Machine>(size: Size) -> Pointer {
    let heap = &M::state().l2_heap;
    let left = heap.get();
    let padding = Size(left.start.0.wrapping_neg() % ALIGNMENT.0);
    let taken = Size(padding.0.saturating_add(size.0));
    let block = (taken <= left.size).then(|| {
        heap.set(left.split(taken).1);
        left.start + padding
    });
    block.into()
}
