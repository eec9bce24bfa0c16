//! The exposed pipeline: register files, and the results that are on their way to them.
//!
//! An instruction does all its work when it issues, and files the result under the cycle in which
//! it arrives. A cross-path stall freezes the whole pipeline, so it only adds to the cycle count.

mod control;
mod exceptions;
mod slow;

use std::hint::cold_path;

use sidecore_c66x_isa::{Address, Condition, RegisterSet, WritePorts};
use zerocopy::{FromBytes, Immutable, IntoBytes};

pub(crate) use self::control::{Control, tsr};
use self::slow::SlowOp;
use crate::Cause;
use crate::corepac::CorePac;
use crate::fault::Violation;
use crate::packet::{Bundle, Op, Packet, Route};

/// The index of a register that is always zero.
pub(crate) const ZERO: u8 = 64;
/// More than the longest latency.
const DEPTH: usize = 16;
const LOAD_LATENCY: u8 = 5;
const BRANCH_LATENCY: u8 = 6;

/// What fits in one, two or four registers.
pub(crate) trait Value: FromBytes + IntoBytes + Immutable + Copy {
    const WORDS: usize = size_of::<Self>() / 4;
}

impl<T: FromBytes + IntoBytes + Immutable + Copy> Value for T {}

/// What arrives at the end of one cycle. Its size is a power of two, which saves a multiply.
#[repr(C, align(512))]
struct Arrivals {
    /// With room for a quad at any index, which saves checking.
    values: [u32; 64 + 3],
    /// Of the latest branch to land here, and where that branch is.
    target: Address,
    origin: Address,
    registers: u64,
    /// Those of `registers` that come from memory, and so never stall a cross path.
    loaded: u64,
    /// [`WritePorts`] in the low byte, and the bits below.
    flags: u32,
}

const BRANCH: u32 = 1 << 8;
const CONTROL_WRITE: u32 = 1 << 9;

/// How the inner loop ended.
pub(crate) enum Exit {
    /// After the packet at this index, at the deadline or for want of a link.
    After(u32),
    Branched(Address),
}

pub(crate) struct Cpu {
    /// The 64 general registers, `ZERO` and scratch space, with room for a quad at any index.
    pub registers: [u32; 256 + 3],
    pub pc: Address,
    /// Cycles in which the pipeline has moved.
    pub now: u64,
    /// When the run loop must next look up from its work.
    pub deadline: u64,
    pub stalls: u64,
    /// Cycles that have passed in `idle`.
    pub slept: u64,
    pub instructions: u64,
    pub control: Control,
    pub corepac: CorePac,
    pub violation: Option<Violation>,
    /// The registers that a cross path cannot read in this cycle without a stall.
    just_written: u64,
    arrivals: [Arrivals; DEPTH],
    slow: Vec<SlowOp>,
}

impl Cpu {
    pub fn new(corepac: CorePac, entry: Address) -> Self {
        Self {
            registers: [0; _],
            pc: entry,
            now: 0,
            deadline: 0,
            stalls: 0,
            slept: 0,
            instructions: 0,
            control: Control::new(entry),
            corepac,
            violation: None,
            just_written: 0,
            arrivals: std::array::from_fn(|_| Arrivals {
                registers: 0,
                loaded: 0,
                flags: 0,
                target: entry,
                origin: entry,
                values: [0; _],
            }),
            slow: Vec::new(),
        }
    }

    pub fn cycles(&self) -> u64 {
        self.now + self.stalls + self.slept
    }

    /// Makes the run loop look up after this packet.
    pub fn ask_for_attention(&mut self) {
        self.deadline = 0;
    }

    #[cold]
    #[inline(never)]
    pub fn fail(&mut self, violation: Violation) {
        self.violation.get_or_insert(violation);
        self.ask_for_attention();
    }

    #[inline(always)]
    pub fn is_enabled(&self, op: &Op) -> bool {
        op.condition.is_none_or(|test| self.holds(test))
    }

    #[inline(always)]
    pub fn holds(&self, test: Condition) -> bool {
        (self.registers[usize::from(test.register.index())] == 0) == test.if_zero
    }

    /// The inner loop. Runs the packet at `index` and those that it links to, all of them plain.
    /// It leaves `pc` alone.
    #[inline(never)]
    pub fn run(&mut self, packets: &[Packet], mut index: u32) -> Exit {
        let mut packet = &packets[index as usize];
        loop {
            self.count(&packet.bundle);
            for op in &packet.bundle.pipelined {
                if self.is_enabled(op) {
                    op.action.run_inline(self, op);
                }
            }
            let mut nop_cycles = packet.nop_cycles;
            loop {
                if let Some(target) = self.receive() {
                    return Exit::Branched(target);
                }
                let Some(fewer) = nop_cycles.checked_sub(1) else {
                    break;
                };
                nop_cycles = fewer;
            }
            match packets.get(packet.link as usize) {
                Some(next) if self.now < self.deadline => (index, packet) = (packet.link, next),
                _ => return Exit::After(index),
            }
        }
    }

    /// Whether `run` can be used. It knows nothing of instructions that hold their units.
    pub fn is_plain(&self) -> bool {
        self.slow.is_empty()
    }

    #[inline(always)]
    fn count(&mut self, bundle: &Bundle) {
        if bundle.claims.crossing().0 & self.just_written != 0 {
            cold_path();
            self.stalls += 1;
        }
        self.instructions += bundle.pipelined.len() as u64;
    }

    /// Issues any bundle.
    #[inline(never)]
    pub fn issue(&mut self, bundle: &Bundle) {
        self.count(bundle);
        if self.slow.len() | bundle.slow.len() != 0 {
            self.issue_slow(bundle);
        }
        for op in &bundle.pipelined {
            if self.is_enabled(op) {
                op.action.run_inline(self, op);
            }
        }
    }

    /// Ends a cycle, and tells whether a branch has landed.
    #[inline]
    pub fn advance(&mut self) -> bool {
        if !self.slow.is_empty() {
            self.advance_slow();
        }
        let target = self.receive();
        self.pc = target.unwrap_or(self.pc);
        target.is_some()
    }

    /// Moves on a cycle, lets its results arrive, and returns the target of a branch that lands.
    #[inline(always)]
    fn receive(&mut self) -> Option<Address> {
        self.now += 1;
        let arrivals = &mut self.arrivals[self.now as usize % DEPTH];
        let mut waiting = std::mem::take(&mut arrivals.registers);
        self.just_written = waiting & !std::mem::take(&mut arrivals.loaded);
        while waiting != 0 {
            let index = waiting.trailing_zeros() as usize;
            self.registers[index] = arrivals.values[index];
            waiting &= waiting - 1;
        }
        let flags = std::mem::take(&mut arrivals.flags);
        if flags < BRANCH {
            return None;
        }
        let target = (flags & BRANCH != 0).then_some(arrivals.target);
        if flags & CONTROL_WRITE != 0 {
            self.land_control_writes();
        }
        target
    }

    /// Ends up to `cycles` cycles. A branch that lands cuts them short.
    pub fn wait(&mut self, cycles: u8) {
        for _ in 0..cycles {
            if self.advance() {
                break;
            }
        }
    }

    pub fn is_branching(&self) -> bool {
        self.arrivals.iter().any(|cycle| cycle.flags & BRANCH != 0)
    }

    /// The branch that has just brought the core to `pc`, or else `pc`.
    pub fn came_from(&self) -> Address {
        let latest = &self.arrivals[self.now as usize % DEPTH];
        match latest.target == self.pc {
            true => latest.origin,
            false => self.pc,
        }
    }

    /// Whether nothing is on its way.
    pub fn is_drained(&self) -> bool {
        let mut cycles = self.arrivals.iter();
        cycles.all(|cycle| cycle.registers == 0 && cycle.flags == 0) && self.slow.is_empty()
    }

    #[inline(always)]
    fn arrivals_after(&mut self, latency: u8) -> &mut Arrivals {
        &mut self.arrivals[(self.now as usize).wrapping_add(latency.into()) % DEPTH]
    }

    #[inline(always)]
    pub fn source<T: Value>(&self, op: &Op, position: usize) -> T {
        let first = usize::from(op.sources[position]);
        let mut words: [u32; 4] = std::array::from_fn(|word| self.registers[first + word]);
        if T::WORDS == 1 {
            words[0] |= op.constants[position];
        }
        let (value, _) = T::read_from_prefix(words.as_bytes()).expect("a value fits in a quad");
        value
    }

    /// Sends a result to the destination of `op`.
    #[inline(always)]
    pub fn produce<T: Value>(&mut self, op: &Op, value: T) {
        let mut words = [0; 4];
        words.as_mut_bytes()[..size_of::<T>()].copy_from_slice(value.as_bytes());
        if T::WORDS == 2 && op.staggered {
            cold_path();
            self.produce_staggered(op, [words[0], words[1]]);
        } else {
            self.send(op, op.result, &words[..T::WORDS]);
        }
    }

    #[inline(never)]
    fn produce_staggered(&mut self, op: &Op, words: [u32; 2]) {
        let Route { first, latency, .. } = op.result;
        for (late, word) in (0..).zip(words) {
            let route = Route::new(first + late, 1, latency + late, op.result.ports);
            self.send(op, route, &[word]);
        }
    }

    /// As `produce`, for what a load has read.
    #[inline(always)]
    pub fn produce_loaded(&mut self, op: &Op, words: &[u32]) {
        let route = Route {
            latency: LOAD_LATENCY,
            ports: WritePorts(0),
            ..op.result
        };
        self.arrivals_after(route.latency).loaded |= route.registers;
        self.send(op, route, words);
    }

    #[inline(always)]
    pub fn send(&mut self, op: &Op, route: Route, words: &[u32]) {
        let ports = u32::from(route.ports.0);
        let arrivals = self.arrivals_after(route.latency);
        if arrivals.registers & route.registers != 0 || arrivals.flags & ports != 0 {
            let contested = arrivals.registers & route.registers;
            return self.fail_to_write(op, contested);
        }
        arrivals.registers |= route.registers;
        arrivals.flags |= ports;
        arrivals.values[usize::from(route.first % 64)..][..words.len()].copy_from_slice(words);
    }

    #[cold]
    #[inline(never)]
    fn fail_to_write(&mut self, op: &Op, contested: u64) {
        let register = RegisterSet(contested).first();
        let cause = register.map_or(Cause::WritePort, Cause::RegisterWrites);
        self.fail(cause.at(op.address));
    }

    #[inline(always)]
    pub fn branch(&mut self, op: &Op, target: u32) {
        let arrivals = self.arrivals_after(BRANCH_LATENCY);
        if arrivals.flags & BRANCH != 0 {
            return self.fail(Cause::TwoBranches.at(op.address));
        }
        arrivals.flags |= BRANCH;
        (arrivals.target, arrivals.origin) = (Address(target), op.address);
    }
}
