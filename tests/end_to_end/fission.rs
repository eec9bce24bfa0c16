//! Sub-devices.

use support::*;

use crate::queues::check_that_they_meet;

/// In the type that a partition counts in.
fn cores(device: &Device) -> Result<isize> {
    Ok(device.cores()?.cast_signed())
}

fn single_cores(device: &Device) -> Verdict<Vec<Device>> {
    skip_unless(cores(device)? > 1, "the device has one core")?;
    Ok(device.partition(&[CL_DEVICE_PARTITION_EQUALLY, 1])?)
}

#[apply(on_each_device)]
fn an_equal_partition_gives_working_devices(cl: &Session) -> Verdict {
    let parts = single_cores(&cl.device)?;
    assert_eq!(parts.len() as isize, cores(&cl.device)?);
    assert_eq!(cl.device.info(CL_DEVICE_PARENT_DEVICE).value::<usize>()?, 0);
    for part in &parts {
        assert_eq!(cores(part)?, 1);
        assert_eq!(part.info(CL_DEVICE_PARENT_DEVICE).value::<usize>()?, cl.device.id());
        assert_eq!(
            part.info(CL_DEVICE_PARTITION_TYPE).list::<isize>()?,
            [CL_DEVICE_PARTITION_EQUALLY, 1, 0]
        );
        assert_eq!(part.retain().info(CL_DEVICE_REFERENCE_COUNT).value::<u32>()?, 2);
        still_works(&Session::on(part)?)?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_partition_by_counts_gives_those_counts(cl: &Session) -> Verdict {
    let total = cores(&cl.device)?;
    skip_unless(total > 1, "the device has one core")?;
    let parts = cl.device.partition(&[CL_DEVICE_PARTITION_BY_COUNTS, total - 1, 1, 0])?;
    assert_eq!(parts.iter().map(cores).collect::<Result<Vec<_>>>()?, [total - 1, 1]);

    let outliving = Session::on(&parts[0])?;
    drop(parts);
    still_works(&outliving)
}

#[apply(on_each_device)]
fn sub_devices_share_a_context_and_run_side_by_side(cl: &Session) -> Verdict {
    let parts = single_cores(&cl.device)?;
    let context = Context::new(&[&parts[0], &parts[1]])?;
    let (first, second) =
        (Session::within(&context, &parts[0])?, Session::within(&context, &parts[1])?);
    check_that_they_meet(&first, [&first.queue, &second.queue])
}

#[apply(on_each_device)]
fn a_sub_device_uses_only_its_own_cores(cl: &Session) -> Verdict {
    let part = Session::on(&single_cores(&cl.device)?[1])?;
    // On one core no two groups overlap, so the count of those running never passes one.
    let mut kernel = part.kernel(
        "kernel void k(global volatile uint *state) {
            atomic_max(&state[1], atomic_inc(&state[0]) + 1);
            for (int i = 0; i < 2000; i++) state[2]++;
            atomic_dec(&state[0]);
        }",
    )?;
    let state = part.zeros::<u32>(3)?;
    part.run(&mut kernel, Range::in_groups(10_000, 1), &[&state])?;
    assert_eq!(part.read::<u32>(&state)?, [0, 1, 20_000_000]);
    Ok(())
}

#[apply(on_each_device)]
fn impossible_partitions_are_refused(cl: &Session) -> Verdict {
    let total = cores(&cl.device)?;
    fails(cl.device.partition(&[0x7fff, 1]), CL_INVALID_VALUE);
    assert!(cl.device.partition(&[CL_DEVICE_PARTITION_EQUALLY, 0]).is_err());
    assert!(cl.device.partition(&[CL_DEVICE_PARTITION_EQUALLY, total + 1]).is_err());

    let schemes = cl.device.info(CL_DEVICE_PARTITION_PROPERTIES).list::<isize>()?;
    let error = match schemes.contains(&CL_DEVICE_PARTITION_BY_COUNTS) {
        true => CL_INVALID_DEVICE_PARTITION_COUNT,
        false => CL_INVALID_VALUE,
    };
    fails(cl.device.partition(&[CL_DEVICE_PARTITION_BY_COUNTS, total, 1, 0]), error);
    Ok(())
}
