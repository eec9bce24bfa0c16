//! Tests of `clocl` through its two interfaces, requests and the command line.

mod binaries;
mod command_line;
mod dependencies;
mod descriptors;
mod executables;
mod kernel_files;
mod options;
mod sources;
mod support;
