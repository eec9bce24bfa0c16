//! L1P, and behind it every execute packet that has been decoded.
//!
//! A packet is decoded again only when L1P refills with different bytes.

use std::collections::HashMap;
use std::ops::Range;

use sidecore_c66x_isa::{Address, FETCH_PACKET_BYTES, FetchPacket, Fetched};

use crate::Cause;
use crate::corepac::CorePac;
use crate::cpu::{Cpu, Exit};
use crate::fault::Violation;
use crate::packet::{Packet, Serial};

/// L1P is direct-mapped, and a line is a fetch packet.
const LINES: usize = 1024;
const STARTS_PER_LINE: usize = FETCH_PACKET_BYTES as usize / 2;
const MAX_PACKET_INSTRUCTIONS: usize = 8;
const NOT_DECODED: u32 = u32::MAX;

pub(crate) struct Code {
    lines: Vec<Option<(Address, FetchPacket)>>,
    /// For each half-word in L1P, the index of the packet that starts there.
    starts: Box<[u32; LINES * STARTS_PER_LINE]>,
    packets: Vec<Packet>,
    latest: Serial,
    origins: HashMap<Address, Origin>,
    /// By the address of each instruction, its latest decoding and its packet's address.
    listing: HashMap<Address, (Fetched, Address)>,
}

/// The bytes that a packet was decoded from.
struct Origin {
    index: u32,
    lines: Vec<(Address, FetchPacket)>,
}

fn line_index(address: Address) -> usize {
    (address.0 / FETCH_PACKET_BYTES) as usize % LINES
}

fn start_index(address: Address) -> usize {
    address.0 as usize / 2 % (LINES * STARTS_PER_LINE)
}

impl Code {
    pub fn new() -> Self {
        Self {
            lines: vec![None; LINES],
            starts: Box::new([NOT_DECODED; _]),
            packets: Vec::new(),
            latest: Serial::default(),
            origins: HashMap::new(),
            listing: HashMap::new(),
        }
    }

    /// The packet at `address`, if L1P holds all of it.
    #[inline(always)]
    pub fn cached(&self, address: Address) -> Option<&Packet> {
        let index = self.starts[start_index(address)];
        let packet = self.packets.get(index as usize)?;
        (packet.address == address).then_some(packet)
    }

    #[inline(always)]
    fn plain_index(&self, address: Address) -> Option<u32> {
        let packet = self.cached(address)?;
        packet.is_plain.then_some(self.starts[start_index(address)])
    }

    /// Runs until the deadline, or a packet that is not plain or not in L1P.
    #[inline]
    pub fn run_plain(&mut self, cpu: &mut Cpu) {
        while let Some(index) = self.plain_index(cpu.pc).filter(|_| cpu.now < cpu.deadline) {
            match cpu.run(&self.packets, index) {
                Exit::Branched(target) => cpu.pc = target,
                Exit::After(last) => {
                    cpu.pc = self.packets[last as usize].next;
                    let link = self.plain_index(cpu.pc).unwrap_or(Packet::NO_LINK);
                    self.packets[last as usize].link = link;
                }
            }
        }
    }

    /// Brings the packet at `address` into L1P.
    #[cold]
    pub fn fill(&mut self, address: Address, corepac: &mut CorePac) -> Result<(), Violation> {
        let index = match self.unchanged(address, corepac)? {
            Some(index) => index,
            None => self.decode(address, corepac)?,
        };
        self.starts[start_index(address)] = index;
        Ok(())
    }

    pub fn invalidate(&mut self, range: Range<u64>) {
        let range = range.start & !u64::from(FETCH_PACKET_BYTES - 1)..range.end;
        for index in 0..LINES {
            if self.lines[index].is_some_and(|(start, _)| range.contains(&start.0.into())) {
                self.evict(index);
            }
        }
    }

    pub fn instruction_at(&self, address: Address) -> Option<&Fetched> {
        self.listing.get(&address).map(|(fetched, _)| fetched)
    }

    /// The text of the execute packet that has an instruction at `address`.
    pub fn disassemble_packet(&self, address: Address) -> Vec<String> {
        let start = self.listing.get(&address).map(|(_, start)| *start);
        let first = start.and_then(|start| self.instruction_at(start));
        let next = |one: &&Fetched| self.instruction_at(one.next()).filter(|_| one.parallel);
        let codes = std::iter::successors(first, next);
        codes.map(Fetched::to_string).collect()
    }

    fn evict(&mut self, index: usize) {
        self.lines[index] = None;
        // A packet may run on from the line before, and be linked to from the one before that.
        for back in 0..3 {
            let first = (index + LINES - back) % LINES * STARTS_PER_LINE;
            for start in &mut self.starts[first..][..STARTS_PER_LINE] {
                if let Some(packet) = self.packets.get_mut(*start as usize) {
                    packet.link = Packet::NO_LINK;
                }
                if back < 2 {
                    *start = NOT_DECODED;
                }
            }
        }
    }

    fn line(&mut self, address: Address, corepac: &mut CorePac) -> Result<FetchPacket, Violation> {
        let (start, index) = (address.fetch_packet(), line_index(address));
        if let Some((_, line)) = self.lines[index].filter(|(held, _)| *held == start) {
            return Ok(line);
        }
        let line = corepac.fetch(start);
        let line = line.map_err(|error| Cause::Fetch(error).at(address))?;
        self.evict(index);
        self.lines[index] = Some((start, line));
        Ok(line)
    }

    /// The index of an earlier decoding that still holds.
    fn unchanged(
        &mut self,
        address: Address,
        corepac: &mut CorePac,
    ) -> Result<Option<u32>, Violation> {
        let Some(origin) = self.origins.get(&address) else {
            return Ok(None);
        };
        let index = origin.index;
        for (start, line) in origin.lines.clone() {
            if self.line(start, corepac)? != line {
                return Ok(None);
            }
        }
        Ok(Some(index))
    }

    fn decode(&mut self, address: Address, corepac: &mut CorePac) -> Result<u32, Violation> {
        let (mut codes, mut lines) = (Vec::<Fetched>::new(), Vec::new());
        while codes.last().is_none_or(|last| last.parallel) {
            if codes.len() == MAX_PACKET_INSTRUCTIONS {
                return Err(Cause::OverlongPacket.at(address));
            }
            let here = codes.last().map_or(address, Fetched::next);
            let line = self.line(here, corepac)?;
            lines.push((here.fetch_packet(), line));
            let code = line
                .fetch(here)
                .ok_or(Cause::NotAnInstruction(here).at(here))?;
            self.listing.insert(here, (code.clone(), address));
            codes.push(code);
        }
        lines.dedup();

        self.latest.0 += 1;
        let packet = Packet::new(&codes, self.latest)?;
        let index = match self.origins.get(&address) {
            Some(origin) => {
                self.packets[origin.index as usize] = packet;
                origin.index
            }
            None => {
                self.packets.push(packet);
                self.packets.len() as u32 - 1
            }
        };
        self.origins.insert(address, Origin { index, lines });
        Ok(index)
    }
}
