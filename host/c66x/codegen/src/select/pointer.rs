//! Reads, writes and copies any number of bytes, in the pieces that their alignment allows.

use sidecore_c66x_isa::Mnemonic::*;

use super::integer::Int;
use crate::mir::{Access, Case, Edge, Editor, Guard, Op, Test, Word, tuple};

/// A longer copy is a loop.
pub const MOST_UNROLLED_BYTES: u32 = 256;

/// Where an access goes, and when.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub base: Word,
    offset: u32,
    pub access: Access,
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

    pub fn aligned(base: Word, alignment: u32) -> Self {
        Self::new(base, Access::aligned(alignment))
    }

    pub fn guarded(self, guard: Guard) -> Self {
        let guard = Some(guard);
        Self { guard, ..self }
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
    pub fn read(&mut self, from: Pointer, bits: u32) -> Int {
        self.read_lane(from, bits, false, None)
    }

    /// If the pointer's guard fails the result is `otherwise`, or else undefined.
    pub fn read_lane(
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
            let at = piece.offset as i32;
            let store = Op::store(mnemonic, piece.base, at, data, piece.access);
            self.keep(store.guarded(piece.guard));
        }
    }

    pub fn read_word(&mut self, from: Pointer) -> Word {
        self.read(from, 32).low()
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
            let rest = self.read(from.at(looped), 8 * unrolled);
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
