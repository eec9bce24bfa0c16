use std::fmt;

use crate::Side;

/// In the order of `spmask`'s bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UnitKind {
    L,
    S,
    D,
    M,
}

/// One of the eight functional units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unit {
    pub kind: UnitKind,
    pub side: Side,
}

impl Unit {
    pub const L1: Self = Self::new(UnitKind::L, Side::A);
    pub const L2: Self = Self::new(UnitKind::L, Side::B);
    pub const S1: Self = Self::new(UnitKind::S, Side::A);
    pub const S2: Self = Self::new(UnitKind::S, Side::B);
    pub const D1: Self = Self::new(UnitKind::D, Side::A);
    pub const D2: Self = Self::new(UnitKind::D, Side::B);
    pub const M1: Self = Self::new(UnitKind::M, Side::A);
    pub const M2: Self = Self::new(UnitKind::M, Side::B);

    #[rustfmt::skip]
    pub const ALL: [Self; 8] =
        [Self::L1, Self::L2, Self::S1, Self::S2, Self::D1, Self::D2, Self::M1, Self::M2];

    pub const fn new(kind: UnitKind, side: Side) -> Self {
        Self { kind, side }
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        let is_named = |unit: &Self| unit.to_string().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(is_named)
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}{}", self.kind, self.side as u8 + 1)
    }
}

/// A bit for each unit, in the order of [`Unit::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct UnitSet(pub u8);

impl UnitSet {
    pub const fn of(unit: Unit) -> Self {
        Self(1 << (2 * unit.kind as u8 + unit.side as u8))
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Unit> {
        let is_member = move |unit: &Unit| self.overlaps(Self::of(*unit));
        Unit::ALL.into_iter().filter(is_member)
    }
}

impl FromIterator<Unit> for UnitSet {
    fn from_iter<T: IntoIterator<Item = Unit>>(units: T) -> Self {
        Self(units.into_iter().fold(0, |set, one| set | Self::of(one).0))
    }
}
