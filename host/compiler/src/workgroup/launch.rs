//! What an entry point is told: the argument block and the [`Groups`] record.

use std::array;
use std::mem::offset_of;

use sidecore_abi::kernel::{ARGUMENT_ALIGNMENT, CONTEXT_ITEMS, Groups};
use sidecore_image::{AddressSpace, Kernel};
use sidecore_llvm::{Builder, Opcode, Type, Value};

use super::carried::Array;
use super::{ARGUMENTS_PARAMETER, GROUPS_PARAMETER};
use crate::passes::arguments::structure_alignment;
use crate::primitives::{Query, space};

/// All is read once, as the entry point begins, since none of it changes.
pub struct Launch {
    dimensions: Value,
    offset: [Value; 3],
    global_size: [Value; 3],
    enqueued_size: [Value; 3],
    num_groups: [Value; 3],
    pub first_group: [Value; 3],
    pub local_size: [Value; 3],
    pub count: Value,
    pub local_memory: Value,
    context: Value,
}

/// Which work-item is running.
#[derive(Clone, Copy)]
pub struct Position {
    pub group: [Value; 3],
    pub local: [Value; 3],
}

impl Launch {
    pub fn read(builder: &Builder, descriptor: &Kernel) -> Self {
        let groups = builder.block().function().parameter(GROUPS_PARAMETER);
        let field =
            |ty, at: usize| builder.load(ty, builder.offset(groups, Value::word(at as u32)));
        let word = |at| field(Type::word(), at);
        let triple = |at| array::from_fn(|dimension| word(at + dimension * size_of::<u32>()));
        let required = descriptor.required_local_size.map(|it| it.map(Value::word));
        // The last group of a range that is not uniform may be smaller than required.
        let exact = required.filter(|_| descriptor.uniform_groups);
        Self {
            dimensions: word(offset_of!(Groups, range.dimensions)),
            offset: triple(offset_of!(Groups, range.offset)),
            global_size: triple(offset_of!(Groups, range.global_size)),
            enqueued_size: required.unwrap_or_else(|| triple(offset_of!(Groups, range.local_size))),
            num_groups: triple(offset_of!(Groups, num_groups)),
            first_group: triple(offset_of!(Groups, first)),
            local_size: exact.unwrap_or_else(|| triple(offset_of!(Groups, local_size))),
            count: word(offset_of!(Groups, count)),
            local_memory: field(
                Type::pointer(space::LOCAL),
                offset_of!(Groups, local_memory),
            ),
            context: field(Type::pointer(space::PRIVATE), offset_of!(Groups, context)),
        }
    }

    /// The values of the kernel's parameters.
    pub fn arguments(&self, builder: &Builder, kernel: Value, descriptor: &Kernel) -> Vec<Value> {
        let block = builder.block().function().parameter(ARGUMENTS_PARAMETER);
        let described = kernel.parameters().into_iter().zip(&descriptor.arguments);
        let values = (0..).zip(described).map(|(index, (parameter, argument))| {
            let address = builder.offset(block, Value::word(argument.offset.0));
            let known = 1 << (argument.offset.0 | ARGUMENT_ALIGNMENT.0).trailing_zeros();
            let load = |ty| builder.load(ty, address).aligned(known);
            match argument.space {
                AddressSpace::Local => builder.offset(self.local_memory, load(Type::word())),
                AddressSpace::Private if parameter.ty().is_pointer() => {
                    let expected = structure_alignment(kernel, index).unwrap_or(known);
                    if expected <= known {
                        return address;
                    }
                    let size = argument.size.0.into();
                    let copy = builder.alloca(Type::bytes(size)).aligned(expected);
                    builder.copy(copy, address, size, known);
                    copy
                }
                _ => load(parameter.ty()),
            }
        });
        values.collect()
    }

    /// Answers a work-item function.
    pub fn query(
        &self,
        builder: &Builder,
        query: Query,
        dimension: Option<Value>,
        at: Position,
    ) -> Value {
        let dimension = dimension.unwrap_or(Value::word(0));
        let answer = |d: usize| match query {
            _ if d >= 3 => {
                use Query::*;
                let is_size = matches!(
                    query,
                    GlobalSize | NumGroups | EnqueuedLocalSize | LocalSize
                );
                Value::word(is_size.into())
            }
            Query::Dimensions => self.dimensions,
            Query::Context => builder.cast(Opcode::LLVMPtrToInt, self.context, Type::word()),
            Query::GlobalOffset => self.offset[d],
            Query::GlobalSize => self.global_size[d],
            Query::NumGroups => self.num_groups[d],
            Query::GroupId => at.group[d],
            Query::EnqueuedLocalSize => self.enqueued_size[d],
            Query::LocalSize => self.local_size[d],
            Query::LocalId => at.local[d],
            Query::GlobalId => {
                let before = builder.mul(at.group[d], self.enqueued_size[d]);
                builder.add_exact(builder.add_exact(self.offset[d], before), at.local[d])
            }
        };
        match dimension.integer() {
            Some(known) => answer(known as usize),
            None => (0..3).fold(answer(3), |otherwise, d| {
                let asked = builder.equal(dimension, Value::word(d as u32));
                builder.select(asked, answer(d), otherwise)
            }),
        }
    }

    pub fn items_in_group(&self, builder: &Builder) -> Value {
        let [width, height, depth] = self.local_size;
        builder.mul(builder.mul(width, height), depth)
    }

    /// The address of an item's element in an array of the context.
    pub fn in_context(&self, builder: &Builder, array: Array, at: Position) -> Value {
        let ([width, height, _], [x, y, z]) = (self.local_size, at.local);
        let items = self.items_in_group(builder);
        let spare = CONTEXT_ITEMS - 1;
        let items = builder.and(builder.add(items, Value::word(spare)), Value::word(!spare));
        let start = builder.offset(self.context, builder.mul(items, Value::word(array.offset)));
        let element = Type::bytes(array.stride.into());
        let row = builder.mul(builder.add(builder.mul(z, height), y), width);
        builder.element(element, builder.element(element, start, row), x)
    }
}
