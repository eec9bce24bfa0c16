//! Branches, control registers, the loop buffer and other instructions that need no unit.

use super::Row;
use super::layout::*;
use crate::ControlRegister::{Irp, Nrp};
use crate::Mnemonic::*;
use crate::UnitKind::S;
use crate::form::{Encoding, Predicate};
use crate::slot::{Field, Slot, Stride};

const FAR: Slot = Slot::Target(Field(&[(7, 21)]), Stride::Words);
const NEAR: Slot = Slot::Target(Field(&[(16, 12)]), Stride::Instructions);
const LOOP_HEAD: Slot = Slot::Target(Field(&[(13, 10)]), Stride::Words);
const RETURN_POINT: Slot = Slot::Target(Field(&[(16, 7)]), Stride::Words);
const NOPS: Slot = unsigned(Field(&[(13, 3)]));
const INTERVAL: &[Slot] = &[ranged(DST, 1, 14)];
const MASKED: &[Slot] = &[Slot::Units(Field(&[(18, 8)]))];

const fn special(op: u32) -> Encoding {
    unitless(op << 13)
}

const fn loop_start(op: u32) -> Encoding {
    special(op).with_predicate(Predicate::Optional)
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row(B,         &[FAR],                     BRANCH, &[wide(S, 0x10)]),
    Row(B,         &[X2],                      BRANCH, &[s(0x0d).only_on_b()]),
    Row(B,         &[Slot::FixedControl(Irp)], BRANCH, &[wide(S, 0x18_00e0).only_on_b()]),
    Row(B,         &[Slot::FixedControl(Nrp)], BRANCH, &[wide(S, 0x1c_00e0).only_on_b()]),
    Row(Bnop,      &[NEAR, NOPS],              BRANCH, &[s(0x04)]),
    Row(Bnop,      &[X2, NOPS],                BRANCH, &[wide(S, 0x80_0360).only_on_b()]),
    Row(Bpos,      &[LOOP_HEAD, register(DST).read()],    BRANCH, &[s(0x00)]),
    Row(Bdec,      &[LOOP_HEAD, register(DST).updated()], BRANCH, &[wide(S, 0x1020)]),
    Row(Callp,     &[FAR, LINK],               BRANCH, &[wide(S, 0x10).always()]),
    Row(Addkpc,    &[RETURN_POINT, RD, NOPS],  E1, &[s(0x05).only_on_b()]),

    Row(Mvc,       &[Slot::ControlSource(SRC2), RD],     E1, &[s(0x0f).only_on_b()]),
    Row(Mvc,       &[X2, Slot::ControlDestination(DST)], E1, &[s(0x0e).only_on_b()]),

    Row(Nop,       &[ranged(Field(&[(13, 4)]), 1, 9)], E1, &[special(0x00)]),
    Row(Idle,      &[],      E1, &[special(0x0f)]),
    Row(Swe,       &[],      E1, &[special(0x00).always()]),
    Row(Swenr,     &[],      E1, &[special(0x01).always()]),
    Row(Dint,      &[],      E1, &[special(0x02).always()]),
    Row(Rint,      &[],      E1, &[special(0x03).always()]),
    Row(Mfence,    &[],      E1, &[special(0x04).always().ti_objects()]),

    Row(Spmask,    MASKED,   E1, &[special(0x18)]),
    Row(Spmaskr,   MASKED,   E1, &[special(0x19)]),
    Row(Spkernel,  &[Slot::FetchDelay(Field(&[(22, 6)]))], E1, &[special(0x1a)]),
    Row(Spkernelr, &[],      E1, &[special(0x1b)]),
    Row(Sploop,    INTERVAL, E1, &[loop_start(0x1c)]),
    Row(Sploopd,   INTERVAL, E1, &[loop_start(0x1d)]),
    Row(Sploopw,   INTERVAL, E1, &[loop_start(0x1f)]),
];
