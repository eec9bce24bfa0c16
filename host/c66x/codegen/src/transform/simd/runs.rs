//! The loads of a block, in runs that share a base and that no store comes between. Any bytes that
//! a run reads can be read in other pieces, where its first load is.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::{self, *};

use crate::mir::{Access, Editor, Op, Spot, Tuple, Value, Word, tuple};

/// A loaded value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element {
    pub run: usize,
    pub offset: i32,
    pub bytes: i32,
    pub is_signed: bool,
}

impl Element {
    /// Whether `next` lies right after it.
    pub fn precedes(self, next: Self) -> bool {
        (self.run, self.offset.wrapping_add(self.bytes), self.bytes)
            == (next.run, next.offset, next.bytes)
    }
}

struct Run {
    first: Op,
    covered: BTreeSet<i32>,
    /// The offset that is known to be best aligned, and how well.
    aligned: (i32, u8),
    added: Vec<Op>,
}

pub struct Runs {
    runs: Vec<Run>,
    elements: FxHashMap<Value, Element>,
}

/// Where an access goes, if it may be joined with others.
pub fn plain_spot(op: &Op) -> Option<(Access, Spot)> {
    let access = op
        .access
        .filter(|it| !it.is_ordered && op.guard.is_none())?;
    Some((access, access.spot?))
}

/// What accesses must have in common to be joined.
pub fn kinship(access: Access, spot: Spot) -> (Value, Access) {
    (
        spot.base,
        Access {
            alignment: 0,
            spot: None,
            ..access
        },
    )
}

/// An access of other bytes near a known one.
pub fn nearby(access: Access, spot: Spot, offset: i32, bytes: i32) -> Access {
    let moved = access.at(offset.wrapping_sub(spot.offset).cast_unsigned());
    Access {
        spot: Some(Spot {
            offset,
            bytes: bytes as u8,
            ..spot
        }),
        ..moved
    }
}

impl Runs {
    pub fn of(editor: &Editor) -> Self {
        let mut this = Self {
            runs: Vec::new(),
            elements: FxHashMap::default(),
        };
        // Each open run, and how many stores came before it.
        let mut open = FxHashMap::<_, (usize, usize)>::default();
        let mut stores = Vec::<Access>::new();
        for op in &editor.function[editor.block].ops {
            if op.is_barrier() || op.access.is_some_and(|it| it.is_ordered) {
                open.clear();
            }
            stores.extend(op.access.filter(|_| op.is_store()));
            let Some((access, spot)) = plain_spot(op).filter(|_| op.is_load()) else {
                continue;
            };
            let is_clear =
                |it: &&(usize, usize)| !stores[it.1..].iter().any(|it| it.may_meet(&access, 0));
            let known = open
                .get(&kinship(access, spot))
                .filter(is_clear)
                .map(|it| it.0);
            let run = known.unwrap_or_else(|| {
                open.insert(kinship(access, spot), (this.runs.len(), stores.len()));
                this.runs.push(Run {
                    first: op.clone(),
                    covered: BTreeSet::new(),
                    aligned: (0, 0),
                    added: Vec::new(),
                });
                this.runs.len() - 1
            });
            this.record(run, op, access, spot);
        }
        this
    }

    fn record(&mut self, run: usize, op: &Op, access: Access, spot: Spot) {
        let own = &mut self.runs[run];
        own.covered
            .extend((0..spot.bytes.into()).map(|it| spot.offset.wrapping_add(it)));
        if access.alignment > own.aligned.1 {
            own.aligned = (spot.offset, access.alignment);
        }
        let (bytes, is_signed) = (
            i32::from(spot.bytes).min(4),
            matches!(op.mnemonic(), Some(Ldb | Ldh)),
        );
        for (&value, word) in op.results.iter().zip(0..) {
            let offset = spot.offset.wrapping_add(4 * word);
            self.elements.insert(
                value,
                Element {
                    run,
                    offset,
                    bytes,
                    is_signed,
                },
            );
        }
    }

    pub fn element(&self, word: Word) -> Option<Element> {
        self.elements.get(&word.value()?).copied()
    }

    pub fn covers(&self, run: usize, offset: i32, bytes: i32) -> bool {
        (0..bytes).all(|it| self.runs[run].covered.contains(&offset.wrapping_add(it)))
    }

    /// How far an offset lies past a multiple of `size`, counted from where the run seems to start.
    pub fn phase(&self, run: usize, offset: i32, size: i32) -> i32 {
        let own = &self.runs[run];
        let origin = match own.aligned {
            (aligned, alignment) if i32::from(alignment) >= size => aligned,
            _ => own.covered.first().copied().unwrap_or(0),
        };
        offset.wrapping_sub(origin).rem_euclid(size)
    }

    /// Four or eight bytes, if the run reads them all.
    pub fn load(
        &mut self,
        editor: &mut Editor,
        run: usize,
        offset: i32,
        bytes: i32,
    ) -> Option<Tuple> {
        let (access, spot) =
            plain_spot(&self.runs[run].first).filter(|_| self.covers(run, offset, bytes))?;
        let own = &mut self.runs[run];
        let mnemonic: Mnemonic = if bytes == 8 { Lddw } else { Ldw };
        let known = Spot {
            offset: own.aligned.0,
            ..spot
        };
        let access = nearby(
            access.with_alignment(own.aligned.1.into()),
            known,
            offset,
            bytes,
        );
        let mut load = Op::load(mnemonic, own.first.source(0), offset, access);
        load.line = own.first.line;
        if let Some(same) = own
            .added
            .iter()
            .find(|it| (&it.kind, &it.sources) == (&load.kind, &load.sources))
        {
            return Some(tuple(&same.results));
        }
        let load = load.giving((0..bytes / 4).map(|_| editor.function.new_value()));
        editor.adopt(&load);
        own.added.push(load.clone());
        Some(tuple(&load.results))
    }

    /// The four bytes from `offset` on. Where they straddle two words that the run can read, one
    /// more instruction is cheaper than a nonaligned load, which takes both data paths.
    pub fn word(&mut self, editor: &mut Editor, run: usize, offset: i32) -> Option<Word> {
        let phase = self.phase(run, offset, 4);
        let start = offset.wrapping_sub(phase);
        if phase == 0 || !self.covers(run, start, 8) {
            return Some(self.load(editor, run, offset, 4)?[0]);
        }
        let low = self.load(editor, run, start, 4)?[0];
        let high = self.load(editor, run, start.wrapping_add(4), 4)?[0];
        Some(match phase {
            1 => editor.word(Shrmb, &[high, low]),
            2 => editor.word(Packlh2, &[high, low]),
            _ => editor.word(Shlmb, &[low, high]),
        })
    }

    /// Puts the new loads in the block.
    pub fn finish(self, editor: &mut Editor) {
        let mut added = FxHashMap::from_iter(
            self.runs
                .into_iter()
                .map(|it| (it.first.results[0], it.added)),
        );
        let ops = &mut editor.function[editor.block].ops;
        for op in std::mem::take(ops) {
            ops.extend(
                op.results
                    .first()
                    .and_then(|it| added.remove(it))
                    .into_iter()
                    .flatten(),
            );
            ops.push(op);
        }
    }
}
