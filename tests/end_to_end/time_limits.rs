//! Kernels' time limits, as TI's extension sets them.

use std::sync::mpsc;

use support::*;

const STUCK: &str = "kernel void spin(global volatile int *go) {
        while (!*go);
    }
    kernel void lock(global int *go) { while (!atomic_or(go, 0)); }
    kernel void chatter(global volatile int *go) { while (!*go) printf(\"%s\", \"\"); }
    kernel void brief(global volatile int *go) { for (int i = 0; i < 100; i++) *go; }";

fn limited_queue(cl: &Session) -> Result<Queue> {
    cl.context.queue(&cl.device, CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI)
}

#[apply(on_each_device)]
fn a_kernel_is_stopped_wherever_it_is() -> Verdict {
    let (cl, messages) = listening()?;
    let (queue, program, flag) = (limited_queue(&cl)?, cl.build(STUCK, "-g")?, cl.zeros::<i32>(1)?);
    let ((increment, count), helpers) = (counter(&cl)?, processes::helpers());
    for (name, groups) in
        [("spin", 1), ("spin", 64), ("lock", 64), ("chatter", 1), ("brief", 1 << 31)]
    {
        let mut kernel = program.kernel(name)?;
        kernel.set(0, &flag)?;
        kernel.set_timeout_ms(3)?;
        let event = queue.track().launch(&kernel, Range::in_groups(groups, 1))?;
        let dependent = cl.queue.after(&[&event]).task(&increment)?;
        check_failed(&dependent);
        assert_eq!(event.status()?, CL_ERROR_KERNEL_TIMEOUT_TI, "{name}");
        holds(&messages.recv()?, &format!("kernel `{name}` passed its time limit"));
        queue.track().task(&increment)?.wait()?;
    }
    assert_eq!(cl.read::<u32>(&count)?, [5]);
    assert_eq!(processes::helpers(), helpers, "the cores recover by themselves");
    Ok(())
}

#[apply(on_each_device)]
fn the_message_has_the_line_at_which_it_was_stuck() -> Verdict {
    let (cl, messages) = listening()?;
    let (mut kernel, flag) = (cl.build(STUCK, "-g")?.kernel("spin")?, cl.zeros::<i32>(1)?);
    kernel.set(0, &flag)?;
    // Long enough to reach the loop, however busy the host is.
    kernel.set_timeout_ms(if is_dsp() { 3 } else { 1000 })?;
    let (queue, (told, status)) = (limited_queue(&cl)?, mpsc::channel());
    queue.track().task(&kernel)?.on(CL_COMPLETE, move |status| _ = told.send(status))?;
    // The callback has been told, so this has nothing to add.
    queue.finish()?;
    assert_eq!(status.recv()?, CL_ERROR_KERNEL_TIMEOUT_TI);
    assert_eq!(messages.recv()?, "kernel `spin` passed its time limit, at <source>:2");
    Ok(())
}

#[apply(on_each_device)]
fn a_limit_applies_only_on_its_queues_and_can_be_lifted(cl: &Session) -> Verdict {
    let offered: u64 = cl.device.info(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES).value()?;
    assert_ne!(offered & CL_QUEUE_KERNEL_TIMEOUT_COMPUTE_UNIT_TI, 0);
    let mut long =
        cl.kernel("kernel void k(uint steps) { for (volatile uint i = 0; i < steps; i++); }")?;
    // Several milliseconds on any core of its kind.
    long.set(0, &if device_names() == ["cpu"] { 100_000_000_u32 } else { 4_000_000 })?;
    let limited = limited_queue(cl)?;
    long.set_timeout_ms(1)?;
    check_failed(&limited.track().task(&long)?);
    cl.queue.track().task(&long)?.wait()?;
    for ample in [0, u32::MAX] {
        long.set_timeout_ms(ample)?;
        limited.track().task(&long)?.wait()?;
    }
    Ok(())
}

#[apply(application)]
fn runs_out_of_time(cl: &Session) -> Verdict {
    let endless = start_endless_kernel(cl)?;
    check_failed(&endless);
    assert_eq!(endless.status()?, CL_ERROR_KERNEL_TIMEOUT_TI);
    Ok(())
}

#[apply(on_each_device)]
fn the_environment_limits_every_kernel() -> Verdict {
    start(runs_out_of_time).env("TI_OCL_KERNEL_TIMEOUT_COMPUTE_UNIT", "5").run();
    let refused = start(runs_out_of_time).env("TI_OCL_KERNEL_TIMEOUT_COMPUTE_UNIT", "5s").refusal();
    holds(&refused, "`5s`, not a whole number of milliseconds");
    Ok(())
}
