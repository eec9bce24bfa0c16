//! Branches, and the instructions that reach the control registers.

use std::sync::atomic::{Ordering, fence};

use sidecore_c66x_isa::ControlRegister::Tsr;
use sidecore_c66x_isa::Mnemonic::*;
use sidecore_c66x_isa::{Instruction, Operand};

use super::{Meaning, custom, custom_if, meanings};
use crate::cpu::{Cpu, tsr};
use crate::packet::Op;

pub(super) const COMMON: &[Meaning] = meanings! {
    Bdec => custom(branch_and_decrement);
    B | Bnop => custom_if(|one| !reads_control(one), branch);
};

pub(super) const MEANINGS: &[Meaning] = meanings! {
    B => custom(return_from_handler);
    Bpos => custom(branch_if_positive);
    Callp => custom(call);
    Addkpc => custom(|cpu, op| cpu.produce(op, op.constants[0]));
    Mvc => custom_if(reads_control, read_control), custom(write_control);
    Dint => custom(disable_interrupts);
    Rint => custom(restore_interrupts);
    Swe => custom(|cpu, op| cpu.request_software_exception(op.address, true));
    Swenr => custom(|cpu, op| cpu.request_software_exception(op.address, false));
    // Every access has ended when it issues, but the host's other threads must see them so.
    Mfence => custom(|_, _| fence(Ordering::SeqCst));
};

const ENABLES: u32 = tsr::INTERRUPTS_ENABLED | tsr::SAVED_ENABLE;

#[inline(always)]
fn branch(cpu: &mut Cpu, op: &Op) {
    cpu.branch(op, cpu.source(op, 0));
}

fn branch_if_positive(cpu: &mut Cpu, op: &Op) {
    if cpu.source::<i32>(op, 1) >= 0 {
        branch(cpu, op);
    }
}

#[inline(always)]
fn branch_and_decrement(cpu: &mut Cpu, op: &Op) {
    if let count @ 0.. = cpu.source::<i32>(op, 1) {
        branch(cpu, op);
        cpu.produce(op, count - 1);
    }
}

fn call(cpu: &mut Cpu, op: &Op) {
    branch(cpu, op);
    cpu.produce(op, op.constants[1]);
}

fn disable_interrupts(cpu: &mut Cpu, _: &Op) {
    let saved = cpu.control[Tsr] << 1 & tsr::SAVED_ENABLE;
    cpu.control.merge(Tsr, ENABLES, saved);
}

fn restore_interrupts(cpu: &mut Cpu, _: &Op) {
    let restored = cpu.control[Tsr] >> 1 & tsr::INTERRUPTS_ENABLED;
    cpu.control.merge(Tsr, ENABLES, restored);
    cpu.ask_for_attention();
}

fn reads_control(instruction: &Instruction) -> bool {
    matches!(instruction.operands.first(), Some(Operand::Control(_)))
}

fn return_from_handler(cpu: &mut Cpu, op: &Op) {
    if let Some(pointer) = op.control {
        cpu.branch(op, cpu.control[pointer]);
        cpu.restore_state(pointer);
    }
}

fn read_control(cpu: &mut Cpu, op: &Op) {
    if let Some(register) = op.control {
        let value = cpu.read_control(register, op.address);
        cpu.produce(op, value);
    }
}

fn write_control(cpu: &mut Cpu, op: &Op) {
    if let Some(register) = op.control {
        cpu.write_control(op, register, cpu.source(op, 0));
    }
}
