//! The functions that kernels may call, each behind a jump that 32-bit code can reach.

use std::{io, slice};

use sidecore_abi::kernel::{self, Groups};
use sidecore_abi::mailbox::Export;
use sidecore_abi::services::CORE_DATA;
use sidecore_abi::{Address, Size, Span};
use sidecore_services::{Machine, exports_of};

use crate::memory;
use crate::port::Hosted;

const JUMP: Size = Size(16);

/// Functions of the C library whose arguments are the same in x32 code.
macro_rules! from_libm {
    ($($name:ident)*) => {{
        unsafe extern "C" {
            $(fn $name();)*
        }
        [$((stringify!($name), $name as *const ())),*]
    }};
}

pub fn install(page: Span) -> io::Result<Vec<Export>> {
    let ours = [
        (kernel::PRINT, print as *const ()),
        ("memcpy", copy as *const ()),
        ("memmove", copy as *const ()),
        ("memset", set as *const ()),
    ];
    // What the code generator calls where a processor lacks the instruction.
    let libm = from_libm!(
        ceil ceilf floor floorf fma fmaf fmod fmodf nearbyint nearbyintf
        rint rintf round roundf trunc truncf
    );
    let (mut code, mut exports) = (
        Vec::new(),
        vec![Export::new(CORE_DATA, Hosted::core_data())],
    );
    for &(name, function) in ours.iter().chain(&libm).chain(exports_of::<Hosted>()) {
        exports.push(Export::new(name, page.start + Size::of_val(&code[..])));
        // movabs rax, function; jmp rax
        code.extend([0x48, 0xb8]);
        code.extend(function.expose_provenance().to_le_bytes());
        code.extend([0xff, 0xe0]);
        code.resize(code.len().next_multiple_of(JUMP.bytes()), 0xcc);
    }
    memory::install_code(page, &code)?;
    Ok(exports)
}

unsafe extern "C" fn print(groups: Address, message: Address, size: Size) -> i32 {
    // SAFETY: the kernel passes back the record that it was given, and a message on its stack.
    unsafe {
        let message = slice::from_raw_parts(memory::pointer(message), size.bytes());
        Hosted::monitor().print(&*memory::pointer::<Groups>(groups), message)
    }
}

unsafe extern "C" fn copy(to: Address, from: Address, size: Size) -> Address {
    // SAFETY: a kernel answers for these ranges as it does for its own loads and stores.
    unsafe { memory::pointer::<u8>(from).copy_to(memory::pointer(to), size.bytes()) };
    to
}

unsafe extern "C" fn set(to: Address, byte: i32, size: Size) -> Address {
    // SAFETY: as in `copy`.
    unsafe { memory::pointer::<u8>(to).write_bytes(byte as u8, size.bytes()) };
    to
}
