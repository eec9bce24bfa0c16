//! Finds how much stack each kernel needs, spilled registers included.
//!
//! The C API has one way to learn the size of a frame: the warning that it is over a limit.

use std::collections::HashMap;

use sidecore_abi::Size;
use sidecore_llvm::{Attribute, Module, Opcode, Place, Value};

use crate::passes::calls::CallGraph;
use crate::signature::Subject;

/// What a frame's reported size leaves out: the return address, arguments that are pushed for a
/// call of a helper, and realignment for the widest vector that may be spilled.
const OVERHEAD: u64 = 16 + 32 + 128;

pub struct Frames {
    calls: CallGraph,
    /// The functions, callees first, each with the most that realigning its frame can waste.
    functions: Vec<(Value, u64)>,
}

impl Frames {
    pub fn request(module: &Module) -> Self {
        let calls = CallGraph::of(module);
        let mut functions = calls.bottom_up().expect("recursion was refused");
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
        Self { calls, functions }
    }

    pub fn describe(&self, warnings: &[String], kernels: &mut [Subject]) {
        let frames: HashMap<_, _> = warnings.iter().filter_map(|it| parse(it)).collect();
        let mut depths = HashMap::new();
        for &(function, alignment) in &self.functions {
            let own = frames.get(function.name().as_str()).unwrap_or(&0);
            let callees = self.calls.callees(function);
            let deepest = callees.filter_map(|it| depths.get(&it)).max().unwrap_or(&0);
            depths.insert(function, own + alignment + OVERHEAD + deepest);
        }
        for kernel in kernels {
            let depth = depths[&kernel.function].try_into();
            kernel.descriptor.stack_size = Size(depth.unwrap_or(u32::MAX));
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
