//! The names that code and data refer to, and constants that are addresses.

use std::fmt;

use rustc_hash::FxHashMap;
use sidecore_llvm::{Layout, Linkage, Module, Opcode, Value};

use crate::line::Files;
use crate::shape::{element_steps, is_blank};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub symbol: SymbolId,
    pub offset: i32,
}

impl Location {
    pub fn plus(self, bytes: i32) -> Self {
        let offset = self.offset.wrapping_add(bytes);
        Self { offset, ..self }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "@{}{:+}", self.symbol.0, self.offset)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

pub struct Symbol {
    pub name: String,
    pub binding: Binding,
}

/// A constant that the linker can work out.
#[derive(Clone, Copy)]
pub enum Link {
    Number(i64),
    Address(Location),
}

#[derive(Default)]
pub struct Symbols {
    pub all: Vec<Symbol>,
    pub files: Files,
    by_value: FxHashMap<Value, SymbolId>,
    aliasees: FxHashMap<SymbolId, Value>,
}

impl Symbols {
    pub fn of(module: &Module) -> Self {
        use Linkage::*;
        let mut symbols = Self::default();
        for value in module.symbols().chain(module.aliases()) {
            let binding = match value.linkage() {
                LLVMInternalLinkage | LLVMPrivateLinkage => Binding::Local,
                LLVMExternalLinkage | LLVMAvailableExternallyLinkage => Binding::Global,
                _ => Binding::Weak,
            };
            // LLVM marks a name that was given in assembly.
            let name = value.name().trim_start_matches('\u{1}').to_owned();
            symbols.by_value.insert(value, SymbolId(symbols.all.len()));
            symbols.all.push(Symbol { name, binding });
        }
        for alias in module.aliases() {
            symbols.aliasees.insert(symbols.id(alias), alias.aliasee());
        }
        symbols
    }

    pub fn id(&self, value: Value) -> SymbolId {
        self.by_value[&value]
    }

    pub fn name(&self, symbol: SymbolId) -> &str {
        &self.all[symbol.0].name
    }

    /// For data that the generator adds.
    pub fn anonymous(&mut self) -> Location {
        let (symbol, binding) = (SymbolId(self.all.len()), Binding::Local);
        self.all.push(Symbol {
            name: format!(".table{}", symbol.0),
            binding,
        });
        Location { symbol, offset: 0 }
    }

    /// A function that the generator calls of its own accord.
    pub fn named(&mut self, name: &str) -> Location {
        let known = self.all.iter().position(|it| it.name == name);
        let symbol = SymbolId(known.unwrap_or(self.all.len()));
        if known.is_none() {
            let (name, binding) = (name.to_owned(), Binding::Global);
            self.all.push(Symbol { name, binding });
        }
        Location { symbol, offset: 0 }
    }

    /// The place that an alias names, through any other aliases.
    pub fn original(&self, alias: Value, layout: Layout) -> Option<Location> {
        let mut place = Location {
            symbol: self.id(alias),
            offset: 0,
        };
        for _ in 0..self.aliasees.len() {
            let Some(&aliasee) = self.aliasees.get(&place.symbol) else {
                break;
            };
            let Link::Address(next) = self.link(aliasee, layout)? else {
                return None;
            };
            place = next.plus(place.offset);
        }
        Some(place)
    }

    /// `None` for what only instructions can compute.
    pub fn link(&self, constant: Value, layout: Layout) -> Option<Link> {
        use Opcode::*;
        if constant.is_symbol() {
            let symbol = self.id(constant);
            return Some(Link::Address(Location { symbol, offset: 0 }));
        }
        if !constant.is_expression() {
            let is_null = constant.is_constant() && is_blank(constant);
            return constant
                .integer()
                .or(is_null.then_some(0))
                .map(Link::Number);
        }
        let offset = match constant.expression_opcode() {
            _ if layout.size(constant.ty()) != 4 || constant.ty().lanes().is_some() => return None,
            LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMTrunc => 0,
            LLVMAdd => constant.operand(1).integer()?,
            LLVMSub => constant.operand(1).integer()?.wrapping_neg(),
            LLVMGetElementPtr => {
                let steps = element_steps(constant, layout).into_iter();
                let mut steps =
                    steps.map(|(index, size)| Some(index.integer()?.wrapping_mul(size)));
                steps.try_fold(0i64, |sum, step| Some(sum.wrapping_add(step?)))?
            }
            _ => return None,
        };
        Some(match self.link(constant.operand(0), layout)? {
            Link::Number(number) => Link::Number(number.wrapping_add(offset)),
            Link::Address(location) => Link::Address(location.plus(offset as i32)),
        })
    }
}
