//! Gives each work-item its own copy of the structures that a kernel takes by value.
//!
//! Afterwards such a parameter points to memory that nothing changes, which all items can share.
//! LLVM removes the copy again if the kernel only reads it.

use sidecore_llvm::{Attribute, Builder, Module, Place, Type, Value};

use crate::signature::{Subject, by_value};

pub fn copy_structures(module: &Module, kernels: &[Subject]) {
    for kernel in kernels.iter().map(|it| it.function) {
        for (index, parameter) in (0..).zip(kernel.parameters()) {
            let Some(ty) = by_value(kernel, index) else {
                continue;
            };
            let place = Place::Parameter(index);
            let natural = module.layout().alignment(ty);
            let alignment = structure_alignment(kernel, index).unwrap_or(natural);
            let size = module.layout().size(ty);

            let builder = Builder::at_start(kernel);
            let copy = builder.alloca(Type::bytes(size)).aligned(alignment);
            parameter.replace_with(copy);
            builder.copy(copy, parameter, size, alignment);

            for site in kernel.calls().into_iter().chain([kernel]) {
                site.remove_attribute(place, "byval");
            }
            kernel.add_attribute(place, Attribute::number("align", alignment.into()));
            for name in ["noalias", "readonly"] {
                kernel.add_attribute(place, Attribute::flag(name));
            }
        }
    }
}

/// The alignment that a kernel expects of the structure behind one of its parameters.
pub fn structure_alignment(kernel: Value, index: u32) -> Option<u32> {
    let attribute = kernel.attribute(Place::Parameter(index), "align");
    attribute.map(|it| it.as_number() as u32)
}
