//! Adds the prolog and the epilogs, and spells out the ops that waited for registers or the frame.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_c66x_isa::RegisterSet;

use super::spill::{reload, save};
use crate::abi;
use crate::mir::{Function, Kind, Op, Value, Word, tuple};

/// As far as an offset from the stack pointer reaches.
const MOST_BYTES: u32 = 4 << 15;
const MOST_PAIR_OFFSET: u32 = 31 * 8;

/// The frame is beyond the reach of an offset.
pub struct TooLarge;

pub fn run(function: &mut Function) -> Result<(), TooLarge> {
    let written = Value::registers(function.ops().flat_map(Op::writes));
    let saved = written & function.preserves & !abi::RESERVED;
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
                call.reads = call.reads | saved;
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
        let is_near = function.frame.bytes <= MOST_PAIR_OFFSET;
        for words in pair.chunks(if is_near { 2 } else { 1 }) {
            let bytes = 4 * words.len() as u32;
            let offset = function.frame.reserve(bytes, bytes);
            ops.push((save(words, offset), reload(words, offset)));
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
    let high = match (&op.kind, op.sources.first().map(|it| it[0])) {
        (Kind::Copy, Some(word @ Word::Constant(constant))) if word.is_wide_constant() => {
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
