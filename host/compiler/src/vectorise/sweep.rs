//! The loops that cover a group's items with tiles.

use sidecore_llvm::{Builder, Module, Opcode, Predicate, Value};

use super::analysis::Analysis;
use super::guards::{Guards, Stretches};
use super::stretch::{Stretch, steps_to_cover};
use super::widen::Widener;
use super::{Region, Tile, X, Y, Z};
use crate::code::{Effect, apply, effect};
use crate::loops::{Loop, item_hints};

/// How the items run that no full tile covers.
pub enum Rest<'a> {
    OneByOne,
    Masked(u32, &'a Analysis),
}

pub struct Sweep<'a> {
    module: &'a Module,
    region: &'a Region,
    guards: &'a Guards,
    /// Each with the code that assumes the guards.
    pub full: Vec<(Tile, &'a Analysis)>,
    pub rest: Rest<'a>,
    builder: Builder,
    width: Value,
    height: Value,
    planes: Loop,
}

impl<'a> Sweep<'a> {
    pub fn one_by_one(module: &'a Module, region: &'a Region, guards: &'a Guards) -> Self {
        let builder = Builder::at_end(region.sweep.append_block());
        // Items that cannot tell each other apart would all do the same, or else race.
        let is_counted = region
            .item
            .instructions()
            .any(|it| effect(it) == Effect::Ordered);
        let [width, height, depth] =
            [X, Y, Z].map(
                |it| match is_counted || region.item.parameter(it).is_used() {
                    true => region.sweep.parameter(it),
                    false => Value::word(1),
                },
            );
        Self {
            module,
            region,
            guards,
            full: Vec::new(),
            rest: Rest::OneByOne,
            planes: Loop::open(&builder, depth),
            builder,
            width,
            height,
        }
    }

    pub fn define(self) {
        let (builder, height) = (&self.builder, self.height);
        match self.full.first().filter(|it| it.0.rows > 1) {
            None => {
                let rows = Loop::open(builder, height);
                self.row(rows.index, Value::word(0));
                rows.close(builder, &[]);
            }
            Some(&(tile, code)) => {
                let bands = Loop::open(builder, steps_to_cover(builder, height, tile.rows));
                let top = builder.mul(bands.index, Value::word(tile.rows));
                let left = self.apply("umin", builder.sub(height, top), Value::word(tile.rows));
                let done = self.band(tile, code, top, left);
                let rows = Loop::open(builder, left);
                self.row(builder.add(top, rows.index), done);
                rows.close(builder, &[]);
                bands.close(builder, &[]);
            }
        }
        self.planes.close(&self.builder, &[]);
        self.builder.ret();
    }

    /// Runs tiles of several rows, if there are that many and all have the same interior. Gives
    /// the length that they covered.
    fn band(&self, tile: Tile, code: &Analysis, top: Value, rows: Value) -> Value {
        let builder = &self.builder;
        let mut interior = self.stretches(top).interior;
        let mut alike = builder.equal(rows, Value::word(tile.rows));
        let last = builder.sub(rows, Value::word(1));
        for row in 1..tile.rows {
            let row = builder.add(top, self.apply("umin", Value::word(row), last));
            let other = self.stretches(row).interior;
            alike = builder.and(alike, builder.equal(other.start, interior.start));
            alike = builder.and(alike, builder.equal(other.end, interior.end));
        }
        interior.end = builder.select(alike, interior.end, Value::word(0));
        self.full_tiles(tile, code, interior, top)
    }

    /// Runs a row, of whose interior so much is done.
    fn row(&self, y: Value, mut done: Value) {
        let builder = &self.builder;
        let Stretches { busy, interior } = self.stretches(y);
        for &(tile, code) in self.full.iter().filter(|it| it.0.rows == 1) {
            let start = builder.add(interior.start, done);
            done = builder.add(
                done,
                self.full_tiles(tile, code, Stretch { start, ..interior }, y),
            );
        }
        if self.full.is_empty() || self.guards.are_all_necessary() {
            let start = builder.add(busy.start, done);
            return self.rest(Stretch { start, ..busy }, y);
        }
        let covered = self.apply("umin", interior.start, busy.end);
        let sides = Loop::open(builder, Value::word(2));
        let is_left = builder.equal(sides.index, Value::word(0));
        let side = Stretch {
            start: builder.select(is_left, busy.start, builder.add(covered, done)),
            end: builder.select(is_left, covered, busy.end),
        };
        self.rest(side, y);
        sides.close(builder, &[]);
    }

    /// Gives the length that they covered.
    fn full_tiles(&self, tile: Tile, code: &Analysis, stretch: Stretch, y: Value) -> Value {
        let (builder, lanes) = (&self.builder, Value::word(tile.lanes));
        let count = builder.binary(
            Opcode::LLVMUDiv,
            stretch.length(self.module, builder),
            lanes,
        );
        let tiles = Loop::open_unless_empty(builder, count);
        let x = builder.add_exact(stretch.start, builder.mul(tiles.index, lanes));
        match tile {
            Tile { lanes: 1, rows: 1 } => _ = builder.call(code.function, &self.inputs(x, y)),
            _ => self
                .widener(code, tile, &tiles)
                .run(&self.inputs(x, y), None),
        }
        tiles.close(builder, &item_hints(self.region.independent));
        builder.mul(count, lanes)
    }

    fn rest(&self, stretch: Stretch, y: Value) {
        let builder = &self.builder;
        let length = stretch.length(self.module, builder);
        let Rest::Masked(lanes, code) = self.rest else {
            let items = Loop::open_unless_empty(builder, length);
            let x = builder.add_exact(stretch.start, items.index);
            builder.call(self.region.item, &self.inputs(x, y));
            return items.close(builder, &item_hints(self.region.independent));
        };
        let count = steps_to_cover(builder, length, lanes);
        let tiles = Loop::open_unless_empty(builder, count);
        let done = builder.mul(tiles.index, Value::word(lanes));
        let left = builder.splat(builder.sub(length, done), lanes);
        let mask = builder.compare(
            Predicate::LLVMIntULT,
            Value::words((0..lanes).map(Some)),
            left,
        );
        let inputs = self.inputs(builder.add_exact(stretch.start, done), y);
        self.widener(code, Tile { lanes, rows: 1 }, &tiles)
            .run(&inputs, Some(mask));
        tiles.close(builder, &item_hints(self.region.independent));
    }

    fn widener<'b>(&'b self, code: &'b Analysis, tile: Tile, tiles: &Loop) -> Widener<'b> {
        let outside = Builder::before(tiles.before.terminator());
        Widener::new(self.module, code, tile, &self.builder, outside)
    }

    fn stretches(&self, y: Value) -> Stretches {
        let parameters = self.region.item.parameters().into_iter();
        let inputs = parameters.zip(self.inputs(Value::word(0), y)).collect();

        self.guards
            .stretches(self.module, &self.builder, inputs, self.width)
    }

    fn inputs(&self, x: Value, y: Value) -> Vec<Value> {
        let mut inputs = self.region.sweep.parameters();
        inputs[..=Z as usize].copy_from_slice(&[x, y, self.planes.index]);
        inputs
    }

    fn apply(&self, name: &str, left: Value, right: Value) -> Value {
        apply(self.module, &self.builder, name, &[left, right])
    }
}
