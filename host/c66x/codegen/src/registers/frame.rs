//! Adds the prolog and the epilogs, and spells out the ops that waited for registers or the frame.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_c66x_isa::RegisterSet;

use super::spill::{reload, save};
use crate::abi;
use crate::mir::{Access, Function, Kind, Op, Value, Word, tuple};

/// As far as an offset from the stack pointer reaches.
const MOST_BYTES: u32 = 4 << 15;
const MOST_PAIR_OFFSET: u32 = 31 * 8;

/// The frame is beyond the reach of an offset.
pub struct TooLarge;

pub fn run(function: &mut Function) -> Result<(), TooLarge> {
    let written = RegisterSet::from_iter(
        function
            .ops()
            .flat_map(Op::writes)
            .filter_map(Value::register),
    );
    let saved = RegisterSet(written.0 & function.preserves.0 & !abi::RESERVED.0);
    let (saves, restores): (Vec<_>, Vec<_>) = keep(function, saved).into_iter().unzip();
    let bytes = function.frame.bytes.next_multiple_of(8);
    function.frame.bytes = bytes;
    if bytes >= MOST_BYTES {
        return Err(TooLarge);
    }
    for block in &mut function.blocks {
        for mut op in std::mem::take(&mut block.ops) {
            if let Kind::Call(call) = &mut op.kind
                && !call.comes_back
            {
                call.reads.0 |= saved.0;
                block.ops.extend(
                    restores
                        .iter()
                        .cloned()
                        .chain(move_stack(bytes.cast_signed())),
                );
            }
            expand(op, bytes, &mut block.ops);
        }
    }
    let prolog = move_stack(-bytes.cast_signed()).chain(saves);
    function[Function::ENTRY].ops.splice(..0, prolog);
    Ok(())
}

/// The ops that save and restore some registers, a pair at a time where they can.
fn keep(function: &mut Function, saved: RegisterSet) -> Vec<(Op, Op)> {
    let registers = Vec::from_iter(saved.iter().map(Value::from));
    let mut ops = Vec::new();
    for pair in registers.chunk_by(|a, b| a.0 / 2 == b.0 / 2) {
        if pair.len() == 2 && function.frame.bytes <= MOST_PAIR_OFFSET {
            let offset = function.frame.reserve(8, 8);
            let (base, at, access) = (
                Word::STACK_POINTER,
                offset.cast_signed(),
                Access::spill(offset, 8),
            );
            let restore = Op::load(Lddw, base, at, access).giving(pair.iter().copied());
            ops.push((Op::store(Stdw, base, at, tuple(pair), access), restore));
            continue;
        }
        for &register in pair {
            let offset = function.frame.reserve(4, 4);
            ops.push((save(register, offset), reload(register, offset)));
        }
    }
    ops
}

/// An op that changes a part of its register.
fn updating(register: Value, mut op: Op) -> Op {
    op.otherwise = tuple(&[register]);
    op.giving([register])
}

fn move_stack(bytes: i32) -> impl Iterator<Item = Op> {
    const MOST_STEP: i32 = 0x7ff8;
    let steps = (0..bytes.abs()).step_by(MOST_STEP as usize);
    steps.map(move |done| {
        let step = (bytes.abs() - done).min(MOST_STEP) * bytes.signum();
        let op = match step.abs() {
            ..=120 => Op::machine(Add, &[Word::STACK_POINTER, step.into()]),
            _ => Op::machine(Addk, &[step.into()]),
        };
        updating(Value::STACK_POINTER, op)
    })
}

fn expand(op: Op, frame_bytes: u32, ops: &mut Vec<Op>) {
    let high = match (&op.kind, op.sources.first().and_then(|it| it[0].constant())) {
        (Kind::Copy, Some(constant)) if i16::try_from(constant).is_err() => {
            Op::machine(Mvkh, &[(constant & !0xffff).into()])
        }
        (&Kind::Address(location), _) => Op::new(Kind::AddressHigh(location), []),
        (Kind::CallerStack, _) => {
            let sum = Op::machine(Addaw, &[Word::STACK_POINTER, (frame_bytes / 4).into()]);
            return ops.push(sum.giving(op.results));
        }
        _ => return ops.push(op),
    };
    let high = updating(op.results[0], high).guarded(op.guard);
    let kind = match op.kind {
        Kind::Address(location) => Kind::AddressLow(location),
        kind => kind,
    };
    ops.extend([Op { kind, ..op }, high]);
}
