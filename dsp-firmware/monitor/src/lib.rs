//! The firmware that every core of every device runs.
//!
//! A core *leads* the commands in its own rings, one at a time for each client. It cuts a command
//! into pieces, and when they promise to take long it invites other cores to *help*. It never
//! waits for a core that has not joined, so a short command costs no wake-up.
//!
//! A [`Port`] supplies what differs between machines.

#![no_std]
#![forbid(unsafe_code)]

mod crew;
mod job;
mod monitor;
mod output;
mod pace;
mod port;
mod queue;
mod runner;
mod stopwatch;
mod worker;

pub use monitor::Monitor;
pub use port::{Arena, CoreData, Port};
