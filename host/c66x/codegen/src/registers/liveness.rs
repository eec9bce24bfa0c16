//! Where each value is still needed.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::mir::{BlockId, Function, Value};

pub struct Liveness {
    live_in: Vec<Vec<Value>>,
}

/// Ops are numbered through the whole function. Op `n` reads at `2n` and writes at `2n + 1`.
pub type Position = u32;

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let (mut exposed, mut written) = (Vec::new(), FxHashSet::default());
        for id in function.block_ids() {
            let block = &function[id];
            for op in &block.ops {
                exposed.extend(
                    op.reads()
                        .map(|it| (it, id))
                        .filter(|it| !written.contains(it)),
                );
                written.extend(op.writes().map(|it| (it, id)));
            }
            exposed.extend(
                block
                    .final_reads()
                    .map(|it| (it, id))
                    .filter(|it| !written.contains(it)),
            );
        }
        exposed.sort_unstable();
        let predecessors = function.predecessors();
        let mut live_in = vec![Vec::new(); function.blocks.len()];
        for (value, block) in exposed {
            let mut pending = vec![block];
            while let Some(block) = pending.pop() {
                if live_in[block.0].last() != Some(&value) {
                    live_in[block.0].push(value);
                    pending.extend(
                        predecessors[block.0]
                            .iter()
                            .filter(|&&it| !written.contains(&(value, it))),
                    );
                }
            }
        }
        Self { live_in }
    }

    /// Sorted.
    pub fn live_in(&self, block: BlockId) -> &[Value] {
        &self.live_in[block.0]
    }

    /// After the block's last op. A value may come more than once.
    pub fn live_out<'a>(
        &'a self,
        function: &'a Function,
        block: BlockId,
    ) -> impl Iterator<Item = Value> + 'a {
        let needed_later = function[block].successors().flat_map(|it| self.live_in(it));
        needed_later.copied().chain(function[block].final_reads())
    }

    /// For each value, in order, the stretches from a write or a block's start to a last read.
    pub fn segments(&self, function: &Function) -> Vec<Vec<Range<Position>>> {
        let mut segments = function.per_value(Vec::new());
        for (id, positions) in block_positions(function)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            let live_out = self.live_out(function, id).map(|it| (it, positions.end));
            let mut ends = FxHashMap::from_iter(live_out);
            for (index, op) in function[id].ops.iter().enumerate().rev() {
                let write = positions.start + 2 * index as Position + 1;
                for value in op.writes() {
                    segments[value.index()].push(write..ends.remove(&value).unwrap_or(write + 1));
                }
                for value in op.reads() {
                    ends.entry(value).or_insert(write);
                }
            }
            for (value, end) in ends {
                segments[value.index()].push(positions.start..end);
            }
        }
        segments.iter_mut().for_each(|it| it.reverse());
        segments
    }
}

/// A block's branches count as one more op.
pub fn block_positions(function: &Function) -> impl Iterator<Item = (BlockId, Range<Position>)> {
    function.block_ids().scan(0, |end, id| {
        let start = std::mem::replace(end, *end + 2 * (function[id].ops.len() as Position + 1));
        Some((id, start..*end))
    })
}
