//! Linux's part, for firmware that is made for remoteproc: it loads the image, gives it what its
//! resource table asks for, and drives its rpmsg device.

mod bells;
mod table;
mod virtqueue;

use std::collections::VecDeque;

use sidecore_board::{Board, Region, SharedMemory};
use sidecore_c66x_isa::Address;

pub use self::bells::{Bells, Word};
use self::table::Table;
use self::virtqueue::{BUFFER_BYTES, Virtqueue, get, put};
use crate::{Cluster, CoreId, Error, Executable, Ram, Soc};

const ENTRY_ALIGNMENT: u32 = 1024;
const HEADER_BYTES: u32 = 16;
const NAME_SERVICE: u32 = 53;
/// The device's status once its driver is ready, and its two rings.
const READY: [u8; 2] = [7, 2];
/// Far more than any firmware takes to announce its service.
const BOOT_CYCLES: u64 = 10_000_000;

/// What a core has sent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Message {
        to: u32,
        payload: Vec<u8>,
    },
    /// Any word that is neither a kick nor a crash.
    Word(Word),
    /// With the simulator's account of the fault, and the firmware's.
    Crashed(String),
}

pub struct Linux {
    pub cluster: Cluster,
    bells: Bells,
    trace: Option<Region>,
    cmem: Region,
    devices: Vec<Rpmsg>,
}

struct Rpmsg {
    incoming: Virtqueue,
    outgoing: Virtqueue,
    /// Descriptors of `outgoing` that the core does not hold.
    spare: VecDeque<u32>,
    /// The name and address that the core has announced.
    service: Option<(String, u32)>,
}

impl Linux {
    /// Boots each core in turn, until it has announced a service and gone to sleep. `shared` takes
    /// the place of the board's `linux.cmem`, and if it is longer, then of `linux.on_chip`.
    pub fn boot(board: &Board, image: &[u8], shared: Ram) -> Result<Self, Error> {
        let incomplete = Error::Incomplete {
            board: board.name.clone(),
            section: "linux",
        };
        let (linux, image) = (
            board.linux.as_ref().ok_or(incomplete)?,
            Executable::parse(image)?,
        );
        let table = Table::read(&image)?;
        if !image.entry().0.is_multiple_of(ENTRY_ALIGNMENT) {
            return Err(Error::Refused("its entry is not aligned to 1 KiB"));
        }
        let mut soc = match (linux.code, table.memories.is_empty()) {
            (Some(_), _) => Soc::new(&behind_iommu(board, &table)?)?,
            (None, true) => Soc::new(board)?,
            (None, false) => return Err(Error::Refused("it needs an IOMMU")),
        };
        let (cmem, rest) = shared.split(linux.cmem.size as usize);
        soc.attach(Address(linux.cmem.base), cmem)?;
        if let Some(on_chip) = linux.on_chip.filter(|_| rest.bytes() > 0) {
            soc.attach(Address(on_chip.base), rest)?;
        }
        let mut this = Self {
            cluster: Cluster::new(soc)?,
            bells: Bells::new(board),
            trace: table.trace,
            cmem: linux.cmem,
            devices: Vec::new(),
        };
        for core in this.cluster.ids() {
            let start = match (linux.pools.get(usize::from(core.0)), this.devices.last()) {
                (None, Some(last)) => last.outgoing.end(),
                (pool, _) => Address(pool.unwrap_or(&linux.pools[0]).base),
            };
            this.cluster.core(core).copy_in(&image)?;
            this.bells
                .send(this.cluster.soc(), core, Word::ECHO_REQUEST);
            this.cluster.start(core, image.entry(), image.symbols());
            // The core runs before its rings exist.
            this.settle()?;
            this.add_device(core, &table, start, linux.physical_offset)?;
            this.settle()?;
            this.service(core)
                .ok_or(Error::Refused("it announces no service"))?;
        }
        Ok(this)
    }

    fn add_device(
        &mut self,
        core: CoreId,
        table: &Table,
        start: Address,
        offset: u64,
    ) -> Result<(), Error> {
        let soc = self.cluster.soc();
        let mut incoming = Virtqueue::new(table.rings[0], start);
        let outgoing = Virtqueue::new(table.rings[1], incoming.end());
        soc.locate(start, (outgoing.end().0 - start.0) as usize)?;
        incoming.describe(soc, offset, true);
        outgoing.describe(soc, offset, false);
        for descriptor in incoming.descriptors() {
            incoming.offer(soc, descriptor);
        }
        let memory = self.cluster.core(core);
        for (entry, queue) in table.rings.iter().zip([&incoming, &outgoing]) {
            memory.write_memory(entry.place, &queue.start.0.to_le_bytes())?;
        }
        memory.write_memory(table.status, &READY)?;
        self.bells.send(soc, core, Word::RINGS[0]);
        self.devices.push(Rpmsg {
            spare: outgoing.descriptors().collect(),
            incoming,
            outgoing,
            service: None,
        });
        Ok(())
    }

    fn settle(&mut self) -> Result<(), Error> {
        let (limit, mut notices) = (self.cluster.now() + BOOT_CYCLES, Vec::new());
        while self.run(Cluster::STEP, &mut notices) {
            if let Some((_, Notice::Crashed(reason))) = notices.pop() {
                return Err(Error::Crashed(reason));
            } else if self.cluster.now() > limit {
                return Err(Error::Refused("it never goes to sleep"));
            }
        }
        Ok(())
    }

    /// The name and address of the service that a core has announced.
    pub fn service(&self, core: CoreId) -> Option<&(String, u32)> {
        self.devices[usize::from(core.0)].service.as_ref()
    }

    pub fn send_word(&mut self, core: CoreId, word: Word) {
        self.bells.send(self.cluster.soc(), core, word);
    }

    /// Sends a message to a core's service. Fails if the core has every buffer.
    pub fn send(&mut self, core: CoreId, from: u32, payload: &[u8]) -> bool {
        assert!(payload.len() <= (BUFFER_BYTES - HEADER_BYTES) as usize);
        let (soc, device) = (self.cluster.soc(), &mut self.devices[usize::from(core.0)]);
        device
            .spare
            .extend(std::iter::from_fn(|| device.outgoing.take(soc)));
        let (Some(descriptor), Some((_, to))) = (device.spare.pop_front(), &device.service) else {
            return false;
        };
        let buffer = device.outgoing.buffer(descriptor);
        put(soc, buffer, &[from, *to, 0, payload.len() as u32]);
        put(soc, buffer + HEADER_BYTES, payload);
        if device.outgoing.offer(soc, descriptor) {
            self.bells.send(soc, core, Word::RINGS[1]);
        }
        true
    }

    /// As [`Cluster::run`]. What the cores send meanwhile is added to `notices`.
    pub fn run(&mut self, cycles: u64, notices: &mut Vec<(CoreId, Notice)>) -> bool {
        let is_awake = self.cluster.run(cycles);
        for (core, word) in self.bells.receive(self.cluster.soc()) {
            match word {
                Word(0) => self.receive(core, notices),
                Word(1) => {}
                Word::CRASH => notices.push((core, self.crash(core))),
                _ => notices.push((core, Notice::Word(word))),
            }
        }
        let stuck = self
            .cluster
            .ids()
            .filter(|&core| self.cluster.is_stuck(core));
        notices.extend(stuck.map(|core| (core, self.crash(core))));
        is_awake
    }

    fn receive(&mut self, core: CoreId, notices: &mut Vec<(CoreId, Notice)>) {
        let (soc, Some(device)) = (
            self.cluster.soc(),
            self.devices.get_mut(usize::from(core.0)),
        ) else {
            return;
        };
        while let Some(descriptor) = device.incoming.take(soc) {
            let buffer = device.incoming.buffer(descriptor);
            let [_, to, _, length]: [u32; 4] = get(soc, buffer);
            let bytes: [u8; (BUFFER_BYTES - HEADER_BYTES) as usize] =
                get(soc, buffer + HEADER_BYTES);
            let payload = bytes[..bytes.len().min(length as u16 as usize)].to_vec();
            match (to, payload.len()) {
                (NAME_SERVICE, 40) => {
                    device.service =
                        Some((text(&payload[..32]), get(soc, buffer + HEADER_BYTES + 32)));
                }
                _ => notices.push((core, Notice::Message { to, payload })),
            }
            if device.incoming.offer(soc, descriptor) {
                self.bells.send(soc, core, Word::RINGS[0]);
            }
        }
    }

    /// What debugfs shows as `trace0`.
    pub fn trace(&self, core: CoreId) -> String {
        let Region { base, size } = self.trace.unwrap_or(Region { base: 0, size: 0 });
        let mut bytes = vec![0; size.min(1 << 16) as usize];
        let read = self
            .cluster
            .core(core)
            .read_memory(Address(base), &mut bytes);
        read.map(|()| text(&bytes)).unwrap_or_default()
    }

    fn crash(&self, core: CoreId) -> Notice {
        let trace = self.trace(core);
        // The first line only says that the firmware is ready.
        let mut account = match trace.split_once('\n').map_or("", |(_, rest)| rest.trim()) {
            "" => format!("core {} stopped", core.0),
            reported => format!("core {} reports {reported}", core.0),
        };
        if let Some(mut fault) = self.cluster.fault(core).cloned() {
            // The firmware's symbols say nothing of code that was loaded later.
            let is_loaded = self.cmem.offset_of(fault.address.0).is_some();
            fault.symbol.take_if(|_| is_loaded);
            account += &format!(" ({fault})");
        }
        Notice::Crashed(account)
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&it| it == 0).next().unwrap_or_default()).into()
}

/// The board as its cores see it: of the memories, only what the table has had mapped.
fn behind_iommu(board: &Board, table: &Table) -> Result<Board, Error> {
    let mut mapped = table.memories.clone();
    mapped.sort_by_key(|it| it.base);
    if mapped
        .array_windows()
        .any(|[lower, upper]| lower.end() > upper.base.into())
    {
        return Err(Error::Refused("its mappings overlap"));
    }
    let mut board = board.clone();
    if let Some(map) = &mut board.memory {
        let part = |&Region { base, size }: &Region| {
            let whole = map
                .shared
                .iter()
                .find(|it| it.region().offset_of(base).is_some())?;
            Some(SharedMemory {
                base,
                size,
                ..whole.clone()
            })
        };
        map.shared = mapped.iter().filter_map(part).collect();
        map.l2_global.clear();
    }
    Ok(board)
}
