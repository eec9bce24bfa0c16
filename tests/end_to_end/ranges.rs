//! Index spaces: ids, sizes, offsets and their limits.

use support::*;

const NON_UNIFORM: &str = "-cl-std=CL3.0";

/// Each item stores, for each of three dimensions and one that does not exist, what it is told.
const GEOMETRY: &str = "
    kernel void geometry(global uint8 *out) {
        size_t item = 0;
        for (int d = 2; d >= 0; d--)
            item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (uint d = 0; d < 4; d++)
            out[4 * item + d] += (uint8)(get_global_id(d), get_local_id(d), get_group_id(d),
                get_global_size(d), get_local_size(d), get_num_groups(d), get_global_offset(d),
                get_work_dim());
    }";

type Geometry = [[u32; 8]; 4];

fn check_geometry<const N: usize>(cl: &Session, kernel: &mut Kernel, range: Range<N>) -> Verdict {
    let items = cl.results::<Geometry, N>(kernel, range, &[])?;
    let chosen = || std::array::from_fn(|d| items[0][d][4] as usize);
    let (local, offset) = (range.local.unwrap_or_else(chosen), range.offset.unwrap_or([0; N]));

    let expected = |mut item: usize| -> Geometry {
        let mut geometry = [[0, 0, 0, 1, 1, 1, 0, N]; 4];
        for (d, &global) in range.global.iter().enumerate() {
            let (index, local) = (item % global, local[d]);
            let group = index / local;
            let size = local.min(global - group * local);
            let groups = global.div_ceil(local);
            geometry[d] =
                [offset[d] + index, index % local, group, global, size, groups, offset[d], N];
            item /= global;
        }
        geometry.map(|row| row.map(|number| number as u32))
    };
    same(&items, (0..items.len()).map(expected));
    Ok(())
}

#[apply(on_each_device)]
fn every_item_knows_its_place(cl: &Session) -> Verdict {
    let kernel = &mut cl.kernel(GEOMETRY)?;
    check_geometry(cl, kernel, Range::in_groups(1, 1))?;
    check_geometry(cl, kernel, Range::in_groups(330, 33).offset([7]))?;
    check_geometry(cl, kernel, Range::new([12, 10]).local([4, 5]).offset([100, 200]))?;
    check_geometry(cl, kernel, Range::new([6, 4, 10]).local([3, 1, 5]).offset([1, 2, 3]))?;
    check_geometry(cl, kernel, Range::in_groups(64, 16).offset([u32::MAX as usize - 64]))
}

#[apply(on_each_device)]
fn a_local_size_is_chosen_for_any_range(cl: &Session) -> Verdict {
    let kernel = &mut cl.kernel(GEOMETRY)?;
    for size in [1, 7, 1024, 10_007] {
        check_geometry(cl, kernel, Range::new([size]))?;
    }
    check_geometry(cl, kernel, Range::new([1, 211]))?;
    check_geometry(cl, kernel, Range::new([17, 6, 35]).offset([3, 2, 1]))
}

#[apply(on_each_device)]
fn the_chosen_local_size_gives_every_core_work(cl: &Session) -> Verdict {
    let cores = cl.device.cores()?;
    skip_unless(cores > 1, "the device has one core")?;
    let mut kernel = cl
        .kernel("kernel void k(global uint *out) { out[get_global_id(0)] = get_num_groups(0); }")?;
    for items_per_core in [64, 4096] {
        let groups = cl.results::<u32, 1>(&mut kernel, items_per_core * cores, &[])?[0];
        assert!(groups as usize >= cores, "{groups} groups of {items_per_core} for {cores} cores");
    }
    Ok(())
}

#[apply(on_each_device)]
fn the_last_groups_may_be_smaller(cl: &Session) -> Verdict {
    assert!(cl.device.info(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT).flag()?);
    let kernel = &mut cl.kernel_with(GEOMETRY, NON_UNIFORM)?;
    check_geometry(cl, kernel, Range::in_groups(13, 8))?;
    check_geometry(cl, kernel, Range::in_groups(3, 8))?;
    check_geometry(cl, kernel, Range::new([9, 5, 7]).local([4, 2, 3]).offset([1, 2, 3]))
}

#[apply(on_each_device)]
fn linear_ids_and_the_enqueued_size_suit_smaller_groups(cl: &Session) -> Verdict {
    let source = "kernel void k(global uint2 *out) {
        out[get_global_linear_id()] = (uint2)(get_local_linear_id(), get_enqueued_local_size(0));
    }";
    let range = Range::new([3, 2]).local([2, 2]).offset([5, 5]);
    let items = cl.results::<[u32; 2], 2>(&mut cl.kernel_with(source, NON_UNIFORM)?, range, &[])?;
    same(&items, [0, 1, 0, 2, 3, 1].map(|local_id| [local_id, 2]));
    Ok(())
}

#[apply(on_each_device)]
fn groups_must_be_uniform_in_c_1_2_or_on_request(cl: &Session) -> Verdict {
    for options in ["", "-cl-std=CL1.2", "-cl-std=CL3.0 -cl-uniform-work-group-size"] {
        let mut kernel = cl.kernel_with(INCREMENT, options)?;
        fails(
            cl.results::<u32, 1>(&mut kernel, Range::in_groups(13, 8), &[]),
            CL_INVALID_WORK_GROUP_SIZE,
        );
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_required_size_is_enforced(cl: &Session) -> Verdict {
    let kernel =
        &mut cl.kernel(format!("__attribute__((reqd_work_group_size(4, 2, 1))) {GEOMETRY}"))?;
    check_geometry(cl, kernel, Range::new([8, 8]).local([4, 2]))?;
    let other = Range::new([8, 8]).local([2, 4]);
    fails(cl.results::<Geometry, 2>(kernel, other, &[]), CL_INVALID_WORK_GROUP_SIZE);
    Ok(())
}

#[apply(on_each_device)]
fn the_largest_group_runs_in_each_dimension(cl: &Session) -> Verdict {
    let kernel = &mut cl.kernel(GEOMETRY)?;
    let largest: usize = kernel.group_info(&cl.device, CL_KERNEL_WORK_GROUP_SIZE).value()?;
    let limits = cl.device.info(CL_DEVICE_MAX_WORK_ITEM_SIZES).list::<usize>()?;
    for (dimension, limit) in limits.into_iter().enumerate() {
        let mut sizes = [1; 3];
        sizes[dimension] = largest.min(limit);
        check_geometry(cl, kernel, Range::new(sizes).local(sizes))?;
    }
    let too_many = [largest / 2 + 1, 2];
    fails(
        cl.results::<Geometry, 2>(kernel, Range::new(too_many).local(too_many), &[]),
        CL_INVALID_WORK_GROUP_SIZE,
    );
    Ok(())
}

#[apply(on_each_device)]
fn an_empty_range_runs_nothing_and_completes(cl: &Session) -> Verdict {
    let (mut kernel, data) = (cl.kernel(INCREMENT)?, cl.zeros::<u32>(4)?);
    cl.run(&mut kernel, 0, &[&data])?;
    cl.run(&mut kernel, [4, 0], &[&data])?;
    assert_eq!(cl.read::<u32>(&data)?, [0; 4]);
    Ok(())
}

#[apply(on_each_device)]
fn what_a_32_bit_size_cannot_hold_is_refused(cl: &Session) -> Verdict {
    let kernel = cl.kernel("kernel void k(void) {}")?;
    let launch = |range: Range<1>| cl.queue.enqueue().launch(&kernel, range);
    fails(launch(Range::new([1 << 32])), CL_INVALID_GLOBAL_WORK_SIZE);
    fails(launch(Range::new([(1 << 32) + 8])), CL_INVALID_GLOBAL_WORK_SIZE);
    fails(launch(Range::new([8]).offset([1 << 32])), CL_INVALID_GLOBAL_OFFSET);
    fails(launch(Range::new([8]).offset([u32::MAX as usize - 3])), CL_INVALID_GLOBAL_OFFSET);
    fails(launch(Range::new([8]).offset([usize::MAX - 3])), CL_INVALID_GLOBAL_OFFSET);
    assert!(launch(Range::in_groups(8, (1 << 32) + 8)).is_err());
    fails(cl.queue.enqueue().launch(&kernel, [1; 4]), CL_INVALID_WORK_DIMENSION);
    fails(cl.queue.enqueue().launch(&kernel, [1; 0]), CL_INVALID_WORK_DIMENSION);
    Ok(())
}

#[apply(on_each_device)]
fn more_than_four_billion_items_run_or_are_refused(cl: &Session) -> Verdict {
    skip_unless(device_names() == ["cpu"], "emulating this many items takes too long")?;
    let mut kernel = cl.kernel(
        "kernel void k(global uint *rows) {
            if (get_group_id(0) == get_num_groups(0) - 1) rows[get_group_id(1)] = 1;
        }",
    )?;
    let side = (1 << 16) + 256;
    let rows = cl.zeros::<u32>(side)?;
    kernel.set(0, &rows)?;
    let outcome = cl.queue.enqueue().launch(&kernel, Range::new([side, side]).local([256, 1]));
    assert!(matches!(
        outcome,
        Ok(()) | Err(Error(CL_INVALID_GLOBAL_WORK_SIZE | CL_OUT_OF_RESOURCES))
    ));
    same(&cl.read(&rows)?, vec![u32::from(outcome.is_ok()); side]);
    Ok(())
}

#[apply(on_each_device)]
fn inactive_items_touch_no_memory(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void copy(global uint *dst, global const uint *src, uint n, uint stride) {
            uint gid = get_global_id(0);
            if (gid < n) dst[gid] = src[gid * stride];
        }",
    )?;
    let group = Range::in_groups(128, 128);
    let source = cl.context.buffer_from(&ascending(8))?;
    let guarded = cl.context.buffer_from(&[u32::MAX; 128])?;
    cl.run(&mut kernel, group, &[&guarded.part(0, 0, 32)?, &source, &8_u32, &1_u32])?;
    same(&cl.read(&guarded)?, (0..8).chain([u32::MAX; 120]));

    // Here any load or store by an inactive item would fault.
    cl.run(&mut kernel, group, &[&guarded, &source, &1_u32, &(1_u32 << 27)])?;
    cl.run(&mut kernel, group, &[&NoBuffer, &NoBuffer, &0_u32, &1_u32])?;
    Ok(())
}
