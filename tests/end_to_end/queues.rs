//! The order of commands, within a queue and between queues.

use support::*;

/// Folds a number into a running hash, so that any change of order shows.
const FOLD: &str = "kernel void fold(global uint *hash, uint step) {
    hash[get_global_id(0)] = hash[get_global_id(0)] * 31 + step;
}";

fn folded(steps: u32) -> u32 {
    (0..steps).fold(0, |hash, step| hash.wrapping_mul(31).wrapping_add(step))
}

fn out_of_order(cl: &Session) -> Result<Queue> {
    cl.context.queue(&cl.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
}

#[apply(on_each_device)]
fn a_queue_describes_itself(cl: &Session) -> Verdict {
    let flags = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    assert_eq!(cl.device.info(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES).value::<u64>()? & flags, flags);
    let queue = cl.context.queue(&cl.device, flags)?;
    assert_eq!(queue.info(CL_QUEUE_CONTEXT).value::<usize>()?, cl.context.id());
    assert_eq!(queue.info(CL_QUEUE_DEVICE).value::<usize>()?, cl.device.id());
    assert_eq!(queue.info(CL_QUEUE_PROPERTIES).value::<u64>()?, flags);
    assert_eq!(
        queue.info(CL_QUEUE_PROPERTIES_ARRAY).list::<u64>()?,
        [CL_QUEUE_PROPERTIES.into(), flags, 0]
    );
    fails(cl.context.queue(&cl.device, 1 << 21), CL_INVALID_VALUE);
    Ok(())
}

#[apply(on_each_device)]
fn far_more_launches_than_any_ring_holds_keep_their_order(cl: &Session) -> Verdict {
    const STEPS: u32 = 20_000;
    let mut fold = cl.kernel(FOLD)?;
    for gated in [false, true] {
        let (gate, hashes) = (cl.context.user_event()?, cl.zeros::<u32>(8)?);
        if gated {
            cl.queue.after(&[&gate]).marker()?;
        }
        for step in 0..STEPS {
            fold.set_all(&[&hashes, &step])?;
            cl.queue.enqueue().launch(&fold, Range::in_groups(8, 2))?;
        }
        gate.complete()?;
        assert_eq!(cl.read::<u32>(&hashes)?, [folded(STEPS); 8]);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_launch_sees_all_that_every_core_wrote_before(cl: &Session) -> Verdict {
    const LENGTH: usize = 1 << 15;
    let mut mirror = cl.kernel(
        "kernel void mirror(global uint *out, global const uint *in) {
            out[get_global_id(0)] = in[get_global_size(0) - 1 - get_global_id(0)] + 1;
        }",
    )?;
    let buffers = [cl.context.buffer_from(&ascending(LENGTH as u32))?, cl.zeros::<u32>(LENGTH)?];
    for round in 0..100 {
        mirror.set_all(&[&buffers[1 - round % 2], &buffers[round % 2]])?;
        cl.queue.enqueue().launch(&mirror, Range::in_groups(LENGTH, 64))?;
    }
    same(&cl.read::<u32>(&buffers[0])?, (100..).take(LENGTH));
    Ok(())
}

#[apply(on_each_device)]
fn events_order_commands_across_queues(cl: &Session) -> Verdict {
    let queues = [cl.queue.retain(), out_of_order(cl)?, cl.context.queue(&cl.device, 0)?];
    let (mut fold, hash) = (cl.kernel(FOLD)?, cl.zeros::<u32>(1)?);
    let mut last = cl.queue.track().marker()?;
    for (step, choice) in (0..1000_u32).zip(noise(1000)) {
        let queue = &queues[choice as usize % queues.len()];
        fold.set_all(&[&hash, &step])?;
        last = queue.after(&[&last]).task(&fold)?;
        queue.flush()?;
    }
    last.wait()?;
    assert_eq!(cl.read::<u32>(&hash)?, [folded(1000)]);
    Ok(())
}

#[apply(on_each_device)]
fn out_of_order_commands_pass_a_waiting_one_but_not_a_barrier(cl: &Session) -> Verdict {
    let (queue, gate) = (out_of_order(cl)?, cl.context.user_event()?);
    let ((waiting, _first), (free, count)) = (counter(cl)?, counter(cl)?);
    queue.after(&[&gate]).task(&waiting)?;
    let marker = queue.track().marker()?;
    let passing = queue.track().task(&free)?;
    queue.after(&[&passing]).marker()?.wait()?;

    queue.enqueue().barrier()?;
    let held = queue.track().task(&free)?;
    queue.flush()?;
    still_works(cl)?;
    assert!(marker.status()? > CL_COMPLETE && held.status()? > CL_RUNNING);

    gate.complete()?;
    queue.finish()?;
    assert_eq!((marker.status()?, cl.read::<u32>(&count)?), (CL_COMPLETE, vec![2]));
    Ok(())
}

#[apply(on_each_device)]
fn a_barrier_with_a_list_waits_for_that_list_alone(cl: &Session) -> Verdict {
    let (queue, (kernel, _count)) = (out_of_order(cl)?, counter(cl)?);
    let (listed, unlisted) = (cl.context.user_event()?, cl.context.user_event()?);
    queue.after(&[&unlisted]).marker()?;
    queue.after(&[&listed]).barrier()?;
    let held = queue.track().task(&kernel)?;
    queue.flush()?;
    assert!(held.status()? > CL_RUNNING);
    listed.complete()?;
    held.wait()?;
    Ok(unlisted.complete()?)
}

/// Runs a kernel on each queue that ends only once it has seen the other one running.
pub fn check_that_they_meet(cl: &Session, queues: [&Queue; 2]) -> Verdict {
    let mut meet = cl.kernel(
        "kernel void meet(global volatile uint *state, uint me) {
            atomic_inc(&state[me]);
            for (uint tries = 0; tries < 2000000000; tries++)
                if (atomic_or(&state[1 - me], 0)) {
                    state[2 + me] = 1;
                    return;
                }
        }",
    )?;
    let state = cl.zeros::<u32>(4)?;
    for (me, queue) in (0_u32..).zip(queues) {
        meet.set_all(&[&state, &me])?;
        queue.enqueue().task(&meet)?;
        queue.flush()?;
    }
    queues.into_iter().try_for_each(Queue::finish)?;
    assert_eq!(cl.read::<u32>(&state)?, [1; 4]);
    Ok(())
}

#[apply(on_each_device)]
fn independent_commands_run_at_once_on_different_cores(cl: &Session) -> Verdict {
    skip_unless(cl.device.cores()? > 1, "the device has one core")?;
    let queue = out_of_order(cl)?;
    check_that_they_meet(cl, [&queue, &queue])?;
    check_that_they_meet(cl, [&cl.queue, &cl.context.queue(&cl.device, 0)?])
}

#[apply(on_each_device)]
fn a_released_queue_finishes_its_work(cl: &Session) -> Verdict {
    let ((kernel, count), gate) = (counter(cl)?, cl.context.user_event()?);
    let event = cl.context.queue(&cl.device, 0)?.after(&[&gate]).task(&kernel)?;
    gate.complete()?;
    event.wait()?;
    assert_eq!(cl.read::<u32>(&count)?, [1]);
    Ok(())
}

#[apply(on_each_device)]
fn there_may_be_hundreds_of_queues(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel("kernel void k(global uint *count) { atomic_inc(count); }")?;
    let count = cl.zeros::<u32>(1)?;
    kernel.set(0, &count)?;
    let queues = (0..300).map(|_| cl.context.queue(&cl.device, 0)).collect::<Result<Vec<_>>>()?;
    queues.iter().try_for_each(|queue| queue.enqueue().task(&kernel))?;
    queues.iter().try_for_each(Queue::finish)?;
    assert_eq!(cl.read::<u32>(&count)?, [300]);
    Ok(())
}
