//! Taking interrupts and exceptions, and returning from them.

use sidecore_c66x_isa::Address;
use sidecore_c66x_isa::ControlRegister::{self, *};

use super::control::{MASKABLE, NMI, VECTOR_BYTES};
use super::{BRANCH, Cpu, tsr};
use crate::fault::Violation;
use crate::{BusError, Cause};

/// From the last packet before an interrupt to the first of its vector. Every result that was on
/// its way arrives meanwhile.
const ENTRY_CYCLES: u8 = 9;

// The bits of EFR.
const NMI_FLAG: u32 = 1 << 31;
const EXTERNAL_FLAG: u32 = 1 << 30;
const INTERNAL_FLAG: u32 = 1 << 1;
const SOFTWARE_FLAG: u32 = 1;

impl Cause {
    /// The bit of IERR with which silicon reports this, if it does.
    fn report_bit(self) -> Option<u32> {
        match self {
            Self::Fetch(_) => Some(0),
            Self::NotAnInstruction(_) => Some(1),
            Self::OverlongPacket => Some(2),
            Self::UnknownOpcode => Some(3),
            Self::Conflict(_) | Self::RegisterWrites(_) | Self::WritePort | Self::TwoBranches => {
                Some(4)
            }
            Self::LoopBuffer(_) => Some(7),
            _ => None,
        }
    }
}

impl Cpu {
    fn has(&self, register: ControlRegister, bits: u32) -> bool {
        self.control[register] & bits == bits
    }

    /// Passes events on to the interrupt controller, and its requests on to the flag registers.
    pub fn collect_events(&mut self) {
        let corepac = &mut self.corepac;
        let events = corepac.soc.signals[usize::from(corepac.id.0)].take();
        if events != 0 {
            corepac.interrupts.raise(events);
        }
        let requests = corepac.interrupts.take_requests();
        self.control[Ifr] |= requests.interrupts;
        self.control.exception_requests |= if requests.exception { EXTERNAL_FLAG } else { 0 };
    }

    pub fn request_nmi(&mut self) {
        match self.has(Tsr, tsr::EXCEPTIONS_ENABLED) {
            true => self.control.exception_requests |= NMI_FLAG,
            false => self.control[Ifr] |= NMI,
        }
    }

    /// The interrupt to take, once no branch or loop is in the way.
    #[inline]
    pub fn pending_interrupt(&self) -> Option<u32> {
        let mut enabled = self.control[Ifr] & self.control[Ier];
        if !self.has(Tsr, tsr::INTERRUPTS_ENABLED) {
            enabled &= !MASKABLE;
        }
        (enabled != 0 && self.has(Ier, NMI)).then(|| enabled.trailing_zeros())
    }

    /// The handler will return to the current `pc`.
    pub fn take_interrupt(&mut self, number: u32) {
        self.control[Ifr] &= !(1 << number);
        let (saved_state, saved_pc) = if 1 << number == NMI {
            self.control[Ier] &= !NMI;
            (Ntsr, Nrp)
        } else {
            (Itsr, Irp)
        };
        self.control[saved_pc] = self.pc.0;
        self.enter(self.vector(number), saved_state, tsr::IN_INTERRUPT);
    }

    /// Takes an exception that has been requested and is enabled, and tells whether it did.
    pub fn take_requested_exception(&mut self) -> bool {
        let mut enabled = SOFTWARE_FLAG;
        if self.has(Ier, NMI) && self.has(Tsr, tsr::EXCEPTIONS_ENABLED) {
            enabled |= NMI_FLAG;
            if self.has(Tsr, tsr::EXTERNAL_EXCEPTIONS_ENABLED) {
                enabled |= EXTERNAL_FLAG;
            }
        }
        let flags = self.control.exception_requests & enabled;
        if flags != 0 {
            self.control.exception_requests &= !flags;
            self.take_exception(flags);
        }
        flags != 0
    }

    /// `swe`, or with `returns` false `swenr`, which goes to the address in REP.
    pub fn request_software_exception(&mut self, address: Address, returns: bool) {
        if !self.has(Tsr, tsr::EXCEPTIONS_ENABLED) {
            return self.fail(Cause::ExceptionsDisabled.at(address));
        }
        self.control.exception_requests |= SOFTWARE_FLAG;
        self.control.exception_uses_rep = !returns;
        self.ask_for_attention();
    }

    /// Does what silicon would about a violation, and tells whether a handler now has it.
    pub fn take_as_exception(&mut self, violation: Violation) -> bool {
        self.pc = violation.address;
        if let Cause::Bus(BusError::Unmapped(address) | BusError::Refused(address, _)) =
            violation.cause
        {
            self.corepac.report_fault(address);
            self.collect_events();
            return self.take_requested_exception();
        }
        let is_handled =
            self.has(Tsr, tsr::EXCEPTIONS_ENABLED) && !self.has(Tsr, tsr::IN_EXCEPTION);
        let Some(bit) = violation.cause.report_bit().filter(|_| is_handled) else {
            return false;
        };
        self.control[Ierr] |= 1 << bit;
        self.take_exception(INTERNAL_FLAG);
        true
    }

    fn take_exception(&mut self, flags: u32) {
        let was_branching = self.is_branching();
        for cycle in &mut self.arrivals {
            cycle.flags &= !BRANCH;
        }
        self.control[Efr] |= flags;
        self.control[Ier] &= !NMI;
        let handler = if std::mem::take(&mut self.control.exception_uses_rep) {
            Address(self.control[Rep])
        } else {
            self.control[Nrp] = self.pc.0;
            self.vector(NMI.trailing_zeros())
        };
        self.enter(handler, Ntsr, tsr::IN_EXCEPTION);
        if was_branching {
            self.control[Ntsr] |= tsr::INTERRUPTS_BLOCKED;
        }
    }

    fn vector(&self, number: u32) -> Address {
        Address(self.control[Istp]) + number * VECTOR_BYTES
    }

    fn enter(&mut self, handler: Address, saved_state: ControlRegister, state: u32) {
        self.wait(ENTRY_CYCLES);
        self.control[saved_state] = self.control[Tsr];
        self.control.merge(Tsr, !tsr::EXCEPTIONS_ENABLED, state);
        self.pc = handler;
    }

    /// What a branch to IRP or NRP does besides branching.
    pub fn restore_state(&mut self, pointer: ControlRegister) {
        let saved = self.control[if pointer == Irp { Itsr } else { Ntsr }];
        let kept = tsr::EXCEPTIONS_ENABLED | tsr::INTERRUPTS_BLOCKED;
        self.control.merge(Tsr, !kept, saved);
        if pointer == Nrp {
            self.control[Ier] |= NMI;
        }
        self.ask_for_attention();
    }
}
