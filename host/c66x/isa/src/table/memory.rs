//! Loads, stores and address arithmetic.

use super::Row;
use super::layout::*;
use crate::Mnemonic::*;
use crate::Side;
use crate::UnitKind::D;
use crate::form::Encoding;
use crate::slot::{Field, File, MemorySlot, RegisterSlot, Scaling, Slot, mode};

const Y_BIT: Field = Field(&[(7, 1)]);
const FAR_OFFSET: Field = Field(&[(8, 15)]);
const B14_OR_B15: RegisterSlot = register(Y_BIT).file(File::B).numbered(14, 1);

const DATA: RegisterSlot = register(DST).file(File::Data(Field(&[(1, 1)])));
const DOUBLE: RegisterSlot = DATA.words(2);
/// `ldndw` and `stndw` give the lowest bit of the register's number to the scale.
const HALVED: RegisterSlot = RegisterSlot {
    field: Field(&[(24, 4)]),
    ..DOUBLE.numbered(0, 2)
};

const ANY_MODE: MemorySlot = MemorySlot {
    base: register(SRC2),
    offset: register(SRC1),
    least_offset: 0,
    scaling: Scaling::Elements,
    mode_field: Field(&[(9, 4)]),
    mode: 0,
};
const NEAR: Slot = Slot::Memory(ANY_MODE);
const ANY_SCALE: Slot = Slot::Memory(MemorySlot {
    scaling: Scaling::Explicit(Field(&[(23, 1)]), false),
    ..ANY_MODE
});
const FAR: Slot = Slot::Memory(MemorySlot {
    base: B14_OR_B15,
    offset: register(FAR_OFFSET),
    mode_field: Field::NONE,
    mode: mode::ADDS,
    ..ANY_MODE
});
const FAR_SUM: &[Slot] = &[B14_OR_B15.read(), unsigned(FAR_OFFSET), RD];

const fn near(op: u32) -> Encoding {
    wide(D, (op & 8) << 5 | (op & 7) << 4 | 0x4).with_side(Y_BIT)
}

const fn far_sum(op: u32) -> Encoding {
    wide(D, op << 4 | 0xc).always()
}

const fn far(op: u32) -> Encoding {
    Encoding {
        default_side: Side::B,
        ..wide(D, op << 4 | 0xc).with_side(Field::NONE)
    }
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row(Ldhu,  &[NEAR, DATA.written()],        LOAD, &[near(0x0)]),
    Row(Ldbu,  &[NEAR, DATA.written()],        LOAD, &[near(0x1)]),
    Row(Ldb,   &[NEAR, DATA.written()],        LOAD, &[near(0x2)]),
    Row(Ldh,   &[NEAR, DATA.written()],        LOAD, &[near(0x4)]),
    Row(Ldw,   &[NEAR, DATA.written()],        LOAD, &[near(0x6)]),
    Row(Ldnw,  &[NEAR, DATA.written()],        LOAD, &[near(0xb)]),
    Row(Lddw,  &[NEAR, DOUBLE.written()],      LOAD, &[near(0xe)]),
    Row(Ldndw, &[ANY_SCALE, HALVED.written()], LOAD, &[near(0xa)]),
    Row(Stb,   &[DATA.read(), NEAR],           E1,   &[near(0x3)]),
    Row(Sth,   &[DATA.read(), NEAR],           E1,   &[near(0x5)]),
    Row(Stw,   &[DATA.read(), NEAR],           E1,   &[near(0x7)]),
    Row(Stnw,  &[DATA.read(), NEAR],           E1,   &[near(0xd)]),
    Row(Stdw,  &[DOUBLE.read(), NEAR],         E1,   &[near(0xc)]),
    Row(Stndw, &[HALVED.read(), ANY_SCALE],    E1,   &[near(0xf)]),

    // A 15-bit offset from the data or stack pointer
    Row(Ldhu,  &[FAR, DATA.written()], LOAD, &[far(0x0)]),
    Row(Ldbu,  &[FAR, DATA.written()], LOAD, &[far(0x1)]),
    Row(Ldb,   &[FAR, DATA.written()], LOAD, &[far(0x2)]),
    Row(Ldh,   &[FAR, DATA.written()], LOAD, &[far(0x4)]),
    Row(Ldw,   &[FAR, DATA.written()], LOAD, &[far(0x6)]),
    Row(Stb,   &[DATA.read(), FAR],    E1,   &[far(0x3)]),
    Row(Sth,   &[DATA.read(), FAR],    E1,   &[far(0x5)]),
    Row(Stw,   &[DATA.read(), FAR],    E1,   &[far(0x7)]),

    Row(Addab, &[R2, R1, RD], E1, &[d(0x30)]),
    Row(Addab, &[R2, U5, RD], E1, &[d(0x32)]),
    Row(Addab, FAR_SUM,       E1, &[far_sum(0x3)]),
    Row(Addah, &[R2, R1, RD], E1, &[d(0x34)]),
    Row(Addah, &[R2, U5, RD], E1, &[d(0x36)]),
    Row(Addah, FAR_SUM,       E1, &[far_sum(0x5)]),
    Row(Addaw, &[R2, R1, RD], E1, &[d(0x38)]),
    Row(Addaw, &[R2, U5, RD], E1, &[d(0x3a)]),
    Row(Addaw, FAR_SUM,       E1, &[far_sum(0x7)]),
    Row(Addad, &[R2, R1, RD], E1, &[d(0x3c)]),
    Row(Addad, &[R2, U5, RD], E1, &[d(0x3d)]),
    Row(Subab, &[R2, R1, RD], E1, &[d(0x31)]),
    Row(Subab, &[R2, U5, RD], E1, &[d(0x33)]),
    Row(Subah, &[R2, R1, RD], E1, &[d(0x35)]),
    Row(Subah, &[R2, U5, RD], E1, &[d(0x37)]),
    Row(Subaw, &[R2, R1, RD], E1, &[d(0x39)]),
    Row(Subaw, &[R2, U5, RD], E1, &[d(0x3b)]),
];
