//! Instructions that hold their unit, and read their operands, over several cycles.

use super::{Cpu, ZERO};
use crate::Cause;
use crate::packet::{Bundle, Op};

/// Four registers for the operands that such an instruction has gathered.
const SCRATCH: u8 = ZERO + 4;

pub(super) struct SlowOp {
    op: Op,
    is_enabled: bool,
    age: u8,
    /// The low and high words of both operands.
    words: [[Option<u32>; 2]; 2],
}

impl Cpu {
    #[inline(never)]
    pub(super) fn issue_slow(&mut self, bundle: &Bundle) {
        let conflict = self.slow.iter().find_map(|earlier| {
            let held = earlier.op.claims.held(earlier.age, &earlier.op.form.timing);
            bundle.claims.with(held).err()?;
            let mut ops = bundle.ops();
            ops.find_map(|op| Some(Cause::from(held.with(op.claims).err()?).at(op.address)))
        });
        if let Some(violation) = conflict {
            self.fail(violation);
        }
        self.instructions += bundle.slow.len() as u64;
        for op in &bundle.slow {
            self.slow.push(SlowOp {
                op: *op,
                is_enabled: self.is_enabled(op),
                age: 0,
                words: Default::default(),
            });
        }
    }

    #[inline(never)]
    pub(super) fn advance_slow(&mut self) {
        let mut slow = std::mem::take(&mut self.slow);
        slow.retain_mut(|one| {
            let timing = &one.op.form.timing;
            if one.is_enabled {
                self.gather(one);
                if one.age == timing.last_read() {
                    self.compute(one);
                }
            }
            one.age += 1;
            one.age < timing.unit_cycles
        });
        self.slow = slow;
    }

    fn gather(&mut self, one: &mut SlowOp) {
        for (position, word) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if one.op.form.timing.reads[position][word] >> one.age & 1 == 1 {
                let value = self.registers[usize::from(one.op.sources[position]) + word];
                if *one.words[position][word].get_or_insert(value) != value {
                    self.fail(Cause::OperandChanged.at(one.op.address));
                }
            }
        }
    }

    fn compute(&mut self, one: &SlowOp) {
        let scratch = &mut self.registers[usize::from(SCRATCH)..];
        for (register, word) in scratch.iter_mut().zip(one.words.as_flattened()) {
            *register = word.unwrap_or(0);
        }
        let mut op = one.op;
        op.sources = [SCRATCH, SCRATCH + 2];
        op.result.latency -= one.age;
        op.action.run(self, &op);
    }
}
