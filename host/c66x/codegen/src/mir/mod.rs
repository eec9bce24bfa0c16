//! The machine IR.
//!
//! Every [`Value`] is one 32-bit word. An operand that the machine wants in a register pair or quad
//! is a tuple of words, and only coalescing ties them together. The IR starts in SSA form, with
//! block parameters; once it leaves that form, values are registers that can be written again.

mod access;
mod block;
mod editor;
mod flow;
mod fold;
mod function;
mod op;
mod range;
mod text;
mod value;
mod verify;

pub use access::{Access, Object, Scopes, Spot};
pub use block::{Block, BlockId, Case, Edge, MOST_CASES, Table, Trips};
pub use editor::Editor;
pub use flow::{Flow, reverse_post_order};
pub use fold::{Test, mirrored};
pub use function::{Function, Group, ReadCounts, Wrapping};
pub use op::{Call, Kind, Op};
pub use range::Range;
pub use value::{Guard, Tuple, Value, Word, renaming, tuple};
pub use verify::{Form, verify};
