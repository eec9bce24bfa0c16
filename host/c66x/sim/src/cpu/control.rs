//! The control registers.

use std::ops::{Index, IndexMut};

use sidecore_c66x_isa::Address;
use sidecore_c66x_isa::ControlRegister::{self, *};
use strum::EnumCount;

use super::{CONTROL_WRITE, Cpu};
use crate::Cause;
use crate::packet::Op;
use crate::semantics::FloatStatus;

/// The bits of TSR, and of its saved copies ITSR and NTSR.
pub(crate) mod tsr {
    pub const INTERRUPTS_ENABLED: u32 = 1;
    pub const SAVED_ENABLE: u32 = 1 << 1;
    pub const EXCEPTIONS_ENABLED: u32 = 1 << 2;
    pub const EXTERNAL_EXCEPTIONS_ENABLED: u32 = 1 << 3;
    pub const USER_MODE: u32 = 3 << 6;
    pub const IN_INTERRUPT: u32 = 1 << 9;
    pub const IN_EXCEPTION: u32 = 1 << 10;
    pub const IN_LOOP: u32 = 1 << 14;
    pub const INTERRUPTS_BLOCKED: u32 = 1 << 15;
}

/// The bit of IER and IFR for the nonmaskable interrupt.
pub(super) const NMI: u32 = 1 << 1;
pub(super) const MASKABLE: u32 = 0xfff0;
const RESET: u32 = 1;
const VECTOR_TABLE_BYTES: u32 = 1024;
pub(super) const VECTOR_BYTES: u32 = 32;

/// A little-endian C66x.
const CSR_IDENTITY: u32 = 0x15 << 24 | 1 << 8;
const CSR_SATURATED: u32 = 1 << 9;
const CSR_POWER_DOWN: u32 = 0x3f << 10;
/// GF(2^8) with the polynomial 0x11d.
const DEFAULT_FIELD: u32 = 7 << 24 | 0x1d;

#[derive(Clone, Copy)]
enum Change {
    Write(ControlRegister, u32),
    /// By the units with these bits of SSR.
    Saturated(u32),
}

pub(crate) struct Control {
    values: [u32; ControlRegister::COUNT],
    /// The halves of FADCR, FAUCR and FMCR.
    pub float: [FloatStatus; 6],
    /// The bits of EFR for exceptions that have yet to be taken.
    pub(super) exception_requests: u32,
    pub(super) exception_uses_rep: bool,
    /// The cycle at which the time stamp counter started.
    epoch: Option<u64>,
    /// Each with the cycle from which it holds.
    changes: Vec<(u64, Change)>,
}

impl Index<ControlRegister> for Control {
    type Output = u32;

    fn index(&self, register: ControlRegister) -> &u32 {
        &self.values[register as usize]
    }
}

impl IndexMut<ControlRegister> for Control {
    fn index_mut(&mut self, register: ControlRegister) -> &mut u32 {
        &mut self.values[register as usize]
    }
}

impl Control {
    pub(super) fn new(entry: Address) -> Self {
        let mut control = Self {
            values: [0; _],
            float: Default::default(),
            exception_requests: 0,
            exception_uses_rep: false,
            epoch: None,
            changes: Vec::new(),
        };
        control[Istp] = entry.0 & !(VECTOR_TABLE_BYTES - 1);
        control[Ier] = RESET;
        control[Gfpgfr] = DEFAULT_FIELD;
        control
    }

    /// Replaces the bits of `register` that `mask` selects.
    pub fn merge(&mut self, register: ControlRegister, mask: u32, value: u32) {
        self[register] = self[register] & !mask | value & mask;
    }

    pub fn is_being_written(&self, register: ControlRegister) -> bool {
        let mut changes = self.changes.iter();
        changes.any(|(_, change)| matches!(change, Change::Write(one, _) if *one == register))
    }

    /// Where the two halves of a floating-point register are in `float`.
    pub fn float_halves(register: ControlRegister) -> usize {
        2 * (register as usize - Fadcr as usize)
    }
}

impl Cpu {
    /// What `mvc` reads in the fetch packet of `address`.
    pub fn read_control(&mut self, register: ControlRegister, address: Address) -> u32 {
        let cycles = self.cycles();
        let control = &mut self.control;
        match register {
            Csr => CSR_IDENTITY | control[Csr] | (control[Itsr] & 1) << 1 | control[Tsr] & 1,
            Pce1 => address.fetch_packet().0,
            Dnum => self.corepac.id.0.into(),
            Istp => {
                let pending = control[Ifr] & control[Ier];
                control[Istp] | (pending.trailing_zeros() % 32 * VECTOR_BYTES)
            }
            Tscl => {
                let count = control.epoch.map_or(0, |start| cycles - start);
                control[Tsch] = (count >> 32) as u32;
                count as u32
            }
            Fadcr | Faucr | Fmcr => {
                let halves = &control.float[Control::float_halves(register)..];
                u32::from(halves[1].0) << 16 | u32::from(halves[0].0)
            }
            _ => control[register],
        }
    }

    pub fn write_control(&mut self, op: &Op, register: ControlRegister, value: u32) {
        let unmodelled = match register {
            Itsr | Ntsr if value & tsr::USER_MODE != 0 => Some("user mode"),
            Csr if value & CSR_POWER_DOWN != 0 => Some("powering down"),
            _ => None,
        };
        if let Some(feature) = unmodelled {
            self.fail(Cause::NotModelled(feature).at(op.address));
        }
        self.change_after(register.write_latency(), Change::Write(register, value));
    }

    /// Records that `op` saturated, which shows a cycle after its result.
    #[inline(never)]
    pub fn note_saturation(&mut self, op: &Op) {
        // SSR has no bits for the D units.
        let units = u32::from(op.unit().0);
        let units = units & 0xf | units >> 6 << 4;
        let is_known = self.control[Csr] & CSR_SATURATED != 0 && self.control[Ssr] & units != 0;
        if !is_known || !self.control.changes.is_empty() {
            self.change_after(op.result.latency + 1, Change::Saturated(units));
        }
    }

    fn change_after(&mut self, latency: u8, change: Change) {
        self.arrivals_after(latency).flags |= CONTROL_WRITE;
        let due = self.now + u64::from(latency);
        self.control.changes.push((due, change));
    }

    #[inline(never)]
    pub(super) fn land_control_writes(&mut self) {
        let now = self.now;
        let mut changes = std::mem::take(&mut self.control.changes);
        for (_, change) in changes.extract_if(.., |(due, _)| *due <= now) {
            match change {
                Change::Write(register, value) => self.set_control(register, value),
                Change::Saturated(units) => {
                    self.control[Csr] |= CSR_SATURATED;
                    self.control[Ssr] |= units;
                }
            }
        }
        self.control.changes = changes;
    }

    fn set_control(&mut self, register: ControlRegister, value: u32) {
        let cycles = self.cycles();
        let control = &mut self.control;
        match register {
            Csr => {
                // The saturation bit can only be cleared.
                control[Csr] &= value;
                control.merge(Tsr, tsr::INTERRUPTS_ENABLED, value);
                control.merge(Itsr, tsr::INTERRUPTS_ENABLED, value >> 1);
            }
            Tsr => {
                let writable =
                    tsr::INTERRUPTS_ENABLED | tsr::SAVED_ENABLE | tsr::EXTERNAL_EXCEPTIONS_ENABLED;
                control.merge(Tsr, writable, value);
                control[Tsr] |= value & tsr::EXCEPTIONS_ENABLED;
            }
            Ier => control.merge(Ier, MASKABLE | value & NMI, value),
            Isr => control[Ifr] |= value & MASKABLE,
            Icr => control[Ifr] &= !(value & MASKABLE),
            Ecr => control[Efr] &= !value,
            Istp => control[Istp] = value & !(VECTOR_TABLE_BYTES - 1),
            Tscl => control.epoch = control.epoch.or(Some(cycles)),
            Fadcr | Faucr | Fmcr => {
                let halves = [value, value >> 16].map(FloatStatus::from_bits);
                control.float[Control::float_halves(register)..][..2].copy_from_slice(&halves);
            }
            _ => control[register] = value,
        }
        if matches!(register, Csr | Tsr | Ier | Isr) {
            self.ask_for_attention();
        }
    }
}
