//! The passes that work on SSA form.

pub mod addresses;
pub mod alignment;
pub mod counting;
mod induction;
pub mod loops;
pub mod lower;
mod peephole;
pub mod predicate;
pub mod rotate;
pub mod simd;
pub mod streams;
pub mod tidy;
