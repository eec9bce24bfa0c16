//! Tests of `clocl` through its two interfaces, requests and the command line.

mod binaries;
mod c66x_files;
mod c_programs;
mod command_line;
mod dependencies;
mod descriptors;
mod dialect;
mod executables;
mod helpers;
mod kernel_files;
mod lines;
mod options;
mod simulator;
mod sources;
mod support;
mod ti_tools;
