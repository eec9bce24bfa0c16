//! Global variables.

use sidecore_c66x_isa::ReferenceKind;
use sidecore_llvm::{Layout, Value};

use super::{CONSTANT_SECTION, Contents, Object, Section};
use crate::error::{Result, Unsupported, unsupported};
use crate::shape::{self, constant_bits, is_blank};
use crate::symbols::{Link, Symbols};

impl Object {
    pub fn add_variable(&mut self, variable: Value, layout: Layout, symbols: &Symbols) -> Result {
        let Some(initial) = variable
            .initializer()
            .filter(|_| !variable.name().starts_with("llvm."))
        else {
            return Ok(());
        };
        let (usual, contents) = match variable.is_read_only() {
            true => (CONSTANT_SECTION, Contents::Constants),
            false if is_blank(initial) => (".far", Contents::Zeros),
            false => (".fardata", Contents::Variables),
        };
        let name = variable.section().unwrap_or(usual.into());
        let size = u32::try_from(layout.size(initial.ty())).ok();
        let (symbol, alignment) = (symbols.id(variable), variable.variable_alignment(layout));
        let defined = size.and_then(|size| self.define(symbol, &name, contents, size, alignment));
        let (section, offset) = defined.ok_or_else(|| Unsupported("2 GiB of variables".into()))?;
        section.fill(offset, initial, layout, symbols)
    }
}

impl Section {
    fn fill(&mut self, offset: u32, constant: Value, layout: Layout, symbols: &Symbols) -> Result {
        let ty = constant.ty();
        if is_blank(constant) {
            return Ok(());
        }
        if shape::has_members(ty) && !constant.is_expression() {
            let mut members = constant.members().zip(shape::members(ty, layout));
            return members
                .try_for_each(|(member, (_, at))| self.fill(offset + at, member, layout, symbols));
        }
        let bits = match symbols.link(constant, layout) {
            Some(Link::Number(number)) => number.into(),
            Some(Link::Address(target)) => {
                self.refer(offset, ReferenceKind::Word, target);
                0
            }
            None if constant.is_expression() => {
                return unsupported(format!("the initialiser `{}`", constant.spelling()));
            }
            None => constant_bits(constant)?,
        };
        let bits = if ty == sidecore_llvm::Type::int(1) {
            bits & 1
        } else {
            bits
        };
        let bytes = (0..layout.stored_size(ty) as u32).map(|it| bits.unbounded_shr(8 * it) as u8);
        self.put(offset, &Vec::from_iter(bytes));
        Ok(())
    }
}
