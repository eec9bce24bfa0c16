//! Integer multiplies.

use super::Row;
use super::layout::*;
use crate::Mnemonic::*;
use crate::Timing;

/// The C67x's 32-bit multiplies, which make four passes through the multiplier.
const FOUR_PASSES: Timing = Timing::pipelined(9).holding_unit(4, [[0b1111, 0]; 2]);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // 16 by 16 bits
    Row(Mpy,        WORDS,           E2, &[m(0x19)]),
    Row(Mpy,        &[S5, X2, RD],   E2, &[m(0x18)]),
    Row(Mpysu,      WORDS,           E2, &[m(0x1b)]),
    Row(Mpysu,      &[S5, X2, RD],   E2, &[m(0x1e)]),
    Row(Mpyus,      WORDS,           E2, &[m(0x1d)]),
    Row(Mpyu,       WORDS,           E2, &[m(0x1f)]),
    Row(Smpy,       WORDS,           E2, &[m(0x1a)]),
    Row(Mpyh,       WORDS,           E2, &[m(0x01)]),
    Row(Mpyhsu,     WORDS,           E2, &[m(0x03)]),
    Row(Mpyhus,     WORDS,           E2, &[m(0x05)]),
    Row(Mpyhu,      WORDS,           E2, &[m(0x07)]),
    Row(Smpyh,      WORDS,           E2, &[m(0x02)]),
    Row(Mpyhl,      WORDS,           E2, &[m(0x09)]),
    Row(Mpyhslu,    WORDS,           E2, &[m(0x0b)]),
    Row(Mpyhuls,    WORDS,           E2, &[m(0x0d)]),
    Row(Mpyhlu,     WORDS,           E2, &[m(0x0f)]),
    Row(Smpyhl,     WORDS,           E2, &[m(0x0a)]),
    Row(Mpylh,      WORDS,           E2, &[m(0x11)]),
    Row(Mpylshu,    WORDS,           E2, &[m(0x13)]),
    Row(Mpyluhs,    WORDS,           E2, &[m(0x15)]),
    Row(Mpylhu,     WORDS,           E2, &[m(0x17)]),
    Row(Smpylh,     WORDS,           E2, &[m(0x12)]),

    // 16 by 32 bits
    Row(Mpyhi,      WIDENING,        E4, &[m_ext(0x14)]),
    Row(Mpyli,      WIDENING,        E4, &[m_ext(0x15)]),
    Row(Mpyhir,     WORDS,           E4, &[m_ext(0x10)]),
    Row(Mpylir,     WORDS,           E4, &[m_ext(0x0e)]),
    Row(Mpy2ir,     WIDENING,        E4, &[m_ext(0x0f).always()]),

    // 32 by 32 bits
    Row(Mpy32,      WORDS,           E4, &[m(0x10)]),
    Row(Mpy32,      WIDENING,        E4, &[m(0x14)]),
    Row(Mpy32su,    WIDENING,        E4, &[m(0x16)]),
    Row(Mpy32u,     WIDENING,        E4, &[m_ext(0x18)]),
    Row(Mpy32us,    WIDENING,        E4, &[m_ext(0x19)]),
    Row(Smpy32,     WORDS,           E4, &[m_ext(0x19).always()]),
    Row(Qmpy32,     QUADS,           E4, &[m(0x10).always().unconfirmed()]),
    Row(Qsmpy32r1,  QUADS,           E4, &[m_ext(0x1a).always().unconfirmed()]),
    Row(Mpyi,       WORDS,           FOUR_PASSES, &[m(0x04)]),
    Row(Mpyi,       &[S5, X2, RD],   FOUR_PASSES, &[m(0x06)]),
    Row(Mpyid,      WIDENING,        FOUR_PASSES.staggered(), &[m(0x08)]),
    Row(Mpyid,      &[S5, X2, PD],   FOUR_PASSES.staggered(), &[m(0x0c)]),

    // Lane by lane
    Row(Mpy2,       WIDENING,        E4, &[m_ext(0x00)]),
    Row(Dmpy2,      &[P1, XP2, QD],  E4, &[m_ext(0x00).always().dsplib()]),
    Row(Smpy2,      WIDENING,        E4, &[m_ext(0x01)]),
    Row(Dsmpy2,     &[P1, XP2, QD],  E4, &[m_ext(0x01).always().dsplib()]),
    Row(Mpyu2,      WIDENING,        E4, &[m_ext(0x08).unconfirmed()]),
    Row(Dmpyu2,     &[P1, XP2, QD],  E4, &[m(0x01).always().unconfirmed()]),
    Row(Mpyu4,      WIDENING,        E4, &[m_ext(0x04)]),
    Row(Dmpyu4,     &[P1, XP2, QD],  E4, &[m_ext(0x04).always().unconfirmed()]),
    Row(Mpysu4,     WIDENING,        E4, &[m_ext(0x05)]),

    // Dot products
    Row(Dotp2,      WORDS,           E4, &[m_ext(0x0c)]),
    Row(Dotp2,      WIDENING,        E4, &[m_ext(0x0b)]),
    Row(Dotpn2,     WORDS,           E4, &[m_ext(0x09)]),
    Row(Dotprsu2,   WORDS,           E4, &[m_ext(0x0d)]),
    Row(Dotpnrsu2,  WORDS,           E4, &[m_ext(0x07)]),
    Row(Dotpu4,     WORDS,           E4, &[m_ext(0x06)]),
    Row(Dotpsu4,    WORDS,           E4, &[m_ext(0x02)]),
    Row(Ddotp4,     WIDENING,        E4, &[m_ext(0x18).always()]),
    Row(Ddotpl2r,   &[P1, X2, RD],   E4, &[m_ext(0x14).always()]),
    Row(Ddotph2r,   &[P1, X2, RD],   E4, &[m_ext(0x15).always()]),
    Row(Ddotpl2,    &[P1, X2, PD],   E4, &[m_ext(0x16).always()]),
    Row(Ddotph2,    &[P1, X2, PD],   E4, &[m_ext(0x17).always()]),
    Row(Dotp4h,     &[P1, XP2, RD],  E4, &[m_ext(0x06).always().dsplib()]),
    Row(Dotp4h,     PAIRS,           E4, &[m_ext(0x07).always().dsplib()]),
    Row(Dotpsu4h,   &[P1, XP2, RD],  E4, &[m_ext(0x05).always().unconfirmed()]),
    Row(Ddotp4h,    &[Q1, Q2, PD],   E4, &[m(0x08).always().dsplib()]),
    Row(Ddotpsu4h,  &[Q1, Q2, PD],   E4, &[m(0x09).always().unconfirmed()]),

    // Complex numbers, with the real part in the high half
    Row(Cmpy,       WIDENING,        E4, &[m_ext(0x0a).always()]),
    Row(Cmpyr,      WORDS,           E4, &[m_ext(0x0b).always()]),
    Row(Cmpyr1,     WORDS,           E4, &[m_ext(0x0c).always()]),
    Row(Dcmpy,      &[P1, XP2, QD],  E4, &[m_ext(0x02).always().unconfirmed()]),
    Row(Dccmpy,     &[P1, XP2, QD],  E4, &[m_ext(0x03).always().unconfirmed()]),
    Row(Dcmpyr1,    PAIRS,           E4, &[m_ext(0x0d).always().dsplib()]),
    Row(Dccmpyr1,   PAIRS,           E4, &[m_ext(0x0e).always().unconfirmed()]),
    Row(Cmpy32r1,   PAIRS,           E4, &[m_ext(0x08).always().dsplib()]),
    Row(Ccmpy32r1,  PAIRS,           E4, &[m_ext(0x09).always().unconfirmed()]),
    Row(Cmatmpy,    &[XP2, Q1, QD],  E4, &[m(0x04).always().dsplib()]),
    Row(Ccmatmpy,   &[XP2, Q1, QD],  E4, &[m(0x05).always().unconfirmed()]),
    Row(Cmatmpyr1,  &[XP2, Q1, PD],  E4, &[m(0x06).always().unconfirmed()]),
    Row(Ccmatmpyr1, &[XP2, Q1, PD],  E4, &[m(0x07).always().unconfirmed()]),

    // Polynomials over GF(2)
    Row(Gmpy4,      WORDS,           E4, &[m_ext(0x11)]),
    Row(Gmpy,       &[R1, R2, RD],   E4, &[m_ext(0x1f).always()]),
    Row(Xormpy,     WORDS,           E4, &[m_ext(0x1b).always()]),
];
