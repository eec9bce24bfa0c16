//! Makes a second version of a kernel for buffers that do not overlap, where that is worth having.
//! The runtime tells the entry point which case holds.

use std::collections::HashSet;

use sidecore_llvm::{Attribute, Module, Opcode, Place, Value};

use crate::backend::Backend;
use crate::code::{Duplicate, Effect, effect, root};
use crate::error::Result;
use crate::primitives::{Primitive, space};
use crate::signature::Subject;
use crate::vectorise::Structure;

/// Keeps in registers what a loop would load and store in every turn.
const PASSES: &str = "loop-mssa(licm), gvn, dse, instcombine<no-verify-fixpoint>, simplifycfg";

/// The version for buffers that are apart, if its inner loops are faster.
pub fn version_for_apart(
    module: &Module,
    backend: &Backend,
    kernel: &Subject,
) -> Result<Option<Value>> {
    let original = kernel.function;
    let buffers = (0..).map(Place::Parameter).zip(original.parameters());
    let buffers = Vec::from_iter(buffers.filter(|it| is_buffer(it.1)));
    let is_restrict = |it: &(Place, Value)| original.attribute(it.0, "noalias").is_some();
    let before = Loops::of(original);
    if !before.mix_buffers
        || buffers.iter().all(is_restrict)
        || !original.instructions().all(is_traceable)
        || !kernel.descriptor.has_room_for_flag()
    {
        return Ok(None);
    }
    let apart = Duplicate::of(module, original, &[]).function;
    for (place, _) in buffers {
        apart.add_attribute(place, Attribute::flag("noalias"));
    }
    backend.run_on(apart, PASSES)?;
    let overlaps_turns = backend.shape().is_some_and(|it| it.overlaps_turns);
    if overlaps_turns || Loops::of(apart).accesses < before.accesses {
        return Ok(Some(apart));
    }
    apart.delete_function();
    Ok(None)
}

fn is_buffer(value: Value) -> bool {
    let ty = value.ty();
    ty.is_pointer() && [space::GLOBAL, space::CONSTANT].contains(&ty.address_space())
}

/// Whether it reaches buffers only through the kernel's parameters, and lets no other item in.
fn is_traceable(instruction: Value) -> bool {
    let invents = matches!(
        instruction.opcode(),
        Opcode::LLVMLoad | Opcode::LLVMIntToPtr | Opcode::LLVMCall
    );
    // In C and in TI's dialect, a private pointer may point into a buffer.
    let ty = instruction.ty();
    !(invents && ty.is_pointer() && ty.address_space() != space::LOCAL)
        && (effect(instruction) < Effect::Ordered
            || matches!(Primitive::called_by(instruction), Some(Primitive::Query(_))))
}

/// What a function's loops do to buffers.
#[derive(Default)]
struct Loops {
    /// Each counted once for every loop around it.
    accesses: u32,
    /// Whether they store to one, and use another too.
    mix_buffers: bool,
}

impl Loops {
    fn of(function: Value) -> Self {
        let Some(structure) = Structure::of(function) else {
            return Self::default();
        };
        let (mut accesses, mut roots, mut stores) = (0, HashSet::new(), false);
        for (id, block) in structure.blocks().filter(|it| structure[it.0].depth > 0) {
            for access in block.instructions() {
                if let Some(address) = access.plain_access().filter(|it| is_buffer(*it)) {
                    accesses += structure[id].depth;
                    roots.insert(root(address));
                    stores |= access.is(Opcode::LLVMStore);
                }
            }
        }
        Self {
            accesses,
            mix_buffers: stores && roots.len() > 1,
        }
    }
}
