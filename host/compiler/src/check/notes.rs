//! The code with which a kernel writes its ledger.
//!
//! What writes is never inlined. A call that writes memory keeps the items of its region apart and
//! in order, which the counts rely on.

use std::array;
use std::mem::offset_of;

use sidecore_abi::Size;
use sidecore_image::checks::{Checks, Finding};
use sidecore_llvm::{Builder, Linkage, Metadata, Module, Type, Value};

use super::origins::NOTHING;
use crate::code::{declare, mark_pure};
use crate::primitives::space;

/// Stands for the address of this core's page, until there is an entry point to read that in.
pub const PAGE: &str = "sidecore.page";

/// Where a finding has the values that follow it among the parameters of [`Notes::note`].
const FIELDS: [usize; 6] = [
    offset_of!(Finding, object),
    offset_of!(Finding, offset),
    offset_of!(Finding, size),
    offset_of!(Finding, item),
    offset_of!(Finding, item) + size_of::<u32>(),
    offset_of!(Finding, item) + 2 * size_of::<u32>(),
];

pub struct Verdict {
    pub is_sound: Value,
    pub object: Value,
    pub offset: Value,
    pub size: Value,
}

pub struct Notes {
    page: Value,
    global_id: Value,
    local_size: Value,
    /// `(is_sound, finding, object, offset, size, x, y, z)`
    note: Value,
    /// `(finding)`
    arrive: Value,
    /// `(finding, items, x, y, z)`
    leave: Value,
}

impl Notes {
    pub fn define(module: &Module) -> Self {
        let pure = |name, result, parameters: &[Type]| {
            let function = module.declare(name, Type::function(result, parameters));
            mark_pure(function);
            function
        };
        let note = define_note(module);
        Self {
            page: pure(PAGE, Type::pointer(space::GLOBAL), &[]),
            global_id: pure("_Z13get_global_idj", Type::word(), &[Type::word()]),
            local_size: pure("_Z14get_local_sizej", Type::word(), &[Type::word()]),
            note,
            arrive: define_arrive(module),
            leave: define_leave(module, note),
        }
    }

    pub fn in_page(&self, builder: &Builder, offset: Size) -> Value {
        builder.offset(builder.call(self.page, &[]), Value::word(offset.0))
    }

    pub fn size_of(&self, builder: &Builder, object: Value) -> Value {
        let sizes = self.in_page(builder, Checks::SIZES);
        let size = builder.load(Type::word(), builder.element(Type::word(), sizes, object));
        size.set_metadata("invariant.load", Metadata::node(&[]));
        size
    }

    pub fn note_unless(&self, builder: &Builder, finding: Size, verdict: &Verdict) {
        let Verdict {
            is_sound,
            object,
            offset,
            size,
        } = *verdict;
        let (finding, [x, y, z]) = (self.in_page(builder, finding), ask(builder, self.global_id));
        builder.call(
            self.note,
            &[is_sound, finding, object, offset, size, x, y, z],
        );
    }

    /// All that wait at a barrier leave it before the group runs anything else, so the first to
    /// leave knows whether any are missing.
    pub fn count_items_at(&self, barrier: Value, finding: Size) {
        let builder = &Builder::before(barrier);
        builder.call(self.arrive, &[self.in_page(builder, finding)]);

        let builder = &Builder::before(barrier.next().expect("a call ends no block"));
        let [width, height, depth] = ask(builder, self.local_size);
        let items = builder.mul(builder.mul(width, height), depth);
        let (finding, [x, y, z]) = (self.in_page(builder, finding), ask(builder, self.global_id));
        builder.call(self.leave, &[finding, items, x, y, z]);
    }
}

fn ask(builder: &Builder, query: Value) -> [Value; 3] {
    array::from_fn(|dimension| builder.call(query, &[Value::word(dimension as u32)]))
}

/// A function whose parameters are `first`, a finding and some words.
fn begin(module: &Module, name: &str, inlining: &str, first: &[Type], words: usize) -> Builder {
    let types = [
        first,
        &[Type::pointer(space::GLOBAL)],
        &vec![Type::word(); words],
    ]
    .concat();
    let function = declare(
        module,
        name,
        &Vec::from_iter(types.into_iter().map(Type::poison)),
    );
    function.set_linkage(Linkage::LLVMInternalLinkage);
    function.flag(inlining);
    Builder::at_end(function.append_block())
}

/// Gives the function.
fn end(builder: &Builder) -> Value {
    builder.ret().block().function()
}

fn parameters(builder: &Builder) -> Vec<Value> {
    builder.block().function().parameters()
}

fn field(builder: &Builder, finding: Value, offset: usize) -> Value {
    builder.offset(finding, Value::word(offset as u32))
}

/// Returns from the function if the condition holds.
fn return_if(builder: &Builder, condition: Value) {
    let (done, rest) = (builder.new_block(), builder.new_block());
    builder.branch(condition, done, rest);
    Builder::at_end(done).ret();
    builder.move_to(rest);
}

/// Gives the old value.
fn increment(builder: &Builder, ty: Type, address: Value) -> Value {
    let old = builder.load(ty, address);
    builder.store(builder.add(old, ty.constant(1)), address);
    old
}

fn define_note(module: &Module) -> Value {
    let builder = &begin(module, "sidecore.record", "noinline", &[], FIELDS.len());
    let given = parameters(builder);
    let count = field(builder, given[0], offset_of!(Finding, count));
    let earlier = increment(builder, Type::int(64), count);
    return_if(
        builder,
        builder.not(builder.equal(earlier, earlier.ty().zero())),
    );
    for (offset, value) in FIELDS.into_iter().zip(&given[1..]) {
        builder.store(*value, field(builder, given[0], offset));
    }
    let record = end(builder);
    record.flag("cold");

    let builder = &begin(
        module,
        "sidecore.note",
        "alwaysinline",
        &[Type::int(1)],
        FIELDS.len(),
    );
    let given = parameters(builder);
    return_if(builder, given[0]);
    builder.call(record, &given[1..]);
    end(builder)
}

fn define_arrive(module: &Module) -> Value {
    let builder = &begin(module, "sidecore.arrive", "noinline", &[], 0);
    let waiting = field(
        builder,
        parameters(builder)[0],
        offset_of!(Finding, waiting),
    );
    increment(builder, Type::word(), waiting);
    end(builder)
}

fn define_leave(module: &Module, note: Value) -> Value {
    let builder = &begin(module, "sidecore.leave", "noinline", &[], 4);
    let [finding, items, x, y, z] = parameters(builder)[..] else {
        unreachable!("it has five parameters")
    };
    let (zero, one) = (Value::word(0), Value::word(1));
    let waiting = field(builder, finding, offset_of!(Finding, waiting));
    let leaving = field(builder, finding, offset_of!(Finding, leaving));
    let left = builder.load(Type::word(), leaving);
    builder.store(builder.sub(left, one), leaving);
    return_if(builder, builder.not(builder.equal(left, zero)));

    let arrived = builder.load(Type::word(), waiting);
    builder.store(zero, waiting);
    builder.store(builder.sub(arrived, one), leaving);
    let (is_sound, object) = (builder.equal(arrived, items), Value::word(NOTHING));
    builder.call(note, &[is_sound, finding, object, arrived, items, x, y, z]);
    end(builder)
}
