//! The 16-bit forms. Some of their meaning comes from the header of their fetch packet.

use super::Row;
use super::layout::*;
use crate::ControlRegister::Ilc;
use crate::Mnemonic::{self, *};
use crate::UnitKind::{self, D, L, M, S};
use crate::form::{Encoding, Predicate};
use crate::slot::{Coding, Field, File, MemorySlot, RegisterSlot, Scaling, Slot, Stride, mode};
use crate::{Form, Header};

const SIDE_BIT: Field = Field(&[(0, 1)]);

const fn bare(opcode: u32) -> Encoding {
    Encoding {
        compact: true,
        ..unitless(opcode)
    }
}

const fn on(unit: UnitKind, opcode: u32) -> Encoding {
    Encoding {
        unit: Some(unit),
        ..bare(opcode).with_side(SIDE_BIT)
    }
}

/// The same operation on an L, S or D unit.
const fn any_alu(opcode: u32, predicate: Predicate) -> [Encoding; 3] {
    [
        on(L, opcode).with_predicate(predicate),
        on(S, opcode | 0x08).with_predicate(predicate),
        on(D, opcode | 0x10).with_predicate(predicate),
    ]
}

impl Encoding {
    const fn under(mut self, mask: u32, bits: u32) -> Self {
        self.header = (self.header.0 | mask, self.header.1 | bits);
        self
    }

    const fn wrapping(self) -> Self {
        self.under(Header::SATURATES, 0)
    }

    const fn saturating(self) -> Self {
        self.under(Header::SATURATES, Header::SATURATES)
    }

    /// For the codes that turn into branches when the header says so.
    const fn no_branch(self) -> Self {
        self.under(Header::BRANCHES, 0)
    }
}

const fn branch(opcode: u32) -> Encoding {
    on(S, opcode).under(Header::BRANCHES, Header::BRANCHES)
}

const fn testing(side: Field, if_zero: Field) -> Predicate {
    Predicate::RegisterZero { side, if_zero }
}

const fn conditional_branch(opcode: u32) -> Encoding {
    branch(opcode).with_predicate(testing(SIDE_BIT, Field(&[(4, 1)])))
}

/// One of eight registers, from A0 or from A16 as the header says.
const fn banked(field: Field) -> RegisterSlot {
    RegisterSlot {
        banked: true,
        ..register(field)
    }
}

const fn fixed(value: i32) -> Slot {
    ranged(Field::NONE, value, value)
}

const TOP: Field = Field(&[(13, 3)]);
const MIDDLE: Field = Field(&[(7, 3)]);
const BOTTOM: Field = Field(&[(4, 3)]);
const FIVE_BITS: Field = Field(&[(13, 3), (11, 2)]);
const FOUR_BITS: Field = Field(&[(13, 3), (11, 1)]);
const ONE_BIT: Field = Field(&[(13, 1)]);

// T, M and B are the registers in the top, middle and bottom fields: read, crossed or written.
const RT: Slot = banked(TOP).read();
const WT: Slot = banked(TOP).written();
const RM: Slot = banked(MIDDLE).read();
const XM: Slot = banked(MIDDLE).crossed();
const WM: Slot = banked(MIDDLE).written();
const WB: Slot = banked(BOTTOM).written();
const C5: Slot = unsigned(FIVE_BITS);

const THREE: &[Slot] = &[RT, XM, WB];
const PRODUCT: &[Slot] = &[RT, XM, banked(Field(&[(10, 2)])).numbered(0, 2).written()];
const TEST: &[Slot] = &[RT, XM, register(Field(&[(4, 1)])).written()];
const FLAG: Slot = register(Field(&[(11, 1)])).written();
const TEST_BIT: &[Slot] = &[unsigned(ONE_BIT), RM, FLAG];
const SMALL_STEP: Slot = Slot::Constant(
    FOUR_BITS,
    Coding::Choice(&[8, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1]),
);
const SMALL_SHIFT: Slot = Slot::Constant(TOP, Coding::Choice(&[16, 1, 2, 3, 4, 5, 6, 8]));
const STACK_POINTER: RegisterSlot = register(Field::NONE).file(File::B).numbered(15, 1);
const STACK_STEP: &[Slot] = &[
    STACK_POINTER.read(),
    unsigned(Field(&[(13, 3), (8, 2)])),
    STACK_POINTER.written(),
];
const SHORT_JUMP: &[Slot] = &[
    Slot::Target(Field(&[(6, 7)]), Stride::Instructions),
    ranged(TOP, 0, 5),
];
const FORWARD_JUMP: &[Slot] = &[
    Slot::Target(Field(&[(6, 8)]), Stride::ForwardHalfWords),
    fixed(5),
];
const INTERVAL: &[Slot] = &[ranged(Field(&[(7, 3), (14, 1)]), 1, 14)];
const MASKED: &[Slot] = &[Slot::Units(Field(&[(0, 1), (7, 3), (14, 2)]))];

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row(Mv,     &[register(Field(&[(7, 5)])).crossed(), WT],         E1, &any_alu(0x0006, Predicate::Never)),
    Row(Mv,     &[XM, register(Field(&[(13, 3), (10, 2)])).written()], E1, &any_alu(0x0046, Predicate::Never)),
    Row(Mvk,    &[signed(FIVE_BITS), WM],  E1, &[on(L, 0x0426)]),
    Row(Mvk,    &[unsigned(Field(&[(13, 3), (11, 2), (5, 2), (10, 1)])), WM], E1, &[on(S, 0x0012)]),
    Row(Mvk,    &[unsigned(ONE_BIT), WM],  E1, &any_alu(0x1866, Predicate::Never)),
    Row(Mvk,    &[unsigned(ONE_BIT), WM],  E1, &any_alu(0x0866, testing(Field(&[(15, 1)]), Field(&[(14, 1)])))),
    Row(Mvc,    &[banked(MIDDLE).read(), Slot::FixedControl(Ilc)], E1, &[on(S, 0xd86e).only_on_b()]),

    Row(Add,    THREE,                     E1, &[on(L, 0x0000).wrapping(), on(S, 0x000a).wrapping().no_branch()]),
    Row(Sadd,   THREE,                     E1, &[on(L, 0x0000).saturating(), on(S, 0x000a).saturating().no_branch()]),
    Row(Sub,    THREE,                     E1, &[on(L, 0x0800).wrapping(), on(S, 0x080a).no_branch()]),
    Row(Ssub,   THREE,                     E1, &[on(L, 0x0800).saturating()]),
    Row(Add,    &[RT, XM, WT],             E1, &[on(S, 0x002e), on(D, 0x0036)]),
    Row(Sub,    &[RT, XM, WT],             E1, &[on(S, 0x082e), on(D, 0x0836)]),
    Row(Add,    &[SMALL_STEP, XM, WB],     E1, &[on(L, 0x0400)]),
    Row(Add,    &[RM, fixed(1), WM],       E1, &any_alu(0xb866, Predicate::Never)),
    Row(Add,    &[fixed(-1), RM, WM],      E1, &[on(L, 0x7866), on(S, 0x786e)]),
    Row(Sub,    &[RM, fixed(1), WM],       E1, &[on(D, 0x7876)]),
    Row(Sub,    &[fixed(0), RM, WM],       E1, &[on(L, 0x5866), on(S, 0x586e)]),
    Row(Addk,   &[C5, banked(MIDDLE).updated()], E1, &[on(S, 0x042e)]),
    Row(Addaw,  &[STACK_POINTER.read(), C5, WM], E1, &[on(D, 0x0436)]),
    Row(Addaw,  STACK_STEP,                E1, &[on(D, 0x0c76).only_on_b()]),
    Row(Subaw,  STACK_STEP,                E1, &[on(D, 0x0cf6).only_on_b()]),

    Row(And,    TEST,                      E1, &[on(L, 0x0408)]),
    Row(Or,     TEST,                      E1, &[on(L, 0x0428)]),
    Row(Xor,    TEST,                      E1, &[on(L, 0x0448)]),
    Row(Xor,    &[RM, fixed(1), WM],       E1, &any_alu(0xf866, Predicate::Never)),
    Row(Cmpeq,  TEST,                      E1, &[on(L, 0x0468)]),
    Row(Cmplt,  TEST,                      E1, &[on(L, 0x0c08)]),
    Row(Cmpgt,  TEST,                      E1, &[on(L, 0x0c28)]),
    Row(Cmpltu, TEST,                      E1, &[on(L, 0x0c48)]),
    Row(Cmpgtu, TEST,                      E1, &[on(L, 0x0c68)]),
    Row(Cmpeq,  &[unsigned(TOP), RM, FLAG], E1, &[on(L, 0x0026)]),
    Row(Cmplt,  TEST_BIT,                  E1, &[on(L, 0x1026)]),
    Row(Cmpgt,  TEST_BIT,                  E1, &[on(L, 0x5026)]),
    Row(Cmpltu, TEST_BIT,                  E1, &[on(L, 0x9026)]),
    Row(Cmpgtu, TEST_BIT,                  E1, &[on(L, 0xd026)]),

    Row(Shl,    &[XM, SMALL_SHIFT, WB],    E1, &[on(S, 0x040a).no_branch()]),
    Row(Shr,    &[XM, SMALL_SHIFT, WB],    E1, &[on(S, 0x0c0a).no_branch()]),
    Row(Shl,    &[RM, C5, WM],             E1, &[on(S, 0x0402)]),
    Row(Shr,    &[RM, C5, WM],             E1, &[on(S, 0x0422)]),
    Row(Shru,   &[RM, C5, WM],             E1, &[on(S, 0x0442).wrapping()]),
    Row(Sshl,   &[RM, C5, WM],             E1, &[on(S, 0x0442).saturating()]),
    Row(Shl,    &[RM, RT, WM],             E1, &[on(S, 0x0462)]),
    Row(Shr,    &[RM, RT, WM],             E1, &[on(S, 0x0c62)]),
    Row(Shru,   &[RM, RT, WM],             E1, &[on(S, 0x1462)]),
    Row(Sshl,   &[RM, RT, WM],             E1, &[on(S, 0x1c62)]),
    Row(Extu,   &[RM, C5, fixed(31), register(Field::NONE).written()], E1, &[on(S, 0x0002)]),
    Row(Set,    &[RM, C5, C5, WM],         E1, &[on(S, 0x0022)]),
    Row(Clr,    &[RM, C5, C5, WM],         E1, &[on(S, 0x0042)]),
    Row(Ext,    &[RM, fixed(16), fixed(16), WT], E1, &[on(S, 0x0062)]),
    Row(Ext,    &[RM, fixed(24), fixed(24), WT], E1, &[on(S, 0x0862)]),
    Row(Extu,   &[RM, fixed(16), fixed(16), WT], E1, &[on(S, 0x1062)]),
    Row(Extu,   &[RM, fixed(24), fixed(24), WT], E1, &[on(S, 0x1862)]),

    Row(Mpy,    PRODUCT,                   E2, &[on(M, 0x001e).wrapping()]),
    Row(Mpyh,   PRODUCT,                   E2, &[on(M, 0x003e).wrapping()]),
    Row(Mpylh,  PRODUCT,                   E2, &[on(M, 0x005e).wrapping()]),
    Row(Mpyhl,  PRODUCT,                   E2, &[on(M, 0x007e).wrapping()]),
    Row(Smpy,   PRODUCT,                   E2, &[on(M, 0x001e).saturating()]),
    Row(Smpyh,  PRODUCT,                   E2, &[on(M, 0x003e).saturating()]),
    Row(Smpylh, PRODUCT,                   E2, &[on(M, 0x005e).saturating()]),
    Row(Smpyhl, PRODUCT,                   E2, &[on(M, 0x007e).saturating()]),

    Row(Bnop,   SHORT_JUMP,                BRANCH, &[branch(0x000a), conditional_branch(0x002a)]),
    Row(Bnop,   FORWARD_JUMP,              BRANCH, &[branch(0xc00a), conditional_branch(0xc02a)]),
    Row(Bnop,   &[register(Field(&[(7, 4)])).file(File::B).read(), unsigned(TOP)], BRANCH, &[on(S, 0x006e).only_on_b()]),
    Row(Callp,  &[Slot::Target(Field(&[(6, 10)]), Stride::Words), LINK], BRANCH, &[branch(0x001a)]),

    Row(Nop,      &[ranged(TOP, 1, 8)],    E1, &[bare(0x0c6e)]),
    Row(Sploop,   INTERVAL,                E1, &[bare(0x0c66)]),
    Row(Sploopd,  INTERVAL,                E1, &[bare(0x0c67), bare(0x8c66).with_predicate(testing(SIDE_BIT, Field::NONE))]),
    // GNU binutils puts the bits of this field in another order, under which DSPLIB goes wrong.
    Row(Spkernel, &[Slot::FetchDelay(Field(&[(7, 3), (14, 2), (0, 1)]))], E1, &[bare(0x1c66).dsplib()]),
    Row(Spmask,   MASKED,                  E1, &[bare(0x2c66)]),
    Row(Spmaskr,  MASKED,                  E1, &[bare(0x3c66)]),

    Row(Ldw,    &[STACK_SLOT, DATA.written()],      LOAD, &[on(D, 0x8c0c).only_on_b()]),
    Row(Stw,    &[DATA.read(), STACK_SLOT],         E1,   &[on(D, 0x8c04).only_on_b()]),
    Row(Ldw,    &[POP, SAVED.written()],            LOAD, &[on(D, 0x4076).only_on_b()]),
    Row(Stw,    &[SAVED.read(), PUSH],              E1,   &[on(D, 0x0076).only_on_b()]),
    Row(Lddw,   &[POP, SAVED.words(2).written()],   LOAD, &[on(D, 0xc076).only_on_b()]),
    Row(Stdw,   &[SAVED.words(2).read(), PUSH],     E1,   &[on(D, 0x8076).only_on_b()]),
];

const DATA_FILE: File = File::Data(Field(&[(12, 1)]));
const DATA: RegisterSlot = banked(BOTTOM).file(DATA_FILE);
const DOUBLE: RegisterSlot = banked(Field(&[(5, 2)]))
    .file(DATA_FILE)
    .words(2)
    .numbered(0, 2);
const SAVED: RegisterSlot = register(Field(&[(7, 4)])).file(DATA_FILE);
const POINTER: RegisterSlot = register(Field(&[(7, 2)])).numbered(4, 1);

const fn address(base: RegisterSlot, offset: Field, mode: u32) -> MemorySlot {
    MemorySlot {
        base,
        offset: banked(offset),
        least_offset: (mode & mode::MODIFIES != 0) as u32,
        scaling: Scaling::Elements,
        mode_field: Field::NONE,
        mode,
    }
}

const STACK_SLOT: Slot = Slot::Memory(address(
    STACK_POINTER,
    Field(&[(13, 2), (7, 3)]),
    mode::ADDS,
));
const POP: Slot = Slot::Memory(address(STACK_POINTER, ONE_BIT, mode::MODIFIES | mode::ADDS));
const PUSH: Slot = Slot::Memory(address(
    STACK_POINTER,
    ONE_BIT,
    mode::MODIFIES | mode::AFTERWARDS,
));

/// The operands of the loads and stores that share an addressing mode.
struct Addressing {
    opcode: u32,
    /// For a register, an aligned pair and a nonaligned pair.
    loads: [[Slot; 2]; 3],
    stores: [[Slot; 2]; 3],
}

const fn addressing(opcode: u32, offset: Field, mode: u32) -> Addressing {
    let aligned = address(POINTER, offset, mode);
    let nonaligned = Slot::Memory(MemorySlot {
        scaling: Scaling::Explicit(Field::NONE, mode & mode::MODIFIES != 0),
        ..aligned
    });
    let aligned = Slot::Memory(aligned);
    Addressing {
        opcode,
        loads: [
            [aligned, DATA.written()],
            [aligned, DOUBLE.written()],
            [nonaligned, DOUBLE.written()],
        ],
        stores: [
            [DATA.read(), aligned],
            [DOUBLE.read(), aligned],
            [DOUBLE.read(), nonaligned],
        ],
    }
}

#[rustfmt::skip]
static ADDRESSING: [Addressing; 4] = [
    addressing(0x0004, FOUR_BITS, mode::ADDS),
    addressing(0x0404, TOP, mode::ADDS | mode::BY_REGISTER),
    addressing(0x0c04, ONE_BIT, mode::ADDS | mode::MODIFIES | mode::AFTERWARDS),
    addressing(0x4c04, ONE_BIT, mode::MODIFIES),
];

/// A header offers two sizes of access, and a bit of the instruction picks the second. Each entry
/// is a load, a store, their opcode bits, and the mask and value of the header's size code.
#[rustfmt::skip]
const SIZES: [(Mnemonic, Mnemonic, u32, u32, u32); 9] = [
    (Ldw,   Stw,   0x000, 0b100, 0b000),
    (Lddw,  Stdw,  0x000, 0b100, 0b100),
    (Ldndw, Stndw, 0x010, 0b100, 0b100),
    (Ldbu,  Stb,   0x200, 0b111, 0b000),
    (Ldb,   Stb,   0x200, 0b011, 0b001),
    (Ldhu,  Sth,   0x200, 0b111, 0b010),
    (Ldh,   Sth,   0x200, 0b011, 0b011),
    (Ldw,   Stw,   0x200, 0b111, 0b100),
    (Ldnw,  Stnw,  0x200, 0b111, 0b110),
];

/// Every size of load and store in every addressing mode.
pub fn memory_forms() -> impl Iterator<Item = Form> {
    const LOADS: u32 = 0x8;
    ADDRESSING.iter().flat_map(|addressing| {
        SIZES
            .into_iter()
            .flat_map(|(load, store, bits, mask, size)| {
                let shape = match load {
                    Lddw => 1,
                    Ldndw => 2,
                    _ => 0,
                };
                let shift = Header::DATA_SIZES.trailing_zeros();
                let encoding = |direction| {
                    on(D, addressing.opcode | bits | direction).under(mask << shift, size << shift)
                };
                [
                    Form::new(load, &addressing.loads[shape], LOAD, encoding(LOADS)),
                    Form::new(store, &addressing.stores[shape], E1, encoding(0)),
                ]
            })
    })
}
