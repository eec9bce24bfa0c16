use arrayvec::ArrayVec;

use crate::slot::{File, Slot};
use crate::{
    Condition, Form, Indexing, MemoryOperand, Mnemonic, Offset, Operand, Place, Register,
    RegisterSet, Side, Unit, forms, forms_of,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub form: &'static Form,
    /// The side of its unit; A if it needs none.
    pub side: Side,
    pub condition: Option<Condition>,
    /// In the order of the assembly language, which puts the destination last.
    pub operands: ArrayVec<Operand, 4>,
}

/// One use of a general register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Read this many cycles after issue.
    Read(Register, u8),
    /// Written so that it can be read this many cycles after issue.
    Write(Register, u8),
}

#[derive(Debug, thiserror::Error)]
#[error("no form of `{mnemonic}`{} takes these operands",
    unit.map_or(" without a unit".into(), |unit| format!(" on .{unit}")))]
pub struct NoSuchForm {
    pub mnemonic: Mnemonic,
    pub unit: Option<Unit>,
}

impl Instruction {
    /// An unconditional instruction, in the first 32-bit form that takes these operands.
    pub fn new(
        mnemonic: Mnemonic,
        unit: Option<Unit>,
        operands: &[Operand],
    ) -> Result<Self, NoSuchForm> {
        let error = NoSuchForm { mnemonic, unit };
        let Ok(given) = ArrayVec::try_from(operands) else {
            return Err(error);
        };
        let mut respelt = given.clone();
        // Whether a branch reaches is a question for `encode`.
        let mut place = Place::default();
        for operand in &mut respelt {
            match (operand, mnemonic.access_bytes()) {
                (Operand::Memory(memory), Some(bytes)) => {
                    *memory = memory.respelt(bytes).unwrap_or(*memory);
                }
                (Operand::Target(target), _) => place.address = *target,
                _ => {}
            }
        }
        let candidates = |operands: ArrayVec<Operand, 4>| {
            forms_of(mnemonic)
                .iter()
                .filter(move |form| !form.is_compact() && form.unit() == unit.map(|unit| unit.kind))
                .map(move |form| Self {
                    form,
                    side: unit.map_or(Side::A, |unit| unit.side),
                    condition: None,
                    operands: operands.clone(),
                })
        };
        candidates(given)
            .chain(candidates(respelt))
            .find(|instruction| instruction.encode(place).is_some())
            .ok_or(error)
    }

    /// The instruction that a 32-bit code is. The parallel bit is ignored.
    pub fn decode(code: u32, place: Place) -> Option<Self> {
        let mut wide = forms().iter().filter(|form| !form.is_compact());
        wide.find_map(|form| form.decode(code, place))
    }

    pub fn decode_compact(code: u16, place: Place) -> Option<Self> {
        let mut compact = forms().iter().filter(|form| form.is_compact());
        compact.find_map(|form| form.decode(code.into(), place))
    }

    /// Its code, with the parallel bit clear. `None` if a target is out of reach from `place`, or
    /// the form cannot hold the condition or an operand.
    pub fn encode(&self, place: Place) -> Option<u32> {
        self.form.encode(self, place)
    }

    pub fn mnemonic(&self) -> Mnemonic {
        self.form.mnemonic
    }

    pub fn unit(&self) -> Option<Unit> {
        Some(Unit::new(self.form.unit()?, self.side))
    }

    fn slots(&self) -> impl Iterator<Item = (&'static Slot, Operand)> {
        self.form.slots.iter().zip(self.operands.iter().copied())
    }

    /// The register operand that it writes.
    pub fn destination(&self) -> Option<Operand> {
        self.slots().find_map(|(slot, operand)| {
            matches!(slot, Slot::Register(slot) if slot.writes).then_some(operand)
        })
    }

    /// Every operand but those that it only writes.
    pub fn sources(&self) -> impl Iterator<Item = Operand> {
        self.slots().filter_map(|(slot, operand)| {
            (!matches!(slot, Slot::Register(slot) if !slot.reads)).then_some(operand)
        })
    }

    pub fn memory(&self) -> Option<MemoryOperand> {
        self.operands.iter().find_map(|operand| match operand {
            Operand::Memory(memory) => Some(*memory),
            _ => None,
        })
    }

    /// The register file that a load fills or a store reads.
    pub fn data_side(&self) -> Option<Side> {
        self.memory()?;
        let (data, _) = self.operands.iter().find_map(|one| one.registers())?;
        Some(data.side())
    }

    /// The registers that it reads through a cross path.
    pub fn crossing(&self) -> RegisterSet {
        self.slots()
            .filter(|(slot, _)| {
                matches!(slot, Slot::Register(slot) if matches!(slot.file, File::Cross | File::B))
            })
            .filter_map(|(_, operand)| operand.registers())
            .filter(|(first, _)| first.side() != self.side)
            .flat_map(|(first, words)| (0..words).map(move |word| first.word(word)))
            .collect()
    }

    /// The cycles of `nop` that follow its execute packet.
    pub fn nop_cycles(&self) -> u8 {
        match (self.mnemonic(), self.operands.last()) {
            (Mnemonic::Nop, Some(&Operand::Constant(cycles))) => cycles as u8 - 1,
            (Mnemonic::Bnop | Mnemonic::Addkpc, Some(&Operand::Constant(cycles))) => cycles as u8,
            (Mnemonic::Callp, _) => 5,
            _ => 0,
        }
    }

    /// Every read and write of a general register, the condition's included.
    pub fn accesses(&self) -> Vec<Access> {
        let timing = &self.form.timing;
        let mut accesses = Vec::new();
        accesses.extend(self.condition.map(|test| Access::Read(test.register, 0)));
        for (position, (slot, operand)) in self.slots().enumerate() {
            let (Slot::Register(slot), Some((first, words))) = (slot, operand.registers()) else {
                continue;
            };
            for word in 0..words {
                let register = first.word(word);
                if slot.reads {
                    let cycles = timing.reads[position.min(1)][usize::from(word % 2)];
                    let cycles = (0..=timing.last_read()).filter(|cycle| cycles >> cycle & 1 == 1);
                    accesses.extend(cycles.map(|cycle| Access::Read(register, cycle)));
                }
                if slot.writes {
                    let late = u8::from(timing.staggered && word == 1);
                    accesses.push(Access::Write(register, self.result_latency() + late));
                }
            }
        }
        if let Some(memory) = self.memory() {
            accesses.push(Access::Read(memory.base, 0));
            if let Offset::Register(index) = memory.offset {
                accesses.push(Access::Read(index, 0));
            }
            if memory.indexing != Indexing::Offset {
                accesses.push(Access::Write(memory.base, 1));
            }
        }
        accesses
    }

    /// Cycles until its destination can be read. A branch writes its own at once.
    pub fn result_latency(&self) -> u8 {
        match self.mnemonic() {
            Mnemonic::Bdec | Mnemonic::Callp => 1,
            _ => self.form.timing.latency,
        }
    }
}
