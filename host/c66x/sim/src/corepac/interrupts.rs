//! The interrupt controller, which maps 128 events to twelve interrupts and one exception.

use crate::soc::{Access, NO_SUCH_REGISTER, Reply};

// Each of these is four words, a bit for each event.
const FLAGS: u32 = 0x00;
const SET: u32 = 0x20;
const CLEAR: u32 = 0x40;
const MASK: u32 = 0x80;
const MASKED_FLAGS: u32 = 0xa0;
const EXCEPTION_MASK: u32 = 0xc0;
const EXCEPTION_FLAGS: u32 = 0xe0;
/// A byte for each interrupt, of which the first four are not selectable.
const SELECTORS: u32 = 0x100;

/// Events 0 to 3 each combine the unmasked events of one word.
const COMBINED: u128 = 0xf;
const FIRST_SELECTABLE: usize = 4;

pub(crate) struct InterruptController {
    flags: u128,
    mask: u128,
    exception_mask: u128,
    selectors: [u8; 16],
    /// The combined events that are high.
    combined: u128,
    exception_is_high: bool,
    output: Requests,
}

/// What the controller asks of the CPU.
#[derive(Default)]
pub(crate) struct Requests {
    /// Bits of IFR.
    pub interrupts: u32,
    pub exception: bool,
}

impl InterruptController {
    pub fn new() -> Self {
        Self {
            flags: 0,
            mask: COMBINED,
            exception_mask: u128::MAX,
            selectors: std::array::from_fn(|interrupt| interrupt as u8),
            combined: 0,
            exception_is_high: false,
            output: Requests::default(),
        }
    }

    pub fn take_requests(&mut self) -> Requests {
        std::mem::take(&mut self.output)
    }

    /// Flags these events, and passes on every output that rises.
    pub fn raise(&mut self, events: u128) {
        self.flags |= events & !COMBINED;
        let unmasked = self.flags & !self.mask;
        let combined = (0..4).fold(0, |bits, word| {
            bits | u128::from((unmasked >> (32 * word)) as u32 != 0) << word
        });
        let pulses = events & !COMBINED | combined & !self.combined;
        self.combined = combined;
        for (interrupt, event) in self.selectors.iter().enumerate().skip(FIRST_SELECTABLE) {
            self.output.interrupts |= (pulses >> (event % 128) & 1) as u32 * (1 << interrupt);
        }
        let exception = self.flags & !self.exception_mask != 0;
        self.output.exception |= exception && !self.exception_is_high;
        self.exception_is_high = exception;
    }

    pub fn access(&mut self, offset: u32, access: Access) -> Reply {
        let (register, word) = (offset & !0xf, offset % 16 / 4);
        let read = |bits: u128| Ok((bits >> (32 * word)) as u32);
        let place = |value: u32| u128::from(value) << (32 * word);
        let replace = |bits: u128, value| bits & !place(u32::MAX) | place(value);
        let mut events = 0;
        match (register, access) {
            (FLAGS, Access::Read) => return read(self.flags),
            (MASK, Access::Read) => return read(self.mask),
            (MASKED_FLAGS, Access::Read) => return read(self.flags & !self.mask),
            (EXCEPTION_MASK, Access::Read) => return read(self.exception_mask),
            (EXCEPTION_FLAGS, Access::Read) => return read(self.flags & !self.exception_mask),
            (SELECTORS, Access::Read) if word > 0 => {
                return read(u128::from_le_bytes(self.selectors));
            }
            (SET, Access::Write(bits)) => events = place(bits),
            (CLEAR, Access::Write(bits)) => {
                self.flags &= !place(bits);
                // Events that are still flagged interrupt again.
                self.combined &= !(1 << word);
                self.exception_is_high = false;
            }
            (MASK, Access::Write(bits)) => self.mask = replace(self.mask, bits) | COMBINED,
            (EXCEPTION_MASK, Access::Write(bits)) => {
                self.exception_mask = replace(self.exception_mask, bits) | COMBINED;
            }
            (SELECTORS, Access::Write(bytes)) if word > 0 => {
                self.selectors = replace(u128::from_le_bytes(self.selectors), bytes).to_le_bytes();
            }
            _ => return Err(NO_SUCH_REGISTER),
        }
        self.raise(events);
        Ok(0)
    }
}
