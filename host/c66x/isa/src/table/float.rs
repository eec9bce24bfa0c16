//! Floating point. The C674x's operations on doubles move a word at a time; the C66x's do not.

use super::Row;
use super::layout::*;
use crate::Mnemonic::*;
use crate::Timing;
use crate::slot::{Field, Slot};

const LOW_THEN_HIGH: [u8; 2] = [0b01, 0b10];
const COMPARE_DOUBLES: Timing = E2.holding_unit(2, [LOW_THEN_HIGH; 2]);
const SLOW_DOUBLE: Timing = Timing::pipelined(6).staggered();
const ADD_DOUBLES: Timing = SLOW_DOUBLE.holding_unit(2, [LOW_THEN_HIGH; 2]);
const MULTIPLY_MIXED: Timing = SLOW_DOUBLE.holding_unit(3, [[0b11, 0], LOW_THEN_HIGH]);
const MULTIPLY_WIDENING: Timing = E4.staggered().holding_unit(2, E4.reads);
const MULTIPLY_DOUBLES: Timing = Timing::pipelined(9)
    .staggered()
    .holding_unit(4, [[0b0011, 0b1100], [0b0101, 0b1010]]);

/// The only source, for forms that spell out both of its registers.
const DOUBLE: Slot = register(Field(&[(19, 4)])).words(2).numbered(0, 2).read();

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Sums
    Row(Addsp,    WORDS,          E4, &[l(0x10), s_adder(0x70)]),
    Row(Subsp,    WORDS,          E4, &[l(0x11), s_adder(0x71)]),
    Row(Subsp,    &[X1, R2, RD],  E4, &[l(0x15)]),
    Row(Subsp,    &[X2, R1, RD],  E4, &[s_adder(0x75)]),
    Row(Faddsp,   WORDS,          E3, &[l(0x3c).dsplib(), s_adder(0x74).dsplib()]),
    Row(Fsubsp,   WORDS,          E3, &[l(0x3d).dsplib(), s_adder(0x76).dsplib()]),
    Row(Daddsp,   PAIRS,          E3, &[l(0x3c).always().dsplib(), s(0x2c).always().dsplib()]),
    Row(Dsubsp,   PAIRS,          E3, &[l(0x3d).always().dsplib(), s(0x2d).always().dsplib()]),
    Row(Adddp,    PAIRS,          ADD_DOUBLES, &[l(0x18), s_adder(0x72)]),
    Row(Subdp,    PAIRS,          ADD_DOUBLES, &[l(0x19), s_adder(0x73)]),
    Row(Subdp,    &[XP1, P2, PD], ADD_DOUBLES, &[l(0x1d)]),
    Row(Subdp,    &[XP2, P1, PD], ADD_DOUBLES, &[s_adder(0x77)]),
    Row(Fadddp,   PAIRS,          E3, &[l(0x58).dsplib(), s(0x0c).dsplib()]),
    Row(Fsubdp,   PAIRS,          E3, &[l(0x59).dsplib(), s_ext(0xe).dsplib()]),

    // Products
    Row(Mpysp,    WORDS,          E4, &[m(0x1c)]),
    Row(Dmpysp,   PAIRS,          E4, &[m(0x1c).always().dsplib()]),
    Row(Qmpysp,   QUADS,          E4, &[m(0x1d).always().dsplib()]),
    Row(Cmpysp,   &[P1, XP2, QD], E4, &[m(0x1e).always().dsplib()]),
    Row(Mpydp,    PAIRS,          MULTIPLY_DOUBLES, &[m(0x0e)]),
    Row(Fmpydp,   PAIRS,          E4, &[m_ext(0x0f).dsplib()]),
    Row(Mpyspdp,  &[R1, XP2, PD], MULTIPLY_MIXED, &[m_ext(0x16)]),
    Row(Mpysp2dp, WIDENING,       MULTIPLY_WIDENING, &[m_ext(0x17)]),

    // Magnitudes, and estimates of reciprocals
    Row(Abssp,    &[X2, RD],      E1, &[s_unary(0x00)]),
    Row(Rcpsp,    &[X2, RD],      E1, &[s(0x3d)]),
    Row(Rsqrsp,   &[X2, RD],      E1, &[s(0x3e)]),
    Row(Absdp,    &[DOUBLE, PD],  E1.staggered(), &[s(0x2c).spelling_out_pair()]),
    Row(Rcpdp,    &[DOUBLE, PD],  E1.staggered(), &[s(0x2d).spelling_out_pair()]),
    Row(Rsqrdp,   &[DOUBLE, PD],  E1.staggered(), &[s(0x2e).spelling_out_pair()]),

    // Comparisons
    Row(Cmpeqsp,  WORDS,          E1, &[s(0x38)]),
    Row(Cmpgtsp,  WORDS,          E1, &[s(0x39)]),
    Row(Cmpltsp,  WORDS,          E1, &[s(0x3a)]),
    Row(Cmpeqdp,  &[P1, XP2, RD], COMPARE_DOUBLES, &[s(0x28)]),
    Row(Cmpgtdp,  &[P1, XP2, RD], COMPARE_DOUBLES, &[s(0x29)]),
    Row(Cmpltdp,  &[P1, XP2, RD], COMPARE_DOUBLES, &[s(0x2a)]),

    // Conversions
    Row(Spdp,     &[X2, PD],      E1.staggered(), &[s(0x02)]),
    Row(Dpsp,     &[DOUBLE, RD],  E4, &[l(0x09).spelling_out_pair()]),
    Row(Dpint,    &[DOUBLE, RD],  E4, &[l(0x08).spelling_out_pair()]),
    Row(Dptrunc,  &[DOUBLE, RD],  E4, &[l(0x01).spelling_out_pair()]),
    Row(Spint,    &[X2, RD],      E4, &[l(0x0a), s_unary(0x04).unconfirmed()]),
    Row(Sptrunc,  &[X2, RD],      E4, &[l(0x0b)]),
    Row(Intsp,    &[X2, RD],      E4, &[l(0x4a), s_unary(0x05).dsplib()]),
    Row(Intspu,   &[X2, RD],      E4, &[l(0x49), s_unary(0x01).dsplib()]),
    Row(Intdp,    &[X2, PD],      E4.staggered(), &[l(0x39)]),
    Row(Intdpu,   &[X2, PD],      E4.staggered(), &[l(0x3b)]),
    Row(Dspint,   &[XP2, PD],     E3, &[l_unary(0x14).dsplib(), s_unary(0x14).unconfirmed()]),
    Row(Dspinth,  &[XP2, RD],     E3, &[l_unary(0x10).unconfirmed(), s_unary(0x10).unconfirmed()]),
    Row(Dintsp,   &[XP2, PD],     E3, &[l_unary(0x17).dsplib(), s_unary(0x15).unconfirmed()]),
    Row(Dintspu,  &[XP2, PD],     E3, &[l_unary(0x16).unconfirmed(), s_unary(0x11).unconfirmed()]),
    Row(Dinthsp,  &[X2, PD],      E3, &[l_unary(0x12).unconfirmed(), s_unary(0x12).unconfirmed()]),
    Row(Dinthspu, &[X2, PD],      E3, &[l_unary(0x13).unconfirmed(), s_unary(0x13).unconfirmed()]),
];
