//! Cache sizes, scratch memory and coherence.

use support::*;

use super::Checked;

const SOURCE: &str = "
void abort(void);
void fill(volatile uint *words, uint bytes, uint seed) {
    for (uint i = 0; i < bytes / 4; i += 5) words[i] = i ^ seed;
    words[bytes / 4 - 1] = seed;
}
bool holds(volatile uint *words, uint bytes, uint seed) {
    for (uint i = 0; i < bytes / 4 - 1; i += 5) if (words[i] != (i ^ seed)) return false;
    return words[bytes / 4 - 1] == seed;
}
kernel void usual(global int *failed) {
    CHECK(__cache_l1d_size() == 32 << 10 && __scratch_l1d_size() == 0);
    CHECK(__cache_l2_size() == 128 << 10);
}
kernel void l1d(global int *failed, global uint *data) {
    uint id = get_group_id(0);
    CHECK(__cache_l1d_16k() && __cache_l1d_size() == 16 << 10 && __scratch_l1d_size() == 16 << 10);
    fill(__scratch_l1d_start(), 16 << 10, id);
    CHECK(__cache_l1d_8k() && __scratch_l1d_size() == 24 << 10);
    CHECK(__cache_l1d_4k() && __scratch_l1d_size() == 28 << 10);
    CHECK(holds(__scratch_l1d_start(), 16 << 10, id));
    CHECK(__cache_l1d_none() && __cache_l1d_size() == 0);
    fill(__scratch_l1d_start(), 32 << 10, data[id]);
    CHECK(holds(__scratch_l1d_start(), 32 << 10, id));
    if (id == 0) CHECK(__cache_l1d_all() && __scratch_l1d_size() == 0);
}
kernel void l2(global int *failed, local uint *mine, uint size, uint all) {
    volatile uint own[100];
    uint id = get_group_id(0);
    CHECK(__cache_l2_128k());
    uint usual = __scratch_l2_size();
    CHECK(usual >= all - size);
    fill(own, sizeof own, 1), fill(mine, size, 2);
    CHECK(__cache_l2_64k() && __scratch_l2_size() == usual + (64 << 10));
    CHECK(__cache_l2_32k() && __cache_l2_size() == 32 << 10);
    CHECK(__cache_l2_none() && __scratch_l2_size() == usual + (128 << 10));
    fill(__scratch_l2_start(), __scratch_l2_size(), id);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(holds(__scratch_l2_start(), __scratch_l2_size(), id));
    CHECK(__cache_l2_256k() == (usual >= 128 << 10));
    CHECK(__cache_l2_512k() == (usual >= 384 << 10));
    CHECK(holds(own, sizeof own, 1) && holds(mine, size, 2));
}
kernel void shrink_and_abort(global int *failed) { __cache_l1d_none(), __cache_l2_32k(), abort(); }
kernel void pass_on(global int *failed, global int *arrived, global int *word, int how) {
    __touch((global char *)word, 4);
    CHECK(*word == 0);
    meet(arrived, 2);
    if (get_group_id(0) == 0) *word = 42, __mfence();
    meet(arrived, 4);
    if (how == 0) __cache_l2_inv((uchar *)word, 4);
    if (how == 1) __cache_l2_wbinv((uchar *)word - 1, 1 << 20);
    if (how == 2) __cache_l2_flush();
    if (how == 3) __cache_l1d_flush();
    CHECK(*word == 42);
}";

#[apply(on_each_device)]
fn l1d_serves_as_scratch_until_the_launch_ends(cl: &Session) -> Verdict {
    let program = Checked::new(cl, SOURCE)?;
    program.run("l1d", 8, &[&cl.context.buffer_from(&ascending(8))?])?;
    program.run("usual", 64, &[])?;
    assert_eq!(program.failure("shrink_and_abort", 4, &[])?, CL_ERROR_KERNEL_ABORT_TI);
    program.run("usual", 64, &[])
}

#[apply(on_each_device)]
fn l2_scratch_is_what_locals_and_the_cache_leave(cl: &Session) -> Verdict {
    let (program, all) = (Checked::new(cl, SOURCE)?, cl.device.info(CL_DEVICE_LOCAL_MEM_SIZE));
    let all = all.value::<u64>()? as u32;
    for size in [1024, all] {
        program.run("l2", 2, &[&Local(size as usize), &size, &all])?;
        program.run("usual", 64, &[])?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn each_flush_shows_another_cores_stores(cl: &Session) -> Verdict {
    skip_unless(cl.device.cores()? > 1, "it needs two cores")?;
    let program = Checked::new(cl, SOURCE)?;
    for how in 0..4 {
        program.run("pass_on", 2, &[&cl.zeros::<i32>(1)?, &cl.zeros::<i32>(1)?, &how])?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_buffer_stays_coherent_behind_a_stored_pointer(cl: &Session) -> Verdict {
    let program = Checked::new(
        cl,
        "typedef global uint *pointer;
        kernel void keep(global int *failed, global uint *kept, pointer data) { *kept = (uint)data; }
        kernel void add(global int *failed, global uint *kept, global int *arrived, uint turn) {
            meet(arrived, get_num_groups(0));
            uint next = (__core_num() + turn) % get_num_groups(0);
            ((pointer)*kept)[next] += 1;
        }",
    )?;
    let count = cl.device.cores()?;
    let (kept, data) = (cl.zeros::<u32>(1)?, cl.zeros::<u32>(count)?);
    program.run("keep", 1, &[&kept, &data])?;
    for round in [100, 200] {
        cl.queue.enqueue().write(&data, 0, &vec![round; count])?;
        for turn in 0..3 {
            program.run("add", count, &[&kept, &cl.zeros::<i32>(1)?, &turn])?;
        }
        same(&cl.read::<u32>(&data)?, vec![round + 3; count]);
    }
    Ok(())
}
