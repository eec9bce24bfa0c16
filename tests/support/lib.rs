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

pub use checks::{Tally, eventually, fails, holds, same};
pub use commands::{Run, start};
pub use harness::{Entry, Schedule, device_names, main};
pub use installation::{Installation, repository, stage, ti_root};
pub use inventory;
pub use macro_rules_attribute::apply;
pub use opencl_client::sys::*;
pub use opencl_client::*;
pub use samples::{ANSWER, INCREMENT, answer_of, ascending, from_binary, noise, still_works};
pub use verdict::{Verdict, skip_unless};
