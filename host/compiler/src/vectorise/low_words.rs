//! Computes in words the low half of a `long` index, which is all that an address takes of it.
//! Only words are [linear](super::linear), so such an index would otherwise make a gather.

use std::collections::HashMap;

use sidecore_llvm::{Builder, Opcode, Type, Value};

/// How many instructions an index is traced through, in each direction.
const DEPTH: u32 = 8;

/// Tells whether it changed anything, which is then to be simplified.
pub fn run(function: Value) -> bool {
    let is_cut = |it: &Value| {
        it.is(Opcode::LLVMTrunc) && it.ty() == Type::word() && is_arithmetic(it.operand(0))
    };
    let cuts = function.instructions().filter(is_cut);
    let mut words = LowWords::default();
    for cut in Vec::from_iter(cuts.filter(|it| is_index(*it, DEPTH))) {
        cut.replace_and_erase(words.of(cut.operand(0), cut, DEPTH));
    }
    !words.0.is_empty()
}

/// Whether the low word of `value` follows from those of its operands.
fn is_arithmetic(value: Value) -> bool {
    use Opcode::*;
    let shifts_a_little = || {
        value
            .operand(1)
            .integer()
            .is_some_and(|it| (0..32).contains(&it))
    };
    [LLVMAdd, LLVMSub, LLVMMul, LLVMPHI]
        .into_iter()
        .any(|it| value.is(it))
        || value.is(LLVMShl) && shifts_a_little()
}

fn is_index(value: Value, depth: u32) -> bool {
    value.users().into_iter().any(|user| {
        let passes_on = depth > 0 && is_arithmetic(user) && !user.is(Opcode::LLVMPHI);
        user.is(Opcode::LLVMGetElementPtr) || passes_on && is_index(user, depth - 1)
    })
}

#[derive(Default)]
struct LowWords(HashMap<Value, Value>);

impl LowWords {
    /// The low word of `long`, for use at the instruction `user`.
    fn of(&mut self, long: Value, user: Value, depth: u32) -> Value {
        if let Some(&word) = self.0.get(&long) {
            return word;
        }
        if depth == 0 || !is_arithmetic(long) {
            return Builder::before(user).cast(Opcode::LLVMTrunc, long, Type::word());
        }
        if !long.is(Opcode::LLVMPHI) {
            let [left, right] = [0, 1].map(|it| self.of(long.operand(it), long, depth - 1));
            let word = Builder::before(long).binary(long.opcode(), left, right);
            return *self.0.entry(long).or_insert(word);
        }
        let (word, mut edges) = (Builder::before(long).phi(Type::word()), HashMap::new());
        self.0.insert(long, word);
        for (value, block) in long.incoming() {
            // A block that leads here twice must give the same value.
            let low = || self.of(value, block.terminator(), depth - 1);
            word.add_incoming(*edges.entry(block).or_insert_with(low), block);
        }
        word
    }
}
