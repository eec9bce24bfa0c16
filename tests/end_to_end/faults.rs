//! A kernel that goes wrong fails its event, and nothing else.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use support::*;

use crate::process::start_endless_kernel;

const STORE: &str =
    "kernel void store(uint address) { *(global volatile int *)(size_t)address = 1; }";

#[track_caller]
fn check_failed(event: &Event) {
    fails(event.wait(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(event.status().is_ok_and(i32::is_negative));
}

#[apply(on_each_device)]
fn a_wild_store_fails_its_event_and_the_context_goes_on(cl: &Session) -> Verdict {
    let (kept, mut store) = (cl.context.buffer_from(&ascending(64))?, cl.kernel(STORE)?);
    for address in [16_u32, 0, 0xffff_fff0] {
        store.set(0, &address)?;
        for range in [Range::in_groups(1, 1), Range::in_groups(4096, 4)] {
            check_failed(&cl.queue.track().launch(&store, range)?);
            still_works(cl)?;
        }
    }
    same(&cl.read::<u32>(&kept)?, 0..64);
    Ok(())
}

#[apply(on_each_device)]
fn a_fault_fails_the_commands_that_wait_for_its_event(cl: &Session) -> Verdict {
    let ((increment, count), mut store) = (crate::events::counter(cl)?, cl.kernel(STORE)?);
    store.set(0, &16_u32)?;
    let before = cl.queue.track().task(&increment)?;
    let fault = cl.queue.track().task(&store)?;
    let dependent = cl.queue.after(&[&fault]).task(&increment)?;
    check_failed(&dependent);
    check_failed(&fault);
    assert_eq!(before.status()?, CL_COMPLETE);
    assert_eq!(cl.read::<u32>(&count)?, [1]);
    Ok(())
}

#[apply(on_each_device)]
fn a_store_through_a_missing_buffer_fails(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(ANSWER)?;
    kernel.set(0, &NoBuffer)?;
    check_failed(&cl.queue.track().task(&kernel)?);
    assert_eq!(cl.result::<i32>(&mut kernel, &[])?, 42);
    Ok(())
}

#[apply(on_each_device)]
fn a_private_array_larger_than_any_stack_is_an_error(cl: &Session) -> Verdict {
    let program = cl.context.program(
        "kernel void answer(global int *out) {
            volatile int huge[1 << 28];
            for (int i = 0; i < 1 << 28; i += 1 << 10) huge[i] = i;
            *out = huge[*out];
        }",
    )?;
    assert!(program.build("").and_then(|()| answer_of(cl, &program)).is_err());
    still_works(cl)
}

#[apply(on_each_device)]
fn the_death_of_the_cores_fails_their_work_and_hangs_nothing(cl: &Session) -> Verdict {
    let endless = start_endless_kernel(cl)?;
    let behind = cl.queue.after(&[&endless]).marker()?;
    for helper in processes::helpers() {
        kill(Pid::from_raw(helper.cast_signed()), Signal::SIGKILL)?;
    }
    check_failed(&endless);
    check_failed(&behind);
    Ok(())
}

#[apply(application)]
fn outlives_an_endless_kernel(cl: &Session) -> Verdict {
    let kept = cl.context.buffer_from(&ascending(64))?;
    check_failed(&start_endless_kernel(cl)?);
    same(&cl.read::<u32>(&kept)?, 0..64);
    still_works(cl)
}

#[apply(on_each_device)]
fn a_time_out_resets_a_hung_core() -> Verdict {
    start(outlives_an_endless_kernel).env("SIDECORE_TIMEOUT", "1.5").run();
    Ok(())
}
