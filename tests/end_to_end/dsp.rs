//! What is particular to cores that share no cache and have little fast memory.

use support::*;

#[apply(on_each_device)]
fn a_volatile_load_sees_another_cores_atomic(cl: &Session) -> Verdict {
    skip_unless(cl.device.cores()? > 1, "it needs two cores")?;
    // Each waits for the other, so the first has cached the word before it changes.
    let mut kernel = cl.kernel(
        "kernel void meet(global uint *seen, volatile global uint *arrived) {
            uint before = *arrived;
            atomic_inc(arrived);
            while (*arrived != 2) {}
            seen[get_global_id(0)] = before < 2 && get_num_groups(0) == 2;
        }",
    )?;
    let arrived = cl.zeros::<u32>(1)?;
    same(&cl.results::<u32, 1>(&mut kernel, Range::in_groups(2, 1), &[&arrived])?, [1, 1]);
    Ok(())
}

#[apply(on_each_device)]
fn private_memory_may_be_far_larger_than_l2(cl: &Session) -> Verdict {
    // The first array is on the stack, and the second is kept for each item across the barrier.
    for (size, between, items) in
        [(300_000_u32, "", 4), (4096, "barrier(CLK_LOCAL_MEM_FENCE);", 64)]
    {
        let mut kernel = cl.kernel(format!(
            "kernel void k(global uint *out, uint step) {{
                uint mine[{size}], id = get_global_id(0), sum = 0;
                for (uint i = 0; i < {size}; i += step) mine[i] = i + id;
                {between}
                for (uint i = 0; i < {size}; i += step) sum += mine[i];
                out[id] = sum;
            }}"
        ))?;
        let sums =
            cl.results::<u32, 1>(&mut kernel, Range::in_groups(2 * items, items), &[&100_u32])?;
        same(&sums, (0..2 * items as u32).map(|id| (0..size).step_by(100).map(|i| i + id).sum()));
    }
    Ok(())
}

#[apply(on_each_device)]
fn profiling_counts_the_cores_own_cycles(cl: &Session) -> Verdict {
    skip_unless(is_dsp(), "only c66x has simulated time")?;
    let queue = cl.context.queue(&cl.device, CL_QUEUE_PROFILING_ENABLE)?;
    let mut kernel =
        cl.kernel("kernel void k(int n) { for (volatile int i = 0; i < n; i++) {} }")?;
    let mut cycles = |rounds: u32| -> Verdict<f64> {
        kernel.set(0, &rounds)?;
        Ok(cl.cycles_of(&queue.track().task(&kernel)?)? as f64)
    };
    cycles(1)?;
    // Only exact time, by the reported clock, gives a whole number of cycles for a round.
    let round = (cycles(110_000)? - cycles(10_000)?) / 100_000.0;
    assert!(round > 1.0 && (round - round.round()).abs() < 0.001, "{round}");
    Ok(())
}

#[apply(application)]
fn has_doubles(cl: &Session) -> Verdict {
    holds(&cl.device.info(CL_DEVICE_EXTENSIONS).text()?, "cl_khr_fp64");
    assert_ne!(cl.device.info(CL_DEVICE_DOUBLE_FP_CONFIG).value::<u64>()?, 0);
    Ok(())
}

#[apply(on_each_device)]
fn a_dsp_claims_doubles_only_on_request(cl: &Session) -> Verdict {
    let extensions = cl.device.info(CL_DEVICE_EXTENSIONS).text()?;
    let single: u64 = cl.device.info(CL_DEVICE_SINGLE_FP_CONFIG).value()?;
    assert_eq!(extensions.contains("cl_khr_fp64"), !is_dsp());
    assert_eq!(single & CL_FP_DENORM != 0, !is_dsp());
    let source = "kernel void answer(global int *out) {
        double4 squares = (double4)(1764, 1, 1, 1) + *out;
        #ifdef __opencl_c_fp64
        squares = 0;
        #endif
        *out = sqrt(squares).x;
    }";
    let answer = answer_of(cl, &cl.build(source, "-cl-std=CL3.0")?)?;
    assert_eq!(answer, if is_dsp() { 42 } else { 0 });
    start(has_doubles).env("TI_OCL_ENABLE_FP64", "1").run();
    Ok(())
}
