//! The loop that runs a core.

use super::{Core, Issued, RETURN_ADDRESS, Tracer};
use crate::code::Code;
use crate::cpu::Cpu;
use crate::fault::Violation;
use crate::loop_buffer::Loop;
use crate::packet::{Bundle, Directive};
use crate::{Cause, Fault};

/// The most cycles that pass before a core notices an event from another thread.
const SLICE_CYCLES: u64 = 1024;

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

impl Core {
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
                    let known = self.loop_bodies.get_mut(&packet.address);
                    let body = known.and_then(Option::take).unwrap_or_default();
                    let started = Loop::new(start, packet, body, cpu)?;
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
