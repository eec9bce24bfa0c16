//! Tests whether an access lies within its object, and keeps it from being made if not.

use sidecore_abi::services::COPY;
use sidecore_image::checks::{Act, Checks};
use sidecore_llvm::{Builder, Layout, Opcode, Predicate, Type, Value};

use super::notes::{Notes, Verdict};
use super::origins::{Extent, NOTHING, Origin, Origins, opcode};
use crate::code::accessed_type;

/// The operands of the firmware's [`COPY`] that follow its two addresses.
const LINE_BYTES: u32 = 2;
const LINES: u32 = 3;
const FROM_PITCH: u32 = 4;
const TO_PITCH: u32 = 5;
/// The operand of `memcpy`, `memmove` and `memset` that counts bytes.
const BYTES: u32 = 2;

#[derive(Clone, Copy)]
pub struct Access {
    pub act: Act,
    instruction: Value,
    /// The operand that holds the address.
    operand: u32,
    length: Length,
}

#[derive(Clone, Copy)]
enum Length {
    Fixed(u32),
    Bytes,
    /// From the first line to the last, with the operand that has their pitch.
    Lines(u32),
}

impl Access {
    pub fn all_of(instruction: Value, layout: Layout) -> Vec<Self> {
        use {Act::*, Length::*, Opcode::*};
        let one = |act, operand, ty| {
            let bytes = layout.stored_size(ty) as u32;
            // Clang moves anything wider with `memcpy`.
            let is_narrow = bytes <= Checks::WIDEST_ACCESS.0;
            Vec::from_iter(is_narrow.then_some((act, operand, Fixed(bytes))))
        };
        let all = match instruction.opcode() {
            LLVMLoad => one(Read, 0, accessed_type(instruction)),
            LLVMStore => one(Write, 1, accessed_type(instruction)),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => one(Atomic, 0, instruction.operand(1).ty()),
            _ if instruction.calls_intrinsic("llvm.memset") => vec![(Write, 0, Bytes)],
            _ if instruction.calls_intrinsic("llvm.mem") => {
                vec![(Read, 1, Bytes), (Write, 0, Bytes)]
            }
            _ if instruction.callee().is_some_and(|it| it.name() == COPY) => {
                vec![(Read, 0, Lines(FROM_PITCH)), (Write, 1, Lines(TO_PITCH))]
            }
            _ => Vec::new(),
        };
        let access = |(act, operand, length)| Self {
            act,
            instruction,
            operand,
            length,
        };
        all.into_iter().map(access).collect()
    }

    /// `None` if nothing is known of what it may touch.
    pub fn judge(self, origins: &mut Origins, notes: &Notes) -> Option<Verdict> {
        let builder = &Builder::before(self.instruction);
        let pointer = as_pointer(self.instruction.operand(self.operand))?;
        let (object, extents) = match origins.trace(pointer, builder) {
            Origin::Known(extent) => (Some(extent), vec![extent]),
            Origin::Lost(all) => (None, all),
            Origin::Foreign => return None,
        };
        let size = self.size(builder);
        let address = builder.cast(Opcode::LLVMPtrToInt, pointer, Type::word());
        let offset_in = |extent: Extent| builder.sub(address, extent.start);
        let at_most = |left, right| builder.compare(Predicate::LLVMIntULE, left, right);
        let lies_in = |extent: Extent| {
            let room = (extent.size).unwrap_or_else(|| notes.size_of(builder, extent.number));
            let ends_inside = at_most(offset_in(extent), builder.sub(room, size));
            builder.and(at_most(size, room), ends_inside)
        };
        let is_empty = builder.equal(size, Value::word(0));
        let is_sound = (extents.into_iter().map(lies_in)).fold(is_empty, |a, b| builder.or(a, b));
        Some(Verdict {
            // An index that was never set would make it poison.
            is_sound: builder.freeze(is_sound),
            object: object.map_or(Value::word(NOTHING), |it| it.number),
            offset: object.map_or(address, offset_in),
            size,
        })
    }

    pub fn divert_unless(self, is_sound: Value, notes: &Notes) {
        let (builder, instruction) = (&Builder::before(self.instruction), self.instruction);
        let empty = |count| {
            let given = instruction.operand(count);
            instruction.set_operand(count, builder.select(is_sound, given, given.ty().zero()));
        };
        match self.length {
            Length::Bytes => return empty(BYTES),
            Length::Lines(_) => return empty(LINES),
            Length::Fixed(_) => {}
        }
        let part = if self.act == Act::Read {
            Checks::ZEROS
        } else {
            Checks::SINK
        };
        let pointer = instruction.operand(self.operand);
        let harmless = notes.in_page(builder, part);
        let harmless = builder.cast(Opcode::LLVMAddrSpaceCast, harmless, pointer.ty());
        instruction.set_operand(self.operand, builder.select(is_sound, pointer, harmless));
    }

    fn size(self, builder: &Builder) -> Value {
        let (operand, zero) = (|index| self.instruction.operand(index), Value::word(0));
        match self.length {
            Length::Fixed(bytes) => Value::word(bytes),
            Length::Bytes => builder.cast(Opcode::LLVMTrunc, operand(BYTES), Type::word()),
            Length::Lines(pitch) => {
                let last = builder.mul(builder.sub(operand(LINES), Value::word(1)), operand(pitch));
                // A copy that runs backwards is let through.
                let is_backwards = builder.compare(Predicate::LLVMIntSLT, operand(pitch), zero);
                let is_exempt = builder.or(is_backwards, builder.equal(operand(LINES), zero));
                builder.select(is_exempt, zero, builder.add(last, operand(LINE_BYTES)))
            }
        }
    }
}

/// The firmware takes addresses as integers.
fn as_pointer(address: Value) -> Option<Value> {
    match opcode(address) {
        Some(Opcode::LLVMPtrToInt) => Some(address.operand(0)),
        _ => address.ty().is_pointer().then_some(address),
    }
}
