//! Calls a kernel on a stack of its own, so that the core can leave it at any point.

use std::arch::{asm, naked_asm};
use std::cell::Cell;

use sidecore_abi::fault::Fault;
use sidecore_abi::kernel::Groups;
use sidecore_abi::{Address, Size, Span};

thread_local! {
    pub static KERNEL_STACK: Cell<Span> = const { Cell::new(Span::new(Address(0), Size(0))) };
    /// Where the monitor's registers lie while a kernel runs, or else 0.
    static WAY_BACK: Cell<usize> = const { Cell::new(0) };
    static FAULT: Cell<Option<Fault>> = const { Cell::new(None) };
}

/// # Safety
/// `entry` must be a kernel's, and both records must lie below 2 GiB.
#[inline]
pub unsafe fn call(entry: Address, arguments: &[u8], groups: &Groups) -> Result<(), Fault> {
    let (top, way_back) = (KERNEL_STACK.get().end(), WAY_BACK.with(Cell::as_ptr));
    // SAFETY: the stack is this core's, and `way_back` is this thread's.
    unsafe {
        call_on_stack(
            arguments.as_ptr(),
            groups,
            entry.0.into(),
            top.0.into(),
            way_back,
        )
    };
    FAULT.take().map_or(Ok(()), Err)
}

pub fn is_in_kernel() -> bool {
    WAY_BACK.get() != 0
}

/// For a service: ends the kernel that called it. Nothing on the way is dropped.
pub fn leave(fault: Fault) -> ! {
    let [code, stack] = give_up(fault);
    // SAFETY: only frames of the kernel and its services are skipped.
    unsafe { asm!("mov rsp, {}", "jmp {}", in(reg) stack, in(reg) code, options(noreturn)) }
}

/// Notes why the kernel ends. Returns the instruction and stack pointers that make [`call`] return.
pub fn give_up(fault: Fault) -> [usize; 2] {
    FAULT.set(Some(fault));
    [(resume as *const ()).addr(), take_way_back()]
}

/// A kernel that overran its stack may have spoilt any register, so none is relied on.
extern "C" fn take_way_back() -> usize {
    WAY_BACK.replace(0)
}

#[unsafe(naked)]
unsafe extern "C" fn call_on_stack(
    arguments: *const u8,
    groups: *const Groups,
    entry: u64,
    stack_top: u64,
    way_back: *mut usize,
) {
    naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15",
        "mov [r8], rsp",
        "mov rsp, rcx",
        "call rdx",
        "call {take_way_back}",
        "mov rsp, rax",
        "jmp {resume}",
        take_way_back = sym take_way_back,
        resume = sym resume,
    )
}

#[unsafe(naked)]
unsafe extern "C" fn resume() {
    naked_asm!(
        "pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
        "ret"
    )
}
