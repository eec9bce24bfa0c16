//! What instructions compete for. The simulator enforces these rules and a scheduler obeys them.

use crate::{Instruction, Mnemonic, RegisterSet, Side, Timing, Unit, UnitKind, UnitSet};

/// Why instructions cannot issue in the same cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    #[error("two instructions need unit .{0}")]
    Unit(Unit),
    #[error("the cross path into side {0:?} carries one operand, to at most two units")]
    CrossPath(Side),
    #[error("two memory accesses need one data path (a nonaligned access takes both)")]
    DataPath,
    #[error("two instructions add `nop` cycles")]
    NopCycles,
    #[error("two instructions direct the loop buffer")]
    LoopControl,
}

/// What some instructions need in the cycle in which they issue, whatever their conditions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Claims {
    crossing: RegisterSet,
    /// A [`UnitSet`] in the low byte, and the bits below.
    exclusive: u16,
    /// How many units of each side use its cross path.
    cross_readers: [u8; 2],
}

const DATA_PATH_A: u16 = 1 << 8;
const DATA_PATHS: u16 = 3 * DATA_PATH_A;
const NOP_CYCLES: u16 = 1 << 10;
const LOOP_CONTROL: u16 = 1 << 11;
const MAX_CROSS_READERS: u8 = 2;

impl Claims {
    pub fn of(instruction: &Instruction) -> Self {
        let mnemonic = instruction.mnemonic();
        let mut exclusive = u16::from(UnitSet::from_iter(instruction.unit()).0);
        exclusive |= match instruction.data_side() {
            Some(_) if mnemonic.is_nonaligned() => DATA_PATHS,
            Some(side) => DATA_PATH_A << side as u8,
            None => 0,
        };
        if instruction.nop_cycles() > 0 || mnemonic == Mnemonic::Idle {
            exclusive |= NOP_CYCLES;
        }
        if mnemonic.is_loop_control() {
            exclusive |= LOOP_CONTROL;
        }
        let crossing = instruction.crossing();
        let mut cross_readers = [0; 2];
        cross_readers[instruction.side as usize] = (!crossing.is_empty()).into();
        Self {
            crossing,
            exclusive,
            cross_readers,
        }
    }

    /// What an instruction with these claims still needs `cycle` cycles after it issued, where
    /// that is within its [`Timing::unit_cycles`].
    pub fn held(mut self, cycle: u8, timing: &Timing) -> Self {
        if cycle > timing.last_read() {
            (self.crossing, self.cross_readers) = Default::default();
        }
        self
    }

    pub fn units(self) -> UnitSet {
        UnitSet(self.exclusive as u8)
    }

    pub fn takes_data_path(self, side: Side) -> bool {
        self.exclusive & DATA_PATH_A << side as u8 != 0
    }

    /// The registers read through the cross paths. If one of them was written in the cycle before,
    /// other than by a load, the whole pipeline stalls for a cycle.
    pub fn crossing(self) -> RegisterSet {
        self.crossing
    }

    /// Both claims together.
    #[inline]
    pub fn with(self, other: Self) -> Result<Self, Conflict> {
        let contested = self.exclusive & other.exclusive;
        if contested != 0 {
            return Err(Self::conflict_over(contested));
        }
        let mut both = self;
        both.exclusive |= other.exclusive;
        if other.crossing.is_empty() {
            return Ok(both);
        }
        both.crossing.0 |= other.crossing.0;
        for side in [Side::A, Side::B] {
            let [ours, theirs] = [self, other].map(|claims| claims.crossing.on(side.other()));
            let readers = &mut both.cross_readers[side as usize];
            *readers += other.cross_readers[side as usize];
            let differ = !ours.is_empty() && !theirs.is_empty() && ours != theirs;
            if differ || *readers > MAX_CROSS_READERS {
                return Err(Conflict::CrossPath(side));
            }
        }
        Ok(both)
    }

    #[cold]
    fn conflict_over(contested: u16) -> Conflict {
        match UnitSet(contested as u8).iter().next() {
            Some(unit) => Conflict::Unit(unit),
            None if contested & DATA_PATHS != 0 => Conflict::DataPath,
            None if contested & NOP_CYCLES != 0 => Conflict::NopCycles,
            None => Conflict::LoopControl,
        }
    }
}

/// The ports through which a result enters the register file, a bit each. Two results that arrive
/// in the same cycle must not share one. L and S units have one port each. An M unit has one for
/// two-cycle results and one for slower ones, and a quad takes both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WritePorts(pub u8);

impl WritePorts {
    pub fn of(instruction: &Instruction) -> Self {
        let destination = instruction.destination().and_then(|one| one.registers());
        let (Some(unit), Some((_, words))) = (instruction.unit(), destination) else {
            return Self(0);
        };
        // The D units' results never meet, so their bits stand for the M units' second ports.
        let own = UnitSet::of(unit).0;
        let second = UnitSet::of(Unit::new(UnitKind::D, unit.side)).0;
        Self(match unit.kind {
            UnitKind::L | UnitKind::S => own,
            UnitKind::D => 0,
            UnitKind::M if words == 4 => own | second,
            UnitKind::M if instruction.form.timing.latency == 2 => second,
            UnitKind::M => own,
        })
    }
}
