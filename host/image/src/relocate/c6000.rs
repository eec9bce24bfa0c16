//! The C6000 EABI's static relocations, and the trampolines that extend its calls.

use goblin::elf::header::EM_TI_C6000;
use sidecore_abi::{Address, Size};

use super::{OUT_OF_RANGE, OUTSIDE, Outcome, Site, UNSUPPORTED};
use crate::object::Relocation;

pub const ABS32: u32 = 1;
pub const PCR_S21: u32 = 4;
pub const ABS_L16: u32 = 9;
pub const ABS_H16: u32 = 10;

/// The symbol whose address B14 holds, in a program that has near data.
pub const DATA_POINTER: &str = "__c6xabi_DSBT_BASE";
pub const FETCH_PACKET: Size = Size(32);
pub(crate) const TRAMPOLINE: Size = Size(16);

/// What a field counts from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Zero,
    FetchPacket,
    DataPointer,
}

/// What a field must be able to hold.
#[derive(Clone, Copy, PartialEq)]
enum Range {
    Signed,
    Unsigned,
    EitherSign,
    /// It takes the low part of a value.
    Cut,
    /// It takes the high part, so it cannot hold its own addend.
    High,
}

struct Rule {
    origin: Origin,
    /// How many low bits of the value are dropped.
    scale: u32,
    position: u32,
    width: u32,
    range: Range,
}

impl Rule {
    fn of(kind: u32) -> Option<Self> {
        use {Origin::*, Range::*};
        let (origin, scale, position, width, range) = match kind {
            ABS32 => (Zero, 0, 0, 32, Cut),
            2 => (Zero, 0, 0, 16, EitherSign),
            3 => (Zero, 0, 0, 8, EitherSign),
            PCR_S21 => (FetchPacket, 2, 7, 21, Signed),
            5 => (FetchPacket, 2, 16, 12, Signed),
            6 => (FetchPacket, 2, 13, 10, Signed),
            7 => (FetchPacket, 2, 16, 7, Signed),
            8 => (Zero, 0, 7, 16, Signed),
            ABS_L16 => (Zero, 0, 7, 16, Cut),
            ABS_H16 => (Zero, 16, 7, 16, High),
            // Each run of three is for bytes, half-words and words.
            11..=13 => (DataPointer, kind - 11, 8, 15, Unsigned),
            14 => (DataPointer, 0, 7, 16, Signed),
            15..=17 => (DataPointer, kind - 15, 7, 16, Cut),
            18..=20 => (DataPointer, 16 + kind - 18, 7, 16, High),
            _ => return None,
        };
        Some(Self {
            origin,
            scale,
            position,
            width,
            range,
        })
    }

    fn bytes(&self) -> usize {
        if self.position == 0 {
            self.width as usize / 8
        } else {
            4
        }
    }

    fn read(&self, place: &[u8]) -> Option<u32> {
        let mut word = [0; 4];
        word[..self.bytes()].copy_from_slice(place.get(..self.bytes())?);
        Some(u32::from_le_bytes(word))
    }

    fn stored_addend(&self, word: u32) -> Option<i64> {
        let spare = 32 - self.width;
        let top = word >> self.position << spare;
        match self.range {
            Range::High => None,
            Range::Unsigned => Some(i64::from(top >> spare) << self.scale),
            _ => Some(i64::from(top.cast_signed() >> spare) << self.scale),
        }
    }

    /// The field's value for `target`, if it can hold that.
    fn value(&self, target: u32, origin: Address) -> Option<u32> {
        let value = i64::from(target.wrapping_sub(origin.0).cast_signed()) >> self.scale;
        let half = 1 << (self.width - 1);
        let fits = match self.range {
            Range::Signed => (-half..half).contains(&value),
            Range::Unsigned => (0..2 * half).contains(&value),
            Range::EitherSign => (-half..2 * half).contains(&value),
            Range::Cut | Range::High => true,
        };
        fits.then_some(value as u32)
    }
}

pub(super) fn apply(kind: u32, site: Site<'_>) -> Outcome {
    // These patch nothing: 0, and TI's notes to its code compressor.
    if matches!(kind, 0 | 253..=255) {
        return Ok(());
    }
    let rule = Rule::of(kind).ok_or(UNSUPPORTED)?;
    let word = rule.read(site.bytes).ok_or(OUTSIDE)?;
    let addend = site.addend.or(rule.stored_addend(word));
    let target = site
        .symbol
        .0
        .wrapping_add(addend.ok_or(UNSUPPORTED)? as u32);
    let origin = match rule.origin {
        Origin::Zero => Address(0),
        Origin::FetchPacket => Address(site.address.0 & !(FETCH_PACKET.0 - 1)),
        Origin::DataPointer => (site.data_pointer)().ok_or("needs a data pointer")?,
    };
    let detour = || rule.value(site.trampoline?.0, origin);
    let value = rule.value(target, origin).or_else(detour);
    let mask = u32::MAX >> (32 - rule.width) << rule.position;
    let patched = word & !mask | value.ok_or(OUT_OF_RANGE)? << rule.position & mask;
    site.bytes[..rule.bytes()].copy_from_slice(&patched.to_le_bytes()[..rule.bytes()]);
    Ok(())
}

/// The addend of a relocation, if that is a C6000 call or jump.
pub(crate) fn call_addend(machine: u16, relocation: &Relocation, place: &[u8]) -> Option<i64> {
    let is_call = machine == EM_TI_C6000 && relocation.kind == PCR_S21;
    let rule = Rule::of(PCR_S21).filter(|_| is_call)?;
    relocation.addend.or(rule.stored_addend(rule.read(place)?))
}

/// A jump to anywhere. The EABI lets it overwrite B30.
pub(crate) fn trampoline(target: Address) -> [u8; TRAMPOLINE.bytes()] {
    const MVK_B30: u32 = 0x0f00_002a;
    const MVKH_B30: u32 = 0x0f00_006a;
    const BNOP_B30_5: u32 = 0x00f8_a362;
    let [low, high] = [target.0 & 0xffff, target.0 >> 16].map(|half| half << 7);
    zerocopy::transmute!([MVK_B30 | low, MVKH_B30 | high, BNOP_B30_5, 0].map(u32::to_le_bytes))
}
