use zerocopy::{FromBytes, Immutable, IntoBytes};

/// A core's number within its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CoreId(pub u32);

impl CoreId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Some of a device's cores.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable
)]
#[repr(transparent)]
pub struct CoreSet(u64);

impl CoreSet {
    /// The most cores that a device can have.
    pub const CAPACITY: u32 = u64::BITS;

    /// Cores 0 to `count - 1`.
    pub fn first(count: u32) -> Self {
        (0..count).map(CoreId).collect()
    }

    #[inline]
    pub fn contains(self, core: CoreId) -> bool {
        self.0 >> core.0 & 1 == 1
    }

    #[inline]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// How many of them come before `core`.
    #[inline]
    pub fn rank(self, core: CoreId) -> u32 {
        (self.0 & !(u64::MAX << core.0)).count_ones()
    }

    #[inline]
    pub fn insert(&mut self, core: CoreId) {
        self.0 |= 1 << core.0;
    }

    #[inline]
    pub fn remove(&mut self, core: CoreId) {
        self.0 &= !(1 << core.0);
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The cores in rising order.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = CoreId> {
        core::iter::from_fn(move || {
            let core = (!self.is_empty()).then(|| CoreId(self.0.trailing_zeros()))?;
            self.remove(core);
            Some(core)
        })
    }
}

impl FromIterator<CoreId> for CoreSet {
    fn from_iter<I: IntoIterator<Item = CoreId>>(cores: I) -> Self {
        let mut set = Self::default();
        cores.into_iter().for_each(|core| set.insert(core));
        set
    }
}
