//! Places a kernel's `local` variables in the core's local memory.
//!
//! In SPIR they are globals, and so their addresses are constants. Here those constants, and all
//! that contain them, become instructions.

use std::collections::HashMap;

use sidecore_llvm::{Builder, Layout, Opcode, Type, Value};

use super::place_after;
use crate::primitives::space;

pub struct Locals<'a> {
    builder: &'a Builder,
    layout: Layout,
    memory: Value,
    /// Every constant that was looked at, with what stands for it.
    pub replacements: HashMap<Value, Value>,
    /// `None` if there are no variables.
    pub size: Option<u32>,
}

impl<'a> Locals<'a> {
    pub fn new(builder: &'a Builder, layout: Layout, memory: Value) -> Self {
        Self {
            builder,
            layout,
            memory,
            replacements: HashMap::new(),
            size: None,
        }
    }

    pub fn replace(&mut self, constant: Value) -> Result<Value, String> {
        if let Some(known) = self.replacements.get(&constant) {
            return Ok(*known);
        }
        // An initialiser may mention its own variable.
        self.replacements.insert(constant, constant);
        let replacement = if constant.is_variable() {
            self.variable(constant)?
        } else if constant.is_function() {
            constant
        } else {
            let parts = constant.operands().map(|it| self.replace(it));
            let parts = parts.collect::<Result<Vec<_>, _>>()?;
            match constant.operands().eq(parts.iter().copied()) {
                true => constant,
                false => self.rebuild(constant, &parts),
            }
        };
        self.replacements.insert(constant, replacement);
        Ok(replacement)
    }

    fn variable(&mut self, variable: Value) -> Result<Value, String> {
        let (ty, alignment) = (
            variable.value_type(),
            variable.variable_alignment(self.layout),
        );
        if variable.ty().address_space() == space::LOCAL {
            let end = self.size.get_or_insert(0);
            let offset = place_after(end, self.layout.size(ty), alignment, "local memory")?;
            return Ok(self.builder.offset(self.memory, Value::word(offset)));
        }
        // Clang fills a private array from a constant, even an array of local addresses.
        let contents = variable.initializer().map(|it| self.replace(it));
        let Some(contents) = contents.transpose()?.filter(|it| !it.is_constant()) else {
            return Ok(variable);
        };
        let copy = self.builder.alloca(Type::bytes(self.layout.size(ty)));
        self.builder.store(contents, copy.aligned(alignment));
        Ok(self
            .builder
            .cast(Opcode::LLVMAddrSpaceCast, copy, variable.ty()))
    }

    fn rebuild(&self, constant: Value, parts: &[Value]) -> Value {
        let (builder, ty) = (self.builder, constant.ty());
        if !constant.is_expression() {
            let insert = |whole, (index, &part)| match ty.lanes() {
                Some(_) => builder.insert_lane(whole, part, Value::word(index)),
                None => builder.insert_member(whole, part, index),
            };
            return (0..).zip(parts).fold(ty.poison(), insert);
        }
        match (constant.expression_opcode(), parts) {
            (Opcode::LLVMGetElementPtr, [base, indices @ ..]) => {
                builder.index(constant.indexed_type(), *base, indices)
            }
            (cast, &[value]) => builder.cast(cast, value, ty),
            (operator, _) => builder.binary(operator, parts[0], parts[1]),
        }
    }
}
