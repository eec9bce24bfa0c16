//! `abort` and `exit`.

use std::sync::mpsc::channel;

use support::*;

use super::Checked;

const SOURCE: &str = "
extern void abort();
extern void exit(int) __attribute__((noreturn));
__attribute__((noinline)) void stop(int code) { if (code) exit(code); else abort(); }
kernel void one_stops(global int *failed, global int *data, int which, int code) {
    if (get_global_id(0) == which) stop(code);
    data[get_global_id(0)] = 1;
}
kernel void other_core_stops(global int *failed, global int *arrived) {
    meet(arrived, 2);
    if (__core_num() != 0) exit(3);
}
kernel void stops_between_barriers(global int *failed, global int *data) {
    local int seen[8];
    seen[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (seen[7 - get_local_id(0)] == 13) exit(1);
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = 13 * (get_local_id(0) == 2);
}";

#[apply(on_each_device)]
fn each_has_its_status_and_ends_the_launch(cl: &Session) -> Verdict {
    let program = Checked::new(cl, SOURCE)?;
    for (code, status) in [(0, CL_ERROR_KERNEL_ABORT_TI), (-42, CL_ERROR_KERNEL_EXIT_TI)] {
        let data = cl.zeros::<i32>(1000)?;
        assert_eq!(program.failure("one_stops", 1000, &[&data, &300, &code])?, status);
        assert_eq!(cl.read::<i32>(&data)?[300], 0);
        program.run("one_stops", 1000, &[&data, &-1, &code])?;
        same(&cl.read::<i32>(&data)?, [1; 1000]);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_helping_core_may_be_the_one(cl: &Session) -> Verdict {
    skip_unless(cl.device.cores()? > 1, "it needs two cores")?;
    let program = Checked::new(cl, SOURCE)?;
    assert_eq!(
        program.failure("other_core_stops", 2, &[&cl.zeros::<i32>(1)?])?,
        CL_ERROR_KERNEL_EXIT_TI
    );
    still_works(cl)
}

#[apply(on_each_device)]
fn one_item_of_a_group_with_barriers_may_be_the_one(cl: &Session) -> Verdict {
    let (program, data) = (Checked::new(cl, SOURCE)?, cl.zeros::<i32>(16)?);
    let run = || program.run_over("stops_between_barriers", Range::in_groups(16, 8), &[&data]);
    run()?;
    same(&cl.read::<i32>(&data)?, (0..16).map(|it| 13 * i32::from(it % 8 == 2)));
    assert!(run().is_err());
    Ok(())
}

#[apply(on_each_device)]
fn a_callback_hears_of_it_and_the_queue_goes_on(cl: &Session) -> Verdict {
    let mut kernel = Checked::new(cl, SOURCE)?.program.kernel("one_stops")?;
    let (data, (sender, statuses)) = (cl.zeros::<i32>(1)?, channel());
    for (which, code) in [(0, 7), (0, 0), (-1, 0)] {
        kernel.set_all(&[&NoBuffer, &data, &which, &code])?;
        let sender = sender.clone();
        cl.queue.track().task(&kernel)?.on(CL_COMPLETE, move |it| _ = sender.send(it))?;
    }
    cl.queue.finish()?;
    let mut statuses = Vec::from_iter(statuses.iter().take(3));
    statuses.sort();
    assert_eq!(statuses, [CL_ERROR_KERNEL_EXIT_TI, CL_ERROR_KERNEL_ABORT_TI, CL_COMPLETE]);
    assert_eq!(cl.read::<i32>(&data)?, [1]);
    Ok(())
}
