//! From SSA values to the machine's registers.

pub mod allocate;
mod balance;
pub mod coalesce;
pub mod crossing;
pub mod forward;
pub mod frame;
mod isolate;
pub mod liveness;
pub mod sides;
pub mod spill;
