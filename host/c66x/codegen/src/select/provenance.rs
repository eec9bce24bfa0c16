//! Reads from LLVM's IR which accesses cannot touch the same memory.

use rustc_hash::{FxHashMap, FxHashSet};
use sidecore_llvm::{self as llvm, Metadata, Opcode, Place};

use crate::mir::{Access, Object, Scopes};

const CONSTANT_SPACE: u32 = 2;
/// Following a pointer through more values than this is not worth the time.
const MOST_STEPS: usize = 64;

pub struct Provenance {
    function: llvm::Value,
    numbers: FxHashMap<llvm::Value, u32>,
    /// The bit of each alias scope. One that is declared anew in a loop has none.
    scopes: FxHashMap<llvm::Value, u32>,
    unused_scope: u32,
}

impl Provenance {
    pub fn new(function: llvm::Value) -> Self {
        let declarations = (function.blocks().into_iter().skip(1))
            .flat_map(llvm::Block::instructions)
            .filter(|it| it.calls_intrinsic("llvm.experimental.noalias.scope.decl"));
        let scopes = declarations.flat_map(|it| Metadata::of(it.operand(0)).items());
        Self {
            function,
            numbers: FxHashMap::default(),
            scopes: scopes.map(|it| (it, 0)).collect(),
            unused_scope: 1,
        }
    }

    pub fn access(
        &mut self,
        instruction: llvm::Value,
        pointer: llvm::Value,
        alignment: u32,
    ) -> Access {
        let space = pointer.ty().scalar().address_space();
        let is_constant =
            space == CONSTANT_SPACE || instruction.attached("invariant.load").is_some();
        let within = self.scope_bits(instruction, "alias.scope");
        Access {
            object: match is_constant {
                true => Object::ReadOnly,
                false => origin(pointer).map_or(Object::Unknown, |it| self.object(it)),
            },
            space: space.try_into().unwrap_or(0),
            scopes: Scopes {
                within: within
                    .iter()
                    .try_fold(0, |all, &it| (it != 0).then_some(all | it))
                    .unwrap_or(0),
                outside: self
                    .scope_bits(instruction, "noalias")
                    .iter()
                    .fold(0, |all, it| all | it),
            },
            is_independent: instruction.attached("llvm.access.group").is_some(),
            ..Access::aligned(alignment)
        }
    }

    fn scope_bits(&mut self, instruction: llvm::Value, kind: &str) -> Vec<u32> {
        let scopes = instruction
            .attached(kind)
            .map(Metadata::items)
            .unwrap_or_default();
        let bit = |scope| {
            *self.scopes.entry(scope).or_insert_with(|| {
                let bit = self.unused_scope;
                self.unused_scope <<= 1;
                bit
            })
        };
        scopes.into_iter().map(bit).collect()
    }

    fn object(&mut self, origin: llvm::Value) -> Object {
        let next = self.numbers.len() as u32;
        let number = *self.numbers.entry(origin).or_insert(next);
        let has = |name| {
            let position = self
                .function
                .parameters()
                .iter()
                .position(|&it| it == origin);
            let place = position.map(|it| Place::Parameter(it as u32));
            place.is_some_and(|it| self.function.attribute(it, name).is_some())
        };
        match () {
            _ if origin.is_variable() && origin.is_read_only() => Object::ReadOnly,
            _ if origin.is_variable() => Object::Global(number),
            _ if origin.is(Opcode::LLVMAlloca) => Object::Private(number),
            _ if !origin.is_parameter() => Object::Unknown,
            // These are filled or read by accesses that the generator adds.
            _ if has("byval") || has("sret") => Object::Unknown,
            _ if has("noalias") && has("readonly") => Object::ReadOnly,
            _ if has("noalias") => Object::Private(number),
            _ => Object::Foreign,
        }
    }
}

/// The one value that a pointer is an offset from, if there is only one.
fn origin(pointer: llvm::Value) -> Option<llvm::Value> {
    use Opcode::*;
    let (mut pending, mut seen, mut found) = (vec![pointer], FxHashSet::default(), None);
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        let opcode = match () {
            _ if seen.len() > MOST_STEPS => return None,
            _ if value.is_instruction() => Some(value.opcode()),
            _ if value.is_expression() => Some(value.expression_opcode()),
            _ => None,
        };
        match opcode {
            Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMFreeze) => {
                pending.push(value.operand(0))
            }
            Some(LLVMPHI) => pending.extend(value.operands()),
            Some(LLVMSelect) => pending.extend(value.operands().skip(1)),
            _ if found.replace(value).is_some() => return None,
            _ => {}
        }
    }
    found
}
