//! The loops over groups and over work-items.

use sidecore_llvm::{Block, Builder, Metadata, Type, Value};

/// A loop from 0 up to a count.
pub struct Loop {
    pub index: Value,
    /// The block that runs once before it.
    pub before: Block,
    header: Block,
    after: Block,
    count: Value,
}

impl Loop {
    /// Leaves the builder at the start of the body. The count is at least 1.
    pub fn open(builder: &Builder, count: Value) -> Self {
        let (before, header) = (builder.block(), builder.new_block());
        builder.continue_in(header);
        let index = builder.phi(Type::word());
        index.add_incoming(Value::word(0), before);
        Self {
            index,
            before,
            header,
            after: builder.new_block(),
            count,
        }
    }

    /// The count may be 0.
    pub fn open_unless_empty(builder: &Builder, count: Value) -> Self {
        let (test, before) = (Builder::at_end(builder.block()), builder.new_block());
        builder.move_to(before);
        let opened = Self::open(builder, count);
        test.branch(test.equal(count, Value::word(0)), opened.after, before);
        opened
    }

    /// Leaves the builder after the loop.
    pub fn close(self, builder: &Builder, hints: &[Metadata]) {
        let next = builder.add_exact(self.index, Value::word(1));
        self.index.add_incoming(next, builder.block());
        let latch = builder.branch(builder.equal(next, self.count), self.after, self.header);
        // Groups are often only a vector or two wide, and unrolled code would never run.
        let rolled = hint("llvm.loop.unroll.disable", &[]);
        latch.set_metadata("llvm.loop", Metadata::cyclic(&[hints, &[rolled]].concat()));
        builder.move_to(self.after);
    }
}

/// The hints for the innermost loop over items, which LLVM is to leave as wide as it is.
/// `accesses` is the group of those that no other item's depend on.
pub fn item_hints(accesses: Metadata) -> [Metadata; 2] {
    [
        hint("llvm.loop.parallel_accesses", &[accesses]),
        hint("llvm.loop.isvectorized", &[Metadata::of(Value::word(1))]),
    ]
}

/// The pass that unrolls the loops that have [`unroll_hints`], and no others.
pub const UNROLL: &str = "loop-unroll<O2;no-partial;no-peeling;no-runtime;no-upperbound>";

/// Asks for so many turns at once, and a loop for the rest.
pub fn unroll_hints(turns: u32) -> Metadata {
    Metadata::cyclic(&[hint(
        "llvm.loop.unroll.count",
        &[Metadata::of(Value::word(turns))],
    )])
}

fn hint(name: &str, values: &[Metadata]) -> Metadata {
    Metadata::node(&[&[Metadata::text(name)], values].concat())
}
