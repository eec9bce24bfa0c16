//! How operands sit in the bits of an instruction.
//!
//! Encoding checks nothing. A form tells whether operands fit by decoding what it has encoded.

use strum::IntoEnumIterator;

use crate::{
    ControlRegister, FetchDelay, Header, Indexing, MemoryOperand, Offset, Operand, Place, Register,
    Side, UnitSet,
};

/// A number spread over runs of bits, each `(lowest bit, width)`, its least significant run first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field(pub &'static [(u8, u8)]);

impl Field {
    /// Takes no bits and reads as zero.
    pub const NONE: Self = Self(&[]);

    pub fn get(self, code: u32) -> u32 {
        self.0.iter().rev().fold(0, |value, &(lowest, width)| {
            value << width | code >> lowest & ((1 << width) - 1)
        })
    }

    fn get_signed(self, code: u32) -> i32 {
        let spare = 32 - self.mask().count_ones();
        (self.get(code) << spare).cast_signed() >> spare
    }

    pub fn put(self, mut value: u32) -> u32 {
        self.0.iter().fold(0, |code, &(lowest, width)| {
            let run = value & ((1 << width) - 1);
            value >>= width;
            code | run << lowest
        })
    }

    pub fn mask(self) -> u32 {
        self.put(u32::MAX)
    }
}

/// Which register file an operand is in.
#[derive(Clone, Copy, Debug)]
pub(crate) enum File {
    /// The unit's own.
    Own,
    /// Either; the x bit selects the cross path.
    Cross,
    /// The one that this bit names. The value travels by that file's load and store path.
    Data(Field),
    B,
}

const CROSS_BIT: Field = Field(&[(12, 1)]);

#[derive(Clone, Copy, Debug)]
pub(crate) struct RegisterSlot {
    pub field: Field,
    pub file: File,
    pub words: u8,
    /// The register's number is `first + field * step`.
    pub first: u8,
    pub step: u8,
    /// Whether a fetch packet's header can move it up by 16.
    pub banked: bool,
    pub reads: bool,
    pub writes: bool,
}

impl RegisterSlot {
    fn bank(&self, place: Place) -> u8 {
        let high = self.banked && place.header.is_some_and(Header::uses_high_registers);
        if high { 16 } else { 0 }
    }

    fn mask(&self) -> u32 {
        self.field.mask()
            | match self.file {
                File::Own | File::B => 0,
                File::Cross => CROSS_BIT.mask(),
                File::Data(bit) => bit.mask(),
            }
    }

    fn decode(&self, code: u32, side: Side, place: Place) -> Register {
        let side = match self.file {
            File::Own => side,
            File::Cross => Side::from_bit(side as u32 ^ CROSS_BIT.get(code)),
            File::Data(bit) => Side::from_bit(bit.get(code)),
            File::B => Side::B,
        };
        let number = self.first + self.field.get(code) as u8 * self.step;
        Register::new(side, number + self.bank(place))
    }

    fn encode(&self, register: Register, side: Side) -> u32 {
        let number = register.number().wrapping_sub(self.first) / self.step;
        self.field.put(number.into())
            | match self.file {
                File::Own | File::B => 0,
                File::Cross => CROSS_BIT.put((register.side() != side).into()),
                File::Data(bit) => bit.put(register.side() as u32),
            }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Coding {
    Signed,
    /// Counts up from `least`; codes beyond `most` are reserved.
    Range {
        least: i32,
        most: i32,
    },
    UpperHalf,
    /// The field is an index into these.
    Choice(&'static [i32]),
}

/// What a branch's displacement counts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stride {
    Words,
    /// Half-words in a fetch packet that has a header, else words.
    Instructions,
    ForwardHalfWords,
}

impl Stride {
    fn bytes(self, place: Place) -> i32 {
        match (self, place.header) {
            (Self::Words, _) | (Self::Instructions, None) => 4,
            _ => 2,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Scaling {
    Elements,
    /// `ldndw` and `stndw` show their unit: elements if the bit, ORed with the constant, is set.
    Explicit(Field, bool),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct MemorySlot {
    pub base: RegisterSlot,
    /// Read as a register or as a constant, as the mode says.
    pub offset: RegisterSlot,
    pub least_offset: u32,
    pub scaling: Scaling,
    /// ORed together, these give the mode.
    pub mode_field: Field,
    pub mode: u32,
}

/// The bits of an addressing mode.
pub(crate) mod mode {
    pub const ADDS: u32 = 1;
    pub const AFTERWARDS: u32 = 2;
    pub const BY_REGISTER: u32 = 4;
    pub const MODIFIES: u32 = 8;
}

impl MemorySlot {
    fn scale_bit(&self) -> Field {
        match self.scaling {
            Scaling::Elements => Field::NONE,
            Scaling::Explicit(bit, _) => bit,
        }
    }

    fn decode(&self, code: u32, context: Context) -> Option<MemoryOperand> {
        let Context { side, place, .. } = context;
        let has = |bit| (self.mode | self.mode_field.get(code)) & bit != 0;
        let count = self.offset.field.get(code) + self.least_offset;
        let (scaled, constant) = match self.scaling {
            Scaling::Elements => (has(mode::BY_REGISTER), count * context.element_bytes),
            Scaling::Explicit(bit, always) => (always || bit.get(code) == 1, count),
        };
        Some(MemoryOperand {
            base: self.base.decode(code, side, place),
            offset: match has(mode::BY_REGISTER) {
                true => Offset::Register(self.offset.decode(code, side, place)),
                false => Offset::Constant(constant),
            },
            scaled,
            subtracts: !has(mode::ADDS),
            indexing: match (has(mode::MODIFIES), has(mode::AFTERWARDS)) {
                (false, false) => Indexing::Offset,
                (true, false) => Indexing::Pre,
                (true, true) => Indexing::Post,
                (false, true) => return None,
            },
        })
    }

    fn encode(&self, memory: MemoryOperand, context: Context) -> u32 {
        let constant = |count: u32| self.offset.field.put(count.wrapping_sub(self.least_offset));
        let (offset, offset_mode) = match (memory.offset, self.scaling) {
            (Offset::Register(index), _) => {
                (self.offset.encode(index, context.side), mode::BY_REGISTER)
            }
            (Offset::Constant(bytes), Scaling::Elements) => {
                (constant(bytes / context.element_bytes), 0)
            }
            (Offset::Constant(count), Scaling::Explicit(..)) => (constant(count), 0),
        };
        let direction = if memory.subtracts { 0 } else { mode::ADDS };
        let indexing = match memory.indexing {
            Indexing::Offset => 0,
            Indexing::Pre => mode::MODIFIES,
            Indexing::Post => mode::MODIFIES | mode::AFTERWARDS,
        };
        self.base.encode(memory.base, context.side)
            | offset
            | self.scale_bit().put(memory.scaled.into())
            | self.mode_field.put(offset_mode | direction | indexing)
    }
}

/// What the meaning of an operand's bits depends on.
#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub side: Side,
    pub place: Place,
    pub element_bytes: u32,
}

/// The place of one operand.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Register(RegisterSlot),
    Constant(Field, Coding),
    Target(Field, Stride),
    Memory(MemorySlot),
    ControlSource(Field),
    ControlDestination(Field),
    FixedControl(ControlRegister),
    Units(Field),
    FetchDelay(Field),
}

impl Slot {
    pub fn mask(&self) -> u32 {
        match self {
            Self::Register(slot) => slot.mask(),
            Self::Memory(slot) => {
                let fields = slot.mode_field.mask() | slot.scale_bit().mask();
                slot.base.mask() | slot.offset.mask() | fields
            }
            Self::FixedControl(_) => 0,
            Self::Constant(field, _)
            | Self::Target(field, _)
            | Self::ControlSource(field)
            | Self::ControlDestination(field)
            | Self::Units(field)
            | Self::FetchDelay(field) => field.mask(),
        }
    }

    pub fn decode(&self, code: u32, context: Context) -> Option<Operand> {
        let Context { side, place, .. } = context;
        let control = |field: Field, allowed: fn(ControlRegister) -> bool| {
            ControlRegister::iter()
                .find(|&register| register.address() == field.get(code) && allowed(register))
        };
        Some(match *self {
            Self::Register(slot) => Operand::group(slot.decode(code, side, place), slot.words)?,
            Self::Constant(field, coding) => Operand::Constant(match coding {
                Coding::Signed => field.get_signed(code),
                Coding::Range { least, most } => {
                    Some(least + field.get(code).cast_signed()).filter(|&value| value <= most)?
                }
                Coding::UpperHalf => (field.get(code) << 16).cast_signed(),
                Coding::Choice(values) => values[field.get(code) as usize],
            }),
            Self::Target(field, stride) => {
                let steps = match stride {
                    Stride::ForwardHalfWords => field.get(code).cast_signed(),
                    _ => field.get_signed(code),
                };
                let bytes = (steps * stride.bytes(place)).cast_unsigned();
                Operand::Target(place.address.fetch_packet() + bytes)
            }
            Self::Memory(slot) => Operand::Memory(slot.decode(code, context)?),
            Self::ControlSource(field) => {
                Operand::Control(control(field, ControlRegister::is_readable)?)
            }
            Self::ControlDestination(field) => {
                Operand::Control(control(field, ControlRegister::is_writable)?)
            }
            Self::FixedControl(register) => Operand::Control(register),
            Self::Units(field) => Operand::Units(UnitSet(field.get(code) as u8)),
            Self::FetchDelay(field) => Operand::FetchDelay(FetchDelay(field.get(code) as u8)),
        })
    }

    pub fn encode(&self, operand: Operand, context: Context) -> Option<u32> {
        Some(match (*self, operand) {
            (Self::Register(slot), _) => slot.encode(operand.registers()?.0, context.side),
            (Self::Constant(field, coding), Operand::Constant(value)) => field.put(match coding {
                Coding::Signed => value.cast_unsigned(),
                Coding::Range { least, .. } => value.wrapping_sub(least).cast_unsigned(),
                Coding::UpperHalf => value.cast_unsigned() >> 16,
                Coding::Choice(values) => values.iter().position(|&one| one == value)? as u32,
            }),
            (Self::Target(field, stride), Operand::Target(target)) => {
                let origin = context.place.address.fetch_packet();
                let bytes = target.0.wrapping_sub(origin.0).cast_signed();
                field.put((bytes / stride.bytes(context.place)).cast_unsigned())
            }
            (Self::Memory(slot), Operand::Memory(memory)) => slot.encode(memory, context),
            (
                Self::ControlSource(field) | Self::ControlDestination(field),
                Operand::Control(register),
            ) => field.put(register.address()),
            (Self::FixedControl(_), _) => 0,
            (Self::Units(field), Operand::Units(units)) => field.put(units.0.into()),
            (Self::FetchDelay(field), Operand::FetchDelay(delay)) => field.put(delay.0.into()),
            _ => return None,
        })
    }
}
