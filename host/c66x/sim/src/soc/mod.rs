//! What the cores share.

mod ipc;
mod locks;
mod mailbox;
mod ram;
mod signal;

use std::time::Duration;

use parking_lot::Mutex;
use sidecore_board::{Board, CorePac, Edma, MemoryMap, Region};
use sidecore_c66x_isa::Address;

pub use self::ram::Ram;
pub use self::signal::Event;
use self::signal::Signal;
use self::{ipc::Ipc, locks::Locks, mailbox::Mailbox};
use crate::corepac::L1D_BYTES;
use crate::{BusError, Error};

/// A core's number, as its DNUM register gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CoreId(pub u8);

/// An access to a 32-bit register.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write(u32),
}

impl Access {
    /// Carries it out on a register that only holds a value.
    pub fn apply(self, register: &mut u32) -> u32 {
        if let Self::Write(value) = self {
            *register = value;
        }
        *register
    }
}

/// The value read, or why the access is refused.
pub(crate) type Reply = Result<u32, &'static str>;

pub(crate) const NO_SUCH_REGISTER: &str = "no register that the simulator models takes this access";
/// The host has a single interrupt line.
const HOST_EVENT: Event = Event(0);
const CROSSBAR_KEY: u32 = 0xf757_fdc0;
const LINE_BYTES: u32 = 128;

/// The memories and hardware blocks of a board. Its methods are the host's view, past every cache.
pub struct Soc {
    pub(crate) name: String,
    pub(crate) map: MemoryMap,
    pub(crate) corepac: CorePac,
    pub(crate) edma: Vec<Edma>,
    /// How far above a core's address for DDR the physical one is.
    pub(crate) ddr_offset: u64,
    /// One for each core.
    pub(crate) l2: Vec<Ram>,
    pub(crate) l1d: Vec<Ram>,
    pub(crate) signals: Vec<Signal>,
    host: Signal,
    /// Where two overlap, the first counts.
    memories: Vec<(Region, Ram)>,
    blocks: Mutex<Blocks>,
}

struct Blocks {
    mailboxes: Vec<Mailbox>,
    crossbar_lock: u32,
    ipc: Option<Ipc>,
    locks: Option<Locks>,
}

impl Soc {
    pub fn new(board: &Board) -> Result<Self, Error> {
        let missing = |section| {
            let board = board.name.clone();
            Error::Incomplete { board, section }
        };
        let map = board.memory.clone().ok_or_else(|| missing("memory"))?;
        let cores = 0..board.dsp.cores;
        let l2 = cores.clone().map(|_| Ram::zeroed(map.l2.size as usize));
        let l2 = l2.collect::<Result<Vec<_>, _>>()?;
        let l1d = cores.clone().map(|_| Ram::zeroed(L1D_BYTES as usize));
        let l1d = l1d.collect::<Result<Vec<_>, _>>()?;

        let mut memories = Vec::new();
        for shared in map.shared.iter().rev() {
            memories.push((shared.region(), Ram::zeroed(shared.size as usize)?));
        }
        for (&base, ram) in map.l2_global.iter().zip(&l2) {
            memories.push((Region { base, ..map.l2 }, ram.clone()));
        }
        let mailboxes = board.mailboxes.iter().take(l2.len()).copied();
        Ok(Self {
            name: board.name.clone(),
            corepac: board.corepac.ok_or_else(|| missing("corepac"))?,
            edma: board.edma.clone(),
            ddr_offset: board.linux.as_ref().map_or(0, |it| it.physical_offset),
            signals: cores.map(|_| Signal::default()).collect(),
            host: Signal::default(),
            blocks: Mutex::new(Blocks {
                mailboxes: mailboxes.map(Mailbox::new).collect(),
                crossbar_lock: 0,
                ipc: board.ipc.map(Ipc::new),
                locks: board.locks.map(Locks::new),
            }),
            map,
            l2,
            l1d,
            memories,
        })
    }

    /// Puts `ram`, such as a shared file, in the place of part of the board's memory.
    pub fn attach(&mut self, address: Address, ram: Ram) -> Result<(), Error> {
        self.locate(address, ram.bytes())?;
        let (base, size) = (address.0, ram.bytes() as u32);
        if !(base | size).is_multiple_of(LINE_BYTES) {
            return Err(Error::PartialLine(address));
        }
        self.memories.insert(0, (Region { base, size }, ram));
        Ok(())
    }

    /// Puts `ram` in the place of a core's L2, as that core sees it.
    ///
    /// # Panics
    /// If the board has no such core, or `ram` has another size.
    pub fn attach_l2(&mut self, core: CoreId, ram: Ram) {
        assert_eq!(ram.bytes(), self.map.l2.size as usize);
        self.l2[usize::from(core.0)] = ram;
    }

    #[inline]
    pub(crate) fn memory_at(&self, address: u32) -> Option<(&Ram, usize)> {
        let mut memories = self.memories.iter();
        memories.find_map(|(region, ram)| Some((ram, region.offset_of(address)? as usize)))
    }

    pub(crate) fn locate(&self, address: Address, bytes: usize) -> Result<(&Ram, usize), Error> {
        let last = address + bytes.saturating_sub(1) as u32;
        match (self.memory_at(address.0), self.memory_at(last.0)) {
            (Some((ram, offset)), Some((other, _)))
                if std::ptr::eq(ram, other) && bytes <= ram.bytes() - offset =>
            {
                Ok((ram, offset))
            }
            _ => Err(Error::OutsideMemory { address, bytes }),
        }
    }

    pub fn read_memory(&self, address: Address, into: &mut [u8]) -> Result<(), Error> {
        let (ram, offset) = self.locate(address, into.len())?;
        ram.read(offset, into);
        Ok(())
    }

    pub fn write_memory(&self, address: Address, from: &[u8]) -> Result<(), Error> {
        let (ram, offset) = self.locate(address, from.len())?;
        ram.write(offset, from);
        Ok(())
    }

    pub fn read_register(&self, address: Address) -> Result<u32, BusError> {
        self.access(address, Access::Read)
    }

    pub fn write_register(&self, address: Address, value: u32) -> Result<(), BusError> {
        self.access(address, Access::Write(value)).map(drop)
    }

    /// Sends a core an event from a block that the simulator lacks.
    ///
    /// # Panics
    /// If the board has no such core.
    pub fn raise(&self, core: CoreId, event: Event) {
        self.signals[usize::from(core.0)].raise(event);
    }

    /// Whether a mailbox or doorbell interrupts the host before the time is up.
    pub fn wait_for_interrupt(&self, timeout: Duration) -> bool {
        self.host.wait(timeout) && self.host.take() != 0
    }

    pub(crate) fn access(&self, address: Address, access: Access) -> Result<u32, BusError> {
        self.route(address.0, access)
            .ok_or(BusError::Unmapped(address))?
            .map_err(|reason| BusError::Refused(address, reason))
    }

    fn route(&self, address: u32, access: Access) -> Option<Reply> {
        let blocks = &mut *self.blocks.lock();
        let within = |region: Region| region.offset_of(address).filter(|at| at % 4 == 0);
        for (mailbox, core) in blocks.mailboxes.iter_mut().zip(&self.signals) {
            let reply = if let Some(offset) = within(mailbox.placement.registers()) {
                mailbox.access(offset, access)
            } else if let Some(offset) = within(mailbox.placement.crossbar_registers()) {
                match access {
                    Access::Write(_) if blocks.crossbar_lock != CROSSBAR_KEY => {
                        Err("the crossbar is locked")
                    }
                    _ => Ok(mailbox.access_crossbar(offset, access)),
                }
            } else if address == mailbox.placement.crossbar_lock {
                Ok(access.apply(&mut blocks.crossbar_lock))
            } else {
                continue;
            };
            mailbox.update_interrupts(core, &self.host);
            return Some(reply);
        }
        if let Some(ipc) = &mut blocks.ipc {
            if let Some(offset) = within(ipc.placement.registers()) {
                return Some(ipc.access(offset, access, &self.signals, &self.host));
            }
            if let Some(offset) = within(ipc.placement.kick_registers()) {
                return Some(Ok(access.apply(&mut ipc.kick[offset as usize / 4])));
            }
        }
        let locks = blocks.locks.as_mut()?;
        Some(locks.access(within(locks.placement.registers())?, access))
    }
}
