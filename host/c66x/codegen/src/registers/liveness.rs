//! Where each value is still needed.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::mir::{BlockId, Function, Value};

pub struct Liveness {
    live_in: Vec<Vec<Value>>,
}

/// Ops are numbered through the whole function. Op `n` reads at `2n` and writes at `2n + 1`.
pub type Position = u32;

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let (mut exposed, mut written) = (Vec::new(), Vec::new());
        // The last block in which each value was seen, and in which it was written.
        let (mut seen_in, mut written_in) = (function.per_value(None), function.per_value(None));
        for id in function.block_ids() {
            let block = &function[id];
            let mut read = |seen_in: &mut [Option<BlockId>], value: Value| {
                if seen_in[value.index()].replace(id) != Some(id) {
                    exposed.push((value, id));
                }
            };
            for op in &block.ops {
                op.reads().for_each(|it| read(&mut seen_in, it));
                op.writes().for_each(|value| {
                    seen_in[value.index()] = Some(id);
                    if written_in[value.index()].replace(id) != Some(id) {
                        written.push((value, id));
                    }
                });
            }
            block.final_reads().for_each(|it| read(&mut seen_in, it));
        }
        let mut is_exposed = function.per_value(false);
        exposed
            .iter()
            .for_each(|it: &(Value, BlockId)| is_exposed[it.0.index()] = true);
        written.retain(|it| is_exposed[it.0.index()]);
        let written = FxHashSet::from_iter(written);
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
        // Where each value that is live now is last read.
        let mut ends = function.per_value(None);
        for (id, positions) in Vec::from_iter(block_positions(function)).into_iter().rev() {
            self.live_out(function, id)
                .for_each(|it| ends[it.index()] = Some(positions.end));
            for (index, op) in function[id].ops.iter().enumerate().rev() {
                let write = positions.start + 2 * index as Position + 1;
                op.writes().for_each(|it| {
                    segments[it.index()].push(write..ends[it.index()].take().unwrap_or(write + 1))
                });
                op.reads()
                    .for_each(|it| _ = ends[it.index()].get_or_insert(write));
            }
            for value in self.live_in(id) {
                segments[value.index()]
                    .extend(ends[value.index()].take().map(|end| positions.start..end));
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
