//! What the loop buffer holds, and the bundles that have been made from it.
//!
//! Inner loops run many times, so a body outlasts its loop. The next run checks, row by row, that
//! it loads the same packets, and then has its prolog, kernel and epilog ready made.

use std::ops::Range;

use sidecore_c66x_isa::UnitSet;

use crate::fault::Violation;
use crate::packet::{Bundle, Op, Packet, Serial};

/// One run through all the iterations.
#[derive(Clone, Copy, Default)]
pub struct Pass {
    pub time: u64,
    /// `time` modulo the interval.
    pub phase: u8,
    /// From this time on no iteration starts.
    pub end: Option<u64>,
    pub is_reloaded: bool,
    /// Whether it has ended, and has passed the stage boundary after the end of the body.
    pub has_exited: bool,
}

impl Pass {
    pub fn tick(&mut self, interval: u8) {
        self.time += 1;
        self.phase += 1;
        if self.phase == interval {
            self.phase = 0;
        }
    }
}

#[derive(Default)]
pub struct Body {
    /// The packet with the `sploop`.
    opener: Serial,
    ops: Vec<Op>,
    rows: Vec<Row>,
    /// How many of the rows this run has loaded.
    loaded: usize,
    /// Whether this run has reached `spkernel`.
    pub is_complete: bool,
    /// How far into the epilog program memory takes over.
    pub fetch_delay: u64,
    pub reloads_at_once: bool,
    /// The steady state, a packet for each phase. Made when it is first reached.
    pub kernel: Vec<Packet>,
    /// Whether the kernel is made, and is fit to hurry through.
    pub is_plain: bool,
    prolog: Vec<Option<Merged>>,
    epilog: Vec<Option<Merged>>,
}

struct Row {
    packet: Option<Serial>,
    ops: Range<usize>,
}

/// A cycle that is the same in every run that fills the pipeline.
#[derive(Clone, Copy)]
pub enum Moment {
    Prolog(usize),
    Epilog(usize),
}

/// The buffer's instructions together with those of a packet from program memory.
struct Merged {
    packet: Option<Serial>,
    bundle: Bundle,
}

impl Body {
    /// Readies the body for a run of the loop that `opener` starts.
    pub fn reopen(&mut self, opener: &Packet) {
        if self.opener != opener.serial {
            self.forget_from(0);
        }
        (self.opener, self.loaded, self.is_complete) = (opener.serial, 0, false);
    }

    pub fn cycles(&self) -> u64 {
        self.loaded as u64
    }

    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// Drops what is known of the next row and those after it, unless it came from `packet`.
    #[inline]
    pub fn expect(&mut self, packet: Option<Serial>) {
        if self
            .rows
            .get(self.loaded)
            .is_some_and(|row| row.packet != packet)
        {
            self.forget_from(self.loaded);
        }
    }

    #[cold]
    fn forget_from(&mut self, row: usize) {
        self.rows.truncate(row);
        self.ops
            .truncate(self.rows.last().map_or(0, |last| last.ops.end));
        self.prolog.truncate(row);
        self.epilog.clear();
        self.kernel.clear();
        self.is_plain = false;
    }

    /// Loads the [expected](Self::expect) row.
    #[inline]
    pub fn load<'a>(&mut self, packet: Option<Serial>, ops: impl Iterator<Item = &'a Op>) {
        if self.loaded == self.rows.len() {
            let first = self.ops.len();
            self.ops.extend(ops);
            let ops = first..self.ops.len();
            self.rows.push(Row { packet, ops });
        }
        self.loaded += 1;
    }

    #[inline]
    pub fn recall(&self, moment: Moment, packet: Option<Serial>) -> Option<&Bundle> {
        let merged = match moment {
            Moment::Prolog(cycle) => self.prolog.get(cycle),
            Moment::Epilog(cycle) => self.epilog.get(cycle),
        };
        let merged = merged?.as_ref()?;
        (merged.packet == packet).then_some(&merged.bundle)
    }

    pub fn remember(&mut self, moment: Moment, packet: Option<Serial>, bundle: Bundle) {
        let (known, cycle) = match moment {
            Moment::Prolog(cycle) => (&mut self.prolog, cycle),
            Moment::Epilog(cycle) => (&mut self.epilog, cycle),
        };
        known.resize_with(known.len().max(cycle + 1), || None);
        known[cycle] = Some(Merged { packet, bundle });
    }

    /// Adds what `pass` issues now, apart from the instructions on `masked` units.
    #[inline]
    pub fn issue(
        &self,
        pass: &Pass,
        interval: u8,
        masked: UnitSet,
        bundle: &mut Bundle,
    ) -> Result<(), Violation> {
        let interval = u64::from(interval);
        // The youngest iteration's.
        let mut row = pass
            .end
            .map_or(pass.phase.into(), |end| pass.time - end + interval);
        while row < self.cycles().min(pass.time + 1) {
            for op in &self.ops[self.rows[row as usize].ops.clone()] {
                if !op.unit().overlaps(masked) {
                    bundle.push(op)?;
                }
            }
            row += interval;
        }
        Ok(())
    }
}
