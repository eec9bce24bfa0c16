//! Unrolls the short loops that only sum what they load. On the C66x, neighbouring turns then share
//! loads, and their products can become dot products.

use sidecore_llvm::{Block, Module, Opcode, Type, Value};

use crate::loops::unroll_hints;

const TURNS: u32 = 4;
/// The most multiplications and loaded elements in a turn: of words, and of narrower elements,
/// which come several to a word.
const MOST_WORK: [u32; 2] = [36, 72];

pub fn mark(module: &Module) {
    let blocks = module.functions().into_iter().flat_map(Value::blocks);
    for block in blocks.filter(|it| it.successors().any(|next| next == *it) && is_short_sum(*it)) {
        block
            .terminator()
            .set_metadata("llvm.loop", unroll_hints(TURNS));
    }
}

fn is_short_sum(body: Block) -> bool {
    let instructions = body.instructions();
    let lanes = |it: &Value| it.ty().lanes().unwrap_or(1);
    let multiplies = |it: &&Value| it.is(Opcode::LLVMMul) || it.calls_intrinsic("llvm.fmuladd");
    let is_plain = |it: &Value| match it.opcode() {
        Opcode::LLVMLoad => it.plain_access().is_some(),
        Opcode::LLVMCall => multiplies(&it),
        opcode => !matches!(opcode, Opcode::LLVMStore | Opcode::LLVMSelect),
    };
    let loads = Vec::from_iter(
        instructions
            .iter()
            .filter(|it| it.is(Opcode::LLVMLoad))
            .copied(),
    );
    let is_narrow = |it: &Value| [8, 16].map(Type::int).contains(&it.ty().scalar());
    let slides = |load: &Value| lanes(load) >= TURNS && advances_by_element(*load);
    let products: u32 = instructions.iter().filter(multiplies).map(lanes).sum();
    let work = products + loads.iter().map(lanes).sum::<u32>();
    let most = match loads.iter().any(is_narrow) {
        true => MOST_WORK[1],
        false if loads.iter().any(slides) => MOST_WORK[0],
        false => return false,
    };
    products > 0 && work <= most && instructions.iter().all(is_plain)
}

/// Whether a load's address comes from the loop's index by additions alone.
fn advances_by_element(load: Value) -> bool {
    fn is_sum(value: Value, body: Block) -> bool {
        use Opcode::*;
        !value.is_instruction()
            || value.block() != body
            || match value.opcode() {
                LLVMPHI => true,
                LLVMAdd | LLVMSub | LLVMXor | LLVMGetElementPtr => {
                    value.operands().all(|it| is_sum(it, body))
                }
                _ => false,
            }
    }
    is_sum(load.operand(0), load.block())
}
