use std::fmt;
use std::hash::{Hash, Hasher};

use crate::slot::{Context, Field, Slot};
use crate::{Condition, Instruction, Mnemonic, Operand, Place, Register, Side, UnitKind};

/// The outside evidence for a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// GNU binutils has the same encoding and timing, and `objdump` decodes it alike.
    Binutils,
    /// TI's DSPLIB runs it in routines that give the right answers on our simulator.
    Dsplib,
    /// It occurs in SYS/BIOS or another library that TI's tools built, which we have not run.
    TiObjects,
    /// Only other projects' readings of TI's manual list it. Generated code must not use it.
    Unconfirmed,
}

/// When an instruction reads and writes, in cycles after the one in which it issues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// Until the result can be read, or a branch's target runs.
    pub latency: u8,
    /// Whether the high word of the result comes a cycle after the low one.
    pub staggered: bool,
    /// For how long the unit accepts nothing else, even if the condition is false.
    pub unit_cycles: u8,
    /// For the low and high words of the first two operands, bit `n` is a read in cycle `n`.
    pub reads: [[u8; 2]; 2],
}

impl Timing {
    /// Reads everything at once, and can issue in every cycle.
    pub(crate) const fn pipelined(latency: u8) -> Self {
        Self {
            latency,
            staggered: false,
            unit_cycles: 1,
            reads: [[1; 2]; 2],
        }
    }

    pub(crate) const fn staggered(mut self) -> Self {
        self.staggered = true;
        self
    }

    pub(crate) const fn holding_unit(mut self, cycles: u8, reads: [[u8; 2]; 2]) -> Self {
        (self.unit_cycles, self.reads) = (cycles, reads);
        self
    }

    /// The last cycle in which it reads an operand.
    pub const fn last_read(&self) -> u8 {
        let [[a, b], [c, d]] = self.reads;
        (a | b | c | d).ilog2() as u8
    }
}

/// Where a form keeps its condition.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Predicate {
    Never,
    /// The top four bits hold any condition, or none.
    Optional,
    /// Always tests A0 or B0.
    RegisterZero {
        side: Field,
        if_zero: Field,
    },
}

impl Predicate {
    const REGISTER: Field = Field(&[(29, 3)]);
    const IF_ZERO: Field = Field(&[(28, 1)]);

    fn mask(self) -> u32 {
        match self {
            Self::Never => 0,
            Self::Optional => Self::REGISTER.mask() | Self::IF_ZERO.mask(),
            Self::RegisterZero { side, if_zero } => side.mask() | if_zero.mask(),
        }
    }

    /// The outer `None` is a reserved code.
    fn decode(self, code: u32) -> Option<Option<Condition>> {
        let (register, if_zero) = match self {
            Self::Never => return Some(None),
            Self::Optional if code & self.mask() == 0 => return Some(None),
            Self::Optional => {
                let index = Self::REGISTER.get(code).checked_sub(1)?;
                (*Condition::REGISTERS.get(index as usize)?, Self::IF_ZERO)
            }
            Self::RegisterZero { side, if_zero } => {
                (Register::new(Side::from_bit(side.get(code)), 0), if_zero)
            }
        };
        let if_zero = if_zero.get(code) == 1;
        Some(Some(Condition { register, if_zero }))
    }

    fn encode(self, Condition { register, if_zero }: Condition) -> Option<u32> {
        match self {
            Self::Never => None,
            Self::Optional => {
                let index = Condition::REGISTERS.iter().position(|&r| r == register)?;
                Some(Self::REGISTER.put(index as u32 + 1) | Self::IF_ZERO.put(if_zero.into()))
            }
            Self::RegisterZero { side, if_zero: bit } => {
                Some(side.put(register.side() as u32) | bit.put(if_zero.into()))
            }
        }
    }
}

/// The bits of a form other than its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Encoding {
    pub unit: Option<UnitKind>,
    pub compact: bool,
    /// The value of every bit that is in no field.
    pub opcode: u32,
    /// Empty where the side is always `default_side`.
    pub side: Field,
    pub default_side: Side,
    pub predicate: Predicate,
    /// A mask, and the value that those bits of the fetch packet's header must have.
    pub header: (u32, u32),
    /// The first operand is a pair whose odd register goes in `src2` and even one in `src1`.
    /// Older tools leave `src1` zero.
    pub spells_out_pair: bool,
    pub source: Source,
}

/// One encoding of an operation.
pub struct Form {
    pub mnemonic: Mnemonic,
    pub timing: Timing,
    pub(crate) slots: &'static [Slot],
    pub(crate) encoding: Encoding,
    /// The bits that must equal the opcode.
    mask: u32,
}

const PARALLEL_BIT: u32 = 1;
const SPELT_OUT_PAIR: Field = Field(&[(13, 6)]);

impl Form {
    pub(crate) fn new(
        mnemonic: Mnemonic,
        slots: &'static [Slot],
        timing: Timing,
        encoding: Encoding,
    ) -> Self {
        let mut free = encoding.side.mask() | encoding.predicate.mask();
        free |= slots.iter().fold(0, |mask, slot| mask | slot.mask());
        if !encoding.compact {
            free |= PARALLEL_BIT;
        }
        if encoding.spells_out_pair {
            free |= SPELT_OUT_PAIR.mask();
        }
        Self {
            mnemonic,
            timing,
            slots,
            encoding,
            mask: !free,
        }
    }

    /// `None` for instructions such as `nop`, which need no unit.
    pub fn unit(&self) -> Option<UnitKind> {
        self.encoding.unit
    }

    /// Whether it takes 16 bits, which needs a fetch packet with a header.
    pub fn is_compact(&self) -> bool {
        self.encoding.compact
    }

    pub fn can_be_conditional(&self) -> bool {
        !matches!(self.encoding.predicate, Predicate::Never)
    }

    pub fn source(&self) -> Source {
        self.encoding.source
    }

    /// The code that has this form's opcode, and `free_bits` in every other place.
    pub fn code_with(&self, free_bits: u32) -> u32 {
        self.encoding.opcode | free_bits & !self.mask
    }

    fn context(&self, side: Side, place: Place) -> Context {
        Context {
            side,
            place,
            element_bytes: self.mnemonic.access_bytes().unwrap_or(1),
        }
    }

    /// The instruction that `code` is, if it has this form.
    #[inline]
    pub fn decode(&'static self, code: u32, place: Place) -> Option<Instruction> {
        (code & self.mask == self.encoding.opcode).then(|| self.decode_fields(code, place))?
    }

    fn decode_fields(&'static self, code: u32, place: Place) -> Option<Instruction> {
        let encoding = &self.encoding;
        let (header_mask, header_bits) = encoding.header;
        if encoding.compact && place.header?.0 & header_mask != header_bits {
            return None;
        }
        let side = Side::from_bit(encoding.default_side as u32 | encoding.side.get(code));
        let context = self.context(side, place);
        let operands = self.slots.iter().map(|slot| slot.decode(code, context));
        Some(Instruction {
            form: self,
            side,
            condition: encoding.predicate.decode(code)?,
            operands: operands.collect::<Option<_>>()?,
        })
    }

    /// The code of an instruction in this form, whichever form it has now, if it fits.
    pub(crate) fn encode(&'static self, instruction: &Instruction, place: Place) -> Option<u32> {
        let encoding = &self.encoding;
        let context = self.context(instruction.side, place);
        let mut code = encoding.opcode | encoding.side.put(instruction.side as u32);
        if let Some(condition) = instruction.condition {
            code |= encoding.predicate.encode(condition)?;
        }
        for (slot, &operand) in self.slots.iter().zip(&instruction.operands) {
            code |= slot.encode(operand, context)?;
        }
        if let (true, Some(Operand::Pair(even))) =
            (encoding.spells_out_pair, instruction.operands.first())
        {
            code |= SPELT_OUT_PAIR.put(1 << 5 | u32::from(even.number()));
        }
        let decoded = self.decode(code, place)?;
        let fits = decoded.side == instruction.side
            && decoded.condition == instruction.condition
            && decoded.operands == instruction.operands;
        fits.then_some(code)
    }
}

/// Each form exists once, in the table.
impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Form {}

impl Hash for Form {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.mnemonic)?;
        if let Some(unit) = self.unit() {
            write!(f, ".{unit:?}")?;
        }
        write!(f, " ({:#x})", self.encoding.opcode)
    }
}
