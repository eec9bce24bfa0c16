//! Loads and stores. Vectors go a lane at a time; a later pass joins what lies side by side.

use sidecore_c66x_isa::Mnemonic::Mpy32;
use sidecore_llvm::{self as llvm, Opcode, Place, Type};

use super::integer::Int;
use super::operations::flatten;
use super::pointer::{MOST_UNROLLED_BYTES, Pointer};
use super::{Result, Selector, unsupported};
use crate::mir::{Test, Word};
use crate::shape::{self, scalars};

/// Whether a narrow value is only ever widened with its sign.
fn is_read_signed(value: llvm::Value) -> bool {
    let widens = |it: &llvm::Value| it.is(Opcode::LLVMSExt) || it.is(Opcode::LLVMSIToFP);
    value.users().iter().any(widens)
}

/// Whether its lanes share bytes in memory.
fn is_packed(ty: Type) -> Result<bool> {
    Ok(ty.lanes().is_some() && shape::bits(ty.scalar())? % 8 != 0)
}

impl Selector<'_> {
    pub(super) fn pointer(&mut self, instruction: llvm::Value, operand: u32) -> Result<Pointer> {
        let address = instruction.operand(operand);
        let mut access = self
            .provenance
            .access(instruction, address, instruction.alignment());
        access.is_ordered = instruction.plain_access().is_none();
        access.synchronises = matches!(instruction.opcode(), Opcode::LLVMLoad | Opcode::LLVMStore)
            && instruction.synchronises();
        Ok(Pointer::new(self.word(address)?, access))
    }

    /// One for each lane of the argument.
    fn argument_pointers(&mut self, call: llvm::Value, index: u32) -> Result<Vec<Pointer>> {
        let alignment = call.attribute(Place::Parameter(index), "align");
        let alignment = alignment.map_or(1, |it| it.as_number() as u32);
        let access = self.provenance.access(call, call.operand(index), alignment);
        let addresses = self.words(call.operand(index))?.into_iter();
        Ok(addresses.map(|it| Pointer::new(it, access)).collect())
    }

    pub(super) fn load(&mut self, load: llvm::Value) -> Result<Vec<Word>> {
        let (from, ty) = (self.pointer(load, 0)?, load.ty());
        if is_packed(ty)? {
            let bits = ty.scalar().bits();
            let all = self.editor.read(from, bits * ty.lanes().unwrap_or(1));
            return Ok(flatten(self.editor.repack(&[all], bits)));
        }
        let is_signed = is_read_signed(load);
        let read = |it: shape::Scalar| {
            self.editor
                .read_lane(from.at(it.offset), it.bits, is_signed, None)
        };
        Ok(flatten(
            scalars(ty, self.layout)?.into_iter().map(read).collect(),
        ))
    }

    pub(super) fn store(&mut self, store: llvm::Value) -> Result<Vec<Word>> {
        let (to, value) = (self.pointer(store, 1)?, store.operand(0));
        if is_packed(value.ty())? {
            let lanes = self.lanes(value)?;
            let all = self
                .editor
                .repack(&lanes, lanes[0].bits * lanes.len() as u32);
            self.editor.write(to, &all[0]);
            return Ok(Vec::new());
        }
        let mut words = self.words(value)?.into_iter();
        for scalar in scalars(value.ty(), self.layout)? {
            let words = Vec::from_iter(words.by_ref().take(scalar.width()));
            self.editor
                .write(to.at(scalar.offset), &Int::new(&words, scalar.bits));
        }
        Ok(Vec::new())
    }

    /// For each lane of a masked access, where it goes, unless it is known to be off.
    fn masked_pointers(
        &mut self,
        call: llvm::Value,
        index: u32,
        ty: Type,
    ) -> Result<Vec<Option<Pointer>>> {
        if is_packed(ty)? {
            return unsupported(format!("a masked access to `{}`", ty.spelling()));
        }
        let pointers = self.argument_pointers(call, index)?;
        let mask = self.words(call.operand(index + 1))?;
        let lanes = scalars(ty, self.layout)?.into_iter().zip(mask).enumerate();
        let lane = |(number, (lane, is_on)): (usize, (shape::Scalar, Word))| {
            let pointer = match pointers[..] {
                [first] => first.at(lane.offset),
                _ => pointers[number],
            };
            match self.editor.test(is_on) {
                Test::Known(is_on) => is_on.then_some(pointer),
                Test::Guard(guard) => Some(pointer.guarded(guard)),
            }
        };
        Ok(lanes.map(lane).collect())
    }

    pub(super) fn masked_load(&mut self, call: llvm::Value) -> Result<Vec<Word>> {
        let pointers = self.masked_pointers(call, 0, call.ty())?;
        let (kept, is_signed) = (call.operand(2), is_read_signed(call));
        let lanes = pointers.into_iter().zip(self.lanes(kept)?);
        let read = |(from, lane): (Option<Pointer>, Int)| {
            let otherwise = (!kept.is_undefined()).then_some(&lane);
            let loaded = from.map(|it| self.editor.read_lane(it, lane.bits, is_signed, otherwise));
            loaded.unwrap_or(lane)
        };
        Ok(flatten(lanes.map(read).collect()))
    }

    pub(super) fn masked_store(&mut self, call: llvm::Value) -> Result<Vec<Word>> {
        let pointers = self.masked_pointers(call, 1, call.operand(0).ty())?;
        for (to, lane) in pointers.into_iter().zip(self.lanes(call.operand(0))?) {
            to.into_iter().for_each(|to| self.editor.write(to, &lane));
        }
        Ok(Vec::new())
    }

    /// `memcpy`, `memmove` or `memset`.
    pub(super) fn block_operation(&mut self, call: llvm::Value, name: &str) -> Result<Vec<Word>> {
        let name = name.trim_end_matches(".inline");
        let is_volatile = !call.operand(3).is_zero();
        let pointer = |this: &mut Self, index| {
            let mut pointer = this.argument_pointers(call, index)?[0];
            pointer.access.is_ordered = is_volatile;
            Ok(pointer)
        };
        let to = pointer(self, 0)?;
        let bytes = call
            .operand(2)
            .integer()
            .and_then(|it| u32::try_from(it).ok());
        match bytes.filter(|&it| it <= MOST_UNROLLED_BYTES) {
            None => {
                let arguments = call.arguments().take(3).map(|it| self.word(it));
                let arguments = arguments.collect::<Result<Vec<_>>>()?;
                self.call_by_name(name, &arguments);
            }
            Some(0) => {}
            Some(bytes) if name == "memset" => {
                let byte = self.word(call.operand(1))?;
                let byte = self.editor.extend(byte, 8, false);
                let word = self.editor.binary(Mpy32, byte, 0x0101_0101);
                let words = vec![word; bytes.div_ceil(4) as usize];
                self.editor.write(to, &Int::new(&words, 8 * bytes));
            }
            Some(bytes) => {
                let from = pointer(self, 1)?;
                self.editor.copy_memory(to, from, bytes);
            }
        }
        Ok(Vec::new())
    }
}
