//! The functions that kernels may call, each behind a jump that 32-bit code can reach.

use std::io;

use sidecore_abi::mailbox::Export;
use sidecore_abi::services::CORE_DATA;
use sidecore_abi::{Address, Size, Span};
use sidecore_services::{Machine, exports_of, linked};

use crate::memory;
use crate::port::Hosted;

const JUMP: Size = Size(16);

pub fn install(page: Span) -> io::Result<Vec<Export>> {
    let ours = [
        ("memcpy", copy as *const ()),
        ("memmove", copy as *const ()),
        ("memset", set as *const ()),
    ];
    // What the code generator calls where a processor lacks the instruction. Their arguments are the
    // same in x32 code.
    let libm = linked!(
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
