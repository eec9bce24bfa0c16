//! Writes the code of one tile.

mod control;
mod memory;
mod operations;

use std::collections::HashMap;

use sidecore_llvm::{Builder, Module, Type, Value};

use super::analysis::Analysis;
use super::structure::NodeId;
use super::{Tile, X, Y};

pub use operations::is_elementwise;

/// The lanes that are active, or `None` if all are. At least one is, except in code that is
/// harmless without any.
type Mask = Option<Value>;

/// What one of the item's values is for all the lanes of a row.
#[derive(Clone)]
enum Form {
    Uniform(Value),
    Linear { first: Value, stride: Value },
    Vector(Value),
    Lanes(Vec<Value>),
}

pub struct Widener<'a> {
    module: &'a Module,
    code: &'a Analysis,
    tile: Tile,
    builder: &'a Builder,
    /// Before the loop over tiles.
    outside: Builder,
    /// The row that is being written.
    row: u32,
    /// By value and row. What all rows share is in row 0.
    forms: HashMap<(Value, u32), Form>,
    /// The variables that stand for each phi, likewise.
    phis: HashMap<(Value, u32), Vec<Value>>,
    /// The variable that tells whether a node is to run, or for which lanes.
    arrivals: HashMap<NodeId, Value>,
    /// For each node, what it costs to run it and all that it dominates with no lane active.
    idle_costs: Vec<u32>,
}

impl<'a> Widener<'a> {
    pub fn new(
        module: &'a Module,
        code: &'a Analysis,
        tile: Tile,
        builder: &'a Builder,
        outside: Builder,
    ) -> Self {
        Self {
            module,
            code,
            tile,
            builder,
            outside,
            row: 0,
            forms: HashMap::new(),
            phis: HashMap::new(),
            arrivals: HashMap::new(),
            idle_costs: control::idle_costs(code),
        }
    }

    /// `inputs` are the arguments of the tile's first item.
    pub fn run(mut self, inputs: &[Value], mask: Mask) {
        for (parameter, input) in self.code.function.parameters().into_iter().zip(inputs) {
            self.forms.insert((parameter, 0), Form::Uniform(*input));
        }
        let (first, stride) = (inputs[X as usize], Value::word(1));
        self.define(
            self.code.function.parameter(X),
            Form::Linear { first, stride },
        );
        for row in 1..self.tile.rows {
            let y = self.outside.add_exact(inputs[Y as usize], Value::word(row));
            self.forms
                .insert((self.code.function.parameter(Y), row), Form::Uniform(y));
        }
        self.subtree(0, mask, None);
    }

    fn key(&self, value: Value) -> (Value, u32) {
        (
            value,
            if self.code.differs_by_row(value) {
                self.row
            } else {
                0
            },
        )
    }

    fn define(&mut self, value: Value, form: Form) {
        self.forms.insert(self.key(value), form);
    }

    /// Does something once for each row in which a value has a form of its own.
    fn for_rows(&mut self, value: Value, mut action: impl FnMut(&mut Self)) {
        let rows = if self.code.differs_by_row(value) {
            self.tile.rows
        } else {
            1
        };
        for row in 0..rows {
            self.row = row;
            action(self);
        }
        self.row = 0;
    }

    fn form(&self, value: Value) -> Form {
        self.forms
            .get(&self.key(value))
            .cloned()
            .unwrap_or(Form::Uniform(value))
    }

    /// The first lane and the stride of a value that is uniform or linear.
    fn line(&self, value: Value) -> (Value, Value) {
        match self.form(value) {
            Form::Uniform(it) => (it, Value::word(0)),
            Form::Linear { first, stride } => (first, stride),
            _ => unreachable!("the value was found to be linear"),
        }
    }

    fn lane(&self, value: Value, lane: u32) -> Value {
        match self.form(value) {
            Form::Uniform(it) => it,
            Form::Linear { first, stride } => {
                self.advance(first, self.builder.mul(stride, Value::word(lane)))
            }
            Form::Vector(it) => self.builder.extract_lane(it, Value::word(lane)),
            Form::Lanes(all) => all[lane as usize],
        }
    }

    fn vector(&self, value: Value) -> Value {
        let (builder, lanes) = (self.builder, self.tile.lanes);
        match self.form(value) {
            Form::Uniform(it) => builder.splat(it, lanes),
            Form::Linear { first, stride } => {
                let numbers = Value::words((0..lanes).map(Some));
                let first = if first.ty().is_pointer() {
                    first
                } else {
                    builder.splat(first, lanes)
                };
                self.advance(first, builder.mul(builder.splat(stride, lanes), numbers))
            }
            Form::Vector(it) => it,
            Form::Lanes(all) => (0..)
                .zip(all)
                .fold(value.ty().times(lanes).poison(), |so_far, it| {
                    builder.insert_lane(so_far, it.1, Value::word(it.0))
                }),
        }
    }

    /// Adds to words or addresses.
    fn advance(&self, start: Value, distance: Value) -> Value {
        match start.ty().scalar().is_pointer() {
            true => self.builder.index(Type::int(8), start, &[distance]),
            false => self.builder.add(start, distance),
        }
    }

    fn mask_type(&self) -> Type {
        Type::int(1).times(self.tile.lanes)
    }

    fn mask_vector(&self, mask: Mask) -> Value {
        mask.unwrap_or_else(|| self.mask_type().constant(1))
    }

    /// A variable that LLVM will turn into values again.
    fn variable(&self, ty: Type) -> Value {
        Builder::at_start(self.builder.block().function()).alloca(ty)
    }
}
