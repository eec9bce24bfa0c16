//! Fetch packets: eight words, of which the last may be a header for 16-bit instructions.

use crate::{Address, Instruction};

pub const FETCH_PACKET_BYTES: u32 = 32;
const HEADER_OFFSET: u32 = 28;

/// The last word of a fetch packet that holds compact instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u32);

impl Header {
    /// The top four bits of every header. No instruction has them.
    pub const MARK: u32 = 0xe000_0000;
    /// Seven bits, set for each word that holds two compact instructions.
    pub const LAYOUT: u32 = 0x7f << 21;
    /// Four cycles of `nop` follow every load.
    pub const PROTECTED_LOADS: u32 = 1 << 20;
    pub const HIGH_REGISTERS: u32 = 1 << 19;
    /// Three bits that choose the sizes of compact loads and stores.
    pub const DATA_SIZES: u32 = 7 << 16;
    /// Some compact codes of the S units are branches.
    pub const BRANCHES: u32 = 1 << 15;
    pub const SATURATES: u32 = 1 << 14;

    pub(crate) fn uses_high_registers(self) -> bool {
        self.0 & Self::HIGH_REGISTERS != 0
    }

    fn is_compact_at(self, offset: u32) -> bool {
        (self.0 & Self::LAYOUT) >> (21 + offset / 4) & 1 == 1
    }
}

/// Where an instruction is, as far as that decides its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub address: Address,
    pub header: Option<Header>,
}

impl From<Address> for Place {
    /// A place in a fetch packet that has no header.
    fn from(address: Address) -> Self {
        let header = None;
        Self { address, header }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FetchPacket(pub [u8; FETCH_PACKET_BYTES as usize]);

/// A code out of a fetch packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fetched {
    pub place: Place,
    pub code: u32,
    pub compact: bool,
    /// Whether the next instruction belongs to the same execute packet.
    pub parallel: bool,
    /// `None` for an unknown opcode.
    pub instruction: Option<Instruction>,
}

impl FetchPacket {
    fn word(&self, offset: u32) -> u32 {
        u32::from_le_bytes(self.0.as_chunks().0[offset as usize / 4])
    }

    pub fn header(&self) -> Option<Header> {
        let last = self.word(HEADER_OFFSET);
        (last >> 28 == Header::MARK >> 28).then_some(Header(last))
    }

    /// The code at `address` in this packet. `None` if no instruction can start there.
    pub fn fetch(&self, address: Address) -> Option<Fetched> {
        let offset = address.0 % FETCH_PACKET_BYTES;
        let (header, word) = (self.header(), self.word(offset));
        let place = Place { address, header };
        let (code, compact, parallel) = match header {
            Some(_) if offset >= HEADER_OFFSET => return None,
            Some(header) if header.is_compact_at(offset) && offset.is_multiple_of(2) => {
                let half = word >> (offset % 4 * 8) & 0xffff;
                (half, true, header.0 >> (offset / 2))
            }
            _ if offset.is_multiple_of(4) => (word, false, word),
            _ => return None,
        };
        Some(Fetched {
            place,
            code,
            compact,
            parallel: parallel & 1 == 1,
            instruction: match compact {
                true => Instruction::decode_compact(code as u16, place),
                false => Instruction::decode(code, place),
            },
        })
    }

    /// Every code in the packet, which lies at `start`.
    pub fn codes(self, start: Address) -> impl Iterator<Item = Fetched> {
        let offsets = (0..FETCH_PACKET_BYTES).step_by(2);
        offsets.filter_map(move |offset| self.fetch(start + offset))
    }
}

impl Fetched {
    /// Where the next instruction starts, past any header.
    pub fn next(&self) -> Address {
        let next = self.place.address + if self.compact { 2 } else { 4 };
        match self.place.header {
            Some(_) if next.0 % FETCH_PACKET_BYTES == HEADER_OFFSET => next + 4,
            _ => next,
        }
    }

    /// The cycles of `nop` that follow its execute packet, those of a protected load included.
    pub fn nop_cycles(&self) -> u8 {
        let header = self.place.header.map_or(0, |header| header.0);
        match &self.instruction {
            Some(load) if load.mnemonic().is_load() && header & Header::PROTECTED_LOADS != 0 => 4,
            Some(instruction) => instruction.nop_cycles(),
            None => 0,
        }
    }
}
