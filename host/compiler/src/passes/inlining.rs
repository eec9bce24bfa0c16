//! Makes sure that whatever depends on the work-item ends up in the kernel's own body.

use sidecore_llvm::{Module, Place, Value};

use super::calls::CallGraph;
use crate::graph::reach;
use crate::primitives::{Primitive, space};

pub fn require(module: &Module) {
    let calls = CallGraph::of(module);
    let mut roots = module.functions();
    roots.retain(|it| Primitive::of(*it).is_some());
    let locals = module.variables().into_iter();
    roots.extend(
        locals
            .filter(|it| it.ty().address_space() == space::LOCAL)
            .flat_map(users_of),
    );

    for root in roots {
        let synchronises = Primitive::of(root) == Some(Primitive::Barrier);
        for function in calls.reaching(root).filter(|it| !it.is_declaration()) {
            always(function);
            if synchronises {
                forget_restrict(function);
            }
        }
    }
}

pub fn always(function: Value) {
    for site in function.calls().into_iter().chain([function]) {
        site.remove_attribute(Place::Function, "noinline");
        site.remove_attribute(Place::Function, "optnone");
    }
    function.flag("alwaysinline");
}

/// The functions that mention a constant.
pub fn users_of(constant: Value) -> Vec<Value> {
    let users = |it: Value| {
        if it.is_instruction() {
            Vec::new()
        } else {
            it.users()
        }
    };
    let instructions = reach([constant], users).filter(|it| it.is_instruction());
    instructions.map(|it| it.block().function()).collect()
}

/// LLVM would conclude that a barrier cannot change what a `restrict` pointer points to.
fn forget_restrict(function: Value) {
    for (index, parameter) in (0..).zip(function.parameters()) {
        if parameter.ty().is_pointer() && parameter.ty().address_space() != space::PRIVATE {
            function.remove_attribute(Place::Parameter(index), "noalias");
        }
    }
}
