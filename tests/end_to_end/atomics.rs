//! 32-bit atomics, with enough groups to keep every core contending.

use support::*;

const ITEMS: u32 = 1 << 16;
const RANGE: Range<1> = Range::in_groups(ITEMS as usize, 64);

#[apply(on_each_device)]
fn every_operation_holds_across_cores(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uint *cell, global const uint *in) {
            uint x = in[get_global_id(0)];
            atomic_add(&cell[0], x);
            atomic_sub(&cell[1], x);
            atomic_inc(&cell[2]);
            atomic_dec(&cell[3]);
            atomic_xor(&cell[4], x);
            atomic_or(&cell[5], x & 0xff00);
            atomic_and(&cell[6], x | 0xff00);
            atomic_max(&cell[7], x);
            atomic_min(&cell[8], x);
            atomic_max((global int *)&cell[9], (int)x);
            atomic_min((global int *)&cell[10], (int)x);
            for (uint old = 0, seen; (seen = atomic_cmpxchg(&cell[11], old, old + 3)) != old;)
                old = seen;
        }",
    )?;
    type Step = fn(u32, u32) -> u32;
    let operations: [(u32, Step); 12] = [
        (0, u32::wrapping_add),
        (0, u32::wrapping_sub),
        (0, |cell, _| cell + 1),
        (ITEMS, |cell, _| cell - 1),
        (0, |cell, x| cell ^ x),
        (0, |cell, x| cell | x & 0xff00),
        (u32::MAX, |cell, x| cell & (x | 0xff00)),
        (0, u32::max),
        (u32::MAX, u32::min),
        (0, |cell, x| (cell as i32).max(x as i32) as u32),
        (0, |cell, x| (cell as i32).min(x as i32) as u32),
        (0, |cell, _| cell + 3),
    ];
    let values = noise(ITEMS as usize);
    let cells = cl.context.buffer_from(&operations.map(|(start, _)| start))?;
    cl.run(&mut kernel, RANGE, &[&cells, &cl.context.buffer_from(&values)?])?;
    same(
        &cl.read(&cells)?,
        operations.map(|(start, step)| values.iter().copied().fold(start, step)),
    );
    Ok(())
}

#[apply(on_each_device)]
fn every_old_value_is_returned_exactly_once(cl: &Session) -> Verdict {
    for (options, old_value) in [
        ("", "atomic_inc(cell)"),
        ("", "atom_add(cell, 1u)"),
        (
            "-cl-std=CL3.0",
            "atomic_fetch_add_explicit((global atomic_uint *)cell, 1,
                memory_order_relaxed, memory_scope_work_group)",
        ),
        ("", "atomic_xchg(cell, (uint)get_global_id(0) + 1)"),
    ] {
        let source = format!(
            "kernel void k(global uint *out, global uint *cell) {{
                out[get_global_id(0)] = {old_value};
            }}"
        );
        // The narrowest scope promises nothing between groups.
        let range = if options.is_empty() { RANGE } else { Range::in_groups(64, 64) };
        let cell = cl.zeros::<u32>(1)?;
        let mut values =
            cl.results::<u32, 1>(&mut cl.kernel_with(source, options)?, range, &[&cell])?;
        values.extend(cl.read::<u32>(&cell)?);
        values.sort_unstable();
        same(&values, 0..=range.global[0] as u32);
    }
    Ok(())
}

#[apply(on_each_device)]
fn a_histogram_gathers_in_local_memory_first(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void histogram(global uint *totals, global const uint *in) {
            local uint bins[16];
            size_t lid = get_local_id(0);
            if (lid < 16) bins[lid] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(&bins[in[get_global_id(0)] % 16]);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid < 16) atomic_add(&totals[lid], bins[lid]);
        }",
    )?;
    let (values, totals) = (noise(ITEMS as usize), cl.zeros::<u32>(16)?);
    cl.run(&mut kernel, RANGE, &[&totals, &cl.context.buffer_from(&values)?])?;
    let count = |bin| values.iter().filter(|&value| value % 16 == bin).count() as u32;
    same(&cl.read(&totals)?, (0..16).map(count));
    Ok(())
}

#[apply(on_each_device)]
fn groups_may_write_neighbouring_bytes(cl: &Session) -> Verdict {
    let mut kernel = cl.kernel(
        "kernel void k(global uchar *out) { out[get_global_id(0)] += get_global_id(0); }",
    )?;
    let results = cl.results::<u8, 1>(&mut kernel, Range::in_groups(ITEMS as usize, 1), &[])?;
    same(&results, (0..ITEMS).map(|id| id as u8));
    Ok(())
}
