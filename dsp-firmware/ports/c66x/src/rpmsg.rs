//! The device's end of virtio rpmsg, which carries the hosts' rings in both directions.

use core::cell::Cell;

use sidecore_abi::Address;
use sidecore_abi::mailbox::{CLIENTS, ClientId};
use sidecore_abi::remoteproc::{self, Call, Name, RING_ALIGNMENT, RING_ENTRIES, SERVICE_ADDRESS};

use crate::cpu::{self, OneCore, Volatile};
use crate::doorbell::{self, Notice};
use crate::image::rpmsg_device;

const DRIVER_IS_READY: u8 = 4;
const NAME_SERVICE: u32 = 53;

static LINK: OneCore<Link> = OneCore(Link {
    to_linux: Ring::new(0),
    from_linux: Ring::new(1),
    endpoints: [const { Cell::new(0) }; _],
    owed: Cell::new(0),
    is_started: Cell::new(false),
    is_answer_due: Cell::new(false),
});

struct Link {
    to_linux: Ring,
    from_linux: Ring,
    /// The address that each client last called from, or 0.
    endpoints: [Cell<u32>; CLIENTS as usize],
    /// A bit for each client whose ring waits for a buffer.
    owed: Cell<u32>,
    is_started: Cell<bool>,
    is_answer_due: Cell<bool>,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Announcement {
    name: Name,
    address: u32,
    flags: u32,
}

/// Waits for Linux to set up the rings, which it does only once the core runs.
pub fn connect() {
    doorbell::acknowledge();
    while rpmsg_device().status & DRIVER_IS_READY == 0 {
        cpu::sleep();
        doorbell::acknowledge();
    }
    let (link, rings) = (&LINK.0, rpmsg_device().rings);
    link.to_linux.start.set(rings[0].address);
    link.from_linux.start.set(rings[1].address);
    link.to_linux.want_kicks(false);
    let announcement = Announcement {
        name: const { remoteproc::name(remoteproc::SERVICE) },
        address: SERVICE_ADDRESS,
        flags: 0,
    };
    // Linux fills this ring with buffers before it says that it is ready.
    assert!(link.send(NAME_SERVICE, announcement));
    link.answer();
}

pub fn has_been_started() -> bool {
    LINK.0.is_started.get()
}

/// A ring most likely means a command, so Linux's bookkeeping waits until after that. It may return
/// without sleeping.
pub fn sleep() {
    if LINK.0.is_answer_due.replace(false) {
        LINK.0.answer();
    } else {
        cpu::sleep();
        LINK.0.is_answer_due.set(true);
    }
}

/// Answers the doorbell if it has rung.
#[inline]
pub fn attend() {
    if cpu::take_doorbell() | LINK.0.is_answer_due.replace(false) {
        LINK.0.answer();
    }
}

#[inline(never)]
pub fn ring(client: ClientId) {
    let link = &LINK.0;
    if !link.try_ring(client) {
        link.owed.set(link.owed.get() | 1 << client.0);
        link.to_linux.want_kicks(true);
        // A buffer may have come back unannounced.
        link.pay();
    }
}

impl Link {
    #[inline(never)]
    fn answer(&self) {
        doorbell::acknowledge();
        while let Some(buffer) = self.from_linux.next() {
            let (source, call): (u32, Call) = (buffer.source().read(), buffer.payload().read());
            self.from_linux.give_back(buffer, 0);
            self.is_started
                .set(self.is_started.get() | (call.start != 0));
            let endpoint = self.endpoints.get(call.client as usize);
            // A new holder of the slot may have missed a ring that went to the last one.
            if endpoint.is_some_and(|it| it.replace(source) != source) {
                ring(ClientId(call.client));
            }
        }
        if self.owed.get() != 0 {
            self.pay();
        }
    }

    #[cold]
    fn pay(&self) {
        for client in ClientId::all() {
            if self.owed.get() >> client.0 & 1 == 1 && self.try_ring(client) {
                self.owed.set(self.owed.get() & !(1 << client.0));
            }
        }
        self.to_linux.want_kicks(self.owed.get() != 0);
    }

    fn try_ring(&self, client: ClientId) -> bool {
        let endpoint = self.endpoints[client.index()].get();
        endpoint == 0 || self.send(endpoint, client.0)
    }

    /// Fails if Linux has every buffer.
    fn send<T: Copy>(&self, destination: u32, payload: T) -> bool {
        let Some(buffer) = self.to_linux.next() else {
            return false;
        };
        let size = size_of::<T>() as u32;
        for (index, word) in (0..).zip([SERVICE_ADDRESS, destination, 0, size]) {
            Volatile::at(buffer.start, 4 * index).write(word);
        }
        buffer.payload().write(payload);
        self.to_linux.give_back(buffer, Buffer::HEADER + size);
        true
    }
}

/// A split virtqueue. Buffers go back in the order that they came, so one count serves both halves.
struct Ring {
    number: u32,
    start: Cell<Address>,
    count: Cell<u16>,
}

#[derive(Clone, Copy)]
struct Buffer {
    descriptor: u32,
    start: Address,
}

impl Buffer {
    const HEADER: u32 = 16;

    fn source(self) -> Volatile {
        Volatile::at(self.start, 0)
    }

    fn payload<T: Copy>(self) -> Volatile<T> {
        Volatile::at(self.start, Self::HEADER)
    }
}

impl Ring {
    // Each half has flags, a count and then its entries.
    const AVAILABLE: u32 = 16 * RING_ENTRIES;
    const USED: u32 = (Self::AVAILABLE + 6 + 2 * RING_ENTRIES).next_multiple_of(RING_ALIGNMENT.0);
    const COUNT: u32 = 2;
    const ENTRIES: u32 = 4;
    /// The flag that asks the other side not to interrupt.
    const QUIET: u16 = 1;
    /// Descriptors hold Linux's addresses. On KeyStone those have 36 bits and lack this one.
    const DDR: u32 = 1 << 31;

    const fn new(number: u32) -> Self {
        Self {
            number,
            start: Cell::new(Address(0)),
            count: Cell::new(0),
        }
    }

    fn field<T: Copy>(&self, offset: u32) -> Volatile<T> {
        Volatile::at(self.start.get(), offset)
    }

    fn slot(&self) -> u32 {
        u32::from(self.count.get()) % RING_ENTRIES
    }

    fn want_kicks(&self, wanted: bool) {
        self.field(Self::USED)
            .write(if wanted { 0 } else { Self::QUIET });
        cpu::fence();
    }

    #[inline(always)]
    fn next(&self) -> Option<Buffer> {
        let offered = self.field::<u16>(Self::AVAILABLE + Self::COUNT).read();
        // More than the ring holds is nonsense, and would keep the core from its work.
        if !(1..=RING_ENTRIES).contains(&offered.wrapping_sub(self.count.get()).into()) {
            return None;
        }
        let entry = self.field::<u16>(Self::AVAILABLE + Self::ENTRIES + 2 * self.slot());
        let descriptor = u32::from(entry.read()) % RING_ENTRIES;
        let start = Address(self.field::<u32>(16 * descriptor).read() | Self::DDR);
        Some(Buffer { descriptor, start })
    }

    #[inline(always)]
    fn give_back(&self, buffer: Buffer, written: u32) {
        // All is worked out first, as each write would have the ring's own fields loaded again.
        let entry = Self::USED + Self::ENTRIES + 8 * self.slot();
        let (descriptor, length) = (self.field(entry), self.field(entry + 4));
        let used = self.field(Self::USED + Self::COUNT);
        let flags = self.field::<u16>(Self::AVAILABLE);
        let count = self.count.get().wrapping_add(1);
        self.count.set(count);
        descriptor.write(buffer.descriptor);
        length.write(written);
        cpu::fence();
        used.write(count);
        cpu::fence();
        if flags.read() & Self::QUIET == 0 {
            doorbell::tell_linux(Notice::Ring(self.number));
        }
    }
}
