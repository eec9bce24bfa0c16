//! The vocabulary of the table: opcode spaces, operand slots and timings.

use crate::form::{Encoding, Predicate};
use crate::slot::{Coding, Field, File, RegisterSlot, Slot};
use crate::{Side, Source, Timing, UnitKind};

pub const E1: Timing = Timing::pipelined(1);
pub const E2: Timing = Timing::pipelined(2);
pub const E3: Timing = Timing::pipelined(3);
pub const E4: Timing = Timing::pipelined(4);
pub const LOAD: Timing = Timing::pipelined(5);
pub const BRANCH: Timing = Timing::pipelined(6);

/// A 32-bit encoding that may be conditional.
pub const fn wide(unit: UnitKind, opcode: u32) -> Encoding {
    Encoding {
        unit: Some(unit),
        side: Field(&[(1, 1)]),
        predicate: Predicate::Optional,
        ..unitless(opcode)
    }
}

pub const fn unitless(opcode: u32) -> Encoding {
    Encoding {
        unit: None,
        compact: false,
        opcode,
        side: Field::NONE,
        default_side: Side::A,
        predicate: Predicate::Never,
        header: (0, 0),
        spells_out_pair: false,
        source: Source::Binutils,
    }
}

/// The main opcode space of the L units.
pub const fn l(op: u32) -> Encoding {
    wide(UnitKind::L, op << 5 | 0x18)
}

/// The L units' operations on one source, whose opcode takes the place of the other.
pub const fn l_unary(op: u32) -> Encoding {
    wide(UnitKind::L, op << 13 | 0x358)
}

pub const fn s(op: u32) -> Encoding {
    wide(UnitKind::S, op << 6 | 0x20)
}

pub const fn s_ext(op: u32) -> Encoding {
    wide(UnitKind::S, op << 6 | 0xc30)
}

pub const fn s_unary(op: u32) -> Encoding {
    wide(UnitKind::S, op << 13 | 0xf20)
}

/// The S units' float adders, which borrow codes from the L units' space.
pub const fn s_adder(op: u32) -> Encoding {
    wide(UnitKind::S, l(op).opcode)
}

/// This space has no cross path.
pub const fn d(op: u32) -> Encoding {
    wide(UnitKind::D, op << 7 | 0x40)
}

pub const fn d_ext(op: u32) -> Encoding {
    wide(UnitKind::D, op << 6 | 0x830)
}

pub const fn m(op: u32) -> Encoding {
    wide(UnitKind::M, op << 7)
}

pub const fn m_ext(op: u32) -> Encoding {
    wide(UnitKind::M, op << 6 | 0x30)
}

pub const fn m_unary(op: u32) -> Encoding {
    wide(UnitKind::M, op << 13 | 0xf0)
}

impl Encoding {
    /// Moves it to the second set of opcodes, which a reserved condition code selects.
    pub const fn always(mut self) -> Self {
        self.opcode |= 1 << 28;
        self.with_predicate(Predicate::Never)
    }

    pub const fn with_predicate(mut self, predicate: Predicate) -> Self {
        self.predicate = predicate;
        self
    }

    pub const fn with_side(mut self, side: Field) -> Self {
        self.side = side;
        self
    }

    pub const fn only_on_b(mut self) -> Self {
        self.opcode |= self.side.first_bit();
        self.default_side = Side::B;
        self.with_side(Field::NONE)
    }

    pub const fn spelling_out_pair(mut self) -> Self {
        self.spells_out_pair = true;
        self
    }

    pub const fn dsplib(mut self) -> Self {
        self.source = Source::Dsplib;
        self
    }

    pub const fn ti_objects(mut self) -> Self {
        self.source = Source::TiObjects;
        self
    }

    pub const fn unconfirmed(mut self) -> Self {
        self.source = Source::Unconfirmed;
        self
    }
}

impl Field {
    const fn first_bit(self) -> u32 {
        1 << self.0[0].0
    }
}

/// One register of the unit's own file, which is read.
pub const fn register(field: Field) -> RegisterSlot {
    RegisterSlot {
        field,
        file: File::Own,
        words: 1,
        first: 0,
        step: 1,
        banked: false,
        reads: true,
        writes: false,
    }
}

impl RegisterSlot {
    pub const fn file(mut self, file: File) -> Self {
        self.file = file;
        self
    }

    pub const fn words(mut self, words: u8) -> Self {
        self.words = words;
        self
    }

    pub const fn numbered(mut self, first: u8, step: u8) -> Self {
        (self.first, self.step) = (first, step);
        self
    }

    pub const fn read(self) -> Slot {
        Slot::Register(self)
    }

    pub const fn crossed(self) -> Slot {
        self.file(File::Cross).read()
    }

    pub const fn updated(mut self) -> Slot {
        self.writes = true;
        Slot::Register(self)
    }

    pub const fn written(mut self) -> Slot {
        self.reads = false;
        self.updated()
    }
}

pub const fn ranged(field: Field, least: i32, most: i32) -> Slot {
    Slot::Constant(field, Coding::Range { least, most })
}

pub const fn unsigned(field: Field) -> Slot {
    ranged(field, 0, i32::MAX)
}

pub const fn signed(field: Field) -> Slot {
    Slot::Constant(field, Coding::Signed)
}

pub const SRC1: Field = Field(&[(13, 5)]);
pub const SRC2: Field = Field(&[(18, 5)]);
pub const DST: Field = Field(&[(23, 5)]);

// R is a register, P a pair and Q a quad; X may come from the other side. The last character names
// the field. S5 and U5 are constants in `src1`.
pub const R1: Slot = register(SRC1).read();
pub const R2: Slot = register(SRC2).read();
pub const RD: Slot = register(DST).written();
pub const X1: Slot = register(SRC1).crossed();
pub const X2: Slot = register(SRC2).crossed();
pub const P1: Slot = register(SRC1).words(2).read();
pub const P2: Slot = register(SRC2).words(2).read();
pub const PD: Slot = register(DST).words(2).written();
pub const XP1: Slot = register(SRC1).words(2).crossed();
pub const XP2: Slot = register(SRC2).words(2).crossed();
pub const Q1: Slot = register(SRC1).words(4).read();
pub const Q2: Slot = register(SRC2).words(4).read();
pub const QD: Slot = register(DST).words(4).written();
pub const S5: Slot = signed(SRC1);
pub const U5: Slot = unsigned(SRC1);

pub const WORDS: &[Slot] = &[R1, X2, RD];
pub const PAIRS: &[Slot] = &[P1, XP2, PD];
pub const QUADS: &[Slot] = &[Q1, Q2, QD];
pub const WIDENING: &[Slot] = &[R1, X2, PD];

/// `callp` leaves the return address in A3 or B3.
pub const LINK: Slot = register(Field::NONE).numbered(3, 1).written();
