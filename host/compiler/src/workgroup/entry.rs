//! Builds an entry point: the loop over groups, and in it each region's loops over items.

use std::collections::HashMap;

use sidecore_abi::Size;
use sidecore_image::{AddressSpace, Kernel};
use sidecore_llvm::*;

use super::carried::{Carried, Keeping};
use super::flow::Flow;
use super::item::{FINISHED, Item};
use super::launch::{Launch, Position};
use super::locals::Locals;
use super::loops::{Loop, item_hints};
use crate::primitives::{Primitive, space};

/// What the code of all regions has in common.
pub struct Entry {
    pub builder: Builder,
    pub flow: Flow,
    pub carried: Carried,
    pub launch: Launch,
    /// What stands for the kernel's parameters, its constants and its variables on the stack.
    pub invariants: HashMap<Value, Value>,
    /// The group's copy of each [shared](Keeping::Shared) value.
    pub shared: HashMap<Value, Value>,
    /// Marks the accesses that do not depend on another item's.
    pub independent: Metadata,
    /// Whether items take turns to use the same private variables.
    pub reuses_variables: bool,
}

pub fn build(module: &Module, kernel: Value, descriptor: &mut Kernel) -> Result<Value, String> {
    let function = declare(module, kernel, &descriptor.entry);
    let entry = Entry::prepare(module.layout(), kernel, function, descriptor)?;
    let Entry {
        builder, launch, ..
    } = &entry;
    let (mut group, mut size) = (launch.first_group, launch.local_size);
    if descriptor.sees_groups {
        let groups = Loop::open(builder, launch.count);
        group[0] = builder.add_exact(group[0], groups.index);
        entry.run_group(group, size);
        groups.close(builder, &[]);
    } else {
        size[0] = builder.mul(size[0], launch.count);
        entry.run_group(group, size);
    }
    builder.ret();
    Ok(function)
}

fn declare(module: &Module, kernel: Value, name: &str) -> Value {
    let parameters = [Type::pointer(space::PRIVATE); 2];
    let function = module.add_function(name, Type::function(Type::void(), &parameters));
    function.add_attribute(Place::Function, Attribute::flag("nounwind"));
    for place in [0, 1].map(Place::Parameter) {
        function.add_attribute(place, Attribute::flag("noalias"));
        function.add_attribute(place, Attribute::flag("readonly"));
    }
    kernel.move_debug_info_to(function);
    function
}

impl Entry {
    /// Emits all that is done once in a call.
    fn prepare(
        layout: Layout,
        kernel: Value,
        function: Value,
        descriptor: &mut Kernel,
    ) -> Result<Self, String> {
        let flow = Flow::of(kernel);
        let carried = Carried::plan(&flow, layout)?;
        let builder = Builder::at_end(function.append_block());
        let launch = Launch::read(&builder, descriptor);

        let mut locals = Locals::new(&builder, layout, launch.local_memory);
        let operands = flow.instructions().flat_map(Value::operands);
        for constant in operands.filter(|it| it.is_constant()) {
            locals.replace(constant)?;
        }
        let (mut invariants, local_size) = (locals.replacements, locals.size);
        let arguments = launch.arguments(&builder, kernel, descriptor);
        invariants.extend(kernel.parameters().into_iter().zip(arguments));

        let (mut shared, mut reuses_variables) = (HashMap::new(), false);
        for value in flow.instructions() {
            if value.is(Opcode::LLVMAlloca) && !flow.has_barriers() {
                invariants.insert(value, builder.insert(value.duplicate()));
                reuses_variables = true;
            } else if carried.keeping.get(&value) == Some(&Keeping::Shared) {
                shared.insert(value, builder.alloca(value.ty()));
            }
        }

        descriptor.local_size = Size(local_size.unwrap_or(0));
        descriptor.context_size = Size(carried.context_size);
        descriptor.sees_groups = local_size.is_some()
            || (descriptor.arguments.iter()).any(|it| it.space == AddressSpace::Local)
            || (flow.instructions().filter_map(Primitive::called_by)).any(Primitive::sees_groups);
        Ok(Self {
            builder,
            flow,
            carried,
            launch,
            invariants,
            shared,
            independent: Metadata::distinct(),
            reuses_variables,
        })
    }

    fn run_group(&self, group: [Value; 3], size: [Value; 3]) {
        let builder = &self.builder;
        let starts = Vec::from_iter(self.flow.regions.iter().map(|_| builder.new_block()));
        let finished = builder.new_block();
        builder.jump(starts[0]);
        for (number, region) in self.flow.regions.iter().enumerate() {
            builder.move_to(starts[number]);
            let choice = builder.switch(self.run_region(number, group, size), finished);
            // Items that are not in lockstep may have been left waiting at any barrier.
            let successors: Vec<_> = match self.carried.progress {
                Some(_) => (1..starts.len()).collect(),
                None => (region
                    .nodes
                    .iter()
                    .filter_map(|it| self.flow.region_after(*it)))
                .collect(),
            };
            for next in successors {
                choice.add_case(Value::word(next as u32), starts[next]);
            }
        }
        builder.move_to(finished);
    }

    /// Gives the number of the region to run next.
    fn run_region(&self, region: usize, group: [Value; 3], size: [Value; 3]) -> Value {
        let builder = &self.builder;
        let next = self.variable(Type::word());
        builder.store(Value::word(FINISHED), next);
        // Read before any item runs, and written only after the last.
        let read = |it: &Value| Some((*it, builder.load(it.ty(), *self.shared.get(it)?)));
        let shared = self.carried.live[region].iter().filter_map(read).collect();

        let [z, y, x] = [2, 1, 0].map(|dimension| Loop::open(builder, size[dimension]));
        let local = [x.index, y.index, z.index];
        let outcome = Item::new(self, region, Position { group, local }).run(&shared);
        if self.carried.progress.is_some() {
            let so_far = builder.load(Type::word(), next);
            let later = builder.compare(Predicate::LLVMIntUGT, outcome.next, so_far);
            builder.store(builder.select(later, outcome.next, so_far), next);
        }
        x.close(builder, &item_hints(self.independent));
        y.close(builder, &[]);
        z.close(builder, &[]);

        for (value, latest) in outcome.shared {
            builder.store(latest, self.shared[&value]);
        }
        match self.carried.progress {
            Some(_) => builder.load(Type::word(), next),
            None => outcome.next,
        }
    }

    /// A variable that LLVM will turn into values again.
    pub fn variable(&self, ty: Type) -> Value {
        Builder::at_start(self.builder.block().function()).alloca(ty)
    }
}
