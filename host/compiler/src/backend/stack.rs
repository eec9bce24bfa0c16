//! Finds how much stack each kernel needs, spilled registers included.
//!
//! The C API has one way to learn the size of a frame: the warning that it is over a limit.

use std::collections::HashMap;

use sidecore_abi::Size;
use sidecore_llvm::{Attribute, Module, Opcode, Place, Value};

use crate::code::is_dynamic_allocation;
use crate::passes::calls::CallGraph;
use crate::signature::Subject;
use crate::{native, portable};

/// What a frame's reported size leaves out: the return address, arguments that are pushed for a
/// call of a helper, and realignment for the widest vector that may be spilled.
const OVERHEAD: u64 = 16 + 32 + 128;

/// TI gave a kernel 10 KiB in all.
const RESERVE: u64 = 16 << 10;
/// For what has no bound at all. It fits no C66x's L2, so it goes where an overflow is caught.
const DEEP_RESERVE: u64 = 1 << 20;

pub struct Frames {
    calls: CallGraph,
    reserve: Reserve,
    /// The functions, callees first, each with the most that realigning its frame can waste.
    functions: Vec<(Value, u64)>,
}

impl Frames {
    pub fn request(module: &Module) -> Self {
        let calls = CallGraph::of(module);
        let mut functions = calls.bottom_up();
        functions.retain(|it| !it.is_declaration());
        for function in &functions {
            let attributes = [
                Attribute::text("warn-stack-size", "0"),
                Attribute::flag("noredzone"),
                // A large frame then meets the guard page instead of jumping over it.
                Attribute::text("probe-stack", "inline-asm"),
            ];
            for attribute in attributes {
                function.add_attribute(Place::Function, attribute);
            }
        }
        let with_alignment = |function: Value| {
            let variables = function
                .instructions()
                .filter(|it| it.is(Opcode::LLVMAlloca));
            (
                function,
                variables.map(Value::alignment).max().unwrap_or(0).into(),
            )
        };
        let functions = functions.into_iter().map(with_alignment).collect();
        let reserve = Reserve::of(module);
        Self {
            calls,
            reserve,
            functions,
        }
    }

    pub fn describe(&self, warnings: &[String], kernels: &mut [Subject]) {
        let frames: HashMap<_, _> = warnings.iter().filter_map(|it| parse(it)).collect();
        let mut depths = HashMap::new();
        for &(function, alignment) in &self.functions {
            let own = frames.get(function.name().as_str()).unwrap_or(&0);
            let callees = self.calls.callees(function);
            let deepest = callees
                .filter_map(|it| depths.get(&it.name()))
                .max()
                .unwrap_or(&0);
            depths.insert(function.name(), own + alignment + OVERHEAD + deepest);
        }
        (self.reserve).describe(kernels, |name| depths.get(name).copied().unwrap_or(0));
    }
}

/// The stack for what the frames do not tell: recursion, calls through pointers, arrays of variable
/// length and other compilers' code.
#[derive(Default)]
pub struct Reserve {
    /// The functions that may come to any of those, and what each gets for it.
    open_ended: HashMap<String, u64>,
    /// Those whose addresses are taken.
    callbacks: Vec<String>,
}

impl Reserve {
    pub fn of(module: &Module) -> Self {
        if !portable::has_c(module) {
            return Self::default();
        }
        let calls = CallGraph::of(module);
        let is_unknown = |it: Value| {
            let is_ours = |callee: Value| !callee.name().starts_with(native::PREFIX);
            it.is(Opcode::LLVMCall) && !it.callee().is_some_and(is_ours)
        };
        let mut functions = module.functions();
        let having = |wanted: &dyn Fn(Value) -> bool| {
            Vec::from_iter(
                functions
                    .iter()
                    .copied()
                    .filter(|it| it.instructions().any(wanted)),
            )
        };
        let unbounded = having(&is_dynamic_allocation)
            .into_iter()
            .chain(calls.recursive());
        let causes = having(&is_unknown).into_iter().map(|it| (it, RESERVE));
        // Where a function has both, the later counts.
        let open_ended = (causes.chain(unbounded.map(|it| (it, DEEP_RESERVE))))
            .flat_map(|(cause, bytes)| calls.reaching(cause).map(move |it| (it.name(), bytes)))
            .collect();
        functions.retain(|it| it.users().len() > it.calls().len());
        Self {
            open_ended,
            callbacks: functions.into_iter().map(Value::name).collect(),
        }
    }

    /// `depth` gives the bytes that a function and those that it names take.
    pub fn describe(&self, kernels: &mut [Subject], depth: impl Fn(&str) -> u64) {
        let callback = self.callbacks.iter().map(|it| depth(it)).max().unwrap_or(0);
        for Subject { descriptor, .. } in kernels {
            let reserve = self.open_ended.get(&descriptor.entry);
            let bytes = depth(&descriptor.entry) + reserve.map_or(0, |it| it + callback);
            descriptor.stack_size = Size(bytes.try_into().unwrap_or(u32::MAX));
        }
    }
}

/// Reads "stack frame size (24) exceeds limit (0) in function 'f'".
fn parse(warning: &str) -> Option<(&str, u64)> {
    let (size, rest) = warning
        .split_once("stack frame size (")?
        .1
        .split_once(')')?;
    let name = rest.split_once('\'')?.1.strip_suffix('\'')?;
    Some((name, size.parse().ok()?))
}
