//! A core as its user sees it.

mod call;
mod run;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sidecore_c66x_isa::{Address, Fetched, Register, Symbols};

pub use self::run::Stop;
use crate::code::Code;
use crate::corepac::CorePac;
use crate::cpu::Cpu;
use crate::loop_buffer::{Body, Loop};
use crate::{CoreId, Error, MemoryCounters, Soc};

/// Where a called function returns to. No board has memory there.
const RETURN_ADDRESS: Address = Address(0x0000_0fe0);

/// Since the last reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// With cross-path stalls, but with no time spent waiting for memory.
    pub cycles: u64,
    pub cross_path_stalls: u64,
    /// Issued, whatever their conditions. `nop` and the loop buffer's instructions do not count.
    pub instructions: u64,
    pub memory: MemoryCounters,
}

/// An instruction in a trace, which has those that `Counters::instructions` counts.
pub struct Issued<'a> {
    pub cycle: u64,
    pub code: &'a Fetched,
    /// Whether its condition held.
    pub is_enabled: bool,
    /// As they are before its packet runs.
    pub memory: &'a MemoryCounters,
}

type Tracer = Box<dyn FnMut(Issued) + Send>;

pub struct Core {
    cpu: Cpu,
    code: Code,
    running_loop: Option<Box<Loop>>,
    /// What finished loops have left, by their addresses.
    loop_bodies: BTreeMap<Address, Option<Box<Body>>>,
    is_idle: bool,
    symbols: Symbols,
    tracer: Option<Tracer>,
}

impl Core {
    /// A core that has been reset, to start at the bottom of its L2.
    pub fn new(soc: Arc<Soc>, id: CoreId) -> Result<Self, Error> {
        if usize::from(id.0) >= soc.l2.len() {
            let (board, core) = (soc.name.clone(), id.0);
            return Err(Error::NoSuchCore { board, core });
        }
        let entry = Address(soc.map.l2.base);
        Ok(Self {
            cpu: Cpu::new(CorePac::new(soc, id), entry),
            code: Code::new(),
            running_loop: None,
            loop_bodies: BTreeMap::new(),
            is_idle: false,
            symbols: Symbols::default(),
            tracer: None,
        })
    }

    /// Starts afresh at `entry`, with the vector table there. What the caches held is lost.
    pub fn reset(&mut self, entry: Address) {
        self.cpu = Cpu::new(self.cpu.corepac.after_reset(), entry);
        self.code = Code::new();
        self.loop_bodies.clear();
        (self.running_loop, self.is_idle) = (None, false);
    }

    pub fn register(&self, register: Register) -> u32 {
        self.cpu.registers[usize::from(register.index())]
    }

    pub fn set_register(&mut self, register: Register, value: u32) {
        self.cpu.registers[usize::from(register.index())] = value;
    }

    /// Of the next execute packet.
    pub fn program_counter(&self) -> Address {
        self.cpu.pc
    }

    /// Reads this core's L2 SRAM or shared memory, past the caches.
    pub fn read_memory(&self, address: Address, into: &mut [u8]) -> Result<(), Error> {
        let (ram, offset) = self.cpu.corepac.locate(address, into.len())?;
        ram.read(offset, into);
        Ok(())
    }

    /// Writes past the caches, which keep what they have.
    pub fn write_memory(&self, address: Address, from: &[u8]) -> Result<(), Error> {
        let (ram, offset) = self.cpu.corepac.locate(address, from.len())?;
        ram.write(offset, from);
        Ok(())
    }

    /// The names that faults use.
    pub fn symbols(&mut self) -> &mut Symbols {
        &mut self.symbols
    }

    pub fn set_tracer(&mut self, tracer: impl FnMut(Issued) + Send + 'static) {
        self.tracer = Some(Box::new(tracer));
    }

    pub fn counters(&self) -> Counters {
        Counters {
            cycles: self.cpu.cycles(),
            cross_path_stalls: self.cpu.stalls,
            instructions: self.cpu.instructions,
            memory: self.cpu.corepac.counters,
        }
    }

    pub fn request_nmi(&mut self) {
        self.cpu.request_nmi();
    }

    /// Sleeps until an event is there for an idle core, and tells whether one is.
    pub fn wait_for_event(&self, timeout: Duration) -> bool {
        let CorePac { soc, id, .. } = &self.cpu.corepac;
        soc.signals[usize::from(id.0)].wait(timeout)
    }

    /// Lets time pass for an idle core.
    pub(crate) fn sleep(&mut self, cycles: u64) {
        self.cpu.slept += cycles;
    }

    /// Hands the fault that stopped the core to the program's exception handler, so that `run` can
    /// go on. `false` if silicon would not notice it, or the program has not enabled the exception.
    pub fn raise_exception(&mut self) -> bool {
        let violation = self.cpu.violation;
        let is_taken = violation.is_some_and(|one| self.cpu.take_as_exception(one));
        if is_taken {
            (self.cpu.violation, self.running_loop, self.is_idle) = (None, None, false);
        }
        is_taken
    }
}
