//! A core as its user sees it, and the loop that runs it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sidecore_c66x_isa::{Address, Fetched, Register, Symbols};

use crate::code::Code;
use crate::corepac::CorePac;
use crate::cpu::Cpu;
use crate::fault::Violation;
use crate::loop_body::Body;
use crate::loop_buffer::Loop;
use crate::packet::{Bundle, Directive};
use crate::{Cause, CoreId, Error, Executable, Fault, MemoryCounters, Soc};

/// The most cycles that pass before a core notices an event from another thread.
const SLICE_CYCLES: u64 = 1024;
/// Where a called function returns to. No board has memory there.
const RETURN_ADDRESS: Address = Address(0x0000_0fe0);
const RETURN_POINTER: Register = Register::b(3);
const DATA_POINTER: Register = Register::b(14);
const STACK_POINTER: Register = Register::b(15);
const REGISTER_ARGUMENTS: usize = 10;
/// The least room that `load` looks for when it places the stack.
const STACK_BYTES: u32 = 64 << 10;

/// Why `run` came back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The cycles are used up.
    Paused,
    /// The core waits in `idle`. No cycles pass until an interrupt comes.
    Idle,
    /// The function of `prepare_call` has returned.
    Returned,
}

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

    /// Copies a program into memory and resets the core to its entry point. Sets the data pointer
    /// if the program names one, and returns the top of the largest memory that it leaves free.
    pub fn load(&mut self, executable: &Executable) -> Result<Address, Error> {
        self.reset(executable.entry());
        self.copy_in(executable)?;
        let segments = executable.segments()?;
        self.symbols = executable.symbols();
        let data_pointer = ["__c6xabi_DSBT_BASE", "__TI_STATIC_BASE"]
            .into_iter()
            .find_map(|name| executable.address_of(name).ok());
        self.set_register(DATA_POINTER, data_pointer.unwrap_or_default().0);

        let map = &self.cpu.corepac.soc.map;
        let regions = map.shared.iter().map(|one| one.region()).chain([map.l2]);
        let room_at_top = regions.map(|region| {
            let ends = segments.iter().filter_map(|segment| {
                Some(region.offset_of(segment.address.0)? + segment.bytes as u32)
            });
            (region.size - ends.max().unwrap_or(0), region.end())
        });
        match room_at_top.max() {
            // The caller's frame has two words for the callee to use.
            Some((STACK_BYTES.., end)) => Ok(Address((end - 8) as u32)),
            _ => Err(Error::NoRoomForStack),
        }
    }

    pub(crate) fn copy_in(&self, executable: &Executable) -> Result<(), Error> {
        for segment in executable.segments()? {
            self.cpu.corepac.locate(segment.address, segment.bytes)?;
            self.write_memory(segment.address, &vec![0; segment.bytes])?;
            self.write_memory(segment.address, segment.contents)?;
        }
        Ok(())
    }

    /// Makes the next `run` call `function`, with word-sized arguments placed as the EABI says.
    /// The core must be fresh from a reset or from an earlier call.
    pub fn prepare_call(
        &mut self,
        function: Address,
        stack_top: Address,
        arguments: &[u32],
    ) -> Result<(), Error> {
        let (in_registers, on_stack) = arguments.split_at(arguments.len().min(REGISTER_ARGUMENTS));
        for (index, &value) in (0..).zip(in_registers) {
            let in_file = [Register::a, Register::b][usize::from(index % 2)];
            self.set_register(in_file(4 + index / 2 * 2), value);
        }
        let stack = Address(stack_top.0.wrapping_sub(4 * on_stack.len() as u32) & !7);
        for (slot, value) in (1..).zip(on_stack) {
            self.write_memory(stack + 4 * slot, &value.to_le_bytes())?;
        }
        self.set_register(STACK_POINTER, stack.0);
        self.set_register(RETURN_POINTER, RETURN_ADDRESS.0);
        self.cpu.pc = function;
        self.is_idle = false;
        Ok(())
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

    /// Runs for about `cycles` cycles: a packet's `nop` cycles are never split. After a fault the
    /// core stays stopped until `reset` or `raise_exception`.
    pub fn run(&mut self, cycles: u64) -> Result<Stop, Fault> {
        let end = self.cpu.cycles().saturating_add(cycles);
        loop {
            if let Some(violation) = self.cpu.violation {
                return Err(self.describe(violation));
            }
            if self.cpu.pc == RETURN_ADDRESS {
                return Ok(Stop::Returned);
            }
            let Some(left @ 1..) = end.checked_sub(self.cpu.cycles()) else {
                return Ok(Stop::Paused);
            };
            self.cpu.deadline = self.cpu.now + left.min(SLICE_CYCLES);
            self.attend();
            let outcome = match (self.is_idle, self.running_loop.take()) {
                (true, _) if self.cpu.is_drained() => return Ok(Stop::Idle),
                (true, _) => {
                    self.is_idle = !self.cpu.advance();
                    Ok(())
                }
                (_, Some(running)) => self.run_loop(running),
                (_, None) => self.run_straight(),
            };
            outcome.unwrap_or_else(|violation| self.cpu.fail(violation));
        }
    }

    /// Does what is too rare to check for in every cycle.
    fn attend(&mut self) {
        let cpu = &mut self.cpu;
        for range in cpu.corepac.stale_code.drain(..) {
            self.code.invalidate(range);
        }
        match cpu.corepac.run_edma(cpu.cycles()) {
            Ok(None) => {}
            Ok(Some(cycles)) => cpu.deadline = cpu.deadline.min(cpu.now + cycles),
            Err(error) => cpu.fail(Cause::from(error).at(cpu.pc)),
        }
        cpu.collect_events();
        if cpu.take_requested_exception() {
            (self.running_loop, self.is_idle) = (None, false);
        } else if let (Some(number), None) = (cpu.pending_interrupt(), &self.running_loop) {
            if cpu.is_branching() {
                cpu.deadline = cpu.now + 1;
            } else {
                cpu.take_interrupt(number);
                self.is_idle = false;
            }
        }
    }

    /// Makes sure that the next packet is in L1P. `false` if the function has returned.
    #[inline(always)]
    fn fetch(&mut self) -> Result<bool, Violation> {
        let Cpu { pc, corepac, .. } = &mut self.cpu;
        if self.code.cached(*pc).is_none() {
            if *pc == RETURN_ADDRESS {
                return Ok(false);
            }
            self.code.fill(*pc, corepac)?;
        }
        Ok(true)
    }

    /// Runs packets from program memory until the deadline, a loop or `idle`.
    fn run_straight(&mut self) -> Result<(), Violation> {
        loop {
            if self.tracer.is_none() && self.cpu.is_plain() {
                self.code.run_plain(&mut self.cpu);
            }
            if self.cpu.now >= self.cpu.deadline {
                break;
            }
            let Some(packet) = self.code.cached(self.cpu.pc) else {
                match self.fetch()? {
                    true => continue,
                    false => break,
                }
            };
            let cpu = &mut self.cpu;
            match packet.directive {
                None | Some(Directive::Mask { .. }) => {}
                Some(Directive::Start(start)) => {
                    let body = self
                        .loop_bodies
                        .get_mut(&packet.address)
                        .and_then(Option::take);
                    let started = Loop::new(start, packet, body.unwrap_or_default(), cpu)?;
                    if !started.is_resuming() {
                        issue(cpu, &packet.bundle, &self.code, &mut self.tracer);
                    }
                    cpu.pc = packet.next;
                    match cpu.advance() {
                        true => self.end_loop(started),
                        false => self.running_loop = Some(Box::new(started)),
                    }
                    break;
                }
                Some(Directive::Idle) => {
                    issue(cpu, &packet.bundle, &self.code, &mut self.tracer);
                    cpu.pc = packet.next;
                    self.is_idle = !cpu.advance();
                    break;
                }
                Some(Directive::Kernel { .. }) => {
                    return Err(Cause::LoopBuffer("no loop is active").at(packet.address));
                }
            }
            issue(cpu, &packet.bundle, &self.code, &mut self.tracer);
            cpu.pc = packet.next;
            cpu.wait(1 + packet.nop_cycles);
        }
        Ok(())
    }

    /// Runs a software-pipelined loop until the deadline or its end.
    #[inline(never)]
    fn run_loop(&mut self, mut running: Box<Loop>) -> Result<(), Violation> {
        while self.cpu.now < self.cpu.deadline {
            let mut is_running = true;
            let mut has_branched = self.tracer.is_none() && running.hurry(&mut self.cpu);
            if !has_branched && self.cpu.now < self.cpu.deadline {
                let packet = match running.is_fetching() && self.fetch()? {
                    true => self.code.cached(self.cpu.pc),
                    false => None,
                };
                let cpu = &mut self.cpu;
                issue(cpu, running.compose(packet)?, &self.code, &mut self.tracer);
                cpu.pc = packet.map_or(cpu.pc, |packet| packet.next);
                is_running = running.end_cycle(cpu);
                has_branched = cpu.advance();
            }
            if !is_running || (has_branched && !running.survives_branch()) {
                let nop_cycles = if has_branched { 0 } else { running.nop_cycles };
                self.end_loop(*running);
                self.cpu.wait(nop_cycles);
                return Ok(());
            }
        }
        self.running_loop = Some(running);
        Ok(())
    }

    fn end_loop(&mut self, ended: Loop) {
        let (address, body) = ended.finish(&mut self.cpu);
        self.loop_bodies.insert(address, Some(body));
    }

    fn describe(&self, Violation { cause, address }: Violation) -> Fault {
        let is_lost = matches!(cause, Cause::Fetch(_) | Cause::NotAnInstruction(_));
        let address = if is_lost {
            self.cpu.came_from()
        } else {
            address
        };
        Fault {
            cause,
            address,
            symbol: self.symbols.describe(address),
            disassembly: self.code.disassemble_packet(address),
        }
    }
}

#[inline(always)]
fn issue(cpu: &mut Cpu, bundle: &Bundle, code: &Code, tracer: &mut Option<Tracer>) {
    if let Some(tracer) = tracer {
        trace(cpu, bundle, code, tracer);
    }
    cpu.issue(bundle);
}

#[cold]
#[inline(never)]
fn trace(cpu: &Cpu, bundle: &Bundle, code: &Code, tracer: &mut Tracer) {
    for op in bundle.ops() {
        if let Some(code) = code.instruction_at(op.address) {
            tracer(Issued {
                cycle: cpu.cycles(),
                code,
                is_enabled: cpu.is_enabled(op),
                memory: &cpu.corepac.counters,
            });
        }
    }
}
