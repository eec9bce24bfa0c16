//! The machine IR.
//!
//! Every [`Value`] is one 32-bit word. An operand that the machine wants in a register pair or quad
//! is a tuple of words, and only coalescing ties them together. The IR starts in SSA form, with
//! block parameters; once it leaves that form, values are registers that can be written again.

mod access;
mod editor;
mod flow;
mod fold;
mod function;
mod op;
mod range;
mod text;
mod verify;

pub use access::{Access, Object, Scopes, Spot};
pub use editor::Editor;
pub use flow::Flow;
pub use fold::{Test, mirrored};
pub use function::{
    Block, BlockId, Case, Edge, Function, Group, MOST_CASES, Table, Trips, Wrapping,
};
pub use op::{Call, Guard, Kind, Op, Tuple, Value, Word, tuple};
pub use range::Range;
pub use verify::{Form, verify};
