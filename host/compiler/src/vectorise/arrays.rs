//! Interleaves the private arrays of a tile's items, so that `table[k]` is one vector.
//!
//! Afterwards an array has room for every lane, its elements are that far apart, and its address
//! stands for the first lane's copy.

use sidecore_llvm::{Builder, Layout, Opcode, Type, Value};

use super::analysis::fits_a_lane;
use super::linear::Sum;
use crate::backend::Shape;
use crate::code::accessed_type;

/// The most elements that a fill or a copy is spelt out for.
const LONGEST_SPELT_OUT: u64 = 64;

/// Everything that is done with one array.
#[derive(Default)]
struct Uses {
    addresses: Vec<Value>,
    /// Loads and stores.
    accesses: Vec<Value>,
    /// Fills with zeros, and copies from constants.
    initialisers: Vec<Value>,
    lifetimes: Vec<Value>,
}

/// Tells whether all arrays are now interleaved. If not, nothing has changed.
pub fn interleave(function: Value, layout: Layout, shape: &Shape) -> bool {
    let arrays = Vec::from_iter(
        function
            .instructions()
            .filter(|it| it.is(Opcode::LLVMAlloca)),
    );
    let bytes: u64 = arrays.iter().map(|it| it.allocated_size(layout)).sum();
    let plan = |array: &Value| {
        let uses = Uses::of(*array, layout)?;
        Some((*array, uses.element(layout)?, uses))
    };
    let plans: Option<Vec<_>> = arrays.iter().map(plan).collect();
    let Some(plans) = plans.filter(|_| bytes <= shape.private_bytes) else {
        return false;
    };
    for (array, element, uses) in plans {
        uses.spread(layout, element, shape.private_lanes);
        let count = array.allocated_size(layout).div_ceil(layout.size(element));
        let room = element.array(count * u64::from(shape.private_lanes));
        array.replace_and_erase(
            Builder::before(array)
                .alloca(room)
                .aligned(array.alignment()),
        );
    }
    true
}

impl Uses {
    /// `None` if its address goes anywhere else.
    fn of(array: Value, layout: Layout) -> Option<Self> {
        let (mut uses, mut pending) = (Self::default(), vec![array]);
        while let Some(address) = pending.pop() {
            for user in address.users() {
                if user.is(Opcode::LLVMGetElementPtr) && Sum::of(user, layout).is_some() {
                    uses.addresses.push(user);
                    pending.push(user);
                } else if user.plain_access() == Some(address) && !accessed_type(user).is_pointer()
                {
                    uses.accesses.push(user);
                } else if user.calls_intrinsic("llvm.lifetime") {
                    uses.lifetimes.push(user);
                } else if is_initialiser(user) && user.operand(0) == address {
                    uses.initialisers.push(user);
                } else {
                    return None;
                }
            }
        }
        Some(uses)
    }

    /// The type of its elements, if all that is done with it is done to whole ones.
    fn element(&self, layout: Layout) -> Option<Type> {
        let element = Some(accessed_type(*self.accesses.first()?)).filter(|it| fits_a_lane(*it))?;
        let size = layout.size(element);
        let is_whole = |it: &Value| {
            layout.size(accessed_type(*it)) == size && u64::from(it.alignment()) >= size
        };
        let is_short = |it: &Value| {
            let bytes = it.operand(2).integer().unwrap_or(-1) as u64;
            let start = Sum::expanded(it.operand(0), layout);
            let mut steps = start
                .terms
                .iter()
                .filter(|it| !it.0.ty().is_pointer())
                .map(|it| *it.1);
            let is_aligned = |it: i32| it % size as i32 == 0;
            bytes.is_multiple_of(size)
                && bytes / size <= LONGEST_SPELT_OUT
                && is_aligned(start.constant)
                && steps.all(is_aligned)
        };
        (self.accesses.iter().all(is_whole) && self.initialisers.iter().all(is_short))
            .then_some(element)
    }

    fn spread(self, layout: Layout, element: Type, lanes: u32) {
        let (byte, size) = (Type::int(8), layout.size(element) as u32);
        for address in self.addresses {
            let builder = Builder::before(address);
            let mut sum = Sum::of(address, layout).expect("it was checked");
            let mut offset = Value::word(sum.constant as u32);
            for index in address.operands().skip(1) {
                if let Some(factor) = sum.terms.remove(&index) {
                    offset = builder.add(offset, builder.mul(index, Value::word(factor as u32)));
                }
            }
            let offset = builder.mul(offset, Value::word(lanes));
            address.replace_and_erase(builder.index(byte, address.operand(0), &[offset]));
        }
        for call in self.initialisers {
            let (builder, source) = (Builder::before(call), call.operand(1));
            let bytes = call.operand(2).integer().expect("it was checked") as u32;
            for offset in (0..bytes).step_by(size as usize) {
                let at = |base, offset| builder.index(byte, base, &[Value::word(offset)]);
                let value = match source.ty().is_pointer() {
                    true => builder.load(element, at(source, offset)).aligned(1),
                    false => element.zero(),
                };
                builder.store(value, at(call.operand(0), offset * lanes));
            }
            call.erase();
        }
        self.lifetimes.into_iter().for_each(Value::erase);
    }
}

fn is_initialiser(call: Value) -> bool {
    let fills = call.calls_intrinsic("llvm.memset")
        && call.operand(1).is_constant()
        && call.operand(1).is_zero();
    let copies = call.calls_intrinsic("llvm.memcpy") && call.operand(1).is_constant();
    (fills || copies) && call.operand(3).is_zero()
}
