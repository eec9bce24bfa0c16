//! The loop buffer, which overlaps the iterations of a software-pipelined loop.
//!
//! The body is recorded, a row for each cycle, while its first iteration runs from program memory.
//! A further iteration starts at every stage boundary until the loop's test fails, so at time `t` a
//! pass issues the rows `t - k * interval` of its started iterations `k`. Prolog and epilog follow
//! from that. A nested loop reloads by starting a new pass while the last one drains.

mod body;
mod compose;

use sidecore_c66x_isa::ControlRegister::{Ilc, Rilc, Tsr};
use sidecore_c66x_isa::{Address, Mnemonic};

pub(crate) use self::body::Body;
use self::body::Pass;
use crate::Cause;
use crate::cpu::{Cpu, Exit, tsr};
use crate::fault::Violation;
use crate::packet::{Bundle, LoopStart, Packet};

/// A loop's condition is read this many cycles before the last one of a stage. For as long,
/// `sploopd` and `sploopw` do not test at all.
const TEST_DELAY: u64 = 3;

/// A loop that is running.
pub(crate) struct Loop {
    start: LoopStart,
    address: Address,
    body: Box<Body>,
    pass: Pass,
    /// The pass before a reload.
    draining: Option<Pass>,
    /// Whether the loop's condition held, a bit for each cycle, the latest lowest.
    history: u8,
    /// After an interrupt the masked set-up instructions do not run again.
    is_resuming: bool,
    is_interrupted: bool,
    awaits_reload: bool,
    reloads_now: bool,
    /// From a reload until the outer loop's branch lands.
    expects_branch: bool,
    /// Left over from the latest packet out of program memory.
    pub nop_cycles: u8,
    bundle: Bundle,
}

fn broken(rule: &'static str, address: Address) -> Violation {
    Cause::LoopBuffer(rule).at(address)
}

impl Loop {
    /// Called in the cycle of the `sploop` instruction, which is in `packet`. `body` is what
    /// the last loop at that address left.
    pub fn new(
        mut start: LoopStart,
        packet: &Packet,
        mut body: Box<Body>,
        cpu: &mut Cpu,
    ) -> Result<Self, Violation> {
        body.reopen(packet);
        let address = packet.address;
        let is_resuming = cpu.control[Tsr] & tsr::IN_LOOP != 0;
        cpu.control[Tsr] |= tsr::IN_LOOP;
        if is_resuming && start.mnemonic == Mnemonic::Sploopd {
            start.mnemonic = Mnemonic::Sploop;
        }
        let mut pass = Pass::default();
        match start.mnemonic {
            _ if packet.nop_cycles > 0 => {
                return Err(broken("`sploop` is in parallel with `nop` cycles", address));
            }
            Mnemonic::Sploopw if start.condition.is_none() => {
                return Err(broken("`sploopw` needs a condition", address));
            }
            Mnemonic::Sploop if cpu.control.is_being_written(Ilc) => {
                return Err(broken("ILC must be set four cycles earlier", address));
            }
            Mnemonic::Sploop if !count_down(cpu) => pass.end = Some(0),
            _ => {}
        }
        Ok(Self {
            start,
            address,
            body,
            pass,
            draining: None,
            history: 0,
            is_resuming,
            is_interrupted: false,
            awaits_reload: false,
            reloads_now: false,
            expects_branch: false,
            nop_cycles: 0,
            bundle: Bundle::default(),
        })
    }

    pub fn is_resuming(&self) -> bool {
        self.is_resuming
    }

    fn epilog_cycles(&self) -> u64 {
        self.body
            .cycles()
            .saturating_sub(self.start.interval.into())
    }

    /// How long ago the last iteration's first stage ended, once the pass has exited.
    fn drained_cycles(&self) -> Option<u64> {
        let end = self.pass.end.filter(|_| self.pass.has_exited)?;
        Some(self.pass.time - end)
    }

    /// Whether a packet from program memory joins this cycle.
    #[inline]
    pub fn is_fetching(&self) -> bool {
        self.nop_cycles == 0
            && match self.drained_cycles() {
                Some(_) if self.is_interrupted => false,
                Some(cycles) => cycles >= self.body.fetch_delay.min(self.epilog_cycles()),
                None if self.pass.is_reloaded => {
                    self.expects_branch && self.pass.time < self.body.cycles()
                }
                None => !self.body.is_complete,
            }
    }

    #[inline]
    fn is_steady(&self) -> bool {
        self.body.is_complete
            && self.pass.time >= self.body.cycles()
            && self.pass.end.is_none()
            && self.draining.is_none()
    }

    /// Runs through as much of a counted loop's kernel as holds no decision. Tells whether a branch
    /// has landed.
    #[inline]
    pub fn hurry(&mut self, cpu: &mut Cpu) -> bool {
        if !(self.body.is_plain && self.is_steady() && self.pass.phase == 0) {
            return false;
        }
        let interval = u64::from(self.start.interval);
        // The last cycles go one by one, to record the loop's condition.
        let cycles = (u64::from(cpu.control[Ilc]) * interval).saturating_sub(TEST_DELAY + 1);
        let is_undisturbed = self.pass.time > TEST_DELAY
            && self.nop_cycles == 0
            && cpu.is_plain()
            && cpu.pending_interrupt().is_none()
            && !cpu.control.is_being_written(Ilc);
        if cycles == 0 || !is_undisturbed {
            return false;
        }
        let start = cpu.now;
        cpu.deadline = cpu.deadline.min(start + cycles);
        let exit = cpu.run(&self.body.kernel, 0);
        let cycles = cpu.now - start;
        self.pass.time += cycles;
        self.pass.phase = (cycles % interval) as u8;
        cpu.control[Ilc] -= (cycles / interval) as u32;
        let Exit::Branched(target) = exit else {
            return false;
        };
        cpu.pc = target;
        true
    }

    /// Moves on, before this cycle's results arrive. Tells whether the loop is still running.
    #[inline]
    pub fn end_cycle(&mut self, cpu: &mut Cpu) -> bool {
        if let Some(test) = self.start.condition {
            self.history = self.history << 1 | u8::from(cpu.holds(test));
        }
        let (interval, epilog) = (self.start.interval, self.epilog_cycles());
        if let Some(pass) = &mut self.draining {
            pass.tick(interval);
            self.draining
                .take_if(|pass| pass.end.is_none_or(|end| pass.time - end >= epilog));
        }
        self.pass.tick(interval);
        if self.pass.phase == 0 && !self.cross_stage_boundary(cpu) {
            return false;
        }
        if self.reloads_now {
            self.reload(cpu);
        }
        let has_drained = self.drained_cycles().is_some_and(|cycles| cycles >= epilog);
        if has_drained && self.is_interrupted {
            self.hand_over_to_interrupt(cpu);
        }
        !has_drained || self.awaits_reload
    }

    fn condition_held(&self) -> bool {
        self.history >> TEST_DELAY & 1 == 1
    }

    /// Decides whether another iteration starts. `false` ends the loop with no epilog.
    #[inline]
    fn cross_stage_boundary(&mut self, cpu: &mut Cpu) -> bool {
        let Pass { time, .. } = self.pass;
        let is_while = self.start.mnemonic == Mnemonic::Sploopw;
        let tests_at_once = self.start.mnemonic == Mnemonic::Sploop || self.pass.is_reloaded;
        let is_loaded = self.body.is_complete && time >= self.body.cycles();
        if self.pass.end.is_none() && (tests_at_once || time > TEST_DELAY) {
            let continues = match is_while {
                true => self.condition_held(),
                false => cpu.control[Ilc] != 0,
            };
            if !continues {
                self.pass.end = Some(time);
            } else if is_loaded && cpu.pending_interrupt().is_some() && self.can_pause(cpu) {
                (self.pass.end, self.is_interrupted) = (Some(time), true);
            } else if !is_while {
                count_down(cpu);
            }
        }
        if self.pass.end.is_none() || !is_loaded {
            return true;
        }
        if is_while && !(self.is_interrupted && self.condition_held()) {
            return false;
        }
        if !std::mem::replace(&mut self.pass.has_exited, true) && !self.is_interrupted {
            self.awaits_reload = self.condition_held();
            self.reloads_now = self.awaits_reload && self.body.reloads_at_once;
        }
        true
    }

    /// Whether enough is left of the loop for it to start again after an interrupt.
    #[cold]
    fn can_pause(&self, cpu: &Cpu) -> bool {
        let stages = self.body.cycles().div_ceil(self.start.interval.into());
        let is_while = self.start.mnemonic == Mnemonic::Sploopw;
        (is_while || u64::from(cpu.control[Ilc]) >= stages)
            && self.draining.is_none()
            && !cpu.is_branching()
    }

    /// The handler will return to the `sploop`. If the interrupt has gone, that runs straight away.
    #[cold]
    fn hand_over_to_interrupt(&self, cpu: &mut Cpu) {
        cpu.pc = self.address;
        cpu.ask_for_attention();
    }

    fn reload(&mut self, cpu: &mut Cpu) {
        (self.awaits_reload, self.reloads_now) = (false, false);
        self.expects_branch = true;
        self.draining = Some(self.pass);
        cpu.control[Ilc] = cpu.control[Rilc];
        self.pass = Pass {
            end: (!count_down(cpu)).then_some(0),
            is_reloaded: true,
            ..Pass::default()
        };
    }

    /// Tells whether the loop outlives a branch that has landed, as it does its outer loop's.
    pub fn survives_branch(&mut self) -> bool {
        self.nop_cycles = 0;
        std::mem::take(&mut self.expects_branch)
    }

    /// An interrupted loop leaves its mark in TSR, by which it resumes. Gives back the body.
    pub fn finish(self, cpu: &mut Cpu) -> (Address, Box<Body>) {
        if !(self.is_interrupted && cpu.pc == self.address) {
            cpu.control[Tsr] &= !tsr::IN_LOOP;
        }
        (self.address, self.body)
    }
}

/// Takes an iteration off ILC, if there is one.
fn count_down(cpu: &mut Cpu) -> bool {
    let left = cpu.control[Ilc];
    cpu.control[Ilc] = left.saturating_sub(1);
    left != 0
}
