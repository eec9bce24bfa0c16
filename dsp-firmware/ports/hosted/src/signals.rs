//! Turns a kernel's faults, and the end of its time, into an [escape](crate::escape).

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::time::Duration;
use std::{io, ptr};

use nix::libc::{self, REG_RIP, REG_RSP, siginfo_t, ucontext_t};
use nix::sys::signal::{
    SaFlags, SigAction, SigEvent, SigHandler, SigSet, SigevNotify, Signal, raise, sigaction,
};
use nix::sys::timer::{Expiration, Timer, TimerSetTimeFlags};
use nix::time::ClockId;
use nix::unistd::gettid;
use sidecore_abi::command::Nanos;
use sidecore_abi::fault::{Cause, Fault, TRIES_TO_STOP};
use sidecore_abi::{Address, Size, Span};
use sidecore_monitor::Port;

use crate::escape::{self, KERNEL_STACK};
use crate::{GUARD, MONITOR, memory};

const OUT_OF_TIME: Signal = Signal::SIGALRM;
const SIGNALS: [Signal; 6] = {
    use Signal::*;
    [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, OUT_OF_TIME]
};
const BETWEEN_TRIES: Duration = Duration::from_micros(50);
const HANDLER_STACK: usize = 64 << 10;

thread_local! {
    static TIMER: RefCell<Option<Timer>> = const { RefCell::new(None) };
    static TRIES: Cell<u32> = const { Cell::new(0) };
}

/// Readies the calling thread to be a core.
pub fn catch() -> io::Result<()> {
    let stack = libc::stack_t {
        ss_sp: Vec::<u8>::with_capacity(HANDLER_STACK)
            .leak()
            .as_mut_ptr()
            .cast(),
        ss_flags: 0,
        ss_size: HANDLER_STACK,
    };
    // SAFETY: that memory is never freed, nor used for anything else.
    if unsafe { libc::sigaltstack(&stack, ptr::null_mut()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let signals = SigSet::from_iter(SIGNALS);
    let action = SigAction::new(SigHandler::SigAction(handle), SaFlags::SA_ONSTACK, signals);
    for signal in SIGNALS {
        // SAFETY: the handler takes no lock and allocates nothing.
        unsafe { sigaction(signal, &action) }?;
    }
    // The application's mask is inherited.
    signals.thread_unblock()?;
    let to_this_thread = SigEvent::new(SigevNotify::SigevThreadId {
        signal: OUT_OF_TIME,
        thread_id: gettid().as_raw(),
        si_value: 0,
    });
    TIMER.set(Some(Timer::new(ClockId::CLOCK_MONOTONIC, to_this_thread)?));
    Ok(())
}

/// Has the calling core's kernel stopped after `allowance`, or with `None` calls that off.
pub fn stop_after(allowance: Option<Nanos>) {
    // Zero turns a timer off.
    let first = Duration::from_nanos(allowance.map_or(0, |it| it.0.max(1)));
    let times = Expiration::IntervalDelayed(first.into(), BETWEEN_TRIES.into());
    TRIES.set(0);
    TIMER.with_borrow_mut(|timer| {
        let timer = timer.as_mut().expect("every core has one");
        (timer.set(times, TimerSetTimeFlags::empty())).expect("the times are valid");
    });
}

extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: Linux passes these two for the length of the handler.
    let (info, context) = unsafe { (&*info, &mut *context.cast::<ucontext_t>()) };
    let registers = &mut context.uc_mcontext.gregs;
    let [code, stack] = [REG_RIP, REG_RSP].map(|it| registers[it as usize] as usize);
    let signal = Signal::try_from(signal).expect("it is one of ours");
    let is_sent = info.si_code <= 0;
    let fault = match signal {
        OUT_OF_TIME if info.si_code == libc::SI_TIMER => {
            let tries = TRIES.replace(TRIES.get().saturating_add(1));
            if !escape::is_in_kernel() || (in_kernels(code).is_none() && tries < TRIES_TO_STOP) {
                return;
            }
            Fault::new(Cause::TIME_LIMIT)
        }
        _ if is_sent || !escape::is_in_kernel() => return die(signal),
        Signal::SIGILL | Signal::SIGTRAP => Fault::new(Cause::TRAP),
        Signal::SIGSEGV if info.si_code != libc::SI_KERNEL => {
            // SAFETY: this signal has an address.
            access(Address(unsafe { info.si_addr() }.addr() as u32))
        }
        _ => Fault::new(Cause::INSTRUCTION),
    };
    let [place, caller] = [in_kernels(code), caller(stack)].map(Option::unwrap_or_default);
    let [code, stack] = escape::give_up(fault.at(place, caller));
    registers[REG_RIP as usize] = code as i64;
    registers[REG_RSP as usize] = stack as i64;
    // A string instruction may have been running backwards.
    const DIRECTION: i64 = 1 << 10;
    registers[libc::REG_EFL as usize] &= !DIRECTION;
}

/// The firmware itself has gone wrong, so the host must start it afresh.
fn die(signal: Signal) {
    let default = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
    // SAFETY: this installs no code.
    let _ = unsafe { sigaction(signal, &default) };
    let _ = raise(signal);
}

fn access(address: Address) -> Fault {
    let below_stack = KERNEL_STACK.get().start.0.wrapping_sub(address.0);
    match (1..=GUARD.0).contains(&below_stack) {
        true => Fault::new(Cause::STACK),
        false => Fault::access(address),
    }
}

/// `address`, if kernels' code may lie there.
fn in_kernels(address: usize) -> Option<Address> {
    let byte = Span::new(Address(address.try_into().ok()?), Size(1));
    let shared = MONITOR.get()?.port().shared().span();
    shared.contains(byte).then_some(byte.start)
}

/// The call of the function that runs, by the nearest return address on the stack.
fn caller(stack_pointer: usize) -> Option<Address> {
    const CALL: u8 = 0xe8;
    let (stack, start) = (KERNEL_STACK.get(), u32::try_from(stack_pointer & !7).ok()?);
    let slots = (start.max(stack.start.0)..stack.end().0).step_by(8);
    slots.take(4096).find_map(|slot| {
        // SAFETY: the slot is within the stack, and `call` within shared memory.
        unsafe {
            let call = in_kernels(
                memory::pointer::<usize>(Address(slot))
                    .read()
                    .wrapping_sub(5),
            )?;
            (memory::pointer::<u8>(call).read() == CALL).then_some(call)
        }
    })
}
