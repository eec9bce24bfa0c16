use std::hash::Hash;

use rustc_hash::FxHashMap;

/// How often each item comes.
pub fn tally<T: Eq + Hash>(items: impl IntoIterator<Item = T>) -> FxHashMap<T, usize> {
    let mut counts = FxHashMap::default();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}
