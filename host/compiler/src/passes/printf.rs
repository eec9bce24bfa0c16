//! Turns each `printf` into a message for the firmware's print service.

use sidecore_abi::kernel::PRINT;
use sidecore_llvm::{Builder, Layout, Module, Type, Value};

use crate::primitives::{Primitive, space};
use crate::signature::Subject;
use crate::workgroup::GROUPS_PARAMETER;

const WORD: u32 = 4;

pub fn lower(module: &Module, kernels: &mut [Subject]) {
    for kernel in kernels {
        let instructions = kernel.function.instructions();
        let is_printf = |it: &Value| Primitive::called_by(*it) == Some(Primitive::Printf);
        let messages = instructions
            .filter(is_printf)
            .map(|it| Message::of(it, module.layout()));
        let messages: Vec<_> = messages.collect();
        let Some(longest) = messages.iter().map(|it| it.size).max() else {
            continue;
        };
        kernel.descriptor.prints = true;
        let buffer = Builder::at_start(kernel.function).alloca(Type::bytes(longest.into()));
        let groups = kernel.function.parameter(GROUPS_PARAMETER);
        for message in messages {
            message.send(service(module), groups, buffer.aligned(WORD));
        }
    }
}

fn service(module: &Module) -> Value {
    let pointer = Type::pointer(space::PRIVATE);
    let ty = Type::function(Type::word(), &[pointer, pointer, Type::word()]);
    module.declare(PRINT, ty)
}

struct Message {
    call: Value,
    /// Each with its offset.
    fields: Vec<(u32, Value)>,
    size: u32,
}

impl Message {
    fn of(call: Value, layout: Layout) -> Self {
        let size_of = |value: Value| layout.stored_size(value.ty()) as u32;
        let arguments = call.arguments().skip(1);
        let arguments = arguments.flat_map(|it| [Value::word(size_of(it)), it]);
        let (mut fields, mut size) = (Vec::new(), 0);
        for value in call.arguments().take(1).chain(arguments) {
            fields.push((size, value));
            size += size_of(value).next_multiple_of(WORD);
        }
        Self { call, fields, size }
    }

    fn send(self, service: Value, groups: Value, buffer: Value) {
        let builder = Builder::before(self.call);
        for (offset, value) in self.fields {
            let field = builder.offset(buffer, Value::word(offset));
            builder.store(value, field).aligned(WORD);
        }
        let result = builder.call(service, &[groups, buffer, Value::word(self.size)]);
        self.call.replace_and_erase(result);
    }
}
