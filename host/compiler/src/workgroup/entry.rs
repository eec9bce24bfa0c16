//! Builds an entry point: the loop over groups, and in it each region's sweep over the items.

use std::collections::{BTreeSet, HashMap, HashSet};

use sidecore_abi::Size;
use sidecore_image::{AddressSpace, Kernel};
use sidecore_llvm::*;

use super::ARGUMENTS_PARAMETER;
use super::carried::{Carried, Keeping};
use super::flow::{Flow, Node};
use super::item::{FINISHED, Item};
use super::launch::{Launch, Position};
use super::locals::Locals;
use super::uniformity::Uniformity;
use crate::code::{self, Duplicate};
use crate::loops::Loop;
use crate::passes::{events, inlining};
use crate::primitives::{Primitive, space};
use crate::vectorise::Region;

/// What the code of all regions has in common.
pub struct Entry<'a> {
    module: &'a Module,
    pub builder: Builder,
    pub flow: Flow,
    pub uniformity: Uniformity,
    pub carried: Carried,
    pub launch: Launch,
    /// What stands for the kernel's parameters and its constants.
    pub invariants: HashMap<Value, Value>,
    /// The group's copy of each [shared](Keeping::Shared) value.
    pub shared: HashMap<Value, Value>,
    /// Marks the accesses that do not depend on another item's.
    pub independent: Metadata,
    /// What stands for the parameters through which alone their memory is reached.
    restricted: Vec<Value>,
    sees_groups: bool,
}

/// With `group_context`, the kernel runs a whole group, and needs that much context for each item.
pub fn build(
    module: &Module,
    kernel: Value,
    descriptor: &mut Kernel,
    group_context: Option<Size>,
    regions: &mut Vec<Region>,
) -> Result<Value, String> {
    if group_context.is_some() {
        // Built-ins may have brought these.
        let is_barrier = |it: &Value| Primitive::called_by(*it) == Some(Primitive::Barrier);
        kernel
            .instructions()
            .filter(is_barrier)
            .for_each(Value::erase);
    }
    let function = declare(module);
    let entry = Entry::prepare(module, kernel, function, descriptor)?;
    let Entry {
        builder, launch, ..
    } = &entry;
    let (mut group, mut size) = (launch.first_group, launch.local_size);
    if let Some(context) = group_context {
        (descriptor.sees_groups, descriptor.context_size) = (true, context);
        size = [Value::word(1); 3];
    }
    if descriptor.sees_groups {
        let groups = Loop::open(builder, launch.count);
        group[0] = builder.add_exact(group[0], groups.index);
        entry.run_group(group, size, regions);
        events::await_leftovers(module, builder, entry.flow.instructions());
        groups.close(builder, &[]);
    } else {
        size[0] = builder.mul(size[0], launch.count);
        entry.run_group(group, size, regions);
    }
    builder.ret();
    Ok(function)
}

/// An entry point that runs the first of two if the argument at `flag` is set.
pub fn choose(module: &Module, flag: Size, versions: [Value; 2]) -> Value {
    let function = declare(module);
    let builder = Builder::at_end(function.append_block());
    let flag = builder.offset(function.parameter(ARGUMENTS_PARAMETER), Value::word(flag.0));
    let [set, clear] = versions.map(|version| {
        version.set_linkage(Linkage::LLVMInternalLinkage);
        let builder = Builder::at_end(builder.new_block());
        builder.call(version, &function.parameters());
        builder.ret();
        inlining::always(version);
        builder.block()
    });
    builder.branch(
        builder.equal(builder.load(Type::word(), flag), Value::word(0)),
        clear,
        set,
    );
    function
}

fn declare(module: &Module) -> Value {
    let parameters = [Type::pointer(space::PRIVATE); 2];
    let function = module.add_function("entry", Type::function(Type::void(), &parameters));
    function.flag("nounwind");
    for place in [0, 1].map(Place::Parameter) {
        function.add_attribute(place, Attribute::flag("noalias"));
        function.add_attribute(place, Attribute::flag("readonly"));
    }

    function
}

impl<'a> Entry<'a> {
    /// Emits all that is done once in a call.
    fn prepare(
        module: &'a Module,
        kernel: Value,
        function: Value,
        descriptor: &mut Kernel,
    ) -> Result<Self, String> {
        let (flow, layout) = (Flow::of(kernel), module.layout());
        let uniformity = Uniformity::of(&flow);
        let carried = Carried::plan(&flow, &uniformity, layout)?;
        let builder = Builder::at_end(function.append_block());
        let launch = Launch::read(&builder, descriptor);

        let mut locals = Locals::new(&builder, layout, launch.local_memory);
        let operands = flow.instructions().flat_map(Value::operands);
        for constant in operands.filter(|it| it.is_constant()) {
            locals.replace(constant)?;
        }
        let (mut invariants, local_size) = (locals.replacements, locals.size);
        let arguments = launch.arguments(&builder, kernel, descriptor);
        // Across a barrier, a pointer loses track of the parameter that it came from.
        let is_restricted = |index| {
            !flow.has_barriers()
                && kernel
                    .attribute(Place::Parameter(index), "noalias")
                    .is_some()
        };
        let restricted = (0..).zip(&arguments).filter(|it| is_restricted(it.0));
        let restricted = restricted.map(|it| *it.1).collect();
        invariants.extend(kernel.parameters().into_iter().zip(arguments));

        let is_shared = |it: &Value| carried.keeping.get(it) == Some(&Keeping::Shared);
        let shared = flow.instructions().filter(is_shared);
        let shared = shared.map(|it| (it, builder.alloca(it.ty()))).collect();

        descriptor.local_size = Size(local_size.unwrap_or(0));
        descriptor.context_size = Size(carried.context_size);
        descriptor.sees_groups = local_size.is_some()
            || (descriptor.arguments.iter()).any(|it| it.space == AddressSpace::Local)
            || (flow.instructions().filter_map(Primitive::called_by)).any(Primitive::sees_groups);
        Ok(Self {
            module,
            builder,
            flow,
            uniformity,
            carried,
            launch,
            invariants,
            shared,
            independent: Metadata::distinct(),
            restricted,
            sees_groups: descriptor.sees_groups,
        })
    }

    fn run_group(&self, group: [Value; 3], size: [Value; 3], regions: &mut Vec<Region>) {
        let builder = &self.builder;
        let starts = Vec::from_iter(self.flow.regions.iter().map(|_| builder.new_block()));
        let finished = builder.new_block();
        builder.jump(starts[0]);
        for (number, region) in self.flow.regions.iter().enumerate() {
            builder.move_to(starts[number]);
            let read = |it: &Value| Some((*it, builder.load(it.ty(), *self.shared.get(it)?)));
            let shared = self.carried.live[number].iter().filter_map(read).collect();
            let mut sweep = |nodes| regions.push(self.sweep(number, nodes, &shared, group, size));
            let is_predictable = self.carried.progress.is_none();
            let ways = self.flow.ways_through(region).filter(|_| is_predictable);
            if ways.is_none() {
                sweep(&region.nodes);
            }
            let choice = builder.switch(self.next_region(number, &shared, group), finished);
            let mut go_on = |next: Option<usize>, nodes| {
                let case = builder.new_block();
                choice.add_case(Value::word(next.map_or(FINISHED, |it| it as u32)), case);
                builder.move_to(case);
                Option::into_iter(nodes).for_each(&mut sweep);
                builder.jump(next.map_or(finished, |it| starts[it]));
            };
            match &ways {
                Some(ways) => ways
                    .iter()
                    .for_each(|(next, nodes)| go_on(*next, Some(nodes))),
                None if is_predictable => self
                    .flow
                    .exits(region)
                    .keys()
                    .for_each(|it| go_on(*it, None)),
                // Items that are not in lockstep may have been left waiting at any barrier.
                None => (1..starts.len()).for_each(|it| go_on(Some(it), None)),
            }
        }
        builder.move_to(finished);
    }

    /// Calls the loops over the items for some of a region's nodes. `shared` holds the shared
    /// values as the region begins.
    fn sweep(
        &self,
        number: usize,
        nodes: &BTreeSet<Node>,
        shared: &HashMap<Value, Value>,
        group: [Value; 3],
        size: [Value; 3],
    ) -> Region {
        let draft = code::declare(self.module, "draft", &size);
        let local = [0, 1, 2].map(|it| draft.parameter(it));
        let in_draft = Builder::at_end(draft.append_block());
        Item::new(self, &in_draft, number, Position { group, local }).run(nodes, shared);

        let is_foreign = |it: &Value| it.is_instruction() && it.block().function() != draft;
        let mut seen = HashSet::new();
        let operands = draft.instructions().flat_map(Value::operands);
        let inputs = Vec::from_iter(operands.filter(is_foreign).filter(|it| seen.insert(*it)));
        let item = Duplicate::of(self.module, draft, &inputs).function;
        draft.delete_function();

        let arguments = [&size, &inputs[..]].concat();
        let sweep = code::declare(self.module, "sweep", &arguments);
        for (index, _) in (0..)
            .zip(&arguments)
            .filter(|it| self.restricted.contains(it.1))
        {
            for function in [item, sweep] {
                function.add_attribute(Place::Parameter(index), Attribute::flag("noalias"));
            }
        }
        self.builder.call(sweep, &arguments);
        Region {
            item,
            sweep,
            independent: self.independent,
            in_groups: self.sees_groups,
            width: size[0].integer().map(|it| it as u32),
        }
    }

    /// Gives the number of the region to run after one, and brings the shared values up to date.
    fn next_region(
        &self,
        number: usize,
        shared: &HashMap<Value, Value>,
        group: [Value; 3],
    ) -> Value {
        let (builder, zero) = (&self.builder, Value::word(0));
        let at = |x| Position {
            group,
            local: [x, zero, zero],
        };
        if !self.flow.has_barriers() {
            return Value::word(FINISHED);
        }
        let Some(progress) = self.carried.progress else {
            return Item::new(self, builder, number, at(zero)).run_for_group(shared);
        };
        let before = builder.block();
        let count = self.launch.items_in_group(builder);
        let items = Loop::open(builder, count);
        let so_far = builder.phi(Type::word());
        let waits_at = builder.load(
            Type::word(),
            self.launch.in_context(builder, progress, at(items.index)),
        );
        let latest = code::apply(self.module, builder, "umax", &[so_far, waits_at]);
        so_far.add_incoming(Value::word(FINISHED), before);
        so_far.add_incoming(latest, builder.block());
        items.close(builder, &[]);
        latest
    }
}
