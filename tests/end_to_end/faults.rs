//! A kernel that goes wrong fails its event, and nothing else.

use std::fs;

use support::*;

const STORE: &str =
    "kernel void store(uint address) { *(global volatile int *)(size_t)address = 1; }";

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
    let ((increment, count), mut store) = (counter(cl)?, cl.kernel(STORE)?);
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

const CULPRITS: &str = "kernel void stray(uint far) {
        *(global volatile int *)(size_t)far = 1;
    }
    kernel void trap(uint far) {
        if (far) __builtin_trap();
    }
    kernel void overflow(uint far) {
        volatile int deep[300000];
        for (int i = 0; far; i -= 64) deep[i] = i;
    }
    kernel void last_group(uint far) {
        if (get_group_id(0) + 1 == get_num_groups(0))
            *(global volatile int *)(size_t)far = 1;
    }";

#[apply(application)]
fn meets_every_fault() -> Verdict {
    let (cl, messages) = listening()?;
    let (kept, helpers) = (cl.context.buffer_from(&noise(4096))?, processes::helpers());
    for (options, knows_lines) in [("", false), ("-g", true), ("-g -cl-opt-disable", true)] {
        let program = cl.build(CULPRITS, options)?;
        for (name, groups, deed, line) in [
            ("stray", 1, "reached outside device memory, to 0x00000010", 2),
            ("trap", 1, "ran into a trap", 5),
            ("overflow", 1, "overflowed its stack", 9),
            ("last_group", 300, "reached outside device memory, to 0x00000010", 13),
        ] {
            let mut kernel = program.kernel(name)?;
            kernel.set(0, &16_u32)?;
            let event = cl.queue.track().launch(&kernel, Range::in_groups(groups, 1))?;
            check_failed(&event);
            assert_eq!(event.status()?, CL_OUT_OF_RESOURCES);
            let place = if knows_lines { format!(", at <source>:{line}") } else { String::new() };
            assert_eq!(messages.recv()?, format!("kernel `{name}` {deed}{place}"));
        }
    }
    same(&cl.read::<u32>(&kept)?, noise(4096));
    assert_eq!(processes::helpers(), helpers, "the cores recover by themselves");
    still_works(&cl)
}

#[apply(on_each_device)]
fn the_callback_and_the_log_name_the_kernel_the_fault_and_the_line() -> Verdict {
    let log = start(meets_every_fault).log();
    holds(&log, "kernel `trap` ran into a trap, at <source>:5");
    assert_eq!(log.lines().count(), 12, "{log}");
    Ok(())
}

#[apply(on_each_device)]
fn recursion_in_c_may_go_deep_and_is_caught_when_it_never_ends() -> Verdict {
    let (cl, messages) = listening()?;
    let dive = "int dive(int n) { volatile int here[50]; here[0] = n; return n ? dive(n - 1) + here[0] : 0; }";
    fs::write("dive.c", dive)?;
    let source = "int dive(int); kernel void k(global int *out, int n) { *out = dive(n); }";
    let mut kernel = cl.kernel_with(source, "dive.c")?;
    assert!(cl.result::<i32>(&mut kernel, &[&-1_i32]).is_err());
    assert_eq!(messages.recv()?, "kernel `k` overflowed its stack");
    assert_eq!(cl.result::<i32>(&mut kernel, &[&1000_i32])?, 500_500);
    Ok(())
}

#[apply(on_each_device)]
fn a_fault_spares_the_commands_of_other_queues(cl: &Session) -> Verdict {
    let (mut store, gate) = (cl.kernel(STORE)?, cl.context.user_event()?);
    store.set(0, &16_u32)?;
    let ((doomed, untouched), (increment, count)) = (counter(cl)?, counter(cl)?);
    // More queues than any device has cores, so that some share the ring of the fault.
    let others: Vec<_> = (0..70).map(|_| cl.context.queue(&cl.device, 0)).collect::<Result<_>>()?;
    cl.queue.after(&[&gate]).task(&store)?;
    let last = cl.queue.track().task(&doomed)?;
    let mut previous = gate.retain();
    let mut spared = Vec::new();
    for queue in &others {
        spared.push(queue.after(&[&gate]).fill(&cl.zeros::<u32>(1)?, 1_u32, 0, 4)?);
        previous = queue.after(&[&previous]).task(&increment)?;
    }
    gate.complete()?;
    check_failed(&last);
    spared.iter().chain([&previous]).try_for_each(Event::wait)?;
    assert_eq!((cl.read::<u32>(&count)?, cl.read::<u32>(&untouched)?), (vec![70], vec![0]));
    Ok(())
}

#[apply(on_each_device)]
fn a_fault_inside_an_atomic_operation_or_a_copy_is_survived(cl: &Session) -> Verdict {
    let program = cl.build(
        "typedef struct { int words[4000]; } Big;
        kernel void count(global uint *total) { atomic_inc(total); }
        kernel void copy(global Big *to, global Big *from) { *to = *from; }",
        "",
    )?;
    let (mut count, mut copy) = (program.kernel("count")?, program.kernel("copy")?);
    let total = cl.zeros::<u32>(4000)?;
    assert!(cl.run(&mut count, Range::in_groups(64, 1), &[&NoBuffer]).is_err());
    assert!(cl.run(&mut copy, 1, &[&NoBuffer, &total]).is_err());
    cl.run(&mut count, Range::in_groups(64, 1), &[&total])?;
    assert_eq!(cl.read::<u32>(&total)?[0], 64);
    Ok(())
}

#[apply(on_each_device)]
fn a_kernel_that_wipes_the_mailbox_hangs_nothing(cl: &Session) -> Verdict {
    let mut wipe = cl.kernel(
        "kernel void wipe(uint start, uint fault) {
            for (uint at = start + (1 << 20); at > start;) *(global volatile uint *)(at -= 4) = 0;
            if (fault) *(global volatile uint *)(size_t)fault = 0;
        }",
    )?;
    let start = match device_names()[0].as_str() {
        "cpu" => sidecore_board::Machine::hosted().memory["shared"].base,
        "qemu" => sidecore_board::Machine::mps3_an547().memory["shared"].base,
        _ => board()?.linux.expect("a board with a device").cmem.base,
    };
    let (kept, spare) = (cl.context.buffer_from(&ascending(64))?, cl.zeros::<u32>(1)?);
    for fault in [0_u32, 16] {
        // Without a fault it may end as if all were well, and the next command finds the damage.
        let wiped = cl.run(&mut wipe, 1, &[&start, &fault]);
        assert!(wiped.and_then(|()| cl.queue.track().fill(&spare, 0_u32, 0, 4)?.wait()).is_err());
        still_works(cl)?;
    }
    same(&cl.read::<u32>(&kept)?, 0..64);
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
fn the_death_of_the_cores_fails_only_what_they_had_started() -> Verdict {
    let (cl, messages) = listening()?;
    let ((increment, count), kept) = (counter(&cl)?, cl.context.buffer_from(&noise(64))?);
    // On a device with one core, the other queue's command waits in the same ring.
    let (endless, other) = (start_endless_kernel(&cl)?, cl.context.queue(&cl.device, 0)?);
    let behind = cl.queue.track().task(&increment)?;
    let has_one_core = cl.device.cores()? == 1;
    let unrelated = other.track().task(&increment)?;
    if !has_one_core {
        unrelated.wait()?;
    }
    processes::kill_helpers()?;
    check_failed(&endless);
    check_failed(&behind);
    unrelated.wait()?;
    holds(&messages.recv()?, "kernel `k` did not finish: the device stopped");
    assert_eq!(cl.read::<u32>(&count)?, [1]);
    same(&cl.read::<u32>(&kept)?, noise(64));
    still_works(&cl)
}

#[apply(on_each_device)]
fn cores_that_die_while_idle_cost_no_command(cl: &Session) -> Verdict {
    still_works(cl)?;
    processes::kill_helpers()?;
    let is_keeper = |it: fs::DirEntry| {
        fs::read(it.path().join("comm")).is_ok_and(|it| it == b"sidecore-keeper\n")
    };
    eventually("the thread that waits for them has seen them go", || {
        fs::read_dir("/proc/self/task").is_ok_and(|it| !it.flatten().any(is_keeper))
    });
    still_works(cl)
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
