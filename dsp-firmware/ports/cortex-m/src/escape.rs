//! Calls a kernel on a stack of its own, so that the core can leave it at any point: for a fault,
//! or when its time is up.

use core::arch::{asm, global_asm};
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use sidecore_abi::command::{Millis, Nanos};
use sidecore_abi::fault::{Cause, Fault, TRIES_TO_STOP};
use sidecore_abi::kernel::Groups;
use sidecore_abi::{Address, Size, Span};

use crate::hardware::{self, Exception, TICKS_PER_MICROSECOND};
use crate::memory::{SHARED, STACK};

/// The hole below the stack in which an access counts as an overflow.
const GUARD: Span = Span::new(Address(STACK.start.0 - (64 << 10)), Size(64 << 10));
const TICKS_PER_MILLISECOND: u32 = 1000 * TICKS_PER_MICROSECOND as u32;
const TICKS_BETWEEN_TRIES: u32 = TICKS_PER_MILLISECOND / 10;

/// Where the monitor's registers lie while a kernel runs, or else 0.
static WAY_BACK: AtomicU32 = AtomicU32::new(0);
static FAULT: spin::Mutex<Option<Fault>> = spin::Mutex::new(None);
/// The kernel has so many milliseconds from the counter's `MARK` on.
static LEFT: AtomicU32 = AtomicU32::new(0);
static MARK: AtomicU32 = AtomicU32::new(0);
static TRIES: AtomicU32 = AtomicU32::new(0);

/// What the processor pushes when it takes an exception.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Frame {
    scratch: [u32; 5],
    link: u32,
    program_counter: u32,
    status: u32,
}

global_asm!(
    ".fpu fpv4-sp-d16",
    ".global call_on_stack, resume, exception",
    ".thumb_func",
    "call_on_stack:",
    "    push {{r3-r11, lr}}",
    "    vpush {{d8-d15}}",
    "    ldr r4, ={way_back}",
    "    str sp, [r4]",
    "    mov sp, r3",
    "    blx r2",
    // A kernel that overran its stack may have spoilt any register, so none is relied on.
    ".thumb_func",
    "resume:",
    "    ldr r0, ={way_back}",
    "    ldr r1, [r0]",
    "    mov sp, r1",
    "    movs r1, #0",
    "    str r1, [r0]",
    "    vpop {{d8-d15}}",
    "    pop {{r3-r11, pc}}",
    "",
    ".thumb_func",
    "exception:",
    "    mrs r0, psp",
    "    push {{r4, lr}}",
    "    bl {handle}",
    "    pop {{r4, lr}}",
    "    cbz r0, 1f",
    // Return through the new frame, which has no floating-point part.
    "    msr psp, r0",
    "    orr lr, lr, #0x10",
    "1:  bx lr",
    ".ltorg",
    way_back = sym WAY_BACK,
    handle = sym handle,
);

unsafe extern "C" {
    fn call_on_stack(arguments: *const u8, groups: &Groups, entry: Address, stack_top: Address);
    fn resume() -> !;
}

/// # Safety
/// `entry` must be a kernel's.
pub unsafe fn call(
    entry: Address,
    arguments: &[u8],
    groups: &Groups,
    allowance: Option<Nanos>,
) -> Result<(), Fault> {
    if let Some(time) = allowance {
        LEFT.store(Millis::covering(time).0, Relaxed);
        MARK.store(hardware::ticks(), Relaxed);
        TRIES.store(0, Relaxed);
        hardware::tick_every(TICKS_PER_MILLISECOND);
    }
    // SAFETY: nothing else uses that stack.
    unsafe { call_on_stack(arguments.as_ptr(), groups, entry, STACK.end()) };
    if allowance.is_some() {
        hardware::stop_ticking();
    }
    FAULT.lock().take().map_or(Ok(()), Err)
}

/// For a service: ends the kernel that called it. Nothing on the way is dropped.
pub fn leave(fault: Fault) -> ! {
    // SAFETY: no tick may find `FAULT` locked. Only frames of the kernel and its services are lost.
    unsafe {
        asm!("cpsid i");
        *FAULT.lock() = Some(fault);
        resume()
    }
}

/// Returns the frame to go on from, or null for the one that was interrupted.
extern "C" fn handle(frame: *const Frame) -> *mut Frame {
    let (exception, way_back) = (hardware::take_exception(), WAY_BACK.load(Relaxed));
    // After an overflow there was no room for it.
    let is_whole = STACK.contains(Span::new(Address(frame.addr() as u32), Size::of::<Frame>()));
    let frame = if is_whole {
        // SAFETY: it lies within the stack.
        unsafe { *frame }
    } else {
        Frame::default()
    };
    let in_kernels = |code| SHARED.contains(Span::new(Address(code), Size(1)));
    let fault = match exception {
        Exception::Tick if way_back == 0 || !is_out_of_time() => return ptr::null_mut(),
        Exception::Tick => {
            if !in_kernels(frame.program_counter) && TRIES.fetch_add(1, Relaxed) < TRIES_TO_STOP {
                hardware::tick_every(TICKS_BETWEEN_TRIES);
                return ptr::null_mut();
            }
            Fault::new(Cause::TIME_LIMIT)
        }
        _ if way_back == 0 => panic!("the firmware met {exception:?}"),
        Exception::Access(to) if GUARD.contains(Span::new(to, Size(1))) => Fault::new(Cause::STACK),
        Exception::Access(to) => Fault::access(to),
        Exception::NoRoomForFrame => Fault::new(Cause::STACK),
        Exception::Undefined => Fault::new(Cause::TRAP),
        Exception::Other => Fault::new(Cause::INSTRUCTION),
    };
    // The link register points just past a call, and has the Thumb bit.
    let (place, caller) = (frame.program_counter, frame.link.wrapping_sub(2));
    FAULT
        .lock()
        .get_or_insert(fault.at(Address(place), Address(caller)));

    const THUMB: u32 = 1 << 24;
    let next = ptr::with_exposed_provenance_mut::<Frame>(way_back as usize).wrapping_sub(1);
    let resumed = Frame {
        program_counter: (resume as *const ()).addr() as u32 & !1,
        status: THUMB,
        ..Frame::default()
    };
    // SAFETY: this is the free part of the monitor's stack.
    unsafe { next.write(resumed) };
    next
}

/// By the counter, as an emulator on a busy host loses ticks.
fn is_out_of_time() -> bool {
    let passed = hardware::ticks().wrapping_sub(MARK.load(Relaxed)) / TICKS_PER_MILLISECOND;
    MARK.fetch_add(passed * TICKS_PER_MILLISECOND, Relaxed);
    LEFT.store(LEFT.load(Relaxed).saturating_sub(passed), Relaxed);
    LEFT.load(Relaxed) == 0
}
