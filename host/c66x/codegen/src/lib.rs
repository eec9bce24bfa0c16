//! A code generator for TI's C66x: optimised LLVM IR goes in, and a relocatable ELF file comes out.
//!
//! [`pipeline`] lists the passes. The code follows the C6000 EABI, and assumes that interrupts are
//! off and that the addressing and rounding modes are those after a reset.

#![forbid(unsafe_code)]

mod abi;
mod code;
mod emit;
mod error;
mod line;
mod machine;
mod mir;
mod pipeline;
mod registers;
mod schedule;
mod select;
mod shape;
mod symbols;
mod tally;
mod transform;

use std::collections::HashMap;

use sidecore_llvm::{Linkage, Module, Value};

use crate::emit::{CODE_SECTION, Object};
pub use crate::error::Error;
use crate::machine::Machine;
use crate::mir::Kind;
use crate::pipeline::Pipeline;
pub use crate::select::{INSTRUCTION_PREFIX, has_instruction};
use crate::symbols::Symbols;

/// The layout of types that the optimiser should work with.
pub const DATA_LAYOUT: &str = "e-p:32:32-i64:64-n32-S64";

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Leaves loops as they are.
    pub is_plain: bool,
    /// Checks the IR after each pass.
    pub verifies: bool,
    /// Fills [`Compiled::dump`] and [`Compiled::assembly`].
    pub dumps: bool,
}

#[derive(Default)]
pub struct Compiled {
    pub object: Vec<u8>,
    frames: HashMap<String, Frame>,
    /// The IR after each pass.
    pub dump: String,
    pub assembly: String,
    /// A line for each innermost loop.
    pub loops: Vec<String>,
}

/// A function's own bytes of stack, and the functions that it calls.
struct Frame {
    bytes: u32,
    callees: Vec<String>,
}

impl Compiled {
    /// The most that a call of a function takes, if none is recursive. Imports count for nothing.
    pub fn stack_bytes(&self, function: &str) -> u32 {
        self.deepest(function, &mut HashMap::new())
    }

    fn deepest<'a>(&'a self, function: &'a str, known: &mut HashMap<&'a str, u32>) -> u32 {
        if let Some(&bytes) = known.get(function) {
            return bytes;
        }
        let Some(frame) = self.frames.get(function) else {
            return 0;
        };
        known.insert(function, 0);
        let below = frame.callees.iter().map(|it| self.deepest(it, known)).max();
        let bytes = frame.bytes.saturating_add(below.unwrap_or(0));
        known.insert(function, bytes);
        bytes
    }
}

pub fn compile(module: &Module, options: Options) -> Result<Compiled, Error> {
    let (layout, machine) = (module.layout(), Machine::default());
    let (mut symbols, mut object) = (Symbols::of(module), Object::default());
    let mut compiled = Compiled::default();
    let is_defined = |it: &Value| {
        !it.is_declaration() && it.linkage() != Linkage::LLVMAvailableExternallyLinkage
    };
    for source in module.functions().into_iter().filter(is_defined) {
        let mut function = select::select(source, layout, &mut symbols)?;
        let pipeline = Pipeline {
            function: &mut function,
            machine: &machine,
            options,
            compiled: &mut compiled,
        };
        let schedule = pipeline.run()?;
        let callees = function.ops().filter_map(|op| match op.kind {
            Kind::Call(call) => Some(symbols.name(call.callee?.symbol).into()),
            _ => None,
        });
        let frame = Frame {
            bytes: function.frame.bytes + function.frame.bytes_below,
            callees: callees.collect(),
        };
        compiled.frames.insert(function.name, frame);
        let section = source.section().unwrap_or(CODE_SECTION.into());
        let (id, heading) = (symbols.id(source), symbols.files.line_of(source));
        let added = object.add_function(id, &section, source.alignment(), heading, &schedule);
        added.map_err(|it| it.within(source.name()))?;
    }
    for variable in module.variables().into_iter().filter(is_defined) {
        object
            .add_variable(variable, layout, &symbols)
            .map_err(|it| it.within(variable.name()))?;
    }
    for alias in module.aliases() {
        if let Some(original) = symbols.original(alias, layout) {
            object.alias(symbols.id(alias), original);
        }
    }
    if options.dumps {
        compiled.assembly = object.listing(&symbols);
    }
    object
        .add_line_table(&symbols.files)
        .map_err(|it| Error::Internal(it.to_string()))?;
    compiled.object = object
        .write(&symbols)
        .map_err(|it| Error::Internal(it.to_string()))?;
    Ok(compiled)
}
