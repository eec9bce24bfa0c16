//! Turns the names that TI's bitcode calls into ours.

use sidecore_llvm::{Builder, Module, Opcode, Value};

use crate::code::rename;

/// Parts of mangled names. TI's `event_t` is a pointer to a structure.
const SPELLINGS: [(&str, &str); 4] = [
    ("U8CLglobal", "U3AS1"),
    ("U10CLconstant", "U3AS2"),
    ("U7CLlocal", "U3AS3"),
    ("P11__ocl_event", "9ocl_event"),
];

pub fn translate(module: &Module) {
    for function in module.declarations() {
        let name = function.name();
        if name == "barrier" {
            // The loops over the items have taken its place.
            function.calls().into_iter().for_each(Value::erase);
        } else if let Some(intrinsic) = name.strip_prefix("llvm.c6000.") {
            translate_intrinsic(module, function, &intrinsic.replace('.', "_"));
        } else {
            let respell = |name: String, (theirs, ours)| name.replace(theirs, ours);
            rename(module, function, &SPELLINGS.into_iter().fold(name, respell));
        }
    }
}

fn translate_intrinsic(module: &Module, function: Value, name: &str) {
    let name = match name {
        "itof" | "ftoi" => return replace_calls(function, reinterpret),
        _ if name.starts_with("amem") => return replace_calls(function, |_, address| address),
        _ if name.starts_with("mem") => return replace_calls(function, unalign),
        // These differ only in having a `double` for 64 bits.
        "hi" | "lo" | "mpy2" | "mpyhi" | "mpyid" | "mpyli" | "mpysu4" | "mpyu4" | "smpy2" => {
            format!("_{name}ll")
        }
        "itod" => "_itoll".into(),
        _ => format!("_{name}"),
    };
    rename(module, function, &name);
}

/// `with` is given a call and its only argument.
fn replace_calls(function: Value, with: fn(Value, Value) -> Value) {
    for call in function.calls() {
        if let [argument] = Vec::from_iter(call.arguments())[..] {
            call.replace_and_erase(with(call, argument));
        }
    }
}

fn reinterpret(call: Value, bits: Value) -> Value {
    Builder::before(call).cast(Opcode::LLVMBitCast, bits, call.ty())
}

fn unalign(pointer: Value, address: Value) -> Value {
    for user in pointer.users() {
        if user.is(Opcode::LLVMLoad) || user.is(Opcode::LLVMStore) {
            user.set_alignment(1);
        } else if user.is_cast() {
            unalign(user, address);
        }
    }
    address
}
