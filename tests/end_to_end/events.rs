//! Events: status, user events, callbacks and profiling.

use std::sync::{Mutex, mpsc};

use support::*;

#[apply(on_each_device)]
fn an_event_names_its_command(cl: &Session) -> Verdict {
    let ((kernel, buffer), other) = (counter(cl)?, cl.zeros::<u32>(1)?);
    let command = || cl.queue.track();
    let (origin, region) = (Window::default(), [4, 1, 1]);
    for (event, kind) in [
        (command().launch(&kernel, 1), CL_COMMAND_NDRANGE_KERNEL),
        (command().task(&kernel), CL_COMMAND_TASK),
        (command().write(&buffer, 0, &[0_u32]), CL_COMMAND_WRITE_BUFFER),
        (command().read(&buffer, 0, &mut [0_u32]), CL_COMMAND_READ_BUFFER),
        (command().copy((&buffer, 0), (&other, 0), 4), CL_COMMAND_COPY_BUFFER),
        (
            command().write_box((&[0; 4], origin), (&buffer, origin), region),
            CL_COMMAND_WRITE_BUFFER_RECT,
        ),
        (
            command().read_box((&buffer, origin), (&mut [0; 4], origin), region),
            CL_COMMAND_READ_BUFFER_RECT,
        ),
        (
            command().copy_box((&buffer, origin), (&other, origin), region),
            CL_COMMAND_COPY_BUFFER_RECT,
        ),
        (command().fill(&buffer, 0_u32, 0, 4), CL_COMMAND_FILL_BUFFER),
        (command().unmap(command().map(&buffer, CL_MAP_READ, 0, 4)?), CL_COMMAND_UNMAP_MEM_OBJECT),
        (command().migrate(&buffer, 0), CL_COMMAND_MIGRATE_MEM_OBJECTS),
        (command().marker(), CL_COMMAND_MARKER),
        (command().barrier(), CL_COMMAND_BARRIER),
    ] {
        let event = event?;
        event.wait()?;
        assert_eq!(event.status()?, CL_COMPLETE);
        assert_eq!(event.info(CL_EVENT_COMMAND_TYPE).value::<u32>()?, kind);
        assert_eq!(event.info(CL_EVENT_COMMAND_QUEUE).value::<usize>()?, cl.queue.id());
        assert_eq!(event.info(CL_EVENT_CONTEXT).value::<usize>()?, cl.context.id());
    }
    Ok(())
}

#[apply(on_each_device)]
fn polling_alone_sees_a_flushed_command_complete(cl: &Session) -> Verdict {
    let (kernel, count) = counter(cl)?;
    let result = HostMemory::new(&[0]);
    cl.queue.enqueue().task(&kernel)?;
    let read = cl.queue.track().start_read(&count, 0, result)?;
    cl.queue.flush()?;
    eventually("the read is complete", || read.status() == Ok(CL_COMPLETE));
    assert_eq!(result.load(), [1]);
    Ok(())
}

#[apply(on_each_device)]
fn a_user_event_is_set_once(cl: &Session) -> Verdict {
    let event = cl.context.user_event()?;
    assert_eq!(event.status()?, CL_SUBMITTED);
    assert_eq!(event.info(CL_EVENT_COMMAND_TYPE).value::<u32>()?, CL_COMMAND_USER);
    assert_eq!(event.info(CL_EVENT_COMMAND_QUEUE).value::<usize>()?, 0);
    fails(event.set_status(CL_RUNNING), CL_INVALID_VALUE);
    event.complete()?;
    fails(event.set_status(-1), CL_INVALID_OPERATION);
    fails(cl.queue.track().marker()?.complete(), CL_INVALID_EVENT);
    Ok(())
}

#[apply(on_each_device)]
fn a_command_waits_for_all_its_events_and_holds_up_only_its_queue(cl: &Session) -> Verdict {
    let (kernel, count) = counter(cl)?;
    let gates = [cl.context.user_event()?, cl.context.user_event()?];
    let gated = cl.queue.after(&gates.each_ref()).task(&kernel)?;
    let behind = cl.queue.track().task(&kernel)?;
    cl.queue.flush()?;

    let bystander = Session::within(&cl.context, &cl.device)?;
    for gate in gates {
        still_works(&bystander)?;
        assert!(gated.status()? > CL_RUNNING && behind.status()? > CL_RUNNING);
        gate.complete()?;
    }
    assert_eq!(cl.read::<u32>(&count)?, [2]);
    Ok(())
}

#[apply(on_each_device)]
fn a_failed_event_fails_what_waits_for_it(cl: &Session) -> Verdict {
    const FAILED: i32 = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    let ((kernel, count), gate) = (counter(cl)?, cl.context.user_event()?);
    let first = cl.queue.after(&[&gate]).task(&kernel)?;
    let second = cl.queue.after(&[&first]).fill(&count, 9_u32, 0, 4)?;
    let (report, reports) = mpsc::channel();
    second.on(CL_COMPLETE, move |status| report.send(status).expect("a listener"))?;

    gate.set_status(-1234)?;
    assert_eq!(gate.status()?, -1234);
    fails(second.wait(), FAILED);
    assert!(first.status()? < 0 && second.status()? < 0 && reports.recv()? < 0);
    fails(cl.queue.after(&[&gate]).read(&count, 0, &mut [0_u32]), FAILED);
    assert_eq!(cl.read::<u32>(&count)?, [0]);
    Ok(())
}

#[apply(on_each_device)]
fn callbacks_fire_once_for_each_stage_even_when_late(cl: &Session) -> Verdict {
    let ((kernel, _count), gate) = (counter(cl)?, cl.context.user_event()?);
    let event = cl.queue.after(&[&gate]).task(&kernel)?;
    let calls = Tally::default();
    let watch = || {
        [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].into_iter().try_for_each(|stage| {
            let count = calls.callback();
            event.on(stage, move |status| {
                assert_eq!(status, stage);
                count();
            })
        })
    };
    watch()?;
    cl.queue.flush()?;
    gate.complete()?;
    calls.reaches(3);
    watch()?;
    calls.reaches(6);
    fails(event.on(CL_QUEUED, drop), CL_INVALID_VALUE);
    Ok(())
}

#[apply(on_each_device)]
fn a_callback_may_complete_an_event_and_release_its_own(cl: &Session) -> Verdict {
    let (kernel, count) = counter(cl)?;
    let (first_gate, second_gate) = (cl.context.user_event()?, cl.context.user_event()?);
    let first = cl.queue.after(&[&first_gate]).task(&kernel)?;
    cl.queue.after(&[&second_gate]).task(&kernel)?;

    let own = Mutex::new(Some(first.retain()));
    first.on(CL_COMPLETE, move |_| {
        let own = own.lock().expect("no panic").take().expect("a single call");
        assert_eq!(own.status(), Ok(CL_COMPLETE));
        drop(own);
        second_gate.complete().expect("the second gate opens");
    })?;
    drop(first);
    cl.queue.flush()?;
    first_gate.complete()?;
    assert_eq!(cl.read::<u32>(&count)?, [2]);
    Ok(())
}

#[apply(on_each_device)]
fn callbacks_alone_can_drive_a_chain_of_launches(cl: &Session) -> Verdict {
    fn launch(queue: &Queue, kernel: &Kernel, left: u32, done: &Event) -> Result {
        if left == 0 {
            return done.complete();
        }
        let next = (queue.retain(), kernel.retain(), done.retain());
        queue.track().task(kernel)?.on(CL_COMPLETE, move |_| {
            launch(&next.0, &next.1, left - 1, &next.2).expect("a launch from a callback");
        })?;
        queue.flush()
    }
    let ((kernel, count), done) = (counter(cl)?, cl.context.user_event()?);
    launch(&cl.queue, &kernel, 200, &done)?;
    done.wait()?;
    assert_eq!(cl.read::<u32>(&count)?, [200]);
    Ok(())
}

#[apply(on_each_device)]
fn a_very_long_chain_completes_or_fails_at_once(cl: &Session) -> Verdict {
    for status in [CL_COMPLETE, -1] {
        let gate = cl.context.user_event()?;
        let mut last = gate.retain();
        for _ in 0..50_000 {
            last = cl.queue.after(&[&last]).marker()?;
        }
        gate.set_status(status)?;
        assert_eq!(last.wait().is_ok(), status == CL_COMPLETE);
    }
    Ok(())
}

#[apply(on_each_device)]
fn profiling_times_are_in_order(cl: &Session) -> Verdict {
    let queue = cl.context.queue(&cl.device, CL_QUEUE_PROFILING_ENABLE)?;
    let (mut kernel, data) = (cl.kernel(INCREMENT)?, cl.zeros::<u32>(1 << 16)?);
    kernel.set(0, &data)?;
    let events = [
        queue.track().launch(&kernel, 1 << 16)?,
        queue.track().fill(&data, 1_u32, 0, 1 << 18)?,
        queue.track().launch(&kernel, 1 << 16)?,
        queue.track().read(&data, 0, &mut vec![0_u32; 1 << 16])?,
    ];
    let mut previous_end = 0;
    for event in events {
        let times = (CL_PROFILING_COMMAND_QUEUED..=CL_PROFILING_COMMAND_COMPLETE)
            .map(|name| event.profiling_info(name).value())
            .collect::<Result<Vec<u64>>>()?;
        let (start, end) = (times[2], times[3]);
        assert!(times.is_sorted() && times[0] > 0, "{times:?}");
        assert!(previous_end <= start && start < end, "{times:?} after {previous_end}");
        previous_end = end;
    }
    Ok(())
}

#[apply(on_each_device)]
fn profiling_needs_a_finished_command_on_a_profiling_queue(cl: &Session) -> Verdict {
    let queue = cl.context.queue(&cl.device, CL_QUEUE_PROFILING_ENABLE)?;
    let gate = cl.context.user_event()?;
    let (unfinished, unprofiled) = (queue.after(&[&gate]).marker()?, cl.queue.track().marker()?);
    unprofiled.wait()?;
    for event in [&gate, &unfinished, &unprofiled] {
        fails(
            event.profiling_info(CL_PROFILING_COMMAND_END).value::<u64>(),
            CL_PROFILING_INFO_NOT_AVAILABLE,
        );
    }
    Ok(gate.complete()?)
}

#[apply(on_each_device)]
fn objects_of_another_context_are_refused(cl: &Session) -> Verdict {
    let other = Session::on(&cl.device)?;
    let ((kernel, buffer), event) = (counter(&other)?, other.queue.track().marker()?);
    fails(cl.queue.enqueue().task(&kernel), CL_INVALID_CONTEXT);
    fails(cl.queue.enqueue().fill(&buffer, 0_u32, 0, 4), CL_INVALID_CONTEXT);
    fails(cl.queue.after(&[&event]).marker(), CL_INVALID_CONTEXT);
    Ok(())
}
