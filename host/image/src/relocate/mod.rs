//! The relocations that our code generators emit, by the x86-64 psABI and Arm's AAELF32.

pub mod c6000;

use goblin::elf::header::{EM_ARM, EM_TI_C6000, EM_X86_64};
use goblin::elf::reloc::*;
use sidecore_abi::Address;

const UNSUPPORTED: &str = "is not supported";
const OUTSIDE: &str = "lies outside its section";
const OUT_OF_RANGE: &str = "is out of range";

/// One place to patch.
pub struct Site<'a> {
    /// From the place to the end of its section.
    pub bytes: &'a mut [u8],
    pub address: Address,
    /// With its low bit set if it is a Thumb function.
    pub symbol: Address,
    /// `None` if the addend is in the place itself.
    pub addend: Option<i64>,
    /// For a call, a jump to its target that lies nearby.
    pub trampoline: Option<Address>,
    pub data_pointer: &'a dyn Fn() -> Option<Address>,
}

type Outcome = Result<(), &'static str>;

pub fn apply(machine: u16, kind: u32, site: Site<'_>) -> Outcome {
    match machine {
        EM_X86_64 => x86(kind, site),
        EM_ARM => thumb(kind, site),
        EM_TI_C6000 => c6000::apply(kind, site),
        _ => Err(UNSUPPORTED),
    }
}

fn field<const N: usize>(bytes: &mut [u8]) -> Result<&mut [u8; N], &'static str> {
    bytes.first_chunk_mut().ok_or(OUTSIDE)
}

fn x86(kind: u32, site: Site<'_>) -> Outcome {
    let value = i64::from(site.symbol.0) + site.addend.ok_or(UNSUPPORTED)?;
    let signed = |value| i32::try_from(value).map(i32::to_le_bytes);
    let word = match kind {
        R_X86_64_64 => {
            *field(site.bytes)? = value.to_le_bytes();
            return Ok(());
        }
        R_X86_64_32 => u32::try_from(value).map(u32::to_le_bytes),
        R_X86_64_32S => signed(value),
        R_X86_64_PC32 | R_X86_64_PLT32 => signed(value - i64::from(site.address.0)),
        _ => return Err(UNSUPPORTED),
    };
    *field(site.bytes)? = word.map_err(|_| OUT_OF_RANGE)?;
    Ok(())
}

fn thumb(kind: u32, site: Site<'_>) -> Outcome {
    if site.addend.is_some() {
        return Err(UNSUPPORTED);
    }
    let field = field(site.bytes)?;
    let word = u32::from_le_bytes(*field);
    // A wide instruction is stored with its upper half first.
    let instruction = word.rotate_left(16);
    let plus = |addend: i32| site.symbol.0.wrapping_add_signed(addend);
    let patched = match kind {
        R_ARM_ABS32 => plus(word as i32),
        R_ARM_THM_MOVW_ABS_NC | R_ARM_THM_MOVT_ABS => {
            let value = plus(MOVE.extract(instruction) as i16 as i32);
            let shift = if kind == R_ARM_THM_MOVT_ABS { 16 } else { 0 };
            MOVE.insert(instruction, value >> shift).rotate_left(16)
        }
        R_ARM_THM_PC22 | R_ARM_THM_JUMP24 => {
            let addend = (flip_branch_bits(BRANCH.extract(instruction)) << 7) as i32 >> 7;
            let distance = plus(addend).wrapping_sub(site.address.0) as i32;
            if !(-1 << 24..1 << 24).contains(&distance) {
                return Err(OUT_OF_RANGE);
            }
            let offset = flip_branch_bits(distance as u32);
            BRANCH.insert(instruction, offset).rotate_left(16)
        }
        _ => return Err(UNSUPPORTED),
    };
    *field = patched.to_le_bytes();
    Ok(())
}

/// A branch stores bits 23 and 22 of its offset inverted, unless the sign, bit 24, is set.
fn flip_branch_bits(offset: u32) -> u32 {
    if offset & 1 << 24 == 0 {
        offset ^ 0b11 << 22
    } else {
        offset
    }
}

/// An immediate that is scattered over an instruction, as pieces of
/// (lowest bit in the value, lowest bit in the instruction, width).
struct Scattered(&'static [(u32, u32, u32)]);

const MOVE: Scattered = Scattered(&[(0, 0, 8), (8, 12, 3), (11, 26, 1), (12, 16, 4)]);
const BRANCH: Scattered = Scattered(&[
    (1, 0, 11),
    (12, 16, 10),
    (22, 11, 1),
    (23, 13, 1),
    (24, 26, 1),
]);

impl Scattered {
    fn extract(&self, instruction: u32) -> u32 {
        let piece = |&(to, from, width)| move_bits(instruction, from, to, width);
        self.0.iter().map(piece).sum()
    }

    fn insert(&self, instruction: u32, value: u32) -> u32 {
        self.0.iter().fold(instruction, |bits, &(from, to, width)| {
            bits & !move_bits(u32::MAX, 0, to, width) | move_bits(value, from, to, width)
        })
    }
}

fn move_bits(bits: u32, from: u32, to: u32, width: u32) -> u32 {
    (bits >> from & ((1 << width) - 1)) << to
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLACE: u32 = 0x6100_0000;

    fn patched(
        (machine, kind): (u16, u32),
        mut bytes: [u8; 4],
        symbol: u32,
        addend: Option<i64>,
    ) -> Result<[u8; 4], &'static str> {
        let site = Site {
            bytes: &mut bytes,
            address: Address(PLACE),
            symbol: Address(symbol),
            addend,
            trampoline: None,
            data_pointer: &|| Some(Address(PLACE)),
        };
        apply(machine, kind, site).map(|()| bytes)
    }

    /// Instructions are written as `llvm-mc -triple thumbv7em --show-encoding` lists their bytes.
    fn arm(kind: u32, before: u32, symbol: u32) -> Result<u32, &'static str> {
        patched((EM_ARM, kind), before.to_be_bytes(), symbol, None).map(u32::from_be_bytes)
    }

    #[test]
    fn moves_take_each_half_of_an_address() {
        let (low, high) = (R_ARM_THM_MOVW_ABS_NC, R_ARM_THM_MOVT_ABS);
        // movw r3, #0xbeef and movt r3, #0x9abc
        assert_eq!(arm(low, 0x40f2_0003, 0x9abc_beef), Ok(0x4bf6_ef63));
        assert_eq!(arm(high, 0xc0f2_0003, 0x9abc_beef), Ok(0xc9f6_bc23));
        // An addend of -4 borrows from the upper half: #0xfffe and #0x9abb.
        assert_eq!(arm(low, 0x4ff6_fc73, 0x9abc_0002), Ok(0x4ff6_fe73));
        assert_eq!(arm(high, 0xcff6_fc73, 0x9abc_0002), Ok(0xc9f6_bb23));
    }

    #[test]
    fn branches_reach_16_mib_either_way() {
        let thumb_at = |offset: i32| (PLACE + 4).wrapping_add_signed(offset) | 1;
        let call = |offset| arm(R_ARM_THM_PC22, 0xfff7_feff, thumb_at(offset));
        assert_eq!(call(0x12_3452), Ok(0x23f1_29fa));
        assert_eq!(call(0xbf_fffe), Ok(0xfff3_ffdf));
        assert_eq!(call(-0x100_0000), Ok(0x00f4_00d0));
        assert_eq!(call(0x100_0000), Err(OUT_OF_RANGE));
        let jump = arm(R_ARM_THM_JUMP24, 0xfff7_febf, thumb_at(-0x65_4324));
        assert_eq!(jump, Ok(0xabf5_6eb6));
    }

    #[test]
    fn an_arm_word_holds_its_own_addend() {
        assert_eq!(arm(R_ARM_ABS32, 0x0800_0000, 0x1122_3340), Ok(0x4833_2211));
    }

    #[test]
    fn c6000_fields_may_hold_their_own_addends() {
        let c6000 = |kind, word: u32, symbol, addend| {
            patched((EM_TI_C6000, kind), word.to_le_bytes(), symbol, addend).map(u32::from_le_bytes)
        };
        // `b .S1` with an addend of -4, to 0x100 bytes on.
        let branch = |symbol| c6000(c6000::PCR_S21, 0x0fff_ff90, symbol, None);
        assert_eq!(branch(PLACE + 0x104), Ok(0x0000_2010));
        assert_eq!(branch(PLACE + 0x40_0004), Err(OUT_OF_RANGE));
        // `mvkh .S1 0x1235,a4`: the addend carries into the upper half.
        let high = |addend| c6000(c6000::ABS_H16, 0x0200_0068, 0x1234_fffc, addend);
        assert_eq!(high(Some(4)), Ok(0x0209_1ae8));
        assert_eq!(high(None), Err(UNSUPPORTED));
        // `ldw .D2T1 *+b14(8),a4`
        let near = |symbol| c6000(13, 0x0200_006c, symbol, Some(0));
        assert_eq!(near(PLACE + 8), Ok(0x0200_026c));
        assert_eq!(near(PLACE - 4), Err(OUT_OF_RANGE));
    }

    #[test]
    fn x86_checks_each_range() {
        let x86 = |kind, symbol, addend| {
            patched((EM_X86_64, kind), [0; 4], symbol, Some(addend)).map(i32::from_le_bytes)
        };
        assert_eq!(x86(R_X86_64_PLT32, PLACE - 0x100, -4), Ok(-0x104));
        assert_eq!(x86(R_X86_64_32, 0x7fff_ffff, 1), Ok(i32::MIN));
        assert_eq!(x86(R_X86_64_32S, 0x7fff_ffff, 1), Err(OUT_OF_RANGE));
        assert_eq!(x86(R_X86_64_64, 0, 0), Err("lies outside its section"));
        assert_eq!(x86(R_X86_64_GOTPCREL, 0, 0), Err(UNSUPPORTED));
    }
}
