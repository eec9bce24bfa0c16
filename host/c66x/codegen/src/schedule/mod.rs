//! Puts ops in cycles and on units.

mod dependences;
pub mod layout;
mod list;
pub mod order;
pub mod pipelining;
pub mod region;
mod table;
