//! Loads and stores. Vectors go a lane at a time; a later pass joins what lies side by side.

use sidecore_c66x_isa::Mnemonic::*;
use sidecore_llvm::AtomicUpdate::*;
use sidecore_llvm::{self as llvm, Opcode, Place, Type};

use super::integer::Int;
use super::operations::flatten;
use super::shape::{self, scalars};
use super::{Result, Selector, float, unsupported};
use crate::mir::{Access, Case, Edge, Editor, Guard, Op, Test, Word, tuple};

const ATOMIC_BEGIN: &str = "__sidecore_atomic_begin";
const ATOMIC_END: &str = "__sidecore_atomic_end";
/// A longer copy is a loop.
const MOST_UNROLLED_BYTES: u32 = 256;

/// Where an access goes, and when.
#[derive(Clone, Copy)]
pub struct Pointer {
    base: Word,
    offset: u32,
    access: Access,
    guard: Option<Guard>,
}

impl Pointer {
    pub fn new(base: Word, access: Access) -> Self {
        Self {
            base,
            offset: 0,
            access,
            guard: None,
        }
    }

    pub fn at(self, offset: u32) -> Self {
        Self {
            offset: self.offset + offset,
            access: self.access.at(offset),
            ..self
        }
    }

    /// The offsets and sizes of the accesses that cover this many bytes.
    fn pieces(self, bytes: u32) -> impl Iterator<Item = (u32, u32)> {
        let piece = move |offset: u32| {
            let size = match (bytes - offset, self.at(offset).access.alignment) {
                (0, _) => return None,
                (8.., _) => 8,
                (4.., _) => 4,
                // Only words and pairs can be read from any address.
                (2.., 2..) => 2,
                _ => 1,
            };
            Some((offset, size))
        };
        std::iter::successors(piece(0), move |(offset, size)| piece(offset + size))
    }
}

impl Editor<'_> {
    /// If the pointer's guard fails the result is `otherwise`, or else undefined.
    pub fn read(
        &mut self,
        from: Pointer,
        bits: u32,
        is_signed: bool,
        otherwise: Option<&Int>,
    ) -> Int {
        let bytes = bits.div_ceil(8);
        let mut words = vec![Word::ZERO; bytes.div_ceil(4) as usize];
        let is_whole = from.pieces(bytes).count() == 1;
        for (offset, size) in from.pieces(bytes) {
            let is_signed = is_signed && offset + size == bytes;
            let mnemonic = match size {
                1 if is_signed => Ldb,
                1 => Ldbu,
                2 if is_signed => Ldh,
                2 => Ldhu,
                4 => Ldw,
                _ => Lddw,
            };
            let piece = from.at(offset);
            let mut load = Op::load(mnemonic, piece.base, piece.offset as i32, piece.access);
            load.guard = piece.guard;
            if let Some(otherwise) = otherwise.filter(|_| is_whole && from.guard.is_some()) {
                load.otherwise = tuple(&otherwise.words);
            }
            let loaded = self.emit(load, size.div_ceil(4) as usize);
            for (word, part) in words[offset as usize / 4..].iter_mut().zip(loaded) {
                let placed = self.binary(Shl, part, offset % 4 * 8);
                *word = self.binary(Or, *word, placed);
            }
        }
        let int = self.resize(&Int::new(&words, 8 * bytes), bits, false);
        match (from.guard, otherwise) {
            (Some(guard), Some(otherwise)) if !is_whole => {
                let holds = self.truth(guard);
                self.pick(holds, &int, otherwise)
            }
            _ => int,
        }
    }

    pub fn write(&mut self, to: Pointer, int: &Int) {
        let int = self.resize(int, int.bits.next_multiple_of(8), false);
        for (offset, size) in to.pieces(int.bits / 8) {
            let words = &int.words[offset as usize / 4..];
            let (mnemonic, data) = match size {
                8 => (Stdw, tuple(&words[..2])),
                4 => (Stw, tuple(&words[..1])),
                _ => {
                    let part = self.binary(Shru, words[0], offset % 4 * 8);
                    (if size == 2 { Sth } else { Stb }, tuple(&[part]))
                }
            };
            let piece = to.at(offset);
            let store = Op::store(
                mnemonic,
                piece.base,
                piece.offset as i32,
                data,
                piece.access,
            );
            self.keep(store.guarded(piece.guard));
        }
    }

    pub fn read_word(&mut self, from: Pointer) -> Word {
        self.read(from, 32, false, None).low()
    }

    /// The two may overlap only if the copy is short.
    pub fn copy_memory(&mut self, to: Pointer, from: Pointer, bytes: u32) {
        let unrolled = if bytes > MOST_UNROLLED_BYTES {
            bytes % 8
        } else {
            bytes
        };
        let looped = bytes - unrolled;
        if unrolled > 0 {
            let rest = self.read(from.at(looped), 8 * unrolled, false, None);
            self.write(to.at(looped), &rest);
        }
        if looped > 0 {
            self.repeat(looped, |editor, done| {
                let [to, from] = [to, from].map(|it| Pointer {
                    base: editor.add(it.base, done),
                    ..it
                });
                editor.copy_memory(to, from, 8);
            });
        }
    }

    /// A loop over the multiples of eight below `bytes`.
    fn repeat(&mut self, bytes: u32, body: impl FnOnce(&mut Self, Word)) {
        let [round, after] = [(); 2].map(|()| self.function.add_block(Default::default()));
        let again = |done| Edge {
            to: round,
            arguments: vec![done],
        };
        self.function[self.block].next = Some(again(Word::ZERO));
        self.block = round;
        let done = self.add_parameter(round);
        body(self, done.into());
        let done = self.add(done, 8);
        let remains = self.binary(Cmpltu, done, bytes);
        if let Test::Guard(guard) = self.test(remains) {
            let edge = again(done);
            self.function[round].cases.push(Case { guard, edge });
        }
        self.function[round].next = Some(after.into());
        self.block = after;
    }
}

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
    fn pointer(&mut self, instruction: llvm::Value, operand: u32) -> Result<Pointer> {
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
            let all = self
                .editor
                .read(from, bits * ty.lanes().unwrap_or(1), false, None);
            return Ok(flatten(self.editor.repack(&[all], bits)));
        }
        let is_signed = is_read_signed(load);
        let read = |it: shape::Scalar| {
            self.editor
                .read(from.at(it.offset), it.bits, is_signed, None)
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
                Test::Guard(guard) => Some(Pointer {
                    guard: Some(guard),
                    ..pointer
                }),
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
            let loaded = from.map(|it| self.editor.read(it, lane.bits, is_signed, otherwise));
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

    pub(super) fn fence(&mut self) -> Vec<Word> {
        self.editor.emit(Op::machine(Mfence, &[]), 0).to_vec()
    }

    /// The machine has no atomic instructions, so the firmware holds a lock around plain ones.
    pub(super) fn atomic(&mut self, atomic: llvm::Value) -> Result<Vec<Word>> {
        let target = self.pointer(atomic, 0)?;
        let operand = self.lanes(atomic.operand(1))?.remove(0);
        self.call_by_name(ATOMIC_BEGIN, &[target.base]);
        let old = self.editor.read(target, operand.bits, false, None);
        let mut results = old.words.clone();
        let new = if atomic.is(Opcode::LLVMAtomicCmpXchg) {
            let wanted = self.lanes(atomic.operand(2))?.remove(0);
            let matches = self.editor.equal(&old, &operand);
            results.push(matches);
            self.editor.pick(matches, &wanted, &old)
        } else {
            updated(&mut self.editor, atomic.atomic_update(), old, operand)?
        };
        self.editor.write(target, &new);
        self.call_by_name(ATOMIC_END, &[target.base]);
        Ok(results)
    }
}

fn updated(editor: &mut Editor, update: llvm::AtomicUpdate, old: Int, operand: Int) -> Result<Int> {
    Ok(match update {
        LLVMAtomicRMWBinOpXchg => operand,
        LLVMAtomicRMWBinOpAdd => editor.sum(&old, &operand),
        LLVMAtomicRMWBinOpSub => editor.difference(&old, &operand),
        LLVMAtomicRMWBinOpAnd => editor.bitwise(And, &old, &operand),
        LLVMAtomicRMWBinOpOr => editor.bitwise(Or, &old, &operand),
        LLVMAtomicRMWBinOpXor => editor.bitwise(Xor, &old, &operand),
        LLVMAtomicRMWBinOpNand => {
            let both = editor.bitwise(And, &old, &operand);
            editor.bitwise(Xor, &both, &both.like(-1))
        }
        LLVMAtomicRMWBinOpMax => editor.extreme(&old, &operand, true, true),
        LLVMAtomicRMWBinOpMin => editor.extreme(&old, &operand, true, false),
        LLVMAtomicRMWBinOpUMax => editor.extreme(&old, &operand, false, true),
        LLVMAtomicRMWBinOpUMin => editor.extreme(&old, &operand, false, false),
        LLVMAtomicRMWBinOpFAdd if old.bits >= 32 => {
            editor.arithmetic(float::ADD, &[old], &[operand]).remove(0)
        }
        _ => return unsupported("this kind of atomic update"),
    })
}
