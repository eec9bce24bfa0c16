//! Finds how much stack each kernel needs, spilled registers included.
//!
//! The C API has one way to learn the size of a frame: the warning that it is over a limit.

use std::collections::{HashMap, HashSet};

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
    /// The functions that may come to any of those.
    open_ended: HashSet<String>,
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
            is_dynamic_allocation(it)
                || it.is(Opcode::LLVMCall) && !it.callee().is_some_and(is_ours)
        };
        let mut functions = module.functions();
        let causes = functions
            .iter()
            .copied()
            .filter(|it| it.instructions().any(is_unknown));
        let open_ended = causes
            .chain(calls.recursive())
            .flat_map(|it| calls.reaching(it));
        let open_ended = open_ended.map(Value::name).collect();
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
            let is_open = self.open_ended.contains(&descriptor.entry);
            let bytes = depth(&descriptor.entry) + if is_open { RESERVE + callback } else { 0 };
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
