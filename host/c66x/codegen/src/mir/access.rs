//! What is known of the memory that a load or store touches.

use super::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub object: Object,
    /// SPIR's address space. 0 may be any.
    pub space: u8,
    pub scopes: Scopes,
    pub alignment: u8,
    /// Volatile or atomic.
    pub is_ordered: bool,
    /// It acquires or releases, so no access of the program's may pass it.
    pub synchronises: bool,
    /// No other round of a parallel loop depends on it.
    pub is_independent: bool,
    pub spot: Option<Spot>,
}

/// What an address is derived from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Object {
    #[default]
    Unknown,
    /// A pointer that came from outside the function.
    Foreign,
    Global(u32),
    /// A stack variable or a `restrict` parameter, which no foreign pointer reaches.
    Private(u32),
    /// Nothing writes to it while the function runs.
    ReadOnly,
    /// The part of the frame that the program cannot address.
    Spills,
}

/// LLVM's alias scopes, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scopes {
    pub within: u32,
    pub outside: u32,
}

/// An address, in terms that stay the same whatever becomes of the instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    pub base: Value,
    pub offset: i32,
    pub bytes: u8,
    /// How far `base` moves in each round of the innermost loop.
    pub stride: Option<i32>,
}

impl Access {
    pub fn aligned(alignment: u32) -> Self {
        Self::default().with_alignment(alignment)
    }

    pub fn spill(offset: u32, bytes: u32) -> Self {
        Self {
            object: Object::Spills,
            spot: Some(Spot {
                base: Value::STACK_POINTER,
                offset: offset.cast_signed(),
                bytes: bytes as u8,
                stride: Some(0),
            }),
            ..Self::aligned(bytes)
        }
    }

    pub fn with_alignment(self, alignment: u32) -> Self {
        let alignment = alignment.clamp(1, 8) as u8;
        Self { alignment, ..self }
    }

    /// The same, this many bytes further on.
    pub fn at(self, offset: u32) -> Self {
        self.with_alignment(1 << (u32::from(self.alignment) | offset).trailing_zeros())
    }

    /// Whether the two must keep their order even if they only read, or touch different bytes.
    pub fn is_ordered_with(&self, other: &Self) -> bool {
        let holds_back = |a: &Self, b: &Self| a.synchronises && b.object != Object::Spills;
        (self.is_ordered && other.is_ordered) || holds_back(self, other) || holds_back(other, self)
    }

    /// Whether the two can never touch the same bytes, wherever their addresses move.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        use Object::*;
        let objects_differ = match (self.object, other.object) {
            (Spills, Spills) => false,
            (Spills | ReadOnly, _) | (_, Spills | ReadOnly) => true,
            (Unknown, _) | (_, Unknown) | (Foreign, Global(_)) | (Global(_), Foreign) => false,
            (ours, theirs) => ours != theirs,
        };
        let excludes = |a: Scopes, b: Scopes| a.within != 0 && a.within & !b.outside == 0;
        objects_differ
            || (self.space != other.space && self.space != 0 && other.space != 0)
            || excludes(self.scopes, other.scopes)
            || excludes(other.scopes, self.scopes)
    }

    /// Whether `later` may touch the same bytes, this many rounds of the loop afterwards.
    pub fn may_meet(&self, later: &Self, rounds: u32) -> bool {
        let overlap = || {
            let (ours, theirs) = self
                .spot
                .zip(later.spot)
                .filter(|(a, b)| a.base == b.base)?;
            let stride = if rounds == 0 { 0 } else { ours.stride? };
            let moved = stride.wrapping_mul(rounds.cast_signed());
            let gap = theirs.offset.wrapping_add(moved).wrapping_sub(ours.offset);
            Some(-i32::from(theirs.bytes) < gap && gap < ours.bytes.into())
        };
        !self.is_apart_from(later) && overlap().unwrap_or(true)
    }
}
