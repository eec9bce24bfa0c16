//! A SoC's memories and hardware blocks, at the addresses where its DSPs see them.

use serde::{Deserialize, Serialize};

use crate::{Board, Region};

/// The largest cache line of a C66x.
const LINE_BYTES: u32 = 128;
const L1D_BYTES: u32 = 32 << 10;
const EVENTS: std::ops::Range<u8> = 4..128;

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct MemoryMap {
    /// Each core's own L1D, as SRAM. Its cache comes off the top.
    pub l1d: Option<Region>,
    /// Each core's own L2. Whatever part serves as cache comes off the top.
    pub l2: Region,
    /// Where the rest of the SoC sees each core's L2.
    #[serde(default)]
    pub l2_global: Vec<u32>,
    pub shared: Vec<SharedMemory>,
}

#[derive(Clone, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct SharedMemory {
    pub name: String,
    pub base: u32,
    pub size: u32,
    /// Always cached in L1D and never in L2, as KeyStone's MSMC is.
    #[serde(default)]
    pub l1_only: bool,
}

impl SharedMemory {
    pub fn region(&self) -> Region {
        block(self.base, self.size)
    }
}

/// The base addresses of the register blocks inside each core.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct CorePac {
    pub interrupts: u32,
    /// Cache sizes, coherence operations and MARs.
    pub caches: u32,
    /// The extended memory controller, which has the prefetch buffer.
    pub xmc: u32,
}

impl CorePac {
    pub fn interrupt_registers(self) -> Region {
        block(self.interrupts, 0x200)
    }

    pub fn cache_registers(self) -> Region {
        block(self.caches, 0x8400)
    }

    pub fn xmc_registers(self) -> Region {
        block(self.xmc, 0x400)
    }
}

/// The OMAP mailbox between one core and Linux, and the way of its interrupt to the core.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Mailbox {
    pub base: u32,
    /// The FIFO that the core reads.
    pub inbox: u8,
    /// The FIFO that the core writes.
    pub outbox: u8,
    /// The FIFO by which the other core wakes this one. The firmware needs it.
    pub peer: Option<u8>,
    /// Which of the mailbox's interrupt lines goes to the core.
    pub user: u8,
    /// The core's array of 16-bit crossbar slots, the first of which feeds event 32.
    pub crossbar: u32,
    /// The register that unlocks the crossbar.
    pub crossbar_lock: u32,
    /// The number that selects the core's interrupt line in a slot.
    pub crossbar_source: u16,
}

impl Mailbox {
    pub const FIFOS: u8 = 12;
    pub const USERS: u8 = 4;
    pub const CROSSBAR_SLOTS: u32 = 64;

    pub fn registers(self) -> Region {
        block(self.base, 0x200)
    }

    pub fn crossbar_registers(self) -> Region {
        block(self.crossbar, 2 * Self::CROSSBAR_SLOTS)
    }
}

/// KeyStone's doorbells.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Ipc {
    /// IPCGR0. The host's register follows those of eight cores, and IPCAR0 is 0x40 further on.
    pub base: u32,
    /// KICK0, which with KICK1 after it unlocks the block.
    pub kick: u32,
    /// The event that a core gets.
    pub event: u8,
}

impl Ipc {
    pub fn registers(self) -> Region {
        block(self.base, 0x64)
    }

    pub fn kick_registers(self) -> Region {
        block(self.kick, 8)
    }
}

/// Hardware locks, a word each.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(deny_unknown_fields)]
pub struct Locks {
    pub kind: LockKind,
    pub base: u32,
    pub count: u16,
}

impl Locks {
    pub fn registers(self) -> Region {
        block(self.base, 4 * u32::from(self.count))
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum LockKind {
    /// A read of 0 takes it, and a write of 0 releases it.
    Spinlock,
    /// The same with 1.
    Semaphore,
}

fn block(base: u32, size: u32) -> Region {
    Region { base, size }
}

impl Board {
    pub(crate) fn memories(&self) -> Vec<(&str, Region)> {
        let Some(map) = &self.memory else {
            return Vec::new();
        };
        let global = |&base| ("l2_global", block(base, map.l2.size));
        let mut memories = vec![("l2", map.l2)];
        memories.extend(map.l1d.map(|it| ("l1d", it)));
        memories.extend(map.l2_global.iter().map(global));
        memories.extend(map.shared.iter().map(|one| (&*one.name, one.region())));
        memories
    }

    fn register_blocks(&self) -> Vec<(&str, Region)> {
        let mut blocks = Vec::new();
        if let Some(corepac) = self.corepac {
            blocks.push(("interrupts", corepac.interrupt_registers()));
            blocks.push(("caches", corepac.cache_registers()));
            blocks.push(("xmc", corepac.xmc_registers()));
        }
        for mailbox in &self.mailboxes {
            blocks.push(("mailbox", mailbox.registers()));
            blocks.push(("crossbar", mailbox.crossbar_registers()));
        }
        blocks.extend(self.ipc.map(|ipc| ("ipc", ipc.registers())));
        blocks.extend(self.ipc.map(|ipc| ("kick", ipc.kick_registers())));
        blocks.extend(self.locks.map(|locks| ("locks", locks.registers())));
        // Cores may share a controller, or each see its own in the same place.
        for controller in self.edma.iter().map(|it| ("edma", it.registers())) {
            if !blocks.contains(&controller) {
                blocks.push(controller);
            }
        }
        blocks
    }

    pub(crate) fn check_map(&self) -> Result<(), String> {
        let mut placed = Vec::new();
        for (regions, unit) in [(self.memories(), LINE_BYTES), (self.register_blocks(), 4)] {
            for (name, region) in regions {
                if region.size == 0 || !(region.base | region.size).is_multiple_of(unit) {
                    return Err(format!(
                        "`{name}` must consist of aligned {unit}-byte units"
                    ));
                }
                if region.end() > 1 << 32 {
                    return Err(format!("`{name}` must end within 4 GiB"));
                }
                placed.push((name, region));
            }
        }
        placed.sort_by_key(|(_, region)| region.base);
        for [(first, lower), (second, upper)] in placed.array_windows() {
            if lower.end() > upper.base.into() {
                return Err(format!("`{first}` overlaps `{second}`"));
            }
        }
        let l1d = self.memory.as_ref().and_then(|it| it.l1d);
        if l1d.is_some_and(|it| it.size != L1D_BYTES) {
            return Err("`memory.l1d` must have 32 KiB".into());
        }
        for mailbox in &self.mailboxes {
            let last_fifo = mailbox
                .inbox
                .max(mailbox.outbox)
                .max(mailbox.peer.unwrap_or(0));
            if last_fifo >= Mailbox::FIFOS || mailbox.user >= Mailbox::USERS {
                return Err("a mailbox's FIFOs go from 0 to 11, and its users from 0 to 3".into());
            }
        }
        match self.ipc {
            Some(ipc) if !EVENTS.contains(&ipc.event) => {
                Err("`ipc.event` must be from 4 to 127".into())
            }
            _ => Ok(()),
        }
    }
}
