//! Instructions, decoded once into the shape that runs fastest.

use sidecore_c66x_isa::{
    Address, Claims, Condition, ControlRegister, FetchDelay, Fetched, Form, Indexing, Instruction,
    Mnemonic, Offset, Operand, UnitSet, WritePorts,
};

use crate::Cause;
use crate::cpu::ZERO;
use crate::fault::Violation;
use crate::semantics::{self, Action};

/// Where a result goes, when, and by which way.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    /// A bit for each register.
    pub registers: u64,
    pub first: u8,
    pub latency: u8,
    pub ports: WritePorts,
}

impl Route {
    #[inline(always)]
    pub fn new(first: u8, words: u8, latency: u8, ports: WritePorts) -> Self {
        Self {
            registers: ((1 << words) - 1) << (first % 64),
            first,
            latency,
            ports,
        }
    }
}

/// An instruction that does something. Registers are given by their index.
#[derive(Clone, Copy)]
pub(crate) struct Op {
    pub action: Action,
    /// A source is its register ORed with its constant, and one of the two is zero.
    pub sources: [u8; 2],
    pub constants: [u32; 2],
    pub condition: Option<Condition>,
    /// A store has the register that it stores in `first`.
    pub result: Route,
    pub staggered: bool,
    pub is_store: bool,
    pub is_slow: bool,
    /// What a load or store multiplies its offset by.
    pub stride: i8,
    pub indexing: Indexing,
    /// Which half of which register has its rounding mode and warning bits.
    pub float_status: u8,
    pub control: Option<ControlRegister>,
    pub address: Address,
    pub claims: Claims,
    pub form: &'static Form,
}

impl Op {
    fn new(instruction: &Instruction, action: Action, address: Address, next: Address) -> Self {
        let data = match instruction.mnemonic().is_store() {
            true => instruction.operands.first().copied(),
            false => instruction.destination(),
        };
        let data = data.and_then(Operand::registers);
        let (first, words) = data.map_or((0, 0), |(first, words)| (first.index(), words));
        let latency = instruction.result_latency();
        let mut op = Self {
            action,
            sources: [ZERO; 2],
            constants: [0; 2],
            condition: instruction.condition,
            result: Route::new(first, words, latency, WritePorts::of(instruction)),
            staggered: instruction.form.timing.staggered,
            is_store: instruction.mnemonic().is_store(),
            is_slow: instruction.form.timing.unit_cycles > 1,
            stride: 0,
            indexing: Indexing::Offset,
            float_status: semantics::float_status_of(instruction),
            control: None,
            address,
            claims: Claims::of(instruction),
            form: instruction.form,
        };
        for (position, operand) in instruction.sources().enumerate() {
            op.set_source(position, operand);
        }
        if instruction.mnemonic() == Mnemonic::Callp {
            op.constants[1] = next.0;
        }
        op
    }

    fn set_source(&mut self, position: usize, operand: Operand) {
        match operand {
            Operand::Register(first) | Operand::Pair(first) | Operand::Quad(first) => {
                self.sources[position] = first.index();
            }
            // A bit field's two constants, as they would be in a register.
            Operand::Constant(low) if position == 2 => {
                self.constants[1] = self.constants[1] << 5 | low.cast_unsigned();
            }
            Operand::Constant(value) => self.constants[position] = value.cast_unsigned(),
            Operand::Target(target) => self.constants[position] = target.0,
            Operand::Control(register) => self.control = Some(register),
            Operand::Memory(memory) => {
                self.sources[0] = memory.base.index();
                match memory.offset {
                    Offset::Constant(count) => self.constants[1] = count,
                    Offset::Register(index) => self.sources[1] = index.index(),
                }
                let element = self.form.mnemonic.access_bytes().filter(|_| memory.scaled);
                self.stride = element.unwrap_or(1) as i8 * if memory.subtracts { -1 } else { 1 };
                self.indexing = memory.indexing;
            }
            Operand::Units(_) | Operand::FetchDelay(_) => {}
        }
    }

    pub fn unit(&self) -> UnitSet {
        self.claims.units()
    }
}

/// The instructions of one cycle.
#[derive(Clone, Default)]
pub(crate) struct Bundle {
    /// Stores come last, so that a load in the same cycle gets the old value.
    pub pipelined: Vec<Op>,
    /// Those that hold their unit for several cycles.
    pub slow: Vec<Op>,
    pub claims: Claims,
    stores: usize,
}

impl Bundle {
    #[inline(always)]
    pub fn push(&mut self, op: &Op) -> Result<(), Violation> {
        self.claim(op.claims, op.address)?;
        if op.is_slow {
            self.slow.push(*op);
            return Ok(());
        }
        let last = self.pipelined.len();
        self.pipelined.push(*op);
        if op.is_store {
            self.stores += 1;
        } else if self.stores > 0 {
            self.pipelined.swap(last - self.stores, last);
        }
        Ok(())
    }

    #[inline]
    fn claim(&mut self, claims: Claims, address: Address) -> Result<(), Violation> {
        let both = self.claims.with(claims);
        self.claims = both.map_err(|conflict| Cause::from(conflict).at(address))?;
        Ok(())
    }

    pub fn clear(&mut self) {
        self.pipelined.clear();
        self.slow.clear();
        (self.claims, self.stores) = Default::default();
    }

    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.pipelined.iter().chain(&self.slow)
    }
}

/// An instruction that steers fetching.
#[derive(Clone, Copy)]
pub(crate) enum Directive {
    Start(LoopStart),
    Kernel { delay: FetchDelay, reloads: bool },
    Mask { units: UnitSet, reloads: bool },
    Idle,
}

#[derive(Clone, Copy)]
pub(crate) struct LoopStart {
    pub mnemonic: Mnemonic,
    pub interval: u8,
    pub condition: Option<Condition>,
}

impl Directive {
    fn of(instruction: &Instruction) -> Option<Self> {
        let mnemonic = instruction.mnemonic();
        let reloads = matches!(mnemonic, Mnemonic::Spkernelr | Mnemonic::Spmaskr);
        Some(match (mnemonic, instruction.operands.first()) {
            (_, Some(&Operand::Constant(interval))) if mnemonic.starts_loop() => {
                Self::Start(LoopStart {
                    mnemonic,
                    interval: interval as u8,
                    condition: instruction.condition,
                })
            }
            (_, Some(&Operand::Units(units))) => Self::Mask { units, reloads },
            (_, Some(&Operand::FetchDelay(delay))) => Self::Kernel { delay, reloads },
            (Mnemonic::Spkernelr, _) => Self::Kernel {
                delay: FetchDelay::default(),
                reloads,
            },
            (Mnemonic::Idle, _) => Self::Idle,
            _ => return None,
        })
    }
}

/// Tells apart all that a core has decoded, as new code may take the place of old.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Serial(pub u64);

/// An execute packet.
pub(crate) struct Packet {
    pub serial: Serial,
    pub address: Address,
    pub next: Address,
    pub nop_cycles: u8,
    pub directive: Option<Directive>,
    /// Whether it has neither a directive nor a slow instruction.
    pub is_plain: bool,
    /// The index of the packet that follows, if that is plain and at hand.
    pub link: u32,
    pub bundle: Bundle,
}

impl Packet {
    pub const NO_LINK: u32 = u32::MAX;

    /// One cycle of a loop's kernel, which has no address.
    pub fn of_kernel(bundle: Bundle, link: u32) -> Self {
        Self {
            serial: Serial::default(),
            address: Address::default(),
            next: Address::default(),
            nop_cycles: 0,
            directive: None,
            is_plain: bundle.slow.is_empty(),
            link,
            bundle,
        }
    }

    /// `codes` must not be empty.
    pub fn new(codes: &[Fetched], serial: Serial) -> Result<Self, Violation> {
        let mut packet = Self {
            serial,
            address: codes[0].place.address,
            next: codes[codes.len() - 1].next(),
            nop_cycles: codes.iter().map(Fetched::nop_cycles).max().unwrap_or(0),
            directive: None,
            is_plain: false,
            link: Self::NO_LINK,
            bundle: Bundle::default(),
        };
        for code in codes {
            let address = code.place.address;
            let instruction = code.instruction.as_ref();
            let instruction = instruction.ok_or(Cause::UnknownOpcode.at(address))?;
            let directive = Directive::of(instruction);
            if directive.is_some() || instruction.mnemonic() == Mnemonic::Nop {
                packet.directive = directive.or(packet.directive);
                packet.bundle.claim(Claims::of(instruction), address)?;
                continue;
            }
            let unmodelled = Cause::NotModelled("this instruction").at(address);
            let action = Action::of(instruction).ok_or(unmodelled)?;
            let op = Op::new(instruction, action, address, packet.next);
            packet.bundle.push(&op)?;
        }
        packet.is_plain = packet.directive.is_none() && packet.bundle.slow.is_empty();
        Ok(packet)
    }
}
