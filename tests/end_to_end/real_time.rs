//! What a real-time thread may count on.

use support::*;

#[apply(on_each_device)]
fn a_steady_stream_neither_allocates_nor_waits_for_a_build() -> Verdict {
    let installation = Installation::with_compiler_prologue(
        "if [ -e hold ]; then touch held; until [ -e go ]; do sleep 0.1; done; fi",
    )?;
    let printed = c_program("real_time").env("OCL_ICD_VENDORS", installation.vendors()).run();
    assert_eq!(printed, "some at first, then 0\n");
    Ok(())
}
