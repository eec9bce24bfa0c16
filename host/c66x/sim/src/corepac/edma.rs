//! A core's share of an EDMA3 controller.
//!
//! It makes one transfer at a time. Each takes its time, and only at the end of that is anything
//! read or written, so a program that does not wait for it gets the wrong data.

use std::collections::VecDeque;
use std::ops::Range;

use sidecore_board::{Edma as Placement, Region};
use sidecore_c66x_isa::Address;

use super::CorePac;
use crate::soc::{Access, NO_SUCH_REGISTER, Reply};
use crate::{BusError, Ram};

/// For each channel, the offset of its parameter set.
const CHANNEL_MAP: Range<u32> = 0x100..0x200;
const STATUS: u32 = 0x640;
const SETS: u32 = 0x4000;
// These have a bit for each channel, in two words.
const CLEAR_MISSED: u32 = 0x308;
const TRIGGER: u32 = 0x1010;
const CLEAR_SECONDARY: u32 = 0x1040;
const COMPLETED: u32 = 0x1068;
const CLEAR_COMPLETED: u32 = 0x1070;

const ACTIVE: u32 = 1 << 4;
const SET_BYTES: u32 = 32;
const NO_LINK: u32 = 0xffff;

// A set's options.
const WHOLE_FRAMES: u32 = 1 << 2;
const CODE: u32 = 0x3f << 12;
const REPORTS: u32 = 1 << 20;
const CHAINS: u32 = 1 << 22;

/// A transfer takes these, one more for each line, and one for every `BYTES_A_CYCLE`.
const LATENCY_CYCLES: u64 = 200;
const BYTES_A_CYCLE: u64 = 8;

const NOT_OURS: &str = "the board gives this EDMA channel or parameter set to someone else";

/// OPT, SRC, BCNT:ACNT, DST, DSTBIDX:SRCBIDX, BCNTRLD:LINK, DSTCIDX:SRCCIDX and CCNT.
type Set = [u32; 8];

const NULL_SET: Set = [0, 0, 0, 0, 0, NO_LINK, 0, 0];

pub(crate) struct Edma {
    pub placement: Placement,
    map: [u32; Placement::CHANNELS as usize],
    sets: Vec<Set>,
    /// Channels that have been triggered.
    queue: VecDeque<u32>,
    current: Option<Transfer>,
    completed: u64,
    /// The core's clock when the controller last caught up with it.
    seen: u64,
}

#[derive(Clone, Copy)]
struct Transfer {
    options: u32,
    bytes: u32,
    lines: u32,
    /// The first line's address and the pitch, of the source and of the destination.
    sides: [(u32, i16); 2],
    cycles_left: u64,
}

impl Edma {
    /// Parameter RAM holds anything at first.
    pub fn new(placement: Placement) -> Self {
        Self {
            placement,
            map: [0; _],
            sets: vec![[0xa5a5_a5a5; _]; Placement::SETS as usize],
            queue: VecDeque::new(),
            current: None,
            completed: 0,
            seen: 0,
        }
    }

    /// A reset of the core does not stop it, though that clock starts again.
    pub fn outlive_core(self) -> Self {
        Self { seen: 0, ..self }
    }

    pub fn access(&mut self, offset: u32, access: Access) -> Reply {
        if offset >= SETS {
            let word = (offset % SET_BYTES / 4) as usize;
            return Ok(access.apply(&mut self.set_at(offset - SETS)?[word]));
        } else if CHANNEL_MAP.contains(&offset) {
            let channel = self.channel((offset - CHANNEL_MAP.start) / 4)?;
            return Ok(access.apply(&mut self.map[channel as usize]));
        }
        let first = offset % 8 * 8;
        match (offset & !4, access) {
            (STATUS, Access::Read) if first == 0 => {
                let is_active = self.current.is_some() || !self.queue.is_empty();
                Ok(if is_active { ACTIVE } else { 0 })
            }
            (COMPLETED, Access::Read) => Ok((self.completed >> first) as u32),
            (
                register @ (TRIGGER | CLEAR_COMPLETED | CLEAR_MISSED | CLEAR_SECONDARY),
                Access::Write(bits),
            ) => {
                for bit in (0..32).filter(|it| bits >> it & 1 == 1) {
                    let channel = self.channel(first + bit)?;
                    match register {
                        TRIGGER => self.trigger(channel)?,
                        CLEAR_COMPLETED => self.completed &= !(1 << channel),
                        // What would set these stops the core instead.
                        _ => {}
                    }
                }
                Ok(0)
            }
            _ => Err(NO_SUCH_REGISTER),
        }
    }

    fn channel(&self, number: u32) -> Reply {
        let is_ours = self.placement.channels.numbers().contains(&number);
        is_ours.then_some(number).ok_or(NOT_OURS)
    }

    fn set_at(&mut self, offset: u32) -> Result<&mut Set, &'static str> {
        let number = offset / SET_BYTES;
        match self.placement.sets.numbers().contains(&number) {
            true => Ok(&mut self.sets[number as usize]),
            false => Err(NOT_OURS),
        }
    }

    fn trigger(&mut self, channel: u32) -> Result<(), &'static str> {
        if self.queue.contains(&channel) {
            return Err("this EDMA channel is already triggered, so the event would be missed");
        }
        self.queue.push_back(channel);
        Ok(())
    }

    /// Takes a transfer from a channel's set, and replaces that with the one that it links to.
    fn submit(&mut self, channel: u32) -> Result<Transfer, &'static str> {
        let place = self.map[channel as usize];
        let [options, from, counts, to, pitches, link, _, frames] = *self.set_at(place)?;
        let (bytes, lines, frames) = (counts & 0xffff, counts >> 16, frames & 0xffff);
        if counts == 0 && frames == 0 {
            return Err("a null parameter set was triggered, which blocks its EDMA channel");
        } else if options & !(CODE | REPORTS | CHAINS) != WHOLE_FRAMES || frames > 1 {
            return Err("the simulator's EDMA makes only AB-synchronised transfers of one frame");
        }
        *self.set_at(place)? = match link & 0xffff {
            NO_LINK => NULL_SET,
            link if link.is_multiple_of(SET_BYTES) => *self.set_at(link % SETS)?,
            _ => return Err("an EDMA link is not aligned to a parameter set"),
        };
        let lines = lines * frames;
        Ok(Transfer {
            options,
            bytes,
            lines,
            sides: [(from, pitches as i16), (to, (pitches >> 16) as i16)],
            cycles_left: LATENCY_CYCLES + u64::from(lines) * (1 + u64::from(bytes) / BYTES_A_CYCLE),
        })
    }

    /// The next transfer that is due by `now`, which counts as over.
    fn take_due(&mut self, now: u64) -> Result<Option<Transfer>, &'static str> {
        // The core looks in after every trigger, so one that finds the controller idle is new.
        if self.current.is_none() {
            self.seen = now;
            self.begin_next()?;
        }
        let Some(current) = &mut self.current else {
            return Ok(None);
        };
        let spent = current.cycles_left.min(now - self.seen);
        (current.cycles_left, self.seen) = (current.cycles_left - spent, self.seen + spent);
        let Some(done) = self.current.take_if(|it| it.cycles_left == 0) else {
            return Ok(None);
        };
        let code = (done.options & CODE) >> CODE.trailing_zeros();
        if done.options & REPORTS != 0 {
            self.completed |= 1 << self.channel(code)?;
        }
        if done.options & CHAINS != 0 {
            self.trigger(self.channel(code)?)?;
        }
        self.begin_next()?;
        Ok(Some(done))
    }

    fn begin_next(&mut self) -> Result<(), &'static str> {
        let next = self.queue.pop_front();
        self.current = next.map(|it| self.submit(it)).transpose()?;
        Ok(())
    }
}

impl CorePac {
    /// Lets the controller catch up with the core's clock. Returns the cycles until it next must.
    pub fn run_edma(&mut self, now: u64) -> Result<Option<u64>, BusError> {
        while let Some(edma) = &mut self.edma {
            let placement = edma.placement;
            let refused = |reason| BusError::Refused(Address(placement.base), reason);
            let Some(transfer) = edma.take_due(now).map_err(refused)? else {
                return Ok(edma.current.map(|it| it.cycles_left));
            };
            let mut data = vec![0; transfer.bytes as usize];
            for line in (0..transfer.lines).filter(|_| transfer.bytes != 0) {
                let [from, to] = transfer.sides.map(|(first, pitch)| {
                    let address = first.wrapping_add_signed(line as i32 * i32::from(pitch));
                    self.seen_by_edma(placement, address, transfer.bytes)
                });
                let ((source, from), (destination, to)) = (from?, to?);
                source.read(from, &mut data);
                destination.write(to, &data);
            }
        }
        Ok(None)
    }

    /// It passes every cache by, and knows nothing of the core's own addresses.
    fn seen_by_edma(
        &self,
        placement: Placement,
        address: u32,
        bytes: u32,
    ) -> Result<(&Ram, usize), BusError> {
        let local = (address.wrapping_sub(placement.l2)).wrapping_add(self.sram_region.base);
        let within = |region: Region| {
            let offset = region
                .offset_of(local)
                .filter(|it| bytes <= region.size - it);
            offset.map(|it| it as usize)
        };
        let own = || {
            let in_l2 = within(self.sram_region).map(|it| (&self.sram, it));
            in_l2.or_else(|| within(self.l1d_sram_region).map(|it| (&self.l1d_sram, it)))
        };
        let found = match self.soc.map.l2.offset_of(local) {
            Some(_) => own(),
            None => own().or_else(|| self.soc.locate(Address(address), bytes as usize).ok()),
        };
        let reason = "EDMA finds no memory there, and needs the global address of L1D and L2";
        found.ok_or(BusError::Refused(Address(address), reason))
    }
}
