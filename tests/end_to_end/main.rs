//! Tests of an installed Sidecore, as applications see it. `support/lib.rs` says how they run.

mod absent_features;
mod arguments;
mod atomics;
mod barriers;
mod binaries;
mod buffers;
mod building;
mod built_ins;
mod cache;
mod checking;
mod dsp;
mod events;
mod faults;
mod fission;
mod host_pointers;
mod intrinsics;
mod kernels;
mod leftovers;
mod limits;
mod linking;
mod math;
mod options;
mod outside_programs;
mod platform;
mod printf;
mod process;
mod profiling;
mod queues;
mod ranges;
mod real_time;
mod services;
mod several_devices;
mod source;
mod standard_c;
mod threads;
mod ti_binaries;
mod ti_folder;
mod ti_memory;
mod ti_platform;
mod time_limits;
mod tracing;
mod transfers;
mod vectorising;

fn main() -> std::process::ExitCode {
    support::main()
}
