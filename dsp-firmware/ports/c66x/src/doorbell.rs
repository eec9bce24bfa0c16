//! Interrupts to and from Linux and the other cores: the OMAP mailbox, or KeyStone's IPC registers.

use sidecore_abi::platform::OmapMailbox;
use sidecore_abi::{Address, CoreId};

use crate::cpu::{self, Volatile};
use crate::image::platform;

const CLEAR_EVENTS: u32 = 0x40;
const SELECT_INTERRUPT_4: u32 = 0x104;

/// What Linux can be told.
#[derive(Clone, Copy)]
pub enum Notice {
    /// The virtio ring of this number has a used buffer.
    Ring(u32),
    Crash,
}

pub fn open() {
    let selectors = Volatile::<u32>::at(platform().interrupts, SELECT_INTERRUPT_4);
    selectors.write(selectors.read() & !0xff | platform().event);
    match Omap::of(cpu::core()) {
        Some(mailbox) => mailbox.open(),
        None => keystone::open(),
    }
}

/// Readies the doorbell for the next ring, and answers what Linux asks of the core itself.
pub fn acknowledge() {
    let event = platform().event;
    Volatile::<u32>::at(platform().interrupts, CLEAR_EVENTS + event / 32 * 4)
        .write(1 << (event % 32));
    match Omap::of(cpu::core()) {
        Some(mailbox) => mailbox.acknowledge(),
        None => keystone::acknowledge(),
    }
}

pub fn ring_core(core: CoreId) {
    match Omap::of(core) {
        Some(mailbox) => mailbox.ring(),
        None => keystone::ring(core),
    }
}

pub fn tell_linux(notice: Notice) {
    match (Omap::of(cpu::core()), notice) {
        (Some(mailbox), Notice::Ring(number)) => mailbox.send(number),
        (Some(mailbox), Notice::Crash) => mailbox.send(Omap::CRASH),
        (None, _) => keystone::tell_linux(notice),
    }
}

#[derive(Clone, Copy)]
struct Omap(&'static OmapMailbox);

impl Omap {
    const MESSAGE: u32 = 0x40;
    const IS_FULL: u32 = 0x80;
    const WAITING: u32 = 0xc0;
    const CLEAR_INTERRUPTS: u32 = 0x104;
    const ENABLE_INTERRUPTS: u32 = 0x108;
    const END_OF_INTERRUPT: u32 = 0x140;

    const CROSSBAR_KEY: u32 = 0xf757_fdc0;
    const FIRST_CROSSBAR_EVENT: u32 = 32;

    const CRASH: u32 = 0xffff_ff02;
    const ECHO_REQUEST: u32 = 0xffff_ff03;
    const ECHO_REPLY: u32 = 0xffff_ff04;
    const SUSPEND_IDLE: u32 = 0xffff_ff10;
    const SUSPEND_SYSTEM: u32 = 0xffff_ff11;
    const SUSPEND_CANCEL: u32 = 0xffff_ff13;

    fn of(core: CoreId) -> Option<Self> {
        let mailbox = platform().mailboxes.get(core.index());
        mailbox.filter(|it| it.base != Address(0)).map(Self)
    }

    fn fifo(self, register: u32, fifo: u32) -> Volatile {
        Volatile::at(self.0.base, register + 4 * fifo)
    }

    /// Writes the bits for a new message in either of the FIFOs that the core reads.
    fn set_interrupts(self, register: u32) {
        let bits: u32 = 1 << (2 * self.0.inbox) | 1 << (2 * self.0.peer);
        Volatile::at(self.0.base, register + 0x10 * self.0.user).write(bits);
    }

    fn open(self) {
        let slot = platform().event - Self::FIRST_CROSSBAR_EVENT;
        let (slots, shift) = (
            Volatile::<u32>::at(self.0.crossbar, slot / 2 * 4),
            slot % 2 * 16,
        );
        let lock = Volatile::at(self.0.crossbar_lock, 0);
        let was = lock.read();
        lock.write(Self::CROSSBAR_KEY);
        slots.write(slots.read() & !(0xffff << shift) | self.0.crossbar_source << shift);
        lock.write(was);
        self.set_interrupts(Self::ENABLE_INTERRUPTS);
    }

    fn receive(self, fifo: u32) -> Option<u32> {
        (self.fifo(Self::WAITING, fifo).read() != 0).then(|| self.fifo(Self::MESSAGE, fifo).read())
    }

    fn acknowledge(self) {
        while let Some(word) = self.receive(self.0.inbox) {
            match word {
                Self::ECHO_REQUEST => self.send(Self::ECHO_REPLY),
                // Suspending resets the core, which would lose every client's place.
                Self::SUSPEND_IDLE | Self::SUSPEND_SYSTEM => self.send(Self::SUSPEND_CANCEL),
                _ => {}
            }
        }
        while self.receive(self.0.peer).is_some() {}
        self.set_interrupts(Self::CLEAR_INTERRUPTS);
        Volatile::at(self.0.base, Self::END_OF_INTERRUPT).write(1_u32);
    }

    /// A full FIFO would drop the word.
    fn send(self, word: u32) {
        self.fifo(Self::IS_FULL, self.0.outbox).wait_for(0);
        self.fifo(Self::MESSAGE, self.0.outbox).write(word);
    }

    fn ring(self) {
        if self.fifo(Self::WAITING, self.0.peer).read() == 0 {
            self.fifo(Self::MESSAGE, self.0.peer).write(0);
        }
    }
}

mod keystone {
    use super::{CoreId, Notice, Volatile, cpu, platform};

    const KICK_KEYS: [u32; 2] = [0x83e7_0b13, 0x95a4_f1e0];
    /// Linux has the register after those of eight cores.
    const LINUX: CoreId = CoreId(8);
    const ACKNOWLEDGE: u32 = 0x40;
    const RING: u32 = 1;
    /// The first of eight bits that say which core has rung, and why.
    const FROM_CORE: u32 = 1 << 4;
    const CRASHED_CORE: u32 = 1 << 12;

    fn register(bank: u32, receiver: CoreId) -> Volatile {
        Volatile::at(platform().ipc, bank + 4 * receiver.0)
    }

    pub fn open() {
        for (index, key) in (0..).zip(KICK_KEYS) {
            Volatile::at(platform().kick, 4 * index).write(key);
        }
    }

    pub fn acknowledge() {
        let sources = register(ACKNOWLEDGE, cpu::core());
        sources.write(sources.read());
    }

    pub fn ring(receiver: CoreId) {
        register(0, receiver).write(RING | FROM_CORE << cpu::core().0);
    }

    pub fn tell_linux(notice: Notice) {
        match notice {
            Notice::Ring(_) => ring(LINUX),
            Notice::Crash => register(0, LINUX).write(RING | CRASHED_CORE << cpu::core().0),
        }
    }
}
