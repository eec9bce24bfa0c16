//! What the end-to-end tests share. A test file starts with `use support::*`.
//!
//! Each test runs in a process of its own, in an empty folder, with an empty build cache. Mark a
//! function with one of these:
//!
//! | Attribute | Runs |
//! |---|---|
//! | `#[apply(on_each_device)]` | once for each device, which is then the platform's only one |
//! | `#[apply(once)]` | once, with all the devices in the platform |
//! | `#[apply(application)]` | only when a test starts it with [`start`] |
//!
//! The function may take a [`Session`] on the first device.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `SIDECORE_TEST_DEVICES` | The devices to test, each perhaps on a board, as in `c66x@k2h`. The default is `cpu,qemu,c66x`, and two more boards for some tests |
//! | `SIDECORE_TEST_ICD` | Another implementation's `.icd` file, to check the tests against it |

mod checks;
mod commands;
mod harness;
mod installation;
mod samples;
mod verdict;

pub use checks::{Tally, check_failed, eventually, fails, holds, same};
pub use commands::{Run, c_program, start};
pub use harness::{Entry, Schedule, board, device_names, is_dsp, main, printed};
pub use installation::{Installation, installed, repository, stage, ti_root, ti_sample};
pub use inventory;
pub use macro_rules_attribute::apply;
pub use opencl_client::sys::*;
pub use opencl_client::ti::*;
pub use opencl_client::*;
pub use samples::*;
pub use verdict::{Verdict, skip_unless};
