//! TI's EdmaMgr.
//!
//! A handle holds no hardware, only the shapes of its last copies and their ticket. It lies in a
//! heap of its client's, so it serves on any core and goes when that client does.

use core::mem::offset_of;

use sidecore_abi::services::{Heap, Ticket};
use sidecore_abi::{Address, Size, Span};
use zerocopy::{FromBytes, IntoBytes};

use crate::memory::{self, NULL, Pointer, element};
use crate::{Machine, Rectangle, Shape, copies, heaps};

/// With the address of a handle that has not been freed.
const MARK: u32 = 0xed3a_0001;

const SUCCESS: i32 = 0;
const BAD_ARGUMENT: i32 = -1;
const BAD_HANDLE: i32 = -4;

/// Which sides of a copy have a pitch.
pub const FROM: u8 = 1;
pub const TO: u8 = 2;
pub const BOTH: u8 = FROM | TO;

#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Handle(Address);

/// Room for `capacity` shapes follows.
#[derive(Clone, Copy, FromBytes, IntoBytes)]
#[repr(C)]
struct Record {
    mark: u32,
    capacity: u32,
    /// How many shapes are known.
    count: u32,
    ticket: Ticket,
    /// Among those that end with the kernel.
    next: Address,
}

impl Handle {
    fn record<M: Machine>(self) -> Option<Record> {
        let place = Span::new(self.0, Size::of::<Record>());
        let is_inside = heaps::memory_of::<M>(Heap::Handles).contains(place);
        let record = (is_inside && self.0.0.is_multiple_of(4)).then(|| memory::read(self.0));
        record.filter(|it: &Record| it.mark == self.0.0 ^ MARK)
    }

    fn shape(self, index: u32) -> Address {
        self.0 + Size::of::<Record>() + Size::of::<Shape>() * index
    }

    fn link(self) -> Address {
        self.0 + Size(offset_of!(Record, next) as u32)
    }

    /// Starts `count` copies after the handle's earlier ones. Without `shapes`, it repeats those.
    #[inline(never)]
    fn start<M: Machine>(
        self,
        count: i32,
        places: &dyn Fn(u32) -> [Address; 2],
        shapes: Option<&dyn Fn(u32) -> Option<Shape>>,
    ) -> i32 {
        let Some(mut record) = self.record::<M>() else {
            return BAD_HANDLE;
        };
        let limit = shapes.map_or(record.count, |_| record.capacity);
        let Some(count) = u32::try_from(count).ok().filter(|&it| it <= limit) else {
            return BAD_ARGUMENT;
        };
        if let Some(shapes) = shapes {
            for index in 0..count {
                let Some(shape) = shapes(index) else {
                    return BAD_ARGUMENT;
                };
                memory::write(self.shape(index), shape);
            }
            record.count = count;
        }
        M::await_copies(record.ticket);
        record.ticket = copies::start_all::<M>(&mut (0..count).map(|index| {
            let ([from, to], shape) = (places(index), memory::read(self.shape(index)));
            Rectangle { from, to, shape }
        }));
        memory::write(self.0, record);
        SUCCESS
    }
}

fn shape(bytes: i32, lines: i32, pitches: [i32; 2]) -> Option<Shape> {
    let bytes = Size(bytes.try_into().ok()?);
    Some(Shape::new(bytes, lines.try_into().ok()?, pitches))
}

/// `pitch` is for `sides`, and any other is packed.
fn pitches<T: Copy>(sides: u8, bytes: T, pitch: T) -> [T; 2] {
    [FROM, TO].map(|side| if sides & side != 0 { pitch } else { bytes })
}

fn listed(from: Address, to: Address) -> impl Fn(u32) -> [Address; 2] {
    move |index| [element(from, index), element(to, index)]
}

pub extern "C" fn alloc<M: Machine, const ENDS_WITH_KERNEL: bool>(links: i32) -> Pointer {
    let attempt = || {
        let capacity = u32::from(u16::try_from(links).ok()?).max(1);
        let size = Size::of::<Record>() + Size::of::<Shape>() * capacity;
        let place = heaps::allocate::<M>(Heap::Handles, size, Size(4))?;
        let leftovers = &M::state().changing().handles;
        let record = Record {
            mark: place.0 ^ MARK,
            capacity,
            count: 0,
            ticket: Ticket::NONE,
            next: leftovers.get(),
        };
        memory::write(place, record);
        if ENDS_WITH_KERNEL {
            leftovers.set(place);
        }
        Some(place)
    };
    attempt().into()
}

pub extern "C" fn free<M: Machine>(handle: Handle) -> i32 {
    let Some(record) = handle.record::<M>() else {
        return BAD_HANDLE;
    };
    M::await_copies(record.ticket);
    let leftovers = &M::state().handles;
    let mut earlier = Handle(leftovers.get());
    if earlier == handle {
        leftovers.set(record.next);
    }
    while let Some(Record { next, .. }) = earlier.record::<M>().filter(|_| earlier != handle) {
        if next == handle.0 {
            memory::write(earlier.link(), record.next);
        }
        earlier = Handle(next);
    }
    memory::write(handle.0, Record { mark: 0, ..record });
    heaps::attempt::<M, _>(Heap::Handles, |it| it.free(handle.0)).map_or(BAD_HANDLE, |()| SUCCESS)
}

pub fn free_leftovers<M: Machine>() {
    let leftovers = &M::state().handles;
    while leftovers.get() != NULL && free::<M>(Handle(leftovers.get())) == SUCCESS {}
    leftovers.set(NULL);
}

pub extern "C" fn wait<M: Machine>(handle: Handle) {
    if let Some(record) = handle.record::<M>() {
        M::await_copies(record.ticket);
        let ticket = Ticket::NONE;
        memory::write(handle.0, Record { ticket, ..record });
    }
}

pub extern "C" fn plain<M: Machine>(handle: Handle, from: Address, to: Address, bytes: i32) -> i32 {
    separate::<M>(handle, from, to, bytes, 1, 0, 0)
}

pub extern "C" fn pitched<M: Machine, const SIDES: u8>(
    handle: Handle,
    from: Address,
    to: Address,
    bytes: i32,
    lines: i32,
    pitch: i32,
) -> i32 {
    let [from_pitch, to_pitch] = pitches(SIDES, bytes, pitch);
    separate::<M>(handle, from, to, bytes, lines, from_pitch, to_pitch)
}

pub extern "C" fn separate<M: Machine>(
    handle: Handle,
    from: Address,
    to: Address,
    bytes: i32,
    lines: i32,
    from_pitch: i32,
    to_pitch: i32,
) -> i32 {
    let shapes = |_| shape(bytes, lines, [from_pitch, to_pitch]);
    handle.start::<M>(1, &|_| [from, to], Some(&shapes))
}

pub extern "C" fn again<M: Machine>(handle: Handle, from: Address, to: Address) -> i32 {
    handle.start::<M>(1, &|_| [from, to], None)
}

// In these, each address is that of an array.

pub extern "C" fn plain_linked<M: Machine>(
    handle: Handle,
    from: Address,
    to: Address,
    bytes: Address,
    count: i32,
) -> i32 {
    let shapes = |index| shape(element(bytes, index), 1, [0; 2]);
    handle.start::<M>(count, &listed(from, to), Some(&shapes))
}

pub extern "C" fn pitched_linked<M: Machine, const SIDES: u8>(
    handle: Handle,
    from: Address,
    to: Address,
    bytes: Address,
    lines: Address,
    pitch: Address,
    count: i32,
) -> i32 {
    let [from_pitch, to_pitch] = pitches(SIDES, bytes, pitch);
    separate_linked::<M>(handle, from, to, bytes, lines, from_pitch, to_pitch, count)
}

pub extern "C" fn separate_linked<M: Machine>(
    handle: Handle,
    from: Address,
    to: Address,
    bytes: Address,
    lines: Address,
    from_pitch: Address,
    to_pitch: Address,
    count: i32,
) -> i32 {
    let shapes = |index| {
        let pitches = [element(from_pitch, index), element(to_pitch, index)];
        shape(element(bytes, index), element(lines, index), pitches)
    };
    handle.start::<M>(count, &listed(from, to), Some(&shapes))
}

pub extern "C" fn again_linked<M: Machine>(
    handle: Handle,
    from: Address,
    to: Address,
    count: i32,
) -> i32 {
    handle.start::<M>(count, &listed(from, to), None)
}
