//! Loads, stores and address arithmetic.

use std::ops::Range;

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_c66x_isa::{Address, ControlRegister, Indexing, WritePorts};

use super::{Meaning, custom, meanings};
use crate::corepac::{CorePac, L1D_LINE};
use crate::cpu::Cpu;
use crate::packet::{Op, Route};
use crate::{BusError, Cause};

const ALIGNED: bool = true;
const NONALIGNED: bool = false;
const SIGNED: bool = true;
const UNSIGNED: bool = false;

pub(super) const COMMON: &[Meaning] = meanings! {
    Ldw => custom(load::<4, ALIGNED, UNSIGNED>);
    Lddw => custom(load::<8, ALIGNED, UNSIGNED>);
    Stw => custom(store::<4, ALIGNED>);
    Stdw => custom(store::<8, ALIGNED>);
};

pub(super) const MEANINGS: &[Meaning] = meanings! {
    Ldb => custom(load::<1, ALIGNED, SIGNED>);
    Ldbu => custom(load::<1, ALIGNED, UNSIGNED>);
    Ldh => custom(load::<2, ALIGNED, SIGNED>);
    Ldhu => custom(load::<2, ALIGNED, UNSIGNED>);
    Ldnw => custom(load::<4, NONALIGNED, UNSIGNED>);
    Ldndw => custom(load::<8, NONALIGNED, UNSIGNED>);
    Stb => custom(store::<1, ALIGNED>);
    Sth => custom(store::<2, ALIGNED>);
    Stnw => custom(store::<4, NONALIGNED>);
    Stndw => custom(store::<8, NONALIGNED>);
    Addab => custom(step::<1>);
    Addah => custom(step::<2>);
    Addaw => custom(step::<4>);
    Addad => custom(step::<8>);
    Subab => custom(step::<-1>);
    Subah => custom(step::<-2>);
    Subaw => custom(step::<-4>);
};

/// The bits of a pointer that arithmetic can change: all of them, unless AMR makes its register
/// address a circular buffer.
#[cold]
fn moving_bits(cpu: &Cpu, op: &Op) -> u32 {
    let modes = cpu.control[ControlRegister::Amr];
    let (side, number) = (op.sources[0] / 32, op.sources[0] % 32);
    let block_size = |field: u32| u32::MAX >> (31 - (modes >> field & 31));
    match number {
        4..8 => match modes >> (8 * side + 2 * (number - 4)) & 3 {
            1 => block_size(16),
            2 => block_size(21),
            _ => u32::MAX,
        },
        _ => u32::MAX,
    }
}

#[inline(always)]
fn moved(pointer: u32, distance: u32, moving_bits: u32) -> u32 {
    pointer & !moving_bits | pointer.wrapping_add(distance) & moving_bits
}

#[inline(always)]
fn sum(cpu: &Cpu, op: &Op, stride: i32) -> u32 {
    let distance = cpu.source::<i32>(op, 1).wrapping_mul(stride) as u32;
    match cpu.control[ControlRegister::Amr] {
        0 => base(cpu, op).wrapping_add(distance),
        _ => moved(base(cpu, op), distance, moving_bits(cpu, op)),
    }
}

#[inline(always)]
fn base(cpu: &Cpu, op: &Op) -> u32 {
    cpu.registers[usize::from(op.sources[0])]
}

fn step<const STRIDE: i32>(cpu: &mut Cpu, op: &Op) {
    cpu.produce(op, sum(cpu, op, STRIDE));
}

/// The address to access. Updates the base register if the instruction asks for that.
#[inline(always)]
fn address(cpu: &mut Cpu, op: &Op) -> u32 {
    let (base, sum) = (base(cpu, op), sum(cpu, op, op.stride.into()));
    if op.indexing == Indexing::Offset {
        return sum;
    }
    cpu.send(op, Route::new(op.sources[0], 1, 1, WritePorts(0)), &[sum]);
    if op.indexing == Indexing::Post {
        base
    } else {
        sum
    }
}

/// Whether an access is legal and can be done in one piece.
#[inline(always)]
fn is_simple(cpu: &Cpu, address: u32, bytes: usize, aligned: bool) -> bool {
    let in_one_line = address as usize % L1D_LINE + bytes <= L1D_LINE;
    match aligned {
        true => address.is_multiple_of(bytes as u32),
        false => in_one_line && cpu.control[ControlRegister::Amr] == 0,
    }
}

#[inline(always)]
fn load<const BYTES: usize, const IS_ALIGNED: bool, const IS_SIGNED: bool>(cpu: &mut Cpu, op: &Op) {
    let address = address(cpu, op);
    let mut bytes = [0; 8];
    let is_hit = is_simple(cpu, address, BYTES, IS_ALIGNED)
        && cpu.corepac.try_load(address, &mut bytes[..BYTES]);
    let mut value = match is_hit {
        true => u64::from_le_bytes(bytes),
        false => load_slowly::<BYTES>(cpu, op, address, IS_ALIGNED),
    };
    if IS_SIGNED {
        let spare = 64 - 8 * BYTES;
        value = ((value << spare).cast_signed() >> spare).cast_unsigned();
    }
    let words = [value as u32, (value >> 32) as u32];
    cpu.produce_loaded(op, &words[..BYTES.div_ceil(4)]);
}

#[cold]
#[inline(never)]
fn load_slowly<const BYTES: usize>(cpu: &mut Cpu, op: &Op, address: u32, aligned: bool) -> u64 {
    let mut bytes = [0; 8];
    let outcome = match is_simple(cpu, address, BYTES, aligned) {
        true => cpu
            .corepac
            .load(address, &mut bytes[..BYTES])
            .map_err(Cause::from),
        false => in_pieces(
            cpu,
            op,
            address,
            BYTES,
            aligned,
            |corepac, address, piece| corepac.load(address, &mut bytes[piece]),
        ),
    };
    outcome.unwrap_or_else(|cause| cpu.fail(cause.at(op.address)));
    u64::from_le_bytes(bytes)
}

#[inline(always)]
fn store<const BYTES: usize, const IS_ALIGNED: bool>(cpu: &mut Cpu, op: &Op) {
    let address = address(cpu, op);
    let [low, high] = [0, 1].map(|word| cpu.registers[usize::from(op.result.first) + word]);
    let value = u64::from(high) << 32 | u64::from(low);
    if !is_simple(cpu, address, BYTES, IS_ALIGNED) {
        store_in_pieces(cpu, op, address, IS_ALIGNED, value, BYTES);
    } else if !cpu
        .corepac
        .try_store(address, &value.to_le_bytes()[..BYTES])
    {
        store_past_l1d::<BYTES>(cpu, op, address, value);
    }
}

#[inline(never)]
fn store_past_l1d<const BYTES: usize>(cpu: &mut Cpu, op: &Op, address: u32, value: u64) {
    let bytes = &value.to_le_bytes()[..BYTES];
    let outcome = cpu.corepac.store_past_l1d(address, bytes);
    finish_store(cpu, op, outcome.map_err(Cause::from));
}

#[cold]
#[inline(never)]
fn store_in_pieces(cpu: &mut Cpu, op: &Op, address: u32, aligned: bool, value: u64, bytes: usize) {
    let outcome = in_pieces(
        cpu,
        op,
        address,
        bytes,
        aligned,
        |corepac, address, piece| corepac.store(address, &value.to_le_bytes()[piece]),
    );
    finish_store(cpu, op, outcome);
}

#[inline(always)]
fn finish_store(cpu: &mut Cpu, op: &Op, outcome: Result<(), Cause>) {
    outcome.unwrap_or_else(|cause| cpu.fail(cause.at(op.address)));
    if std::mem::take(&mut cpu.corepac.register_written) {
        cpu.ask_for_attention();
    }
}

/// Splits an access that is not simple where it leaves a cache line or wraps around a circular
/// buffer.
fn in_pieces(
    cpu: &mut Cpu,
    op: &Op,
    address: u32,
    bytes: usize,
    aligned: bool,
    mut access: impl FnMut(&mut CorePac, u32, Range<usize>) -> Result<(), BusError>,
) -> Result<(), Cause> {
    if aligned {
        let (address, bytes) = (Address(address), bytes as u8);
        return Err(Cause::Misaligned { address, bytes });
    }
    let moving_bits = moving_bits(cpu, op);
    let to_edge = (!address & moving_bits & (L1D_LINE as u32 - 1)) + 1;
    let split = bytes.min(to_edge as usize);
    access(&mut cpu.corepac, address, 0..split)?;
    if split < bytes {
        let rest = moved(address, to_edge, moving_bits);
        access(&mut cpu.corepac, rest, split..bytes)?;
    }
    Ok(())
}
