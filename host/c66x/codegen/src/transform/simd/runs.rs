//! The loads of a block, in runs that share a base and that no store comes between. Any bytes that
//! a run reads can be read in other pieces, where its first load is.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use sidecore_c66x_isa::Mnemonic::*;

use crate::mir::{Access, Editor, Op, Spot, Tuple, Value, Word, tuple};

/// An offset from a run's base.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    run: usize,
    offset: i32,
}

impl Place {
    pub fn plus(self, bytes: i32) -> Self {
        let offset = self.offset.wrapping_add(bytes);
        Self { offset, ..self }
    }
}

/// A loaded value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Element {
    pub place: Place,
    pub bytes: i32,
    pub is_signed: bool,
}

impl Element {
    /// Whether `next` lies right after it.
    pub fn precedes(self, next: Self) -> bool {
        self.place.plus(self.bytes) == next.place && self.bytes == next.bytes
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
            let place = Place {
                run,
                offset: spot.offset.wrapping_add(4 * word),
            };
            let element = Element {
                place,
                bytes,
                is_signed,
            };
            self.elements.insert(value, element);
        }
    }

    pub fn element(&self, word: Word) -> Option<Element> {
        self.elements.get(&word.value()?).copied()
    }

    pub fn covers(&self, place: Place, bytes: i32) -> bool {
        let covered = &self.runs[place.run].covered;
        (0..bytes).all(|it| covered.contains(&place.plus(it).offset))
    }

    /// How far a place lies into its word, counted from where the run seems to start.
    pub fn phase(&self, place: Place) -> i32 {
        let own = &self.runs[place.run];
        let origin = match own.aligned {
            (aligned, 4..) => aligned,
            _ => own.covered.first().copied().unwrap_or(0),
        };
        place.offset.wrapping_sub(origin).rem_euclid(4)
    }

    /// Four or eight bytes, if the run reads them all.
    pub fn load(&mut self, editor: &mut Editor, place: Place, bytes: i32) -> Option<Tuple> {
        let Place { run, offset } = place;
        let (access, spot) =
            plain_spot(&self.runs[run].first).filter(|_| self.covers(place, bytes))?;
        let own = &mut self.runs[run];
        let mnemonic = if bytes == 8 { Lddw } else { Ldw };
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

    /// The four bytes from `place` on. Where they straddle two words that the run can read, one
    /// more instruction is cheaper than a nonaligned load, which takes both data paths.
    pub fn word(&mut self, editor: &mut Editor, place: Place) -> Option<Word> {
        let phase = self.phase(place);
        let start = place.plus(-phase);
        if phase == 0 || !self.covers(start, 8) {
            return Some(self.load(editor, place, 4)?[0]);
        }
        let low = self.load(editor, start, 4)?[0];
        let high = self.load(editor, start.plus(4), 4)?[0];
        Some(match phase {
            1 => editor.word(Shrmb, &[high, low]),
            2 => editor.word(Packlh2, &[high, low]),
            _ => editor.word(Shlmb, &[low, high]),
        })
    }

    /// A loaded half in a word with its neighbour, and whether it is the upper one there.
    pub fn with_neighbour(&mut self, editor: &mut Editor, half: Element) -> Option<(Word, bool)> {
        let phase = (half.bytes == 2).then(|| self.phase(half.place) & 2)?;
        Some((
            self.load(editor, half.place.plus(-phase), 4)?[0],
            phase == 2,
        ))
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
